"""Mining on the card that BOINC assigned, for as long as that works."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from apriori_client.app import Engine
from apriori_home.errors import TooLargeError
from apriori_home.grid.protocol import GPU_UNUSABLE
from apriori_home.mining.classes import ClassRange
from apriori_home.mining.found import Found
from apriori_home.mining.tree import SearchTree

Answer = TypeVar("Answer")


class GpuThenCpu:
    """Both give the same answers, so a card that fails costs the task only time."""

    def __init__(self, tree: SearchTree, index: int, cache: Path) -> None:
        self._tree, self._index = tree, index
        self._engine: Engine | None = None
        # CuPy and the driver would each make a cache in the home folder.
        os.environ.update(CUPY_CACHE_DIR=str(cache), CUDA_CACHE_PATH=str(cache))

    def count(self, classes: ClassRange) -> dict[int, int]:
        return self._ask(lambda engine: engine.count(classes))

    def collect(self, classes: ClassRange, max_bytes: float) -> Found:
        return self._ask(lambda engine: engine.collect(classes, max_bytes))

    def _ask(self, question: Callable[[Engine], Answer]) -> Answer:
        if self._engine is not self._tree:
            try:
                self._engine = self._engine or self._open()
                return question(self._engine)
            except TooLargeError:
                raise
            except Exception as error:  # CuPy and the driver fail in many ways
                print(f"{GPU_UNUSABLE} {str(error)!a}", file=sys.stderr, flush=True)
                self._engine = self._tree
        return question(self._tree)

    def _open(self) -> Engine:
        from apriori_home.mining.gpu import engine, opening

        return engine.GpuTree(self._tree, opening.open_device(self._index))
