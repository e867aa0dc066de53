"""Mining a whole tree on several threads, while the calling thread stays free for Ctrl-C and progress."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import TypeVar

from apriori_home.errors import InputError
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.found import Found
from apriori_home.mining.miner import Miner
from apriori_home.mining.splitter import Piece, split
from apriori_home.mining.tree import SearchTree

Progress = Callable[[float], None]
Result = TypeVar("Result")

MOST_THREADS = 1024
PIECES_PER_THREAD = 24
LONGEST_PIECE = 0.2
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
    return outcome.result()


class Team:
    """Threads that take the splitter's pieces in turn. `progress` is told the share that is done."""

    def __init__(self, tree: SearchTree, threads: int | None, progress: Progress | None = None) -> None:
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise InputError(f"--threads must be between 1 and {MOST_THREADS}, not {threads}")
        self._tree, self._progress = tree, progress
        self._miners = [tree.miner() for _ in range(threads or usable_cores())]
        self._taking = threading.Lock()
        self._events: SimpleQueue[tuple[int, Found] | BaseException | None] = SimpleQueue()
        # Miners wait when the reader falls behind, so that memory does not grow with the output.
        self._room = threading.Semaphore(2 * len(self._miners))
        self._done, self._stopped = 0.0, False

    def count(self) -> dict[int, int]:
        for _ in self._run(None):
            pass
        return dict(sorted(sum((Counter(miner.by_length()) for miner in self._miners), Counter()).items()))

    def batches(self, batch_items: int) -> Generator[tuple[int, Found], None, None]:
        """The sets as they are found, each batch with the number of the piece that it belongs to."""
        return self._run(batch_items)

    def _run(self, batch_items: int | None) -> Generator[tuple[int, Found], None, None]:
        pieces = enumerate(self._pieces(listing=batch_items is not None))
        working = len(self._miners)
        try:
            for miner in self._miners:
                threading.Thread(target=self._work, args=(miner, pieces, batch_items), daemon=True).start()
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

    def _pieces(self, *, listing: bool) -> Iterator[Piece]:
        if len(self._miners) == 1 and not self._progress:
            return iter([Piece(WHOLE_SEARCH, 0, 0, 0)])
        at_least = PIECES_PER_THREAD * len(self._miners)
        return split(self._tree, WHOLE_SEARCH, LONGEST_PIECE, listing=listing, at_least=at_least)

    def _work(self, miner: Miner, pieces: Iterator[tuple[int, Piece]], batch_items: int | None) -> None:
        def hand_over(found: Found) -> None:
            self._room.acquire()
            self._events.put((number, found))

        try:
            output = miner.list_to(hand_over, batch_items) if batch_items else None
            finished = 0.0
            while not self._stopped:
                with self._taking:
                    self._done += finished
                    number, piece = next(pieces, (0, None))
                if piece is None:
                    break
                self._tree.mine(miner, piece.classes)
                if output:
                    output.flush()
                finished = piece.share
            self._events.put(None)
        except BaseException as error:
            self._events.put(error)
