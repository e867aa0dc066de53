"""How soon a huge job starts, and how little of it is cut by then."""

import asyncio
import subprocess
import time

import uvloop

from apriori_home.grid.workunit import Workunit
from benchmarks.report import print_table
from benchmarks.serving.hosts import Host, download, scheduler_url
from benchmarks.serving.project import JOB, new_project
from benchmarks.suite import Case

CASE = Case("online_retail", 2, "all")
YEAR_SECONDS = 365.25 * 86_400
ASK_SECONDS = 0.05
LATER_SECONDS = 30
_COUNT = "SELECT count(*) FROM workunits"
_ESTIMATE = """
SELECT sum(seconds), sum(seconds / workunit_seconds)
FROM jobs, (SELECT seconds FROM workunits UNION ALL SELECT seconds FROM queued_ranges) AS parts
"""


def submission(options):
    later = options.scale * LATER_SECONDS
    question = ["--min-count", CASE.min_count, "--target", CASE.target, "--count"]
    with new_project() as project, project.serving(poll_seconds=1) as master_url:
        host = Host(uvloop.run(scheduler_url(master_url)), *project.invite([False]), 0)
        command = project.command("submit", CASE.file, "--name", JOB, *question)
        start = time.perf_counter()
        with subprocess.Popen(command) as submitting:
            uvloop.run(_first_workunit(host, submitting))
            seconds, at_first = time.perf_counter() - start, project.value(_COUNT)
        time.sleep(later)
        ((cost, in_all),), made = project.sql(_ESTIMATE), project.value(_COUNT)
    print_table(
        "From the start of `submit` until a host has downloaded a workunit",
        ["Case", "CPU-years", "Workunits in all", "Time, s", "Workunits then", f"{later:g} s later"],
        [
            [
                CASE,
                f"{cost / YEAR_SECONDS:.1f}",
                f"{in_all:,.0f}",
                f"{seconds:.1f}",
                f"{at_first:,}",
                f"{made:,}",
            ]
        ],
    )


async def _first_workunit(host, submitting):
    while not (tasks := (await host.call()).tasks):
        if submitting.poll():
            raise RuntimeError(f"submit ended with {submitting.returncode}")
        await asyncio.sleep(ASK_SECONDS)
    await download(tasks)
    return Workunit.decode(tasks[0].input)
