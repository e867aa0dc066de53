"""A whole grid on this machine, from start to answer, leaving nothing running."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from apriori_cli.grid.demo.volunteers import find_client, volunteering
from apriori_cli.grid.jobs.answering import write_answer
from apriori_cli.grid.jobs.submission import submit_job
from apriori_cli.grid.jobs.watching import describe, require_complete, watch
from apriori_cli.grid.running.pipeline import running_project
from apriori_cli.grid.running.serving import wait_for_signal
from apriori_cli.grid.session import Session, create_project, open_session, say, stopping_in_order
from apriori_cli.options import OutputOptions
from apriori_client.bundle import build_release
from apriori_home.data.transactions import Transactions
from apriori_home.errors import AprioriError, InputError
from apriori_home.mining.question import Question
from apriori_home.patterns.destination import check_writable
from apriori_home.patterns.export import check_count_format
from apriori_home.patterns.formats import format_for
from apriori_home.rules.options import RulesAsked
from apriori_home.store.results.api import Results
from apriori_home.wording import counted
from apriori_server.accounts import add_account, find_account, set_profile, set_role
from apriori_server.builtin.grid import last_failure
from apriori_server.invitations import link_to_account
from apriori_server.roles import Role
from apriori_server.settings import Settings
from apriori_workgen.submitting import Order

JOB = "demo"
_OPERATOR = "demo-operator"
_RULES = RulesAsked(min_confidence="50%", max_consequent_length=1, limit=100_000)
_VOLUNTEERS = ("volunteer-1", "volunteer-2")


def check_answer_options(
    transactions: Transactions, order: Order, writing: OutputOptions, contains: list[str], limit: int | None
) -> None:
    """The project is gone afterwards, so a mistake found only then would cost the whole run."""
    check_writable(writing.output)
    format = format_for(writing.output, writing.format, or_report=True)
    if not order.listing:
        check_count_format(format)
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
    *,
    serve: bool = False,
) -> None:
    find_client()
    if keep is not None and keep.exists() and not (keep.is_dir() and not any(keep.iterdir())):
        raise InputError(f"{keep} is not empty; name a new folder with --keep")
    build_release()  # a real project can do without, but here nothing would ever happen
    with stopping_in_order(), _scratch_folder() as scratch:
        project = create_project(keep or scratch / "project")
        with open_session(project.folder, serving=True) as session:
            submit_job(session, transactions, question, order)
            _add_operator(session)
            with running_project(session, Settings(poll_seconds=1, cache_seconds=1)) as url:
                say(f"The site is at {url}{'' if serve else ' until the job ends; --serve keeps it up.'}")
                say(f"To watch as its operator, open {_way_in(session, url)}")
                _run_volunteers(session, scratch, url)
                say(f"From PostgreSQL, commonest first, at most {limit}:" if limit else "From PostgreSQL:")
                write_answer(session, JOB, writing, contains, limit)
                if serve:
                    _keep_serving(session, order, url)
    if keep is not None:
        say(f"The project is kept in {keep}, where the job is named {JOB}.")


def _way_in(session: Session, url: str) -> str:
    with session.database.transaction() as connection:
        return link_to_account(connection, url, _OPERATOR)


def _add_operator(session: Session) -> None:
    with session.database.transaction() as connection:
        add_account(connection, _OPERATOR, trusted=False)
        set_role(connection, _OPERATOR, Role.OPERATOR)


def _keep_serving(session: Session, order: Order, url: str) -> None:
    sys.stdout.flush()
    if order.listing:
        try:
            saved = Results(session.database).job(JOB).save_rules(**_RULES)
            say(f"Saved the best {counted(saved, 'rule')} with a confidence of 50% or more.")
        except AprioriError as error:
            say(f"The site shows no rules, since {error}.")
    with suppress(KeyboardInterrupt):
        say(f"Still serving; Ctrl-C stops. To look around as the operator, open {_way_in(session, url)}")
        wait_for_signal()


def _run_volunteers(session: Session, scratch: Path, url: str) -> None:
    with session.database.transaction() as connection:
        keys = {name: add_account(connection, name, trusted=False) for name in _VOLUNTEERS}
        for name in keys:
            set_profile(connection, find_account(connection, name).id, name)
    with ExitStack() as clients:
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
