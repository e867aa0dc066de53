"""What the grid's tests share: small data, a project to drive step by step, and hosts that speak BOINC."""

import hashlib
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from xml.etree import ElementTree

import httpx
import psutil

import apriori_home as ah
from apriori_assimilator.finishing import finish_next
from apriori_assimilator.merging import Assimilator
from apriori_cli.grid.jobs.submission import submit_job
from apriori_client import app
from apriori_client.bundle import build_release
from apriori_home.grid.apps import Release
from apriori_home.grid.dataset import encode_rows
from apriori_home.grid.protocol import WORKER_PLATFORM, element
from apriori_home.grid.workunit import Assignment, Workunit
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.question import Question
from apriori_home.store.jobs.lifecycle import cancel_job
from apriori_home.store.results.api import Results
from apriori_server.accounts import add_account
from apriori_server.builtin.housekeeping import remove_needless_files, watch_tasks
from apriori_server.listening import listening
from apriori_server.web import build_site
from apriori_validator.auditing import Auditor
from apriori_validator.convicting import carry_out_convictions
from apriori_validator.step import Validator
from apriori_workgen.generating import Generator
from apriori_workgen.scrambling import scramble
from apriori_workgen.submitting import Order, describe_data

# Only how long a test waits before it calls a hang a failure.
PATIENCE_SECONDS = 300


def release_for(*kinds, sources=None):
    """The Linux CPU version under other platforms and plan classes, for tests of who is sent what."""
    built = build_release()
    versions = (replace(built.versions[0], platform=platform, plan_class=name) for platform, name in kinds)
    return Release(sources or built.sources, tuple(versions))


def made_baskets(seed=1, baskets=60, items=12, density=0.5):
    chance = random.Random(seed)
    return [[f"i{item}" for item in range(items) if chance.random() < density] for _ in range(baskets)]


BASKETS = made_baskets()


def mined_locally(baskets=BASKETS, **asked):
    return sorted(ah.mine(baskets, **asked))


def made_workunit(baskets=BASKETS, listing=True, budget_seconds=3.0, budget_bytes=1 << 20, **asked):
    """A workunit for the whole search, and its data file."""
    transactions = ah.read(baskets)
    scrambled = scramble(transactions.rows, Question.of(**asked).resolve(transactions))
    data = encode_rows(scrambled.rows)
    assignment = Assignment(
        describe_data(data, scrambled.rows), scrambled.search, listing, budget_seconds, budget_bytes
    )
    return Workunit("wu1", assignment, WHOLE_SEARCH), data


def result_of(workunit, data, done=()):
    *_, last = app.mine(app.load_tree(workunit.assignment, data), workunit, done)
    return last.result


def account_page(bench, page, password="secret", email="ada@example.org", **headers):
    """The key that BOINC's account page gives, or its error's number."""
    digest = hashlib.md5((password + email).encode()).hexdigest()
    asked = {"email_addr": email, "passwd_hash": digest, "user_name": "<x>"}
    root = ElementTree.fromstring(bench.http.get(page, params=asked, headers=headers).content)
    return root.findtext("authenticator") or int(root.findtext("error_num"))


@contextmanager
def site_of(session, settings):
    """An HTTP client for the project's site, whose roles do not run."""
    site = build_site(session.project, session.database, settings, on_report=lambda: None)
    with (
        listening(site, "127.0.0.1", 0) as url,
        httpx.Client(base_url=url, trust_env=False, verify=False) as http,
    ):
        yield http


def wait_until(condition):
    end = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return value


def rows(database, statement):
    with database.transaction() as connection:
        result = connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def processes_in(folder):
    """PostgreSQL, BOINC clients and their tasks all work inside their own folders."""
    return [
        process
        for process in psutil.process_iter(["cwd"])
        if (process.info["cwd"] or "").startswith(str(folder)) and not is_gone(process)
    ]


