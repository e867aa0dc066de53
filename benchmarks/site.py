"""The analysts' pages, on a job of over ten million itemsets and two million rules."""

import statistics
import tempfile
import time
from pathlib import Path

import httpx

import apriori_home as ah
from apriori_cli.grid.session import create_project, open_session
from apriori_home.store.jobs.lifecycle import set_published
from apriori_home.store.results.api import Results
from apriori_server.listening import listening
from apriori_server.settings import Settings
from apriori_server.site.analysis.limits import DEEPEST_ROW
from apriori_server.site.paging import PAGE_SIZE
from apriori_server.web import build_site
from benchmarks.queries import assimilate, searches
from benchmarks.report import print_table
from benchmarks.suite import Case

CASE = Case("online_retail", 40, "all")
RULES = {"min_count": 58, "min_confidence": 0.5}
LAST_PAGE = DEEPEST_ROW // PAGE_SIZE


def visits(transactions):
    """For each row of the table, a page and the searches that are tried on it."""
    one, two = ([{"item": items} for items in tried] for tried in searches(CASE, transactions).values())
    one, two = one[::3], two[::7]
    yield "Itemsets", "itemsets", [{}] * 5
    yield "Itemsets with an item", "itemsets", one
    yield "Itemsets with two items", "itemsets", two
    yield "Itemsets, longest first", "itemsets", [{"sort": "longest"} | asked for asked in one]
    yield "Itemsets, last page", "itemsets", [{"page": LAST_PAGE} | asked for asked in [{}, *one[:4]]]
    yield "Rules, graph and scatter", "rules", [{}] * 5
    yield "Rules and graph around an item", "rules", one
    yield "Rules, last page", "rules", [{"page": LAST_PAGE} | asked for asked in [{}, *one[:4]]]
    yield "Basket of two items", "basket", two
    yield "Labels while typing", "labels", [{"text": asked["item"][0][:2]} for asked in one]


def milliseconds(http, page, asked):
    start = time.perf_counter()
    http.get(page, params=asked).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def rows(session, transactions):
    for name, page, tried in visits(transactions):
        # A new site for each row, so that its caches are empty and its visitors' allowance is full.
        app = build_site(session.project, session.database, Settings(), on_report=lambda: None)
        with (
            listening(app, "127.0.0.1", 0) as url,
            httpx.Client(base_url=f"{url}jobs/1/", trust_env=False, timeout=60) as http,
        ):
            times = [milliseconds(http, page, asked) for asked in tried]
        yield name, len(times), f"{statistics.median(times):.0f}", f"{max(times):.0f}"


def download(session):
    """Seconds until the first of all itemsets has come, and until the last."""
    app = build_site(session.project, session.database, Settings(), on_report=lambda: None)
    with listening(app, "127.0.0.1", 0) as url:
        start = time.perf_counter()
        with httpx.stream("GET", f"{url}jobs/1/itemsets.csv", trust_env=False, timeout=120) as response:
            arrivals = [time.perf_counter() - start for _ in response.raise_for_status().iter_raw()]
    return arrivals[0], arrivals[-1]


def site(options):
    with tempfile.TemporaryDirectory(prefix="apriori-benchmarks-") as folder:
        Path(folder).chmod(0o711)
        with open_session(create_project(Path(folder, "project")).folder) as session:
            transactions = ah.read(CASE.file)
            assimilate(session, CASE, transactions)
            job = Results(session.database).job(str(CASE))
            n_rules = job.save_rules(**RULES)
            set_published(session.database, job.name, True)
            print_table(
                f"Milliseconds for a page, on {job.counts().total:,} itemsets and {n_rules:,} rules ({CASE})",
                ["Page", "Requests", "Median", "Slowest"],
                rows(session, transactions),
            )
            first, last = download(session)
            print(f"\nA download of all itemsets as CSV starts after {first:.1f} s and takes {last:.0f} s.")
