"""A release as a folder that can be carried to the signing key, and from there to the server.

Each version has a folder of its own, so builds from several systems are merged by copying them together.
"""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from apriori_home.errors import InputError
from apriori_home.grid.apps import CUDA, PLATFORMS, AppFile, AppVersion, Release

_DESCRIPTION = "version.json"


def signature_path(file: Path) -> Path:
    """Where the stock server's tools look for it too."""
    return file.with_name(f"{file.name}.sig")


def write_release(release: Release, folder: Path) -> None:
    for version in release.versions:
        own = folder / version.name
        description = {
            "sources": release.sources,
            "platform": version.platform,
            "plan_class": version.plan_class,
            "under_boinc_wrapper": version.under_boinc_wrapper,
            "files": [
                {"name": file.path.name, "open_name": file.open_name, "sha256": _sha256(file.path)}
                for file in version.files
            ],
        }
        try:
            own.mkdir(parents=True)
            for file in version.files:
                shutil.copy(file.path, own)
            (own / _DESCRIPTION).write_text(json.dumps(description, indent=2))
        except OSError as error:
            raise InputError(f"cannot write {own} ({error.strerror}); name a new folder") from None


def read_release(folder: Path) -> Release:
    found = [_read_version(path) for path in sorted(folder.glob(f"*/{_DESCRIPTION}"))]
    if not found:
        raise InputError(f"{folder} holds no app; name a folder that `apriori-home app build` has filled")
    if len({sources for sources, _ in found}) > 1:
        raise InputError(f"{folder} mixes builds of different sources; build them all from one commit")
    return Release(found[0][0], tuple(version for _, version in found))


def _read_version(path: Path) -> tuple[str, AppVersion]:
    try:
        fields = json.loads(path.read_bytes())
        main_program, *others = (_read_file(path.parent, file) for file in fields["files"])
        version = AppVersion(
            fields["platform"],
            fields["plan_class"],
            main_program,
            tuple(others),
            fields["under_boinc_wrapper"],
        )
        if version.platform not in PLATFORMS or version.plan_class not in (None, CUDA.name):
            raise ValueError
        return str(fields["sources"]), version
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path.parent} is damaged or incomplete; copy or build it again") from None


def _read_file(folder: Path, fields: dict[str, Any]) -> AppFile:
    path = folder / Path(fields["name"]).name
    if _sha256(path) != fields["sha256"]:
        raise ValueError
    signature = signature_path(path)
    return AppFile(path, fields["open_name"], signature.read_text() if signature.exists() else None)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
