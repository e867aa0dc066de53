"""The calling conventions of script_validator and script_assimilator."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from stock import tools

VALID, REFUSED, TRANSIENT = 0, 1, 3


@pytest.fixture
def name(bench, server):
    bench.submit(listing=False)
    bench.send()
    return server.open_names()[0]


def test_results_are_checked_and_compared_by_content(server, name):
    result = server.mined(name)
    leaf, *others = result.mined
    miscounted = replace(result, mined=(replace(leaf, by_length={1: 1}), *others))
    anothers = replace(result, workunit=replace(result.workunit, name="wu2"))
    contents = [result.encode(), result.encode(), miscounted.encode(), anothers.encode(), b"garbage", None]
    paths = [server.upload(name, replica, content) for replica, content in enumerate(contents)]

    assert [server.script("--init_script", path) for path in paths[1:]] == [VALID] * 2 + [REFUSED] * 3
    assert server.script("--compare_script", paths[0], paths[1]) == VALID
    assert server.script("--compare_script", paths[0], paths[2]) == REFUSED
    assert server.script("--compare_script", paths[4], paths[4]) == REFUSED


def test_our_own_faults_never_condemn_a_result(server, name):
    path = server.upload(name, 0, server.mined(name).encode())
    assert server.script("--init_script") == TRANSIENT

    shutil.move(server.root / "upload", server.root / "unmounted")
    assert server.script("--init_script", path) == TRANSIENT
    assert server.script("--script", 7, path) != 0
    shutil.move(server.root / "unmounted", server.root / "upload")

    tools.in_hierarchy(server.root / "download", name).write_bytes(b"damaged")
    assert server.script("--init_script", path) == TRANSIENT
    assert server.script("--compare_script", path, path) == TRANSIENT

    launcher = server.root / "bin/apriori_check"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/removed/python"))
    assert server.script("--init_script", path) == TRANSIENT


def test_the_scripts_load_no_engine_and_no_database(server, name):
    path = server.upload(name, 0, server.mined(name).encode())

    def imported(*arguments):
        command = [sys.executable, "-Ximporttime", "-m", "apriori_cli.stock.scripts", server.root, *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    heavy = {"llvmlite", "numba", "psycopg2", "pyarrow", "pymysql", "sqlalchemy"}
    assert imported("check", path) & {*heavy, "numpy"} == {"numpy"}
    assert not imported("spool", "7", path) & {*heavy, "numpy"}
