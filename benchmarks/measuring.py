"""Timing in processes of their own, so that no run warms or crowds another."""

import math
import multiprocessing
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

REPEATS = 3
ENOUGH_SECONDS = 1.5


class Timing(NamedTuple):
    seconds: float
    sets: int
    peak_bytes: int = 0


class Finished(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def best_of(run, limit=math.inf):
    """The least CPU time of a few runs, and the last result. A run past the limit ends the process."""
    times = []
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        result = None  # frees the last one before the clock starts
        signal.setitimer(signal.ITIMER_PROF, limit if limit < math.inf and not times else 0)
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return min(times), result


def peak_bytes(process="self"):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])


def in_fresh_process(function, *arguments):
    """The function's result, or None if `best_of` stopped it."""
    context = multiprocessing.get_context("spawn")
    results = context.SimpleQueue()
    child = context.Process(target=_send, args=(results, function, *arguments))
    child.start()
    child.join()
    if child.exitcode not in (0, -signal.SIGPROF):
        raise RuntimeError(f"{function.__name__}{arguments} ended with {child.exitcode}")
    return None if results.empty() else results.get()


def _send(results, function, *arguments):
    os.environ.update(RAYON_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    results.put(function(*arguments))


def run_command(command, limit=math.inf):
    """Runs on one core. None if it takes more than `limit` seconds. Memory is read every 10 ms."""
    core = max(os.sched_getaffinity(0))
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak, polls = time.perf_counter(), 0, 0
        pinned = ["taskset", "--cpu-list", str(core), *map(str, command)]
        child = subprocess.Popen(pinned, stdout=output, stderr=errors)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            if time.perf_counter() - start > limit:
                child.kill()
                child.wait()
                return None
            if (polls := polls + 1) % 10 == 0:
                try:
                    peak = peak_bytes(child.pid)
                except (OSError, TypeError):
                    continue  # it has just ended
            time.sleep(0.001)
        wall, (_, status, usage) = time.perf_counter() - start, ended
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise RuntimeError(f"{command} ended with {child.returncode}: {errors.read()}")
        return Finished(wall, usage.ru_utime + usage.ru_stime, peak, output.read())
