"""The one command for a machine with a card."""

import math
import subprocess
import sys
from pathlib import Path

import pytest

from gpu.cards import Watched, device_on
from shared_data import shared_file

ROOT = Path(__file__).resolve().parents[2]
shared_file("data/golden.tsv")


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import gpu, suite

    monkeypatch.setattr(gpu, "REPEATS", 1)
    yield gpu
    suite.scratch_folder().cleanup()
    suite.scratch_folder.cache_clear()
    suite.data_file.cache_clear()


def test_it_prints_each_table(benchmark, capsys):
    listed, counted = benchmark.golden_cases()[1:3]
    benchmark.compare(device_on(Watched()), [listed], [counted], deadline=math.inf)
    printed = capsys.readouterr().out
    assert "| closed, chess 2557 | 5,083 | " in printed
    assert "| maximal, chess 2557 | 226 | " in printed
    assert printed.count("1 of 1 cases finished") == 4 + benchmark.installed("fim")


def test_it_starts_nothing_after_its_deadline(benchmark, capsys):
    card = Watched()
    benchmark.compare(device_on(card), benchmark.golden_cases(), benchmark.suite_cases("heavy"), deadline=0)
    assert "Against all cores: not measured; 0 of 12 cases" in capsys.readouterr().out
    assert not +card.launches


def test_it_stops_at_a_wrong_count(benchmark):
    wrong = benchmark.golden_cases()[2]._replace(sets=227)
    with pytest.raises(RuntimeError, match="disagree"):
        benchmark.compare(device_on(Watched()), [], [wrong], deadline=math.inf)


def test_it_tells_tests_that_fail_from_those_that_pass(benchmark, tmp_path):
    for number in (1, 2):
        (tmp_path / f"test_{number}.py").write_text(f"def test_it(): assert {number} == 1")
    assert [benchmark.tests_pass(tmp_path / f"test_{number}.py") for number in (1, 2)] == [True, False]


def test_it_and_these_tests_need_no_database_packages():
    code = """
import sys, pytest
sys.modules.update(dict.fromkeys(["alembic", "psycopg2", "sqlalchemy"]))
from benchmarks import gpu
sys.exit(pytest.main([str(gpu.TESTS), "-q", "-k", "test_the_command_line_takes_device"]))
"""
    ran = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert "1 passed" in ran.stdout, ran.stdout + ran.stderr
