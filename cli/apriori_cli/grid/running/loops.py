"""Repeats each role's step in a thread of its own."""

import gc
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from apriori_home.errors import AprioriError

logger = logging.getLogger(__name__)

IDLE_SECONDS = 1.0
RETRY_SECONDS = 2.0
# A step that is woken waits this long for more to come, since a batch costs little more than one.
_GATHER_SECONDS = 0.05
_STOP_SECONDS = 3.0
# After each statement a thread waits this long for a busy one to yield. Python's usual 5 ms would add up.
_TURN_SECONDS = 0.0002
# Batches keep thousands of objects alive for a moment. Python's usual 700 has them scanned in vain.
_OBJECTS_PER_COLLECTION = 50_000


class Loop(threading.Thread):
    """Repeats a step while it finds work, and wakes the loops that this work may feed."""

    def __init__(
        self, name: str, step: Callable[[], bool | None], *followers: "Loop", idle: float = IDLE_SECONDS
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._step = step
        self._followers = followers
        self._idle_seconds = idle
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self.failure: str | None = None  # of its last step

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()

    def run(self) -> None:
        while not self._stopping.is_set():
            self._woken.clear()
            next_start = time.monotonic() + _GATHER_SECONDS
            if self._try_step():
                for follower in self._followers:
                    follower.wake()
            elif not self._stopping.is_set():
                self._woken.wait(self._idle_seconds)
            self._stopping.wait(next_start - time.monotonic())

    def _try_step(self) -> bool:
        """A step is one transaction, so one that fails has changed nothing and can be tried again."""
        try:
            worked, self.failure = self._step(), None
            return bool(worked)
        except Exception as error:
            if not self._stopping.is_set() and str(error) != self.failure:
                unexpected = not isinstance(error, AprioriError | OSError)
                facts = {"event": "step_failed", "step": self.name}
                logger.error("The %s will try again. %s", self.name, error, exc_info=unexpected, extra=facts)
            self.failure = str(error)
            self._stopping.wait(RETRY_SECONDS)
            self._woken.set()
            return False


@contextmanager
def running(loops: Sequence[Loop]) -> Iterator[None]:
    """A slow step, such as building an index, is abandoned at the end, and done again at the next start."""
    sys.setswitchinterval(_TURN_SECONDS)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        for loop in loops:
            loop.start()
        yield
    finally:
        for loop in loops:
            loop.stop()
        end = time.monotonic() + _STOP_SECONDS
        for loop in loops:
            if loop.is_alive():
                loop.join(max(0, end - time.monotonic()))