class Commands:
    """apriori-home as a user runs it."""

    program = (sys.executable, "-m", "apriori_cli")

    def __init__(self, **environment):
        inherited = {name: value for name, value in os.environ.items() if name != "APRIORI_DATABASE"}
        self.environment = inherited | {name: str(value) for name, value in environment.items()}

    @contextmanager
    def started(self, *arguments):
        command = [*self.program, *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=self.environment, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.terminate()

    def __call__(self, *arguments, status=0):
        with self.started(*arguments) as process:
            stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def error(self, *arguments, status=2):
        """The one line in which it refuses."""
        done = self(*arguments, status=status)
        lines = [line for line in done.stderr.splitlines() if not line.startswith("Read ")]
        assert done.stdout == "" and len(lines) == 1, done.stderr
        return lines[0]

    @contextmanager
    def serving(self, *options):
        with self.started("serve", "--port", 0, "--poll-seconds", 1, *options) as server:
            line = server.stderr.readline()
            assert line.startswith("Serving "), line + server.stderr.read()
            yield line.split()[1]
            server.terminate()
            _, log = server.communicate(timeout=PATIENCE_SECONDS)
            assert server.returncode == 0 and "Traceback" not in log, log


class Bench:
    """A project whose site is up, and whose steps run only when a test says so."""

    def __init__(self, session, http):
        self.session, self.http = session, http
        self.database, self.grid, self.project = session.database, session.grid, session.project
        self.generate = Generator(self.database, self.grid).generate
        self.merge = Assimilator(self.database, self.grid, Auditor(self.grid).audit).merge_next
        self.validate = Validator(self.database, self.grid, self.project).validate_next

    def submit(self, name="job", baskets=BASKETS, listing=True, workunits=1, order=None, **asked):
        question = Question.of(**(asked or {"min_count": 6}))
        order = Order(name, listing, workunits=workunits if workunits > 1 else None, **(order or {}))
        submit_job(self.session, ah.read(baskets), question, order)

    def publish(self, release):
        with self.database.transaction() as connection:
            return self.grid.publish_app(connection, release)

    def finish(self):
        return finish_next(self.database, self.grid)

    def settle(self):
        while (
            watch_tasks(self.database)
            | self.validate()
            | self.merge()
            | carry_out_convictions(self.database)
            | self.generate()
            | self.finish()
        ):
            pass
        remove_needless_files(self.database, self.project)

    @cached_property
    def auditor(self):
        """As the one inside `serve`."""
        return self.host("auditor", trusted=True)

    def audit(self):
        return self.auditor.do_work(audits_only=True, platform=WORKER_PLATFORM)

    def work_off(self, *hosts):
        """Lets these hosts, or a trusted one, work until they and the auditor get no more."""
        hosts = hosts or [self.host(trusted=True)]
        self.settle()
        while sum(host.do_work() for host in hosts) + self.audit():
            self.settle()

    def host(self, name=None, trusted=False):
        with self.database.transaction() as connection:
            key = add_account(connection, name or os.urandom(4).hex(), trusted=trusted)
        return Host(self.http, key)

    def cancel(self, name="job"):
        cancel_job(self.database, self.grid, name)

    def status(self, name="job"):
        return self.session.statuses(name)[0]

    def job(self, name="job"):
        return Results(self.database).job(name)

    def sql(self, statement):
        return rows(self.database, statement)


@dataclass
class Task:
    name: str
    upload_key: str
    workunit: Workunit
    data: bytes

    def result(self):
        return result_of(self.workunit, self.data)


class Host:
    def __init__(self, http, key):
        self.http, self.key, self.id, self.held = http, key, 0, {}

    def contact(self, *children, wanted=0, platform="x86_64-pc-linux-gnu", **fields):
        request = element(
            "scheduler_request",
            element("host_info", p_ncpus=4),
            element("other_results", *(element("other_result", name=name) for name in self.held)),
            *children,
            authenticator=self.key,
            hostid=self.id,
            platform_name=platform,
            cpu_req_instances=wanted,
            **fields,
        )
        reply = self.post("scheduler", request)
        self.id = int(reply.findtext("hostid", self.id))
        return reply

    def fetch(self, *children, wanted=100, **fields):
        reply = self.contact(*children, wanted=wanted, **fields)
        files = self.files = {file.findtext("name"): file for file in reply.iterfind("file_info")}
        tasks = []
        for result in reply.iterfind("result"):
            workunit = Workunit.decode(self.download(files[result.findtext("wu_name")]))
            name, data = result.findtext("name"), self.download(files[workunit.assignment.data.name])
            self.held[name] = Task(name, files[name].findtext("xml_signature"), workunit, data)
            tasks.append(self.held[name])
        return tasks

    def download(self, file):
        content = self.http.get(file.findtext("url")).raise_for_status().content
        assert hashlib.md5(content).hexdigest() == file.findtext("md5_cksum")
        return content

    def upload(self, task, content, offset=0, sent=None, **fields):
        """The handler's status."""
        described = {"nbytes": len(content), "md5_cksum": hashlib.md5(content).hexdigest(), "offset": offset}
        file = element("file_info", name=task.name, xml_signature=task.upload_key)
        header = element("file_upload", file, **(described | fields))
        body = header + b"<data>\n" + (content[offset:] if sent is None else sent)
        return int(self.post("file_upload_handler", body).findtext("status"))

    def report(self, task, exit_status=0, stderr=None):
        self.held.pop(task.name, None)
        state = 3 if exit_status else 5
        return self.contact(
            element("result", name=task.name, state=state, exit_status=exit_status, stderr_out=stderr)
        )

    def hand_in(self, task, content=None):
        assert self.upload(task, task.result().encode() if content is None else content) == 0
        self.report(task)

    def do_work(self, **fields):
        tasks = self.fetch(**fields)
        for task in tasks:
            self.hand_in(task)
        return len(tasks)

    def post(self, path, body):
        return ElementTree.fromstring(self.http.post(path, content=body).raise_for_status().content)
