"""The peer: a project fresh from BOINC's make_project, whose web server and database are running."""

import subprocess
import time
from contextlib import ExitStack, closing, contextmanager

from apriori_home.grid.apps import LINUX
from apriori_server.accounts import new_key
from apriori_server.stock import documents
from apriori_server.stock.folder import CONFIG, StockFolder
from apriori_server.stock.ledger import Ledger

_APP = "benchmark"
_SETTINGS = {
    # What any project must set, if it is to be as safe as ours.
    "one_result_per_user_per_wu": 1,
    "dont_generate_upload_certificates": 0,
    "ignore_upload_certificates": 0,
    # Else a host that calls again at once is turned away.
    "min_sendwork_interval": 0,
}
_DAEMONS = (["feeder", "--sleep_interval", "1"], ["transitioner", "--sleep_interval", "1"], ["file_deleter"])
_WORK = "--min_quorum 2 --target_nresults 2 --rsc_fpops_est 6e11 --delay_bound 86400"
_INPUT, _DATA = "input", "data"
_COPY_RESULTS = """
INSERT INTO result (create_time, workunitid, server_state, appid, random, name, xml_doc_in)
SELECT r.create_time, w.id, r.server_state, r.appid, rand() * 2e9,
       replace(r.name, %(first)s, w.name), replace(r.xml_doc_in, %(first)s, w.name)
FROM workunit w JOIN result r ON r.workunitid = 1 WHERE w.id > 1 ORDER BY w.id, r.id
"""


class StockPeer:
    """It empties the project, and so refuses one that has apps or users other than its own."""

    def __init__(self, root):
        self._folder = StockFolder(root.resolve())
        self.url = self._folder.setting("master_url")
        apps = {name for (name,) in self._sql("SELECT name FROM app")}
        if apps != {_APP} and (apps or self._sql("SELECT 1 FROM user LIMIT 1")):
            raise SystemExit(f"{root} may be in use; give --stock a project fresh from make_project")
        self._folder.run("stop")
        for trigger in ("stop_sched", "stop_daemons"):
            (self._folder.root / trigger).unlink(missing_ok=True)
        self._configure(**_SETTINGS)
        if not apps:
            self._add_app()
        for table in ("result", "workunit", "host_app_version", "host", "user"):
            self._sql(f"TRUNCATE {table}")

    def invite(self, accounts):
        keys = [new_key() for _ in range(accounts)]
        rows = ", ".join(f"(unix_timestamp(), '{key}@example.org', '{key}', '{key}', '')" for key in keys)
        self._sql(
            f"INSERT INTO user (create_time, email_addr, name, authenticator, project_prefs) VALUES {rows}"
        )
        return keys

    def add_silent_hosts(self, hosts, accounts):
        rows = ", ".join(f"({1 + number % accounts}, '{new_key()}')" for number in range(hosts))
        self._sql(f"INSERT INTO host (userid, host_cpid) VALUES {rows}")

    def create_work(self, numbers):
        lines = "".join(f"--wu_name {_name(number)} {_INPUT} {_DATA}\n" for number in numbers)
        self._folder.run("create_work", "--appname", _APP, *_WORK.split(), "--stdin", stdin=lines)

    def transitioner_seconds(self):
        """The time that it takes, with nothing else running, to give each new workunit its two tasks."""
        time.sleep(1)  # it passes over those made within this second
        seconds = 0.0
        # A pass takes about a thousand.
        while self._sql("SELECT 1 FROM workunit WHERE transition_time <= unix_timestamp() LIMIT 1"):
            start = time.perf_counter()
            self._folder.run("transitioner", "-d", 3, "--one_pass")
            seconds += time.perf_counter() - start
        self._require_two_tasks_each()
        return seconds

    def fill_queue(self, workunits):
        """The transitioner would need minutes, so the first workunit's tasks are copied for the others."""
        self.create_work(range(1))
        self.transitioner_seconds()
        self.create_work(range(1, workunits))
        self._sql(_COPY_RESULTS, first=_name(0))
        self._sql("UPDATE workunit SET transition_time = 2147483647")
        self._sql("ANALYZE TABLE workunit, result")
        self._require_two_tasks_each()

    def successes(self):
        return self._sql("SELECT count(*) FROM result WHERE outcome = 1")[0][0]

    @contextmanager
    def running(self, feeder_slots):
        self._configure(shmem_work_items=feeder_slots, feeder_query_size=2 * feeder_slots)
        root = self._folder.root
        with ExitStack() as stack:
            log = stack.enter_context((root / f"log_{self._folder.host}" / "benchmark.log").open("w"))
            for name, *options in _DAEMONS:
                command = [root / "bin" / name, "-d", "3", *options]
                daemon = stack.enter_context(subprocess.Popen(command, cwd=root, stdout=log, stderr=log))
                stack.callback(daemon.terminate)
            time.sleep(2)  # until the feeder has filled its slots, hosts are turned away
            yield

    def _require_two_tasks_each(self):
        ((workunits, tasks),) = self._sql("SELECT count(*), (SELECT count(*) FROM result) FROM workunit")
        if tasks != 2 * workunits:
            raise RuntimeError(f"the stock server has {tasks} tasks for {workunits} workunits")

    def _configure(self, **settings):
        config = self._folder.read_xml(CONFIG)
        for name, value in settings.items():
            documents.set_field(config.find("config"), name, value)
        (self._folder.root / CONFIG).write_bytes(documents.serialized(config))

    def _add_app(self):
        """With our app's templates. Its program is never run."""
        folder, apps = self._folder, self._folder.read_xml("project.xml")
        apps.append(documents.tree("app", name=_APP, user_friendly_name=_APP))
        folder.write("project.xml", documents.serialized(apps))
        folder.write(f"apps/{_APP}/1.00/{LINUX}/program", b"#!/bin/sh\n", 0o755)
        folder.write(f"templates/{_APP}_in", documents.serialized(documents.input_template()))
        folder.write(f"templates/{_APP}_out", documents.serialized(documents.output_template(1 << 22)))
        folder.run("xadd")
        folder.run("update_versions", "--noconfirm")
        for name in (_INPUT, _DATA):
            folder.stage(name, name.encode())

    def _sql(self, statement, **parameters):
        with closing(Ledger(self._folder)._connect()) as connection, connection.cursor() as cursor:
            cursor.execute("SET sql_mode = ''")  # most columns have no default
            cursor.execute(statement, parameters or None)
            connection.commit()
            return cursor.fetchall()


def _name(number):
    return f"wu{number:07}"
