"""From the tape to the answer: only the itemsets that were asked for, with their items in order."""

import numpy as np
from numpy.typing import NDArray

from apriori_home.arrays import Int32Array, Int64Array
from apriori_home.mining.classic.compiling import compiled
from apriori_home.mining.classic.run import HEADER, recorded_at
from apriori_home.mining.found import Found
from apriori_home.mining.search import Search

# Between compiled calls, Python notices Ctrl-C.
_SETS_PER_CALL = 1 << 18


def select(tape: Int32Array, search: Search, n_items: int) -> Found:
    """Overwrites the tape, and keeps no part of it."""
    # A required item scores 1, and an excluded one loses more than all of those can make up for.
    scores = np.zeros(n_items, np.int64)
    scores[list(search.required)] = 1
    full_score = int(scores.sum())
    scores[list(search.excluded)] = -n_items
    lengths = np.arange(n_items + 1)
    length_is_wanted = lengths >= search.min_length
    if search.max_length is not None:
        length_is_wanted &= lengths <= search.max_length

    all_lengths, all_counts = [np.zeros(1, np.int64)], [np.zeros(0, np.int64)]
    read = written = 0
    while read < len(tape):
        read, written, lengths, counts = _compact(tape, read, written, scores, full_score, length_is_wanted)
        all_lengths.append(lengths)
        all_counts.append(counts)
    return Found(np.cumsum(np.concatenate(all_lengths)), tape[:written].copy(), np.concatenate(all_counts))


@compiled
def _compact(
    tape: Int32Array,
    read: int,
    written: int,
    scores: Int64Array,
    full_score: int,
    length_is_wanted: NDArray[np.bool_],
) -> tuple[int, int, Int64Array, Int64Array]:
    """Move the items of some wanted sets to the front. Returns the new positions, lengths and counts."""
    lengths, counts = np.empty(_SETS_PER_CALL, np.int64), np.empty(_SETS_PER_CALL, np.int64)
    kept = 0
    for _ in range(_SETS_PER_CALL):
        if read == len(tape):
            break
        itemset, support = recorded_at(tape, read), tape[read + 1]
        read += HEADER + len(itemset)
        score = 0
        for item in itemset:
            score += scores[item]
        if score == full_score and length_is_wanted[len(itemset)]:
            _insert_in_order(itemset, tape[written:])
            lengths[kept], counts[kept] = len(itemset), support
            written += len(itemset)
            kept += 1
    return read, written, lengths[:kept], counts[:kept]


@compiled
def _insert_in_order(items: Int32Array, target: Int32Array) -> None:
    """Insertion sort: itemsets are short, and numba's own sort allocates on every call."""
    for size, item in enumerate(items):
        place = size
        while place > 0 and target[place - 1] > item:
            target[place] = target[place - 1]
            place -= 1
        target[place] = item
