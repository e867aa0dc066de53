"""The commands, as processes, with real BOINC clients where it says so."""

import json
import signal
from contextlib import ExitStack

import pytest

import apriori_home as ah
from apriori_cli.grid.volunteers import volunteering
from apriori_home.project import Project
from grid.support import (
    BASKETS,
    PATIENCE_SECONDS,
    Commands,
    made_baskets,
    mined_locally,
    processes_in,
    rows,
    wait_until,
)
from shared_data import golden_rows, golden_summary, shared_file

GOLDEN = [("chess", 1598, "all"), ("connect", 20000, "closed"), ("retail", 10, "maximal")]


def written(folder, baskets):
    path = folder / "baskets.txt"
    path.write_text("".join(f"{' '.join(basket)}\n" for basket in baskets))
    return path


@pytest.fixture
def baskets_file(tmp_path):
    return written(tmp_path, BASKETS)


def submit_golden(run, data, min_count, target, workunits=20):
    file = shared_file(f"data/{data}.dat.xz")
    run(
        "submit", file, "--min-count", min_count, "--target", target, "--name", data, "--workunits", workunits
    )


def assert_golden(folder, data, min_count, target):
    with ah.connect(folder / "project") as results:
        assert golden_summary(results.job(data).itemsets()) == golden_rows()[data, min_count, target]


def lines_of(done):
    return sorted((tuple(line["items"]), line["count"]) for line in map(json.loads, done.stdout.splitlines()))


def sql(run, statement):
    """The cells of psql's first row."""
    return [cell.strip() for cell in run("sql", statement).stdout.splitlines()[2].split("|")]


def test_two_boinc_clients_find_the_golden_answers(run, folder):
    with run.serving() as url, ExitStack() as clients:
        for case in GOLDEN:
            submit_golden(run, *case)
        for name in ("first", "second"):
            key = run("account", "add", name).stdout.strip()
            clients.enter_context(volunteering(folder / name, url, key))
        run("status", "--wait")
        fewest, replicas = sql(
            run,
            "SELECT min(workunits), sum(valid) / sum(workunits)::float FROM ("
            " SELECT count(DISTINCT workunit_id) AS workunits, count(*) AS valid"
            " FROM apriori_internal.tasks JOIN apriori_internal.offers USING (workunit_id)"
            " WHERE state = 'valid' GROUP BY job_id) AS jobs",
        )
        assert int(fewest) >= 20 and replicas == "2"
    for case in GOLDEN:
        assert_golden(folder, *case)
    assert not processes_in(folder)


def test_work_alone_finds_a_golden_answer(run, folder):
    submit_golden(run, *GOLDEN[2])
    assert "neither is running" in run("status").stdout
    assert "not complete" in run.error("query", "retail", status=1)
    run("work")
    assert not processes_in(folder)
    assert "complete, 62,996 itemsets" in run("status", "retail", "--wait").stdout
    assert_golden(folder, *GOLDEN[2])
    assert sql(run, "SELECT sum(count) FROM itemsets WHERE job = 'retail'") == ["772175"]
    assert json.loads(run("query", "retail", "--count", "--format", "jsonl").stdout)["itemsets"] == 62996


def test_work_on_another_machine_needs_a_token_that_can_be_revoked(run, baskets_file, tmp_path):
    token = run("account", "add", "lab", "--trusted").stdout.strip()
    elsewhere = Commands(APRIORI_PROJECT=tmp_path / "none", APRIORI_TOKEN=token)
    with run.serving() as url:
        assert "unknown" in elsewhere.error("work", "--url", url, "--token", "guess")
        with elsewhere.started("work", "--url", url, "--stay") as worker:
            run("submit", baskets_file, "--min-count", 6, "--name", "job", "--workunits", 5, "--wait")
            run("account", "revoke", "lab")
            _, complaint = worker.communicate(timeout=PATIENCE_SECONDS)
        assert worker.returncode == 2 and "revoked" in complaint and token not in complaint
    assert "no project answers" in elsewhere.error("work", "--url", url, status=1)
    assert "revoked" in run("account", "list").stdout
    expected = [found for found in mined_locally(min_count=6) if "i1" in found[0]]
    assert lines_of(run("query", "job", "--contains", "i1", "--format", "jsonl")) == expected


def test_work_carries_on_after_a_kill(run, folder):
    submit_golden(run, *GOLDEN[1], workunits=200)
    with Project.open(folder / "project").database() as database:
        with run.started("work") as worker:
            wait_until(lambda: rows(database, "SELECT FROM workunits WHERE mined_until IS NOT NULL"))
            worker.kill()
        wait_until(
            lambda: not rows(database, "SELECT FROM pg_stat_activity WHERE application_name ~ 'server'")
        )
        rows(database, "UPDATE tasks SET deadline = now()")
    run("work")
    assert_golden(folder, *GOLDEN[1])


