"""The commands, as processes, with real BOINC clients where it says so."""

import json
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

import apriori_home as ah
from apriori_cli.grid.demo.volunteers import volunteering
from apriori_home.grid.apps import CUDA, LINUX
from apriori_home.grid.releases import write_release
from apriori_home.project import Project
from grid.support import (
    BASKETS,
    PATIENCE_SECONDS,
    Commands,
    is_gone,
    made_baskets,
    mined_locally,
    processes_in,
    release_for,
    rows,
    wait_until,
)
from shared_data import golden_rows, golden_summary, shared_file

GOLDEN = [("chess", 1598, "all"), ("connect", 20000, "closed"), ("retail", 10, "maximal")]
# The golden cases end too soon for a checkpoint.
LONG_COUNT = {"min_count": 300, "target": "closed"}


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


def held_in_mid_task(slots, *, checkpointed):
    """Stops the mining of such a task, if one is running, and returns the task's name."""
    for process in processes_in(slots):
        with suppress(psutil.NoSuchProcess):
            slot = Path(process.info["cwd"])
            is_miner = process.name().startswith("python") and process.parent().name() == process.name()
            if is_miner and (slot / "checkpoint").exists() == checkpointed:
                process.suspend()
                while process.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                    pass
                if not is_gone(process):
                    return re.search("<result_name>(.*)</", (slot / "init_data.xml").read_text())[1]
    return None


def kill_in_mid_task(run, volunteer, slots):
    """Kills the client during the long task and a golden one, and returns their names."""
    long = wait_until(lambda: held_in_mid_task(slots, checkpointed=True))
    # Only now: a client may run its tasks in any order, and would leave none to be caught.
    for case in GOLDEN:
        submit_golden(run, *case)
    golden = wait_until(lambda: held_in_mid_task(slots, checkpointed=False))
    volunteer.process.kill()
    wait_until(lambda: not processes_in(slots))
    return long, golden


def test_two_boinc_clients_without_python_find_the_golden_answers(run, folder, tmp_path):
    """One is killed and started again. The other has a card that the client sees and the app cannot use."""
    stub = Path(__file__).with_name("stub_driver.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", tmp_path / "libcuda.so", stub], check=True)
    write_release(release_for((LINUX, None), (LINUX, CUDA.name)), tmp_path / "app")
    run("app", "publish", tmp_path / "app")
    chess = shared_file("data/chess.dat.xz")
    with run.serving() as url, ExitStack() as clients:
        question = ("--min-count", LONG_COUNT["min_count"], "--target", LONG_COUNT["target"], "--count")
        # One workunit, in leaves of a second. A checkpoint comes only between two leaves.
        run("submit", chess, *question, "--workunit-seconds", 150, "--name", "long")
        assert float(*sql(run, "SELECT sum(seconds) FROM apriori_internal.workunits")) > 3, "make it longer"
        plain, with_card = (run("account", "add", name).stdout.strip() for name in ("plain", "with-card"))
        clients.enter_context(volunteering(folder / "with-card", url, with_card, gpu_driver=tmp_path))
        with volunteering(folder / "plain", url, plain) as volunteer:
            assert not shutil.which("python3", path=psutil.Process(volunteer.process.pid).environ()["PATH"])
            interrupted = kill_in_mid_task(run, volunteer, folder / "plain" / "slots")
        clients.enter_context(volunteering(folder / "plain", url, plain))
        run("status", "--wait")
        assert sql(
            run,
            f"SELECT count(*) FROM apriori_internal.tasks WHERE name IN {interrupted} AND state = 'valid'",
        ) == ["2"]
        sets = ah.count(ah.read(chess), **LONG_COUNT).total
        assert sql(run, "SELECT itemsets FROM jobs WHERE name = 'long'") == [str(sets)]
        assert sql(
            run,
            "SELECT string_agg(accounts.name || ' ' || state, ',') FROM apriori_internal.tasks"
            " JOIN apriori_internal.accounts ON id = account_id WHERE on_gpu",
        ) == ["with-card valid"]
        fewest, replicas = sql(
            run,
            "SELECT min(workunits), sum(valid) / sum(workunits)::float FROM ("
            " SELECT count(DISTINCT workunit_id) AS workunits, count(*) AS valid"
            " FROM apriori_internal.tasks JOIN apriori_internal.offers USING (workunit_id)"
            " WHERE state = 'valid' AND job_id > 1 AND NOT reserved GROUP BY job_id) AS jobs",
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
