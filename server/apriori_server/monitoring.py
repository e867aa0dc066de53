"""`/metrics` and `/health`. Both are public, and so name no job, item or account."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from apriori_home.project import Project
from apriori_home.store.postgres.database import Database, DatabaseUnavailableError
from apriori_home.store.postgres.queries import Queries
from apriori_server.accounts import hash_key

sql = Queries("apriori_server", "monitoring.sql")

SCHEDULER_SECONDS = Histogram(
    "apriori_scheduler_seconds",
    "Time to answer a scheduler call, in this process.",
    buckets=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10),
    registry=None,
)
# Those that end in _total are counters.
FIGURES = {
    "jobs_running": "Jobs that are running.",
    "jobs_failed": "Jobs that have failed.",
    "hosts_active": "Hosts that called in the last hour.",
    "workunits_unsent": "Workunits that wait for a host.",
    "workunits_for_trusted": "Audits and disputes that wait for a trusted host.",
    "workunits_to_merge": "Validated workunits that wait for the assimilator.",
    "tasks_out": "Tasks on hosts.",
    "tasks_late": "Tasks on hosts that have had more time than they should need.",
    "tasks_to_validate": "Tasks that wait for the validator.",
    "first_workunit_seconds": "From the newest job's submission until its first task was sent.",
    "results_valid_total": "Results that were validated.",
    "results_failed_total": "Tasks that failed, or whose result was refused.",
    "convictions_total": "Accounts that were caught lying.",
    "workunits_merged_total": "Workunits that were stored, in the jobs that exist.",
    "workunits_withdrawn_total": "Workunits that were stored, and then withdrawn.",
    "itemsets_stored_total": "Itemsets that were stored, in the jobs that exist.",
    "audits_passed_total": "Audits that confirmed their leaf.",
    "audits_failed_total": "Audits that refuted their leaf.",
}
# With a single job, this tells the size of its result.
_FOR_TRUSTED = "apriori_itemsets_stored"
LEAST_FREE_BYTES = 256 << 20
_FRESH_SECONDS = 5


class _Fixed(Collector):
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> list[Metric]:
        return self._metrics


class Monitor(Collector):
    def __init__(self, project: Project, database: Database, failing: Callable[[], list[str]]) -> None:
        """`failing` names the loops whose last step failed."""
        self._project = project
        self._database = database
        self._failing = failing
        self._lock = threading.Lock()
        self._latest: tuple[float, dict[str, float]] | None = None
        self._registry = CollectorRegistry()
        for collector in (self, SCHEDULER_SECONDS, ProcessCollector(registry=None)):
            self._registry.register(collector)
        self.routes = [Route("/metrics", self.metrics), Route("/health", self.health)]

    def figures(self) -> dict[str, float]:
        """At most a few seconds old, so that asking often costs nothing."""
        with self._lock:
            if self._latest is None or time.monotonic() > self._latest[0] + _FRESH_SECONDS:
                with self._database.transaction() as connection:
                    row = sql.figures(connection).one()._asdict()
                self._latest = time.monotonic(), {name: float(row[name] or 0) for name in FIGURES}
            return self._latest[1]

    def own_figures(self) -> dict[str, float]:
        """Of this process alone."""
        (metric,) = SCHEDULER_SECONDS.collect()
        samples = {sample.name.rpartition("_")[2]: sample.value for sample in metric.samples}
        return {"scheduler_calls_total": samples["count"], "scheduler_seconds_total": samples["sum"]}

    def collect(self) -> Iterator[Metric]:
        for name, value in self.figures().items():
            family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            yield family(f"apriori_{name}", FIGURES[name], value)

    def metrics(self, request: Request) -> Response:
        is_trusted = False
        if key := request.headers.get("authorization", "").removeprefix("Bearer "):
            with self._database.transaction() as connection:
                is_trusted = sql.is_trusted(connection, key_hash=hash_key(key)).scalar_one()
        shown = [metric for metric in self._registry.collect() if is_trusted or metric.name != _FOR_TRUSTED]
        return Response(generate_latest(_Fixed(shown)), media_type=CONTENT_TYPE_LATEST)

    def health(self, _: Request) -> Response:
        faults = [f"the {loop} is failing" for loop in self._failing()]
        try:
            with self._database.transaction() as connection:
                connection.exec_driver_sql("SELECT")
        except DatabaseUnavailableError:
            faults.append("the database is not available")
        uploads = self._project.uploads
        if not os.access(uploads, os.W_OK) or shutil.disk_usage(uploads).free < LEAST_FREE_BYTES:
            faults.append("uploads cannot be stored")
        return JSONResponse({"healthy": not faults, "faults": faults}, 503 if faults else 200)
