import json
import signal
import subprocess
import sys

import pytest

from commands.running import COMMAND, on_a_terminal, read_until, run, write_baskets
from made_data import random_baskets


def test_results_go_to_standard_output_and_the_rest_to_standard_error(shop):
    done = run("mine", shop, "--min-support", "60%", "--min-length", 2, "--format", "jsonl")
    assert done.stdout == '{"items": ["beer", "diaper"], "count": 3, "support": 0.6}\n'
    assert "5 baskets" in done.stderr
    assert done.returncode == 0


def test_count_from_standard_input():
    done = run("mine", "-", "--min-count", 2, "--count", "--format", "jsonl", input="1 2\n1 2 3\n3\n")
    assert json.loads(done.stdout) == {"itemsets": 4, "by_length": {"1": 3, "2": 1}}


def test_the_extension_chooses_the_format(shop, tmp_path):
    done = run("mine", shop, "--top-k", 1, "-o", tmp_path / "top.fimi")
    assert (done.stdout, (tmp_path / "top.fimi").read_text()) == ("", "bread (4)\n")


def test_a_dash_is_standard_output_and_no_file(shop, tmp_path):
    done = run("mine", shop, "--top-k", 1, "--format", "fimi", "-o", "-", cwd=tmp_path)
    assert done.stdout == "bread (4)\n" and not (tmp_path / "-").exists()


def test_plan_marks_the_threshold_that_was_asked(shop):
    (asked,) = [line for line in run("plan", shop, "--min-count", 3).stdout.splitlines() if "asked" in line]
    assert asked.split()[:4] == ["asked", "3", "60%", "5"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv", "--min-count", "2"], "missing.csv"),
        (["shop.csv", "--min-support", "150%"], "at most 1"),
        (["shop.csv", "--min-count", "2", "-o", "shop.csv"], "is the input file"),
        (["shop.csv", "--min-count", "2", "-o", "nowhere/out.csv"], "folder that exists"),
        (["shop.csv", "--min-count", "2", "-o", "out.xlsx"], "--format"),
        (["shop.csv", "--min-count", "2", "--count", "-o", "out.fimi"], "counts cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(shop, arguments, message):
    done = run("mine", *arguments, cwd=shop.parent)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
    assert list(shop.parent.iterdir()) == [shop]


@pytest.mark.parametrize("format", ["table", "jsonl"])
def test_an_explosion_is_refused_before_anything_is_written(tmp_path, format):
    done = run(
        "mine", write_baskets(tmp_path / "long.dat", [range(50)] * 2), "--min-count", 2, "--format", format
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "--target closed" in done.stderr


def test_only_a_terminal_shortens_the_table_and_it_says_so(tmp_path):
    file = write_baskets(tmp_path / "ten.dat", [range(10), [4]])
    assert len(run("mine", file, "--min-count", 1).stdout.splitlines()) == 1 + 1023
    child, screen = on_a_terminal("mine", file, "--min-count", 1)
    with child, screen:
        lines = read_until(screen, b"40 commonest of 1,023 itemsets").splitlines()
    assert len(lines) == 1 + 1 + 40 + 1
    assert lines[2].split() == ["2", "100.000%", "4"]


def test_a_long_run_shows_the_time_left_and_ctrl_c_leaves_no_file(tmp_path):
    file = write_baskets(tmp_path / "vast.dat", random_baskets(1, 2000, 90, 150, 0.0))
    question = ["--min-count", 380, "--target", "closed", "--min-length", 40]
    child, screen = on_a_terminal("mine", file, *question, "-o", tmp_path / "out.fimi")
    with child, screen:
        try:
            assert "Mining" in read_until(screen, b" left")
            child.send_signal(signal.SIGINT)
            assert child.wait(30) == 130
        finally:
            child.kill()
    assert list(tmp_path.iterdir()) == [file]


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    file = write_baskets(tmp_path / "many.dat", [range(20)])
    command = [*COMMAND, "mine", str(file), "--min-count", "1", "--format", "fimi"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.stdout.close()
        assert len(child.stderr.readlines()) == 1


def test_mining_a_file_imports_no_compiler_database_or_frame_library(shop):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "mine", str(shop), "--min-count", "2"]
    timings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in timings.splitlines()}
    assert "llvmlite" in imported
    assert not imported & {"numba", "sqlalchemy", "psycopg2", "pandas", "starlette", "cupy"}
