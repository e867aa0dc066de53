"""Can BOINC clients get an app for the running jobs, and for the next one?"""

from collections.abc import Callable

from apriori_cli.doctor.findings import Finding, Findings, Level
from apriori_cli.grid.session import Session
from apriori_client.bundle import source_hash
from apriori_home.store.jobs.lifecycle import releases_in_use


def check_versions(session: Session, versions_of: Callable[[int], list[str]]) -> Findings:
    """`versions_of` names the versions of a release, and raises if their files are damaged."""
    with session.database.transaction() as connection:
        current, in_use = session.grid.published_app(connection, source_hash()), releases_in_use(connection)
    for number in sorted({*in_use, *([current] if current else [])}):
        if versions := versions_of(number):
            yield Finding(Level.OK, f"release {number} has {', '.join(versions)}")
        else:
            remedy = "run `apriori-home app publish`, and if this stays, submit those jobs again"
            yield Finding(Level.FAILED, f"running jobs need release {number}, which has no app; {remedy}")
    if current is None:
        yield Finding(Level.WARNING, "the installed version is not published; run `apriori-home app publish`")
