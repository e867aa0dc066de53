"""Notices tasks that are late or lost, and removes the files that nothing needs any more."""

import time
from contextlib import suppress

from apriori_home.project import Project
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_server.builtin")

# A file is written before the transaction that names it commits.
_YOUNG_SECONDS = 3600


def watch_tasks(database: Database) -> bool:
    """Whether any has passed its deadline, or has become late."""
    with database.quick_transaction() as connection:
        return sql.expire_tasks(connection).rowcount + sql.mark_late_tasks(connection).rowcount > 0


def remove_needless_files(database: Database, project: Project) -> None:
    uploads = {path: path.name.partition(".")[0] for path in project.uploads.iterdir() if path.is_file()}
    downloads = [path for path in project.downloads.iterdir() if path.is_file()]
    with database.transaction() as connection:
        needless = set(sql.needless_uploads(connection, names=list(uploads.values())).scalars())
        needed = set(sql.needed_downloads(connection).scalars())
    for path, task in uploads.items():
        if task in needless:
            path.unlink(missing_ok=True)
    for path in downloads:
        with suppress(FileNotFoundError):
            if path.name not in needed and path.stat().st_mtime < time.time() - _YOUNG_SECONDS:
                path.unlink()