def test_work_fails_a_job_whose_data_is_gone(run, folder, baskets_file):
    run("submit", baskets_file, "--min-count", 6, "--name", "job")
    next((folder / "project" / "download").glob("data_*")).unlink()
    assert "no longer has a file" in run("work", status=1).stderr.splitlines()[-1]


def test_ctrl_c_makes_work_hand_its_tasks_back(run, folder, tmp_path):
    file = written(tmp_path, made_baskets(baskets=2000, items=200, density=0.6))
    run("submit", file, "--min-count", 20, "--count", "--name", "long")
    with run.started("work", "--threads", 1) as worker:
        wait_until(lambda: "tasks out" in run("status").stdout)
        worker.send_signal(signal.SIGINT)
        worker.communicate(timeout=PATIENCE_SECONDS)
    assert worker.returncode == 130 and not processes_in(folder)
    assert sql(run, "SELECT count(*) FROM apriori_internal.tasks WHERE state = 'sent'") == ["0"]
    run("cancel", "long")
    assert "cancelled" in run("status", "long", "--wait", status=1).stderr
    run("delete", "long")
    assert "no jobs" in run("status").stderr


def test_bad_input_gets_one_line_and_leaves_no_job(run, baskets_file, tmp_path):
    binary = tmp_path / "binary.dat"
    binary.write_bytes(bytes(range(256)) * 8)
    run("submit", baskets_file, "--min-count", 6, "--name", "taken")
    question = ("--min-count", 6, "--name", "new")
    for arguments, words in [
        (("submit", tmp_path / "missing.csv", *question), "missing.csv"),
        (("submit", binary, *question), "binary.dat"),
        (("submit", baskets_file, "--min-support", 5, "--name", "new"), "at most 1"),
        (("submit", baskets_file, *question, "--workunit-seconds", "nan"), "out of range"),
        (("submit", baskets_file, "--min-count", 6, "--name", "taken"), "another --name"),
        (("submit", baskets_file, "--min-count", 6, "--name", "two\nlines"), "cannot name a job"),
        (("query", "new"), "no job named"),
        (("status", "--project", tmp_path / "nowhere"), "apriori-home init"),
        (("serve", "--url", "grid.example.org"), "https://"),
        (("work", "--url", "nonsense", "--token", "x"), "not a project's URL"),
        (("account", "revoke", "nobody"), "no account"),
    ]:
        assert words in run.error(*arguments)
    assert sql(run, "SELECT string_agg(name, ',') FROM jobs") == ["taken"]


def test_a_database_that_is_down_gets_one_line_without_the_password(tmp_path):
    run = Commands(APRIORI_PROJECT=tmp_path / "project")
    line = run.error("init", "--database", f"postgresql://user:hunter2@/name?host={tmp_path}", status=1)
    assert "not available" in line and "hunter2" not in line
    assert "hunter2" not in run.error("init", "--database", "mysql://user:hunter2@/name")
    assert "not a project" in run.error("status")


def test_a_port_in_use_gets_one_line(run):
    with run.serving() as url:
        assert "--port" in run.error("serve", "--port", url.rstrip("/").rpartition(":")[2], status=1)


def test_the_demo_finds_a_known_pair_in_a_sales_export(folder):
    done = Commands(TMPDIR=folder)(
        *("demo", shared_file("data/online_retail.csv.xz"), "--min-count", 100, "--workunits", 4),
        *("--basket-column", "InvoiceNo", "--item-column", "StockCode", "--format", "jsonl"),
    )
    assert {"items": ["22138", "22139"], "count": 259, "support": 259 / 25_900} in map(
        json.loads, done.stdout.splitlines()
    )
    assert len(done.stdout.splitlines()) == golden_rows()["online_retail", 100, "all"][0]
    assert not processes_in(folder) and not list(folder.iterdir())


def test_ctrl_c_stops_all_that_the_demo_started(folder):
    with Commands(TMPDIR=folder).started("demo") as demo:
        wait_until(lambda: any("slots" in process.info["cwd"] for process in processes_in(folder)))
        demo.send_signal(signal.SIGINT)
        stdout, stderr = demo.communicate(timeout=PATIENCE_SECONDS)
    assert (demo.returncode, stdout) == (130, "") and "Traceback" not in stderr
    assert not processes_in(folder) and not list(folder.iterdir())
