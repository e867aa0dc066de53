"""`work`, on the project's machine or on another."""

from pathlib import Path

from apriori_cli.grid.jobs.watching import Watcher, describe, require_complete
from apriori_cli.grid.running.pipeline import running_project
from apriori_cli.grid.session import open_session, say, stopping_in_order
from apriori_client.worker import Worker
from apriori_home.native.loader import kernels
from apriori_home.wording import counted
from apriori_server.accounts import operator_key
from apriori_server.builtin.housekeeping import remove_needless_files
from apriori_server.settings import Settings


def work_here(folder: Path, threads: int, *, stay: bool) -> None:
    """Runs the project too, on a port of its own, so that it needs no `serve`."""
    with open_session(folder, serving=True) as session:
        kernels()
        with session.database.transaction() as connection:
            key = operator_key(connection, session.project.keys)
        with Watcher(session) as watcher:
            if not watcher.look() and not stay:
                say("No job is running: `apriori-home submit` gives the project one.")
                return
            with running_project(session, Settings(), auditing=False) as url:
                Worker(url, key, threads).run(stay=stay, on_contact=watcher.glance)
            watcher.look()
        remove_needless_files(session.database, session.project)
    for job in watcher.jobs:
        say(describe(job))
    require_complete(watcher.jobs)


def work_for(url: str, token: str, threads: int, *, stay: bool) -> None:
    worker = Worker(url, token, threads)
    kernels()
    with stopping_in_order():
        worker.run(stay=stay)
    say(f"Mined {counted(worker.tasks_done, 'workunit')}. No job is running now.")
