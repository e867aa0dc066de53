"""Golden jobs on a grid where three hosts in ten misbehave, and everything is killed at random.

APRIORI_CHAOS_SEEDS=200 makes the long run. With odd seeds the liars collude, and the job is verified in full.
"""

import itertools
import os
import random
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

import apriori_home as ah
from apriori_cli.grid.session import create_project, open_session
from apriori_home.errors import AprioriError
from apriori_home.store.jobs.lifecycle import delete_job
from chaos.hosts import Volunteer
from chaos.processes import Command, Postgres, free_port
from grid.support import PATIENCE_SECONDS, Bench, wait_until
from shared_data import golden_rows, golden_summary, shared_file

SEEDS = range(int(os.environ.get("APRIORI_CHAOS_SEEDS", 4)))
CASES = [("chess", 2557, "all"), ("mushroom", 813, "closed"), ("mushroom", 813, "maximal")]
HOSTS, LIARS = 10, 3
_numbers = itertools.count()


@pytest.fixture(scope="module")
def bench(cluster_folder):
    project = create_project(cluster_folder / "chaos")
    with open_session(project.folder) as session:
        yield Bench(session, http=None)


def patiently(action):
    """While the database recovers."""

    def attempt():
        with suppress(AprioriError):
            return [action()]

    return wait_until(attempt)[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_answer_is_golden(bench, seed, tmp_path):
    chance, name, log = random.Random(seed), f"seed {seed}", tmp_path / "log"
    data, min_count, target = case = CASES[seed % len(CASES)]
    colluding, listing, golden = seed % 2, seed % 8 not in (3, 6), golden_rows()[case]
    order = {"deadline_hours": 0.001} | ({"audit_rate": 1} if colluding else {})
    baskets = ah.read(shared_file(f"data/{data}.dat.xz"))
    bench.submit(name, baskets, listing, workunits=25, order=order, min_count=min_count, target=target)

    port, project, results = free_port(), ("--project", bench.project.folder), {}
    commands = [
        Command(log, "serve", "--port", port, "--poll-seconds", 1, *project),
        Command(log, "serve", "--port", 0, *project),
    ]
    victims = [*commands, Postgres(bench.project.cluster_folder)]
    doomed = chance.sample(victims, len(victims)) + chance.choices(victims, k=2)
    moments = sorted(chance.sample(range(2, 110), len(doomed)))
    with ExitStack() as stack:
        http = stack.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}/", trust_env=False, verify=False)
        )
        for command in commands:
            stack.callback(command.kill)

        def volunteer(place):
            variant = None if place >= LIARS else 0 if colluding else place
            account = f"{'honest' if variant is None else 'liar'} {next(_numbers)}"
            key = patiently(lambda: bench.host(f"{account} {os.urandom(4).hex()}")).key
            return Volunteer(http, key, account, chance, results, variant)

        hosts, end = [volunteer(place) for place in range(HOSTS)], time.monotonic() + PATIENCE_SECONDS
        while True:
            assert time.monotonic() < end, (bench.status(name), log.read_text()[-3000:])
            for command in commands:
                command.keep_running()
            for place in chance.sample(range(HOSTS), 5):
                hosts[place].act()
                # By the tasks taken, so that kills fall within the job however fast this machine is.
                if (
                    doomed
                    and sum(len(host.uploaded) + len(host.held) for host in hosts) * 2
                    >= moments[-len(doomed)]
                ):
                    time.sleep(chance.uniform(0, 0.1))
                    doomed.pop(0).kill()
                if hosts[place].is_shut_out:
                    assert place < LIARS, log.read_text()
                    hosts[place] = volunteer(place)
            time.sleep(0.02)
            with suppress(AprioriError):
                ((state, seen),) = bench.sql(
                    "SELECT state, (SELECT count(*) FROM apriori.itemsets WHERE job = name) "
                    f"FROM apriori.jobs WHERE name = '{name}'"
                )
                assert seen == (golden[0] if state == "complete" and listing else 0)
                if state != "running" and not bench.sql("SELECT FROM convictions WHERE NOT carried_out"):
                    break

    status = patiently(lambda: bench.status(name))
    assert status.state == "complete" and status.itemsets == golden[0], (status, log.read_text())
    if listing:
        assert golden_summary(patiently(lambda: bench.job(name).itemsets())) == golden
    blamed = patiently(
        lambda: bench.sql(
            "SELECT accounts.name, reason FROM tasks JOIN accounts ON id = account_id "
            "WHERE state IN ('invalid', 'failed') AND accounts.name !~ '^liar'"
        )
    )
    assert blamed == [] and "Traceback" not in log.read_text(), log.read_text()
    print(f"seed {seed}: {len(moments) - len(doomed)} kills; {status.verification}")
    patiently(lambda: delete_job(bench.database, bench.grid, name))
