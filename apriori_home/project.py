"""A project: a folder of settings, keys and files, and the database that goes with it."""

import json
import os
import re
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from apriori_home.atomic import write_atomically
from apriori_home.errors import InputError
from apriori_home.store.postgres.cluster import Cluster
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.schema import check_schema, install_schema

_SETTINGS = "project.json"
_PRIVATE_FOLDERS = ("download", "keys", "upload")
_CLUSTER = "postgres"


@dataclass(frozen=True)
class Project:
    folder: Path
    id: str
    database_url: str | None
    stock_folder: Path | None = None  # the stock BOINC project that is its grid, if any
    public_url: str | None = None  # as `serve` was last told it

    @classmethod
    def open(cls, folder: Path) -> "Project":
        try:
            settings = json.loads((folder / _SETTINGS).read_bytes())
            id_, database_url, stock = settings["id"], settings["database_url"], settings.get("stock_folder")
            return cls(folder.resolve(), id_, database_url, stock and Path(stock), settings.get("public_url"))
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(
                f"{folder} is not a project; make one with `apriori-home init`, or name yours with --project"
            ) from None
        except PermissionError:
            raise InputError(f"{folder} belongs to another user; run this as its owner") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{folder / _SETTINGS} is damaged; restore it from a backup") from None

    @classmethod
    def create(cls, folder: Path, database_url: str | None = None) -> "Project":
        """Makes the project, or brings the one that is there up to date."""
        if (folder / _SETTINGS).exists():
            project = cls.open(folder)
            if database_url not in (None, project.database_url):
                raise InputError(f"{folder} already has a database; choose another folder with --project")
        else:
            project = cls(folder.resolve(), secrets.token_hex(8), database_url)
            project._make_folders()
        if project.database_url is None:
            project._cluster.create()
        with project._connect("init") as database:
            install_schema(database, project.id)
        # Written last: a folder without it is no project, and `init` may start over in it.
        return project._saved()

    def moved_to_stock(self, stock_folder: Path) -> "Project":
        return replace(self, stock_folder=stock_folder)._saved()

    def served_at(self, public_url: str) -> "Project":
        return replace(self, public_url=public_url)._saved()

    @property
    def downloads(self) -> Path:
        return self.folder / "download"

    @property
    def uploads(self) -> Path:
        return self.folder / "upload"

    @property
    def keys(self) -> Path:
        return self.folder / "keys"

    @property
    def cluster_folder(self) -> Path:
        return self.folder / _CLUSTER

    def uploaded(self, task: str, content: memoryview | None) -> bytes:
        """A task's result, given what its row holds: small ones are kept there."""
        return (self.uploads / task).read_bytes() if content is None else bytes(content)

    def database(self, user: str = "command") -> Database:
        """Opens the database, starting a private one if need be. `user` shows in pg_stat_activity."""
        database = self._connect(user)
        check_schema(database)
        return database

    def _saved(self) -> "Project":
        settings = {name: value for name, value in vars(self).items() if name != "folder"}
        write_atomically(self.folder / _SETTINGS, json.dumps(settings, indent=2, default=str).encode())
        return self

    def _connect(self, user: str) -> Database:
        return Database(self.database_url or self._cluster, user)

    @property
    def _cluster(self) -> Cluster:
        return Cluster(self.cluster_folder)

    def _make_folders(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            found = {
                re.sub(rf"^{_CLUSTER}\.\w+\.lock$", _CLUSTER, path.name) for path in self.folder.iterdir()
            }
            if not found <= {_CLUSTER, *_PRIVATE_FOLDERS}:
                raise InputError(f"{self.folder} is not empty; name a new folder with --project")
            # Under root the database runs as another user, who must be able to pass through.
            self.folder.chmod(0o711 if os.geteuid() == 0 else 0o700)
            for name in _PRIVATE_FOLDERS:
                (self.folder / name).mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"cannot make a project in {self.folder} ({error.strerror}); name another with --project"
            ) from None
