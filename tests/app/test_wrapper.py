"""How the app behaves towards the BOINC client, and under BOINC's own wrapper."""

import subprocess
import sys

import psutil
import pytest

from app.slots import CONTROL, ENDLESS
from apriori_client.main import UNDER_BOINC_WRAPPER
from apriori_home.grid.protocol import GPU_UNUSABLE
from apriori_home.grid.result import Result
from grid.support import PATIENCE_SECONDS, is_gone, result_of, wait_until


def test_it_mines_and_tells_the_client(slot):
    slot.give(min_count=6)
    assert slot.run() == ""
    assert slot.has("boinc_finish_called") and slot.has_true_result()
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
    done = subprocess.run(
        [sys.executable, "-c", impatient], cwd=slot.folder, capture_output=True, timeout=PATIENCE_SECONDS
    )
    assert done.returncode == 0 and b"silent" in done.stderr and not slot.has("boinc_finish_called")


@pytest.mark.parametrize("arguments", [(), (UNDER_BOINC_WRAPPER,)])
def test_it_ends_with_the_program_that_started_it(slot, arguments):
    slot.give(**ENDLESS)
    parent = slot.start(*arguments, parent=("/bin/sh", "-c", '"$0" "$@"; exit'))
    wait_until(lambda: slot.status() or slot.has("fraction_done"))
    ours = psutil.Process(parent.pid).children(recursive=True)
    parent.kill()
    # Reading the status also sends a heartbeat, as the next client would.
    wait_until(lambda: slot.status() is not None and all(map(is_gone, ours)))
    assert ours and not (slot.project / "result").exists()


def test_under_boincs_wrapper_it_speaks_through_files(slot):
    (slot.folder / "boinc_mmap_file").unlink()
    (slot.folder / ".x.apriori-draft").touch()
    slot.give(min_count=4, budget_bytes=20_000)
    slot.run(UNDER_BOINC_WRAPPER)
    fractions = [float(line) for line in (slot.folder / "fraction_done").read_text().split()]
    assert len(fractions) > 1 and fractions == sorted(fractions)
    assert slot.has("checkpoint") and not slot.has(".x.apriori-draft") and slot.has_true_result()


def test_a_task_whose_card_is_unusable_succeeds_and_says_so(slot):
    slot.give(min_count=6)
    slot.assign_gpu(0)
    assert GPU_UNUSABLE in slot.run()
    assert slot.has("boinc_finish_called") and slot.has_true_result()


def test_after_a_crash_on_the_card_the_cpu_takes_over(slot):
    slot.give(min_count=6)
    slot.assign_gpu(0)
    crashing = (
        "import os; from apriori_client import gpu, wrapper; gpu.GpuThenCpu._open = lambda _: os.abort();"
        "raise SystemExit(wrapper.main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", crashing], cwd=slot.folder, capture_output=True, timeout=PATIENCE_SECONDS
    )
    assert done.returncode == 0 and GPU_UNUSABLE.encode() in done.stderr and slot.has_true_result()


def test_a_second_copy_waits_its_turn(slot):
    slot.start_mining()
    assert slot.start().wait(PATIENCE_SECONDS) == 0
    assert "earlier copy" in (slot.folder / "boinc_temporary_exit").read_text()


def test_damaged_data_fails_the_task(slot):
    slot.give(min_count=6)
    (slot.project / "data").write_bytes(slot.data[:-1])
    assert "SHA-256" in slot.run(status=1) and not slot.has("boinc_finish_called")
