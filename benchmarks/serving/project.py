"""A throw-away project of ours, with its private database and the real `serve`."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

import apriori_home as ah
from apriori_cli.grid.jobs.submission import submit_job
from apriori_cli.grid.session import create_project, open_session
from apriori_home.mining.question import Question
from apriori_home.store.results.api import Results
from apriori_server.accounts import add_account
from apriori_workgen import generating
from apriori_workgen.submitting import Order
from benchmarks.report import require_agreement

JOB = "benchmark"
_WATCH_SECONDS = 0.1


@contextmanager
def new_project():
    with tempfile.TemporaryDirectory(prefix="apriori-benchmarks-") as name:
        Path(name).chmod(0o711)  # under root, PostgreSQL runs as another user
        folder = create_project(Path(name, "project")).folder
        with open_session(folder) as session:
            project = Project(session)
            project.run("app", "publish")
            yield project


class Project:
    def __init__(self, session):
        self.session, self._server = session, None

    def command(self, *arguments):
        folder = self.session.project.folder
        return [sys.executable, "-m", "apriori_cli", *map(str, arguments), "--project", str(folder)]

    def run(self, *arguments):
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{arguments} ended with {done.returncode}: {done.stderr}")

    def sql(self, statement, *parameters):
        with self.session.database.transaction() as connection:
            result = connection.exec_driver_sql(statement, parameters)
            return result.all() if result.returns_rows else None

    def value(self, statement):
        return self.sql(statement)[0][0]

    def invite(self, trusted):
        """An account's key for each of these flags."""
        with self.session.database.transaction() as connection:
            return [add_account(connection, f"account {n}", trusted=flag) for n, flag in enumerate(trusted)]

    def submit(self, baskets, case, **cut):
        question = Question.of(min_count=case.min_count, target=case.target)
        submit_job(self.session, baskets, question, Order(JOB, listing=False, **cut))

    def fill_queue(self, workunits):
        """Cuts that many now, or the whole job if it has fewer."""
        generator = generating.Generator(self.session.database, self.session.grid)
        with patch.object(generating, "ENOUGH_OPEN_WORKUNITS", workunits):
            while generator.generate():
                pass
        # A queue that had grown at its own pace would have been analysed meanwhile.
        self.sql("ANALYZE")

    @contextmanager
    def serving(self, poll_seconds):
        """Yields the project's URL."""
        log = self.session.project.folder.with_name("serve.log")
        command = self.command("serve", "--port", 0, "--poll-seconds", poll_seconds)
        with log.open("w") as errors, psutil.Popen(command, stderr=errors) as self._server:
            try:
                while not (serving := re.search(r"Serving (http\S+/)", log.read_text())):
                    if self._server.poll() is not None:
                        raise RuntimeError(f"serve has ended: {log.read_text()}")
                    time.sleep(_WATCH_SECONDS)
                yield serving[1]
            finally:
                self._server.terminate()
                if "Traceback" in (text := log.read_text()):
                    raise RuntimeError(f"serve had a fault: {text[text.index('Traceback') :][:5000]}")

    async def run_until_ended(self, hosts, limit_seconds):
        """Runs these coroutines while the job does. False if it is still running at the limit."""
        end = time.perf_counter() + limit_seconds
        async with asyncio.TaskGroup() as group:
            started = [group.create_task(host) for host in hosts]
            while (running := self._is_running()) and time.perf_counter() < end:
                await asyncio.sleep(_WATCH_SECONDS)
            for host in started:
                host.cancel()
        return not running

    def require_right_answer(self, baskets, case):
        found = Results(self.session.database).job(JOB).counts()
        wanted = ah.count(baskets, min_count=case.min_count, target=case.target)
        answers = {"grid": found, "local": wanted}
        require_agreement(case, {name: tuple(sorted(a.by_length.items())) for name, a in answers.items()})

    def cpu_seconds(self):
        """What each party has used so far."""
        cluster = self.session.project.cluster_folder.resolve()
        database = [
            p for p in psutil.process_iter(["cwd"]) if Path(p.info["cwd"] or "").is_relative_to(cluster)
        ]
        used = Counter(hosts=sum(os.times()[:2]))
        for party, processes in ("serve", [self._server, *self._server.children()]), ("PostgreSQL", database):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    used[party] += sum(process.cpu_times()[:4])
        return used

    def _is_running(self):
        return self.value("SELECT state FROM apriori.jobs") == "running"


def cpu_shares(used, units):
    return ", ".join(f"{party} {1e3 * seconds / units:.2f}" for party, seconds in used.items())
