"""Which branches deserve probes. A poor guess adds noise to an estimate, but no bias."""

from apriori_home.mining.kernels.arena import mark, release
from apriori_home.mining.kernels.layout import LISTS, Node, Workspace
from apriori_home.mining.kernels.search import descend, local_node
from apriori_home.native.language import inlined, kernel, square_root
from apriori_home.native.structs import Floats

# Real data hides most of its work in a few branches, which only a look at every child reveals.
GLANCES_PER_PROBE = 8


@inlined
def _plain_weight(space: Workspace, node: Node, branch: int) -> float:
    support, later = node.keys[branch] >> 32, float(node.n_items - branch)
    if node.form == LISTS:
        return support * square_root(square_root(later))
    return later * later * (support - space.min_count + 1)


@kernel
def _promise(space: Workspace, node: Node, first: int, support: int) -> float:
    """How many sets lie below one of this support, were the items from `first` on alike and independent.

    The figure is damped, to the power 3/4, since they are neither.
    """
    later = node.n_items - first
    if later == 0:
        return 1.0
    keeps = (node.keys[first + later * 3 // 4] >> 32) / node.support
    margin, subsets, sets = support / space.min_count, 1.0, 1.0
    for length in range(min(later, space.max_length - node.n_fixed, 30)):
        subsets *= (later - length) / (length + 1)
        if margin * keeps < 1:
            way_there = (margin - 1) / (margin - margin * keeps)
            sets += subsets * way_there * way_there
            break
        margin *= keeps
        sets += subsets
    return square_root(sets * square_root(sets))


@kernel
def weigh_branches(space: Workspace, node: Node, first: int, end: int, probes: int, shares: Floats) -> None:
    """Gives each branch a share of the probes: partly by its promise, and partly by a rule of thumb."""
    child, marked, plain_sum, promise_sum = local_node(), mark(space.tables), 0.0, 0.0
    space.glancing = 1 < end - first <= GLANCES_PER_PROBE * probes
    for branch in range(first, end):
        promise = 0.0
        if not space.glancing:
            promise = _promise(space, node, branch + 1, node.keys[branch] >> 32)
        elif descend(space, node, branch, child):
            promise = _promise(space, child, child.n_excluded, child.support)
        release(space.tables, marked)
        shares[branch - first] = promise
        promise_sum += promise
        plain_sum += _plain_weight(space, node, branch)
    trust = 0.0 if promise_sum == 0 else 0.8 if space.glancing else 0.5
    space.glancing = 0
    for branch in range(first, end):
        plain = _plain_weight(space, node, branch) / plain_sum
        shares[branch - first] = trust * shares[branch - first] / max(promise_sum, 1.0) + (1 - trust) * plain
