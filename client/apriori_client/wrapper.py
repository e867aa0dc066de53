"""Our own wrapper, for Linux: it answers the BOINC client.

Mining runs in a child process, so that the wrapper can answer the client, and stop the mining, in the
middle of a long kernel call.
"""

import ctypes
import fcntl
import multiprocessing
import os
import signal
import sys
import time
from multiprocessing.connection import Connection, wait
from pathlib import Path

from apriori_client.slot import Channels, assigned_gpu, init_field
from apriori_home.grid.protocol import GPU_UNUSABLE, Exit

HEARTBEAT_SECONDS = 30
_POLL_SECONDS = 0.1
_PR_SET_PDEATHSIG = 1


def main() -> int:
    """Exiting with 0 but without `boinc_finish_called` asks the client to start the task again later."""
    with Path("boinc_lockfile").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return postpone(HEARTBEAT_SECONDS + 5, "an earlier copy of this task is still running")
        status = _run(may_use_gpu=True)
        if status == Exit.FAILURE and assigned_gpu() is not None:
            print(GPU_UNUSABLE, "the app crashed", file=sys.stderr)
            return _run(may_use_gpu=False)
        return status


def _run(*, may_use_gpu: bool) -> int:
    with _Miner(may_use_gpu) as miner:
        return _supervise(miner, Channels())


def postpone(seconds: int, reason: str) -> int:
    Path("boinc_temporary_exit").write_text(f"{seconds}\n{reason}\nnotice\n")
    return Exit.SUCCESS


class _Miner:
    """The child process."""

    def __init__(self, may_use_gpu: bool) -> None:
        self._news, sender = multiprocessing.Pipe(duplex=False)
        self._process = multiprocessing.get_context("fork").Process(
            target=_mine, args=(sender, os.getpid(), may_use_gpu)
        )
        self._process.start()
        sender.close()
        self._earlier_seconds = float(init_field("wu_cpu_time", "0"))
        self.cpu_seconds = self.checkpoint_seconds = self._earlier_seconds
        self.fraction_done = 0.0

    def __enter__(self) -> "_Miner":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()

    def signal(self, number: signal.Signals) -> None:
        if self._process.pid and self._process.is_alive():
            os.kill(self._process.pid, number)

    def listen(self) -> int | None:
        """Waits a moment for news. Returns the exit status once there is one."""
        if wait([self._news], _POLL_SECONDS):
            try:
                self.fraction_done, seconds, checkpointed = self._news.recv()
            except EOFError:
                self._process.join()
                return self._process.exitcode
            self.cpu_seconds = self._earlier_seconds + seconds
            if checkpointed:
                self.checkpoint_seconds = self.cpu_seconds
        return None


def _supervise(miner: _Miner, channels: Channels) -> int:
    client, heard_at = os.getppid(), time.monotonic()
    while (status := miner.listen()) is None:
        command = channels.command()
        if "<quit/>" in command:
            return Exit.SUCCESS
        if "<abort/>" in command:
            return Exit.ABORTED_BY_CLIENT
        if "<suspend/>" in command:
            miner.signal(signal.SIGSTOP)
        if "<resume/>" in command:
            miner.signal(signal.SIGCONT)
        if channels.heartbeat():
            heard_at = time.monotonic()
        if os.getppid() != client or time.monotonic() - heard_at > HEARTBEAT_SECONDS:
            print("The BOINC client has died or gone silent.", file=sys.stderr)
            return Exit.SUCCESS
        channels.send_status(miner.cpu_seconds, miner.checkpoint_seconds, miner.fraction_done)
    return _finish(miner, channels, status)


def _finish(miner: _Miner, channels: Channels, status: int) -> int:
    if status == Exit.SUCCESS:
        # The client takes the last status as the task's CPU time.
        channels.withdraw_status()
        channels.send_status(miner.cpu_seconds, miner.checkpoint_seconds, 1.0)
        Path("boinc_finish_called").write_text("0\n")
    elif status in (-signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP):
        return Exit.SUCCESS  # the host is shutting down
    elif status == -signal.SIGKILL:
        # Most likely the kernel's doing; started again, it would only be killed again.
        return Exit.MEMORY_LIMIT
    elif status < 0:
        print(f"The app died of signal {-status}.", file=sys.stderr)
        return Exit.FAILURE
    return status


def _mine(news: Connection, wrapper_pid: int, may_use_gpu: bool) -> None:
    # The client may kill the wrapper outright, and the mining must not go on alone.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != wrapper_pid:
        return
    from apriori_client.task import run_task

    try:
        run_task(
            lambda fraction, checkpointed: news.send((fraction, time.process_time(), checkpointed)),
            may_use_gpu=may_use_gpu,
        )
    except MemoryError:
        sys.exit(Exit.MEMORY_LIMIT)
