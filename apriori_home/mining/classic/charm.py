"""CHARM (Zaki and Hsiao, "CHARM: An Efficient Algorithm for Closed Itemset Mining", SDM 2002)."""

import numpy as np
from numpy.typing import NDArray

from apriori_home.arrays import Int32Array
from apriori_home.mining.classic.compiling import compiled
from apriori_home.mining.classic.run import Run, hold, record, recorded_at
from apriori_home.mining.classic.vertical import join, new_class, root_class, take, worth_joining

_HASH_ENTRY_BYTES = 128
_END_OF_CHAIN = -1


@compiled
def charm(run: Run, use_diffsets: bool) -> None:
    itemset = np.empty(run.n_items, np.int32)
    marks = np.zeros(run.n_items, np.bool_)
    # The closed sets with one tid sum and support form a chain of (place on the tape, next link).
    chains = {(0, 0): _END_OF_CHAIN}
    links = [(0, _END_OF_CHAIN)]

    stack = [(root_class(run, use_diffsets), 0)]
    while stack and not run.meter["stopped"]:
        siblings, prefix_length = stack[-1]
        if not siblings.members:
            stack.pop()
            continue
        x = take(run, siblings, len(siblings.members) - 1)
        itemset[prefix_length] = x.item
        length = prefix_length + 1

        children = []
        for index in worth_joining(run, x, siblings, len(stack) == 1):
            if run.meter["stopped"]:
                return
            y = siblings.members[index]
            xy = join(x, y, siblings.holds_diffsets, run.weights)
            if xy.support < run.min_count:
                continue
            # The four properties are the four outcomes of two tests; with equal tidsets both hold.
            if xy.support == x.support:  # t(X) lies in t(Y): Y belongs to the closure of X.
                itemset[length] = y.item
                length += 1
            else:
                children.append(xy)
            if xy.support == y.support:  # t(Y) lies in t(X): no closed set has Y without X.
                take(run, siblings, index)

        # What subsumes X also keeps all its children from being closed, so the check may come first.
        key = (x.tid_sum, x.support)
        chain = chains.get(key, _END_OF_CHAIN)
        if _is_subsumed(itemset[:length], chain, links, run.tape, marks):
            continue
        chains[key] = len(links)
        links.append((run.meter["tape_used"], chain))
        hold(run, _HASH_ENTRY_BYTES)
        record(run, itemset[:length], x.support)
        if children:
            stack.append((new_class(run, children, x.tids, siblings.holds_diffsets, use_diffsets), length))


@compiled
def _is_subsumed(
    itemset: Int32Array, link: int, links: list[tuple[int, int]], tape: Int32Array, marks: NDArray[np.bool_]
) -> bool:
    """Whether a set in the chain is a superset. `marks` is all false before and after."""
    for item in itemset:
        marks[item] = True
    subsumed = False
    while link != _END_OF_CHAIN and not subsumed:
        start, link = links[link]
        shared = 0
        for item in recorded_at(tape, start):
            shared += marks[item]
        subsumed = shared == len(itemset)
    for item in itemset:
        marks[item] = False
    return subsumed
