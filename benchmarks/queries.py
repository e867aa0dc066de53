"""Storing large results, and searching them."""

import statistics
import tempfile
import time
from collections import deque
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

import numpy as np

import apriori_home as ah
from apriori_assimilator.finishing import finish_next
from apriori_assimilator.merging import Assimilator
from apriori_cli.grid.session import create_project, open_session
from apriori_client import app
from apriori_home.grid.interface import Outcome, Verdict
from apriori_home.mining.question import Question
from apriori_home.mining.reduction import item_counts
from apriori_home.store.postgres.database import copy
from apriori_home.store.results.api import Results
from apriori_validator.auditing import Auditor
from apriori_workgen.generating import Generator
from apriori_workgen.submitting import Order, Query, submit
from benchmarks.measuring import peak_bytes
from benchmarks.report import megabytes, print_table
from benchmarks.suite import Case

# Raise the counts for a quick run. The first is also stored by a bare COPY; nearly all its counts tie.
CASES = [Case("retail", 3, "all"), Case("chess", 800, "closed")]
TOP = 50
ITEMS_TRIED = 40


class InstantGrid:
    """The project's grid, except that workunits are mined on the spot."""

    def __init__(self, grid):
        self._grid, self._waiting, self._outcome, self._tree = grid, deque(), None, None

    def __getattr__(self, name):
        return getattr(self._grid, name)

    def publish_workunits(self, connection, job_id, workunits):
        self._waiting.extend((job_id, *numbered) for numbered in workunits)

    def mine_next(self):
        if not self._waiting:
            return False
        job_id, workunit_id, workunit = self._waiting.popleft()
        assignment = workunit.assignment
        self._tree = self._tree or app.load_tree(assignment, self.read_data(assignment.data.name))
        *_, last = app.mine(self._tree, workunit, ())
        self._outcome = Outcome(job_id, workunit_id, workunit, Verdict.VALID, last.result.encode(), None)
        return True

    def hand_over(self, connection):
        return [self._outcome]


class Stopwatch:
    """Wall time, since most of the work is PostgreSQL's; and this process's memory while it runs."""

    seconds = peak = 0

    @contextmanager
    def running(self):
        Path("/proc/self/clear_refs").write_text("5")
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start
        self.peak = max(self.peak, peak_bytes())


def assimilate(session, case, transactions):
    database, grid, watch = session.database, InstantGrid(session.grid), Stopwatch()
    question = Question.of(min_count=case.min_count, target=case.target)
    query = Query(transactions, question.resolve(transactions), question.describe())
    submit(database, grid, 0, query, Order(str(case)))
    assimilator, generator = Assimilator(database, grid, Auditor(grid).audit), Generator(database, grid)
    while grid.mine_next() or (generator.generate() and grid.mine_next()):
        with watch.running():
            assimilator.merge_next()
    with watch.running():
        finish_next(database, grid)
    return watch


def copy_bare(database, table):
    """The same rows from a ready file, and the same indexes."""
    watch = Stopwatch()
    with tempfile.TemporaryFile() as file:
        with database.transaction() as connection:
            copy(connection, f"COPY {table} TO STDOUT (FORMAT binary)", file)
            listed = connection.exec_driver_sql(
                f"SELECT indexdef FROM pg_indexes WHERE tablename = '{table}'"
            )
            indexes = [definition.partition(" USING ")[2] for definition in listed.scalars()]
            connection.exec_driver_sql(f"CREATE TABLE bare (LIKE {table}); CHECKPOINT")
        file.seek(0)
        with watch.running(), database.transaction() as connection:
            copy(connection, "COPY bare FROM STDIN (FORMAT binary)", file)
            for index in indexes:
                connection.exec_driver_sql(f"CREATE INDEX ON bare USING {index}")
    with database.transaction() as connection:
        connection.exec_driver_sql("DROP TABLE bare")
    return watch


def searches(case, transactions):
    """Items from the commonest to the rarest that is frequent, more densely among the common ones."""
    counts = item_counts(transactions.rows)
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= case.min_count)]
    places = np.unique(np.geomspace(1, len(ranked), ITEMS_TRIED).round().astype(int)) - 1
    labels = [transactions.labels[item].as_py() for item in ranked[places].tolist()]
    return {
        "one item": [[label] for label in labels],
        "two items": [list(pair) for pair in combinations(labels[::3], 2)],
    }


def latencies(ask, questions):
    """Each is asked once. Python goes first, so only SQL finds its pages in PostgreSQL's cache."""
    times = []
    for items in questions:
        start = time.perf_counter()
        ask(items)
        times.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(times):.0f}", f"{max(times):.0f}"


def search_rows(database, case, transactions):
    job = Results(database).job(str(case))

    def in_sql(items):
        with database.transaction() as connection:
            statement = "SELECT * FROM apriori.supersets(%s, %s, %s)"
            connection.exec_driver_sql(statement, (job.name, items, TOP)).all()

    def in_python(items):
        list(job.itemsets(contains=items, limit=TOP))

    for kind, questions in searches(case, transactions).items():
        times = [*latencies(in_python, questions), *latencies(in_sql, questions)]
        yield case, f"{job.counts().total:,}", kind, len(questions), *times


def queries(options):
    stored, searched = [], []
    with tempfile.TemporaryDirectory(prefix="apriori-benchmarks-") as folder:
        Path(folder).chmod(0o711)
        with open_session(create_project(Path(folder, "project")).folder) as session:
            for case in CASES:
                transactions = ah.read(case.file)
                ours = assimilate(session, case, transactions)
                searched += search_rows(session.database, case, transactions)
                if case is CASES[0]:
                    sets = Results(session.database).job(str(case)).counts().total
                    bare = copy_bare(session.database, "itemsets_1")
                    rates = [f"{sets / watch.seconds:,.0f}" for watch in (ours, bare)]
                    ratio = f"{bare.seconds / ours.seconds:.2f}"
                    stored.append([case, f"{sets:,}", *rates, ratio, megabytes(ours.peak)])
    print_table(
        "Itemsets merged and indexed a second",
        ["Case", "Itemsets", "Assimilator", "Bare COPY and indexes", "Ratio", "Peak MB"],
        stored,
    )
    print_table(
        f"Milliseconds for the top {TOP} itemsets that contain given items",
        ["Case", "Itemsets", "Given", "Searches", "Python, median", "slowest", "SQL, median", "slowest"],
        searched,
    )
