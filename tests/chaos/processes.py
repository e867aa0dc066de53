"""`serve`, `work` and PostgreSQL as real processes, which can be killed and which wait less than usual."""

import multiprocessing
import os
import socket
from contextlib import suppress

import psutil

# Forking a process that has imported everything spares each restart a second.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "apriori_cli.main",
        "apriori_cli.grid.running.serving",
        "apriori_cli.grid.running.working",
        "scipy.sparse",
    ]
)


def _run(arguments, log):
    from apriori_cli import main
    from apriori_cli.grid.running import loops
    from apriori_client import worker
    from apriori_server.builtin import dispatching, scheduler

    loops.RETRY_SECONDS = worker._RETRY_SECONDS = worker._LONGEST_PAUSE = 0.2
    dispatching.WORKER_LEASE_SECONDS = scheduler.WORKER_LEASE_SECONDS = 2
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    main._run(arguments)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Command:
    def __init__(self, log, *arguments):
        self.arguments, self.log, self.process = [*map(str, arguments)], log, None

    def keep_running(self):
        if self.process is None or not self.process.is_alive():
            self.process = _FORKS.Process(target=_run, args=(self.arguments, self.log), daemon=True)
            self.process.start()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.join()


class Postgres:
    """Whoever next connects starts it again."""

    def __init__(self, folder):
        self.folder = folder

    def kill(self):
        with suppress(FileNotFoundError, IndexError, psutil.NoSuchProcess):
            master = psutil.Process(int((self.folder / "postmaster.pid").read_text().split()[0]))
            for process in [master, *master.children()] if master.name() == "postgres" else []:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
