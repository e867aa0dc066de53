"""Eclat (Zaki, "Scalable Algorithms for Association Mining", 2000) and dEclat (Zaki and Gouda, 2003).

They are one search; dEclat lets a class switch to diffsets. The papers recurse, but numba cannot cache
recursive functions reliably, so the open classes lie on a stack.
"""

import numpy as np

from apriori_home.mining.classic.compiling import compiled
from apriori_home.mining.classic.run import Run, record
from apriori_home.mining.classic.vertical import join, new_class, root_class, take, worth_joining


@compiled
def eclat(run: Run, use_diffsets: bool) -> None:
    itemset = np.empty(run.n_items, np.int32)
    stack = [root_class(run, use_diffsets)]
    while stack and not run.meter["stopped"]:
        siblings, length = stack[-1], len(stack)
        if not siblings.members:
            stack.pop()
            continue
        x = take(run, siblings, len(siblings.members) - 1)
        itemset[length - 1] = x.item
        record(run, itemset[:length], x.support)
        if length == run.max_length:
            continue

        children = []
        for index in worth_joining(run, x, siblings, length == 1):
            if run.meter["stopped"]:
                return
            xy = join(x, siblings.members[index], siblings.holds_diffsets, run.weights)
            if xy.support >= run.min_count:
                children.append(xy)
        if children:
            stack.append(new_class(run, children, x.tids, siblings.holds_diffsets, use_diffsets))
