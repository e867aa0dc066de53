"""Runs each check that applies to a project, whatever the others find."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from apriori_cli.doctor import builtin, stock
from apriori_cli.doctor.disk import check_disk
from apriori_cli.doctor.findings import Finding, Findings, Level
from apriori_cli.grid.session import Session, open_session
from apriori_home.errors import AprioriError
from apriori_home.project import Project
from apriori_home.store.postgres.health import describe_database
from apriori_server.settings import Settings
from apriori_server.stock.folder import StockFolder


def check_up(folder: Path, url: str | None) -> Iterator[tuple[str, Finding]]:
    project, url = Project.open(folder), Settings(url).public_url
    with ExitStack() as stack:
        try:
            session = stack.enter_context(open_session(folder))
            finding = _database(session)
        except AprioriError as error:
            session, finding = None, Finding(Level.FAILED, str(error))
        yield "database", finding
        for subject, findings in _checks(project, session, url).items():
            try:
                yield from ((subject, finding) for finding in findings)
            except AprioriError as error:
                yield subject, Finding(Level.FAILED, str(error))
            except OSError as error:
                remedy = "restore it from a backup, or run this as its owner"
                yield subject, Finding(Level.FAILED, f"{error.filename}: {error.strerror}; {remedy}")


def _checks(project: Project, session: Session | None, url: str | None) -> dict[str, Findings]:
    unchecked = iter([Finding(Level.SKIPPED, "they are listed in the database; mend that first")])
    folders = [project.folder, *([] if project.database_url else [project.cluster_folder])]
    if project.stock_folder is None:
        return {
            "keys": builtin.check_keys(project),
            "app versions": builtin.check_apps(session) if session else unchecked,
            "public URL": builtin.check_site(project, url or project.public_url),
            "disk": check_disk(folders),
        }
    server = StockFolder(project.stock_folder)
    return {
        "stock server": stock.check_server(server),
        "keys": stock.check_keys(server),
        "app versions": stock.check_apps(server, session) if session else unchecked,
        "public URL": stock.check_master_url(server, url),
        "disk": check_disk([*folders, server.root]),
    }


def _database(session: Session) -> Finding:
    with session.database.transaction() as connection:
        return Finding(Level.OK, describe_database(connection, session.project.id))
