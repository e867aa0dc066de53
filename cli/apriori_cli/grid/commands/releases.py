"""app build, sign and publish."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from apriori_cli.declaring import Argument, Option, group
from apriori_cli.grid.options import DEFAULT_PROJECT, ProjectFolder
from apriori_home.errors import InputError

if TYPE_CHECKING:
    from apriori_home.grid.apps import Release


Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of the built app.")]
Cuda = Annotated[bool, Option(help="Also build the version for NVIDIA cards.")]
BoincWrapper = Annotated[
    Path | None,
    Option(metavar="FILE", help="Run under this copy of BOINC's wrapper, as Windows and macOS must."),
]


def build(folder: Folder, cuda: Cuda = False, boinc_wrapper: BoincWrapper = None) -> None:
    """Build the app for this machine's system into a folder. Needs no project."""
    from apriori_client.bundle import build_release
    from apriori_home.grid.releases import write_release

    release = build_release(cuda=cuda, boinc_wrapper=boinc_wrapper)
    write_release(release, folder)
    print(f"Built in {folder}: {_describe(release)}.", file=sys.stderr)


def sign(
    folder: Folder, key: Annotated[Path, Option(metavar="FILE", help="The project's private key.")]
) -> None:
    """Sign a built app, on the machine that keeps the key. Needs no project and no network."""
    from apriori_home.grid.releases import read_release, signature_path
    from apriori_server import signing

    release = read_release(folder)
    for file in (file for version in release.versions for file in version.files):
        signature_path(file.path).write_text(signing.sign(key, file.path.read_bytes()))
    print(f"Signed {_describe(release)}.", file=sys.stderr)


def publish(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A built app; by default one is built now.")
    ] = None,
    cuda: Cuda = False,
    boinc_wrapper: BoincWrapper = None,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Build, sign and publish the app. `submit` does so by itself for this machine's processors."""
    from apriori_cli.grid.session import open_session, say
    from apriori_client.bundle import build_release, source_hash
    from apriori_home.grid.releases import read_release

    if folder and (cuda or boinc_wrapper):
        raise InputError(f"{folder} is already built; give --cuda and --boinc-wrapper to `app build`")
    with open_session(project) as session:
        release = read_release(folder) if folder else build_release(cuda=cuda, boinc_wrapper=boinc_wrapper)
        if release.sources != source_hash():
            raise InputError(f"{folder} is not the version that is installed here; build it from this one")
        with session.database.transaction() as connection:
            number = session.grid.publish_app(connection, release)
    say(f"Published in release {number}: {_describe(release)}.")


def _describe(release: "Release") -> str:
    from apriori_home.wording import rough_size

    return ", ".join(
        f"{version.name} ({rough_size(sum(file.path.stat().st_size for file in version.files))})"
        for version in release.versions
    )


app = group("Build, sign and publish the program that volunteers run.", build, sign, publish)
