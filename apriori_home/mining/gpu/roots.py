"""Nodes of the CPU engine, in the form that the kernels read."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apriori_home.mining.gpu.layout import (
    ALL,
    ITEM_WORDS,
    QUAD_WORDS,
    TASK_WORDS,
    Node,
    Plan,
    Words,
    whole_quads,
)
from apriori_home.mining.kernels.layout import BITMAPS, ITEM_MASK, LISTS
from apriori_home.mining.prefixes import Branches
from apriori_home.native.structs import as_word

# The work for each row of a branch where rows are lists, and for each item that a child has to sort.
ROW_COST = 32
ITEM_COST = 64


class Root:
    """A run of item branches. `n_words` is known before anything is copied."""

    def __init__(self, branches: Branches, plan: Plan) -> None:
        prefix, first, end = self.branches = branches
        self._plan, self._source = plan, prefix.node
        self.has_lists, n_items = prefix.node.form == LISTS, prefix.node.n_items
        self._columns = _view(prefix.node.columns, ctypes.c_int64, n_items)
        self.node = Node(
            support=prefix.node.support,
            n_fixed=prefix.node.n_fixed,
            n_perfect=prefix.node.n_perfect,
            n_excluded=prefix.node.n_excluded,
            n_items=n_items,
            first=prefix.item_position(first),
            end=prefix.item_position(end),
        )
        self.n_words = whole_quads(len(self.node.words()) + ITEM_WORDS * n_items + self._prefix_length)
        self._head_words = self.n_words
        if self.has_lists:
            self._n_row_cells = self._count_row_cells()
            self.n_words += whole_quads(2 * n_items + prefix.node.n_cells + self._n_row_cells)
        else:
            self.node.quads = prefix.node.width // 2 if prefix.node.form == BITMAPS else 1
            self.node.matrix_items = prefix.node.matrix_items if prefix.node.form == BITMAPS else n_items
            self.n_words += (n_items + 2) * self.node.quads * QUAD_WORDS

    @property
    def longest_task(self) -> int:
        """Branches of lists differ too much for this: see `list_tasks`."""
        return 0 if self.has_lists else self.node.n_items * (self.node.quads + ITEM_COST)

    def image(self, address: int) -> Words:
        """The node and all that it points to, as they must lie at this address."""
        node, words = self.node, np.zeros(self.n_words, np.uint32)
        self.address, node.items = address, address + len(node.words())
        node.prefix = node.items + ITEM_WORDS * node.n_items
        items = words[node.items - address : node.prefix - address].reshape(-1, ITEM_WORDS)
        keys = _view(self._source.keys, ctypes.c_int64, node.n_items)[node.n_excluded :]
        items[node.n_excluded :, 0], items[node.n_excluded :, 1] = keys >> 32, keys & ITEM_MASK
        if self._prefix_length:
            prefix = self.branches.prefix
            ids = np.concatenate([np.sort(prefix.fixed), prefix.perfect])
            words[node.prefix - address :][: len(ids)] = ids if self._plan.target == ALL else np.sort(ids)
        write_rows = self._write_lists if self.has_lists else self._write_bitmaps
        items[:, 2] = write_rows(words[self._head_words :], address + self._head_words)
        words[: len(node.words())] = node.words()
        return words

    def list_tasks(self) -> tuple[Words, list[int]]:
        """The tasks of a placed root of lists, and the positions of branches too long to be one."""
        columns = self._columns[self.node.first : self.node.end]
        too_long = ((columns >> 32) - (columns & ITEM_MASK)) * ROW_COST > self._plan.longest_task
        positions = np.arange(self.branches.first, self.branches.end)
        tasks = np.empty((len(positions) - too_long.sum(), TASK_WORDS), np.uint32)
        # The longest come first, so that they do not end a launch alone.
        tasks[:, 0], tasks[:, 1] = self.address, positions[~too_long][::-1]
        return tasks.ravel(), positions[too_long].tolist()

    @property
    def _prefix_length(self) -> int:
        return self.node.n_fixed + self.node.n_perfect if self._plan.listing else 0

    def _write_bitmaps(self, words: Words, address: int) -> NDArray[Any]:
        source, width = self._source, self.node.quads * QUAD_WORDS
        self.node.tids, self.node.weights = address, address + width
        matrix = words.reshape(-1, width)
        if source.form == BITMAPS:
            matrix[0] = _view(source.tids, ctypes.c_uint32, width)
            matrix[1] = np.repeat(1 << _view(source.shifts, ctypes.c_int64, source.width), 2)
            rows = self._columns // source.width
            shared = _view(source.matrix, ctypes.c_uint32, (int(rows.max()) + 1) * width)
            matrix[2:] = shared.reshape(-1, width)[rows]
        else:
            matrix[0], matrix[1] = 2**32 - 1, 1
            matrix[2:, :2] = self._columns.view(np.uint32).reshape(-1, 2)
        return address + width * np.arange(2, len(matrix))

    def _write_lists(self, words: Words, address: int) -> NDArray[Any]:
        source, n_bounds = self._source, 2 * self.node.n_items
        words[:n_bounds] = self._columns.view(np.uint32) + np.uint32(address + n_bounds)
        rows = n_bounds + source.n_cells
        words[n_bounds:rows] = _view(source.occurrences, ctypes.c_uint32, source.n_cells)
        words[rows:][: self._n_row_cells] = _view(source.rows, ctypes.c_uint32, self._n_row_cells)
        self.node.rows = address + rows
        return address + np.arange(0, n_bounds, 2)

    def _count_row_cells(self) -> int:
        """The node does not say. The last row is the one that the latest occurrence lies in."""
        ends = self._columns >> 32
        last = _view(self._source.occurrences, ctypes.c_int32, self._source.n_cells)[
            ends[ends > self._columns & ITEM_MASK] - 1
        ]
        if not len(last):
            return 0
        cell, rows = int(last.max()), ctypes.cast(as_word(self._source.rows), ctypes.POINTER(ctypes.c_int32))
        while rows[cell] >= 0:
            cell += 1
        return cell + 1


def _view(address: Any, element: Any, length: int) -> NDArray[Any]:
    memory = (ctypes.c_char * (length * ctypes.sizeof(element))).from_address(address)
    return np.frombuffer(memoryview(memory), np.dtype(element))
