"""What every step of a build needs: a cache, other programs, and files named after their content."""

import gzip
import hashlib
import os
import shutil
import subprocess
import tarfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from apriori_home.errors import AprioriError

_DONE = ".done"
_KEPT_SECONDS = 30 * 86_400
# A fixed date gives the same bytes for the same content, and tar complains of one near 1970.
_DATE = 1_600_000_000


def cached(step: str, inputs: object, build: Callable[[Path], object]) -> Path:
    """The folder that `build` has filled for these inputs, now or earlier."""
    root = Path(os.environ.get("APRIORI_CACHE") or user_cache_path("apriori-home")).resolve() / "app"
    folder = root / f"{step}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{step}.lock"):
            if not (folder / _DONE).exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
            (folder / _DONE).touch()
            _remove_unused(root, step)
    except OSError as error:
        raise AprioriError(
            f"cannot build the volunteers' app ({error}); set APRIORI_CACHE to a folder with room"
        ) from None
    return folder


def _remove_unused(root: Path, step: str) -> None:
    for done in root.glob(f"{step}-*/{_DONE}"):
        if time.time() - done.stat().st_mtime > _KEPT_SECONDS:
            done.unlink()
            shutil.rmtree(done.parent)


def run(purpose: str, remedy: str, *command: str | Path, folder: Path | None = None) -> str:
    reason = f"{command[0]} is missing"
    with suppress(FileNotFoundError):
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
        )
        if not done.returncode:
            return done.stdout
        lines = [line.strip() for line in (done.stdout + done.stderr).splitlines() if line.strip("= ")]
        reason = lines[-1] if lines else f"exit status {done.returncode}"
    raise AprioriError(f"cannot {purpose} for the volunteers' app ({reason}); {remedy}")


def write_named(folder: Path, kind: str, suffix: str, content: bytes) -> Path:
    """BOINC takes a name to stand for one content for ever."""
    path = folder / f"apriori_{kind}_{hashlib.sha256(content).hexdigest()[:20]}{suffix}"
    path.write_bytes(content)
    path.chmod(0o755)
    return path


def archive(tree: Path, folder: Path, kind: str) -> Path:
    """Moves the tree into an archive in the folder."""
    draft = folder / "draft"
    with (
        draft.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT, dereference=True) as members,
    ):
        for path in sorted(tree.iterdir()):
            members.add(path, path.name, filter=_anonymous)
    named = write_named(folder, kind, ".tgz", draft.read_bytes())
    draft.unlink()
    shutil.rmtree(tree)
    return named


def built_file(folder: Path, kind: str) -> Path:
    return next(folder.glob(f"apriori_{kind}_*"))


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", _DATE
    member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    return member
