"""Our app's versions in a stock project: folders under apps/, which update_versions enters and signs."""

import fcntl
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from apriori_home.atomic import write_atomically
from apriori_home.errors import AprioriError, InputError
from apriori_home.grid.apps import AppFile, AppVersion, Release
from apriori_home.grid.protocol import APP_NAME
from apriori_server import signing
from apriori_server.stock import documents
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.ledger import Ledger

_FIRST_NUMBER = 100
_DESCRIPTION = "version.xml"
_SIGNATURE = ".sig"
# update_versions passes over names that begin with a dot.
_SOURCES, _DRAFT = ".sources", ".draft"


class Releases:
    def __init__(self, stock: StockFolder) -> None:
        self._stock = stock
        self._ledger = Ledger(stock)
        self._apps = stock.root / "apps" / APP_NAME

    def offered(self) -> dict[int, list[str]]:
        """By number, the versions that the scheduler can send."""
        oldest, versions = self._ledger.oldest_version_sent(), dict[int, list[str]]()
        for number, platform, plan_class in sorted(self._ledger.app_versions()):
            if oldest and number >= oldest:
                versions.setdefault(number, []).append(_folder_name(platform, plan_class))
        return versions

    def files(self, number: int) -> Iterator[tuple[Path, Path]]:
        """Each file of a release, and the copy of it that hosts download."""
        for path in self._folder(number).glob("[!.]*/*"):
            if path.name != _DESCRIPTION and path.suffix != _SIGNATURE:
                yield path, Path(self._stock.setting("download_dir")) / path.name

    def published(self, sources: str) -> int | None:
        number = self._newest(sources)
        return number if number in self.offered() else None

    def publish(self, release: Release, in_use: Collection[int]) -> int:
        if not release.versions:
            raise AprioriError("the stock server takes no job without an app; run `apriori-home app publish`")
        for file in (file for version in release.versions for file in version.files):
            self._check_signature(file)
        with self._alone():
            earlier = sorted(self.offered())
            number = self._number_for(release)
            for version in release.versions:
                self._add(self._folder(number), version)
                for file in (file for file in version.files if file.signature):
                    path = self._folder(number) / _name(version) / f"{file.path.name}{_SIGNATURE}"
                    write_atomically(path, str(file.signature).encode())
            # A `submit` may have chosen the last one and not yet stored its job.
            self._declare_app(oldest=min([number, *in_use, *earlier[-1:]]))
            last_words = self._stock.run("update_versions", "--noconfirm")
        if not {_name(version) for version in release.versions} <= set(self.offered().get(number, ())):
            raise AprioriError(
                f"update_versions did not take all of {self._folder(number)}, saying: {last_words}; "
                "mend that, then try again"
            )
        return number

    def _check_signature(self, file: AppFile) -> None:
        """update_versions would pass a wrong one on, and every task would fail."""
        if file.signature is not None:
            public_key = (Path(self._stock.setting("key_dir")) / "code_sign_public").read_text()
            if not signing.is_signed(public_key, file.path.read_bytes(), file.signature):
                raise InputError(
                    f"{file.path} was not signed with the stock project's key; sign it with sign_executable"
                )

    def _number_for(self, release: Release) -> int:
        """A version never changes, so another build of one needs a new number, which inherits the rest."""
        number = self._newest(release.sources)
        if number is not None and not any(self._differs(number, version) for version in release.versions):
            return number
        taken = [*self._numbers(), *(taken for taken, _, _ in self._ledger.app_versions())]
        new_number, draft = max(taken, default=_FIRST_NUMBER - 1) + 1, self._new_draft(self._apps)
        if number is not None:
            replaced = shutil.ignore_patterns(_DRAFT, *map(_name, release.versions))
            shutil.copytree(self._folder(number), draft, ignore=replaced, dirs_exist_ok=True)
        (draft / _SOURCES).write_text(release.sources)
        draft.rename(self._folder(new_number))
        return new_number

    def _differs(self, number: int, version: AppVersion) -> bool:
        description = self._folder(number) / _name(version) / _DESCRIPTION
        return description.exists() and description.read_bytes() != _described(version)

    def _add(self, parent: Path, version: AppVersion) -> None:
        if (parent / _name(version)).exists():
            return
        draft = self._new_draft(parent)
        for file in version.files:
            # update_versions takes from the mode whether a file is executable.
            Path(shutil.copyfile(file.path, draft / file.path.name)).chmod(0o755)
        (draft / _DESCRIPTION).write_bytes(_described(version))
        draft.rename(parent / _name(version))

    def _declare_app(self, oldest: int) -> None:
        """Without a min_version the feeder loads only the newest version, and older jobs would starve."""
        project = self._stock.read_xml("project.xml")
        app = documents.named(project, "app", APP_NAME)
        if app is None:
            project.append(
                app := documents.tree("app", name=APP_NAME, user_friendly_name="Frequent itemsets")
            )
        documents.set_field(app, "min_version", oldest)
        self._stock.edit("project.xml", documents.serialized(project))
        # One run adds an app or changes one of its fields.
        for _ in range(3):
            last_words = self._stock.run("xadd")
            if self._ledger.oldest_version_sent() == oldest:
                return
        raise AprioriError(f"xadd did not set the app's min_version, saying: {last_words}; upgrade BOINC")

    def _newest(self, sources: str) -> int | None:
        marks = {number: self._folder(number) / _SOURCES for number in self._numbers()}
        return max(
            (n for n, mark in marks.items() if mark.exists() and mark.read_text() == sources), default=None
        )

    def _numbers(self) -> list[int]:
        names = (path.name.replace(".", "") for path in self._apps.glob("[0-9]*.[0-9][0-9]"))
        return [int(name) for name in names if name.isdecimal()]

    def _folder(self, number: int) -> Path:
        return self._apps / f"{number // 100}.{number % 100:02}"

    def _new_draft(self, parent: Path) -> Path:
        shutil.rmtree(parent / _DRAFT, ignore_errors=True)
        (parent / _DRAFT).mkdir(parents=True)
        return parent / _DRAFT

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with (self._stock.ours / "publishing.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _name(version: AppVersion) -> str:
    return _folder_name(version.platform, documents.plan_class_name(version.plan_class))


def _folder_name(platform: str, plan_class: str) -> str:
    return f"{platform}__{plan_class}" if plan_class else platform


def _described(version: AppVersion) -> bytes:
    return documents.serialized(documents.version_description(version))
