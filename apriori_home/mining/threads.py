"""Mining a whole tree on several threads, while the calling thread stays free for Ctrl-C and progress."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from queue import Empty, SimpleQueue
from typing import TypeVar

from apriori_home.errors import InputError
from apriori_home.mining.classes import WHOLE_SEARCH, ClassRange, Path
from apriori_home.mining.found import Found
from apriori_home.mining.miner import Miner
from apriori_home.mining.splitter import Piece, split
from apriori_home.mining.tree import SearchTree

Progress = Callable[[float], None]
Batch = tuple[Path, Found]
Result = TypeVar("Result")

MOST_THREADS = 1024
PROGRESS_SECONDS = 0.2
# Handing work over takes some tens of microseconds.
SHARING_SECONDS = 0.0001
POLL_SECONDS = 0.1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def interruptibly(task: Callable[[], Result]) -> Result:
    """Runs a task on another thread, because Python sees Ctrl-C only between kernel calls."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    # Polars, for one, installs a signal handler under which an endless wait never sees Ctrl-C.
    while not wait([outcome], POLL_SECONDS).done:
        pass
    return outcome.result()


class Team:
    """Threads that mine one tree. An idle thread has the others give up part of what they hold.

    That keeps all busy whatever the search's shape, so the splitter's estimates are needed only to tell
    `progress` the share that is done.
    """

    def __init__(self, tree: SearchTree, threads: int | None, progress: Progress | None = None) -> None:
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise InputError(f"--threads must be between 1 and {MOST_THREADS}, not {threads}")
        self._tree, self._progress = tree, progress
        self._miners = [tree.miner() for _ in range(threads or usable_cores())]
        self._events: SimpleQueue[Batch | BaseException | None] = SimpleQueue()
        # Miners wait when the reader falls behind, so that memory does not grow with the output.
        self._room = threading.Semaphore(2 * len(self._miners))
        self._changed = threading.Condition()
        self._pieces: Iterator[Piece] = iter([Piece(WHOLE_SEARCH, 0, 0, 0)])
        self._given: list[ClassRange] = []
        # For each busy miner, how far its work must come before it shares again.
        self._busy: dict[Miner, float] = {}
        self._done, self._stopped, self._waiting = 0.0, False, 0

    def count(self) -> dict[int, int]:
        for _ in self._run(None):
            pass
        return dict(sorted(sum((Counter(miner.by_length()) for miner in self._miners), Counter()).items()))

    def batches(self, batch_items: int) -> Generator[Batch, None, None]:
        """The sets as they are found. A stable sort by the paths gives the order of a single thread."""
        return self._run(batch_items)

    def _run(self, batch_items: int | None) -> Generator[Batch, None, None]:
        if self._progress:
            self._pieces = split(
                self._tree, WHOLE_SEARCH, PROGRESS_SECONDS, listing=bool(batch_items), effort=0.05
            )
        working = len(self._miners)
        try:
            for miner in self._miners:
                threading.Thread(target=self._work, args=(miner, batch_items), daemon=True).start()
            while working:
                if self._progress:
                    self._progress(self._done)
                try:
                    event = self._events.get(timeout=POLL_SECONDS)
                except Empty:
                    continue
                if isinstance(event, BaseException):
                    raise event
                if event is None:
                    working -= 1
                else:
                    yield event
                    self._room.release()
        finally:
            self._stopped = True
            for miner in self._miners:
                miner.cancel()
            self._room.release(2 * len(self._miners))

    def _work(self, miner: Miner, batch_items: int | None) -> None:
        def hand_over(found: Found) -> None:
            self._room.acquire()
            self._events.put((piece.classes.start, found))

        try:
            output = miner.list_to(hand_over, batch_items) if batch_items else None
            while taken := self._take(miner):
                piece = taken
                try:
                    self._tree.mine(miner, piece.classes)
                    if output:
                        output.flush()
                finally:
                    with self._changed:
                        del self._busy[miner]
                        self._done += piece.share
                        self._changed.notify_all()
            self._events.put(None)
        except BaseException as error:
            self._events.put(error)
        finally:
            miner.close()

    def _take(self, miner: Miner) -> Piece | None:
        with self._changed:
            while not self._stopped:
                piece = Piece(self._given.pop(), 0, 0, 0, 0) if self._given else next(self._pieces, None)
                if piece:
                    self._busy[miner] = miner.seconds + SHARING_SECONDS
                    self._ask_to_share([miner])
                    return piece
                if not self._busy:
                    break
                self._waiting += 1
                self._ask_to_share(self._busy)
                self._changed.wait()
                self._waiting -= 1
        return None

    def _ask_to_share(self, miners: Iterable[Miner]) -> None:
        if self._waiting > len(self._given):
            for miner in miners:
                miner.set_alarm(self._busy[miner], self._share)

    def _share(self, miner: Miner) -> None:
        with self._changed:
            if self._waiting > len(self._given) and (classes := miner.give_away()):
                self._given.append(classes)
                self._changed.notify()
            self._busy[miner] = miner.seconds + SHARING_SECONDS
            self._ask_to_share([miner])
