"""The downloaded app in a slot, with the test playing the BOINC client's side of the shared memory."""

import mmap
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from apriori_client.bundle import build_app
from apriori_home.grid.result import Result
from apriori_home.native.loader import cache_file, kernels
from grid.support import PATIENCE_SECONDS, is_gone, made_baskets, made_workunit, result_of, wait_until

CONTROL, HEARTBEAT, STATUS = 0, 4096, 5120
ENDLESS = {
    "baskets": made_baskets(baskets=2000, items=200, density=0.6),
    "min_count": 5,
    "listing": False,
    "budget_seconds": 500.0,
}


class Slot:
    def __init__(self, folder, stack):
        self.stack, self.folder, self.project = stack, folder / "slot", folder / "project"
        self.folder.mkdir()
        self.project.mkdir()
        kernels()
        shutil.copy(cache_file(), self.project)
        self.app = self.project / "app.pyz"
        self.app.write_bytes(build_app())
        for name in ("workunit", "data", "result"):
            (self.folder / name).write_text(f"<soft_link>../project/{name}</soft_link>\n")
        (self.folder / "init_data.xml").write_text(
            "<checkpoint_period>0</checkpoint_period><wu_cpu_time>100</wu_cpu_time>"
        )
        (self.folder / "boinc_mmap_file").write_bytes(bytes(8192))
        with (self.folder / "boinc_mmap_file").open("r+b") as file:
            self.memory = stack.enter_context(mmap.mmap(file.fileno(), 8192))

    def give(self, **asked):
        self.workunit, self.data = made_workunit(**asked)
        (self.project / "workunit").write_bytes(self.workunit.encode())
        (self.project / "data").write_bytes(self.data)

    def start(self, *arguments):
        command = [sys.executable, *(arguments or [self.app])]
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_mining(self):
        self.give(**ENDLESS)
        wrapper = self.start()
        wait_until(self.status)
        return wrapper, psutil.Process(wrapper.pid).children()[0]

    def send(self, channel, text):
        self.memory[channel + 1 : channel + 2 + len(text)] = text.encode() + b"\0"
        self.memory[channel] = 1

    def status(self):
        self.send(HEARTBEAT, "<heartbeat/>")
        if not self.memory[STATUS]:
            return {}
        text = self.memory[STATUS + 1 : STATUS + 1024].partition(b"\0")[0].decode()
        self.memory[STATUS] = 0
        return {name: float(value) for name, value in re.findall(r"<(\w+)>([^<]+)</", text)}

    def has(self, name):
        return (self.folder / name).exists()


@pytest.fixture
def slot(tmp_path):
    with ExitStack() as stack:
        yield Slot(tmp_path, stack)


def test_it_mines_with_nothing_of_ours_but_its_own_file(slot, monkeypatch):
    slot.give(min_count=6)
    # -S leaves out the path file that puts this checkout within reach.
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(path for path in sys.path if path.endswith("-packages")))
    wrapper = slot.start("-S", "-X", "importtime", slot.app)
    _, imports = wrapper.communicate(timeout=PATIENCE_SECONDS)
    assert wrapper.returncode == 0 and slot.has("boinc_finish_called"), imports
    assert (slot.project / "result").read_bytes() == result_of(slot.workunit, slot.data).encode()
    assert not re.search(r"\| +(numba|pyarrow|sqlalchemy|httpx)\b", imports)
    status = slot.status()
    assert status["fraction_done"] == 1 and status["current_cpu_time"] > 100


def test_suspend_resume_progress_checkpoint_and_quit(slot):
    wrapper, miner = slot.start_mining()
    slot.send(CONTROL, "<suspend/>")
    wait_until(lambda: miner.status() == psutil.STATUS_STOPPED)
    slot.send(CONTROL, "<resume/>")
    status = wait_until(lambda: (status := slot.status()).get("checkpoint_cpu_time", 0) > 100 and status)
    assert 0 < status["fraction_done"] < 1
    slot.send(CONTROL, "<quit/>")
    assert wrapper.wait(PATIENCE_SECONDS) == 0
    assert is_gone(miner) and not slot.has("boinc_finish_called")
    assert Result.decode((slot.folder / "checkpoint").read_bytes(), slot.workunit).mined


def test_it_resumes_from_a_checkpoint_and_passes_over_a_damaged_one(slot):
    slot.give(min_count=6, listing=False)
    true = result_of(slot.workunit, slot.data)
    marked = result_of(slot.workunit, slot.data)
    marked.mined[0].by_length[1] += 1
    for checkpoint, expected in [(marked.encode(), marked), (marked.encode()[:-1], true)]:
        (slot.folder / "checkpoint").write_bytes(checkpoint)
        assert slot.start().wait(PATIENCE_SECONDS) == 0
        assert (slot.project / "result").read_bytes() == expected.encode()


def test_abort_ends_it_even_while_suspended(slot):
    wrapper, miner = slot.start_mining()
    slot.send(CONTROL, "<suspend/>")
    wait_until(lambda: miner.status() == psutil.STATUS_STOPPED)
    slot.send(CONTROL, "<abort/>")
    assert wrapper.wait(PATIENCE_SECONDS) == 194 and is_gone(miner)


def test_the_mining_dies_with_the_wrapper(slot):
    wrapper, miner = slot.start_mining()
    wrapper.kill()
    assert wait_until(lambda: is_gone(miner))


def test_a_killed_miner_is_reported_as_out_of_memory(slot):
    wrapper, miner = slot.start_mining()
    miner.kill()
    assert wrapper.wait(PATIENCE_SECONDS) == 198


def test_it_leaves_when_the_client_goes_silent(slot):
    slot.give(**ENDLESS)
    impatient = (
        "from apriori_client import wrapper as w; w.HEARTBEAT_SECONDS = 0.5; raise SystemExit(w.main())"
    )
    wrapper = slot.start("-c", impatient)
    assert "silent" in wrapper.communicate(timeout=PATIENCE_SECONDS)[1]
    assert wrapper.returncode == 0 and not slot.has("boinc_finish_called")


def test_a_second_copy_waits_its_turn(slot):
    slot.start_mining()
    assert slot.start().wait(PATIENCE_SECONDS) == 0
    assert "earlier copy" in (slot.folder / "boinc_temporary_exit").read_text()


def test_a_python_without_numpy_tells_the_volunteer_and_fails_no_task(slot, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert slot.start("-S", slot.app).wait(PATIENCE_SECONDS) == 0
    assert "needs numpy" in (slot.folder / "boinc_temporary_exit").read_text().splitlines()[1]


def test_damaged_data_fails_the_task(slot):
    slot.give(min_count=6)
    (slot.project / "data").write_bytes(slot.data[:-1])
    wrapper = slot.start()
    assert "SHA-256" in wrapper.communicate(timeout=PATIENCE_SECONDS)[1]
    assert wrapper.returncode == 1 and not slot.has("boinc_finish_called")
