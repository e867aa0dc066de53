"""A whole grid on this machine, from start to answer, leaving nothing running."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from apriori_cli.grid.answering import write_answer
from apriori_cli.grid.pipeline import running_project
from apriori_cli.grid.session import Session, create_project, open_session, say, stopping_in_order
from apriori_cli.grid.submission import submit_job
from apriori_cli.grid.volunteers import find_client, volunteering
from apriori_cli.grid.watching import describe, require_complete, watch
from apriori_cli.options import OutputOptions
from apriori_client.bundle import build_release
from apriori_home.data.transactions import Transactions
from apriori_home.errors import AprioriError, InputError
from apriori_home.mining.question import Question
from apriori_home.patterns.destination import check_writable
from apriori_home.patterns.export import check_count_format
from apriori_home.patterns.formats import format_for
from apriori_server.accounts import add_account
from apriori_server.builtin import last_failure
from apriori_server.web import Settings
from apriori_workgen.submitting import Order

JOB = "demo"
_VOLUNTEERS = ("volunteer-1", "volunteer-2")


def check_answer_options(
    transactions: Transactions, order: Order, writing: OutputOptions, contains: list[str], limit: int | None
) -> None:
    """The project is gone afterwards, so a mistake found only then would cost the whole run."""
    check_writable(writing.output)
    if not order.listing:
        check_count_format(format_for(writing.output, writing.format))
        if contains or limit:
            raise InputError("--count lists no itemsets; leave out --contains and --limit")
    Question.of(min_count=1, require=contains).resolve(transactions)


def run_demo(
    transactions: Transactions,
    question: Question,
    order: Order,
    writing: OutputOptions,
    contains: list[str],
    limit: int | None,
    keep: Path | None,
) -> None:
    find_client()
    if keep is not None and keep.exists() and not (keep.is_dir() and not any(keep.iterdir())):
        raise InputError(f"{keep} is not empty; name a new folder with --keep")
    build_release()  # a real project can do without, but here nothing would ever happen
    with stopping_in_order(), _scratch_folder() as scratch:
        project = create_project(keep or scratch / "project")
        with open_session(project.folder, serving=True) as session:
            submit_job(session, transactions, question, order)
            _run_volunteers(session, scratch)
            say(f"From PostgreSQL, commonest first, at most {limit}:" if limit else "From PostgreSQL:")
            write_answer(session, JOB, writing, contains, limit)
    if keep is not None:
        say(f"The project is kept in {keep}, where the job is named {JOB}.")


def _run_volunteers(session: Session, scratch: Path) -> None:
    with session.database.transaction() as connection:
        keys = {name: add_account(connection, name, trusted=False) for name in _VOLUNTEERS}
    with running_project(session, Settings(poll_seconds=1)) as url, ExitStack() as clients:
        volunteers = [
            clients.enter_context(volunteering(scratch / name, url, key)) for name, key in keys.items()
        ]
        say(f"Two BOINC clients are attaching to {url}. Each workunit needs results from both.")

        def check_volunteers() -> None:
            for volunteer in volunteers:
                volunteer.require_alive()
            _require_success(session)

        (job,) = watch(session, JOB, check_volunteers)
    require_complete([job])
    say(describe(job))


def _require_success(session: Session) -> None:
    """A real project would wait for other volunteers, but here none will come."""
    with session.database.transaction() as connection:
        failure = last_failure(connection)
    if failure is not None:
        raise AprioriError(
            f"a task failed with {failure}; set TMPDIR to a folder with room, where programs may run"
        )


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="apriori-demo-") as name:
        folder = Path(name)
        folder.chmod(0o711)  # under root, the database's user must pass through
        try:
            yield folder
        finally:
            if (cluster := folder / "project" / "postgres").is_symlink():
                shutil.rmtree(cluster.resolve())
