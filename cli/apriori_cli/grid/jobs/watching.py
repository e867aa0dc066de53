"""Jobs' progress, in words and as live bars."""

import math
import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from decimal import Decimal
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column

from apriori_cli.grid.session import Session, say
from apriori_home.store.jobs.lifecycle import JobState, no_result
from apriori_home.store.jobs.progress import Status
from apriori_home.wording import counted

_LOOK_SECONDS = 0.5
_LOG_SECONDS = 5


def describe(job: Status) -> str:
    has_result = job.verification and job.state in (JobState.RUNNING, JobState.COMPLETE)
    checks = str(job.verification) if has_result else ""
    return "\n  ".join(filter(None, [f"{job.name}: {_summary(job)}", job.question, checks, job.remark]))


def watch(session: Session, name: str | None, check: Callable[[], None] = lambda: None) -> list[Status]:
    """Waits for the named job, or for all that run, and returns how they ended. `check` may raise."""
    with Watcher(session, name) as watcher:
        while watcher.look():
            check()
            time.sleep(_LOOK_SECONDS)
    return watcher.jobs


def require_complete(jobs: Iterable[Status]) -> None:
    for job in jobs:
        if job.state in (JobState.FAILED, JobState.CANCELLED):
            raise no_result(job.name, job.remark)


class Watcher:
    """Bars on a terminal; elsewhere a line now and then, when there is news."""

    def __init__(self, session: Session, name: str | None = None) -> None:
        self._session = session
        self._name = name
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(20),
            TextColumn("{task.fields[news]}", markup=False, table_column=Column(ratio=1)),
            console=Console(stderr=True),
            transient=True,
            expand=True,
            disable=not Console(stderr=True).is_terminal,
        )
        self._bars: dict[str, TaskID] = {}
        self._logged: dict[str, tuple[float, object]] = {}
        self._looked_at = -math.inf
        self.jobs: list[Status] = []

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def glance(self) -> None:
        """For callers that come by often."""
        if time.monotonic() - self._looked_at >= _LOOK_SECONDS:
            self.look()

    def look(self) -> bool:
        """Whether any of the jobs still runs."""
        self._looked_at = time.monotonic()
        self.jobs = [
            job
            for job in self._session.statuses(self._name)
            if job.state == JobState.RUNNING or job.name in (self._name, *self._bars)
        ]
        for job in self.jobs:
            self._show(job)
        return any(job.state == JobState.RUNNING for job in self.jobs)

    def _show(self, job: Status) -> None:
        news = "; ".join(filter(None, [_summary(job), job.remark]))
        if job.name not in self._bars:
            self._bars[job.name] = self._progress.add_task(job.name, total=1, news=news)
        self._progress.update(self._bars[job.name], completed=job.fraction_done, news=news)
        if self._progress.disable and job.state == JobState.RUNNING:
            logged_at, logged = self._logged.get(job.name, (-math.inf, None))
            if self._looked_at - logged_at >= _LOG_SECONDS and logged != (job.workunits_done, job.remark):
                self._logged[job.name] = self._looked_at, (job.workunits_done, job.remark)
                say(f"{job.name}: {news}")


def _summary(job: Status) -> str:
    elapsed = timedelta(seconds=round(job.elapsed_seconds))
    if job.itemsets is not None:
        # Decimal, because Python refuses to print an int of thousands of digits.
        found = f"{Decimal(job.itemsets):,} itemset{'s' * (job.itemsets != 1)}"
        return f"complete, {found} from {counted(job.workunits_done, 'workunit')} in {elapsed}"
    if job.state == JobState.RUNNING:
        workunits = (
            f"{job.workunits_done:,} of {counted(job.workunits_done + job.workunits_open, 'workunit')}"
        )
        return f"running for {elapsed}, {job.fraction_done:.0%} done ({workunits})"
    return f"{job.state} after {elapsed}"
