"""Finds and saves a job's rules in a process of its own, which yields the processor to the server."""

import atexit
import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping

from psycopg2.extensions import make_dsn

from apriori_home.errors import AprioriError, TooLargeError
from apriori_home.rules.options import RulesAsked
from apriori_home.store.postgres.database import Database
from apriori_home.store.results.api import Results
from apriori_home.store.results.job import Job

logger = logging.getLogger(__name__)

MOST_RULES = 1_000_000
MOST_ITEMSETS = 20_000_000
_MINUTES = 10
_REFUSED = 2
_ELSEWHERE = "ask the operator to run `apriori-home save-rules`"


class RuleMaker:
    """Works on one job at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.busy_with: int | None = None
        self.failures: dict[int, str] = {}  # of the last try, by job

    def start(self, database: Database, job: Job, asked: RulesAsked) -> None:
        if job.counts().total > MOST_ITEMSETS:
            raise AprioriError(f"this job has over {MOST_ITEMSETS:,} itemsets; {_ELSEWHERE}")
        order = {"database": database.parameters(), "job": job.name, "asked": asked}
        with self._lock:
            if self.busy_with == job.id:
                raise AprioriError("this job's rules are being found already; wait for them")
            if self.busy_with is not None:
                raise AprioriError("another job's rules are being found; try again in a moment")
            self.busy_with = job.id
            self.failures.pop(job.id, None)
        threading.Thread(target=self._watch, args=(job.id, order), name="rules", daemon=True).start()

    def _watch(self, job_id: int, order: Mapping[str, object]) -> None:
        try:
            _run(order)
        except AprioriError as error:
            self.failures[job_id] = str(error)
        except Exception:
            logger.exception("Rules could not be saved.", extra={"event": "rules_failed"})
            self.failures[job_id] = "the rules could not be saved; the server's log says why"
        finally:
            self.busy_with = None


def _run(order: Mapping[str, object]) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as process:
        atexit.register(process.kill)
        # Not as an argument, where others could read the database's password.
        refusal, log = process.communicate(json.dumps(order))
        atexit.unregister(process.kill)
    if process.returncode == -signal.SIGALRM:
        raise AprioriError(
            f"finding the rules took over {_MINUTES} minutes; raise the thresholds, or {_ELSEWHERE}"
        )
    if process.returncode == _REFUSED:
        raise AprioriError(refusal.strip())
    if process.returncode:
        raise RuntimeError(f"status {process.returncode}: {log}")


def _main() -> None:
    os.nice(19)
    signal.alarm(60 * _MINUTES)  # it holds even if the server is gone
    order = json.load(sys.stdin)
    try:
        with Results(Database(make_dsn(**order["database"]), "rules")) as results:
            results.job(order["job"]).save_rules(**order["asked"])
    except AprioriError as error:
        cause = str(error).partition(";")[0]  # the rest names options that the page does not have
        print(f"{cause}; raise the thresholds" if isinstance(error, TooLargeError) else error)
        sys.exit(_REFUSED)


if __name__ == "__main__":
    _main()
