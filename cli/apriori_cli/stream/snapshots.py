"""Reports as a job of a project. Only `stream --name` imports this, and with it the database libraries."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from apriori_home.errors import InputError
from apriori_home.project import Project
from apriori_home.store.jobs.lifecycle import check_job_name
from apriori_home.store.jobs.snapshots import save_snapshot
from apriori_home.store.results.api import Results
from apriori_home.stream.estimates import Estimates
from apriori_home.stream.report import Report


@contextmanager
def snapshot_store(folder: Path, name: str) -> Iterator[Callable[[Report], None]]:
    with Project.open(folder).database("command") as database:
        # Found out now, and not once a pipe has been read to its end.
        check_job_name(name)
        if any(job["name"] == name and not job["estimated"] for job in Results(database).jobs()):
            raise InputError(
                f"a stream's estimates would replace the mined job {name!r}; choose another --name"
            )

        def store(report: Report) -> None:
            accuracy, sets = report.accuracy, Estimates.of(report).sets
            half_life = accuracy.settings.half_life
            fading = [f"half-life {half_life:,.15g} baskets"] if half_life else []
            save_snapshot(
                database,
                name,
                question=", ".join([report.question.describe(), *fading, *accuracy.concessions()]),
                labels=report.labels,
                **sets._asdict(),
                weight=accuracy.weight,
                baskets_seen=accuracy.n_baskets,
            )

        yield store
