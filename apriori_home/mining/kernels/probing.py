"""Estimating a subtree by random descents (Knuth 1975), stratified and sharing their common steps.

The generator is our own and floats are only added, multiplied, divided and rooted, which IEEE 754 defines
to the last bit. So every machine gets the same estimates.
"""

from apriori_home.mining.kernels.arena import mark, release, reserve, take
from apriori_home.mining.kernels.importance import weigh_branches
from apriori_home.mining.kernels.layout import ALL, RUNNING, BranchEstimates, Estimate, Node, Workspace
from apriori_home.mining.kernels.search import descend, local_node, settle
from apriori_home.native.language import (
    GOLDEN_RATIO,
    floats_at,
    inlined,
    kernel,
    local,
    shifted_down,
    wrapping_product,
)

SATURATED = 1e100

local_estimate = local(Estimate)


@inlined
def _uniform(space: Workspace) -> float:
    space.random = wrapping_product(space.random ^ shifted_down(space.random, 31), GOLDEN_RATIO) ^ 1
    return shifted_down(space.random, 11) / 2.0**53


@kernel
def estimate_family(space: Workspace, n_fixed: int, n_perfect: int, estimate: Estimate) -> int:
    """Sets the estimate to what `report` would yield."""
    n_optional = n_perfect if space.target == ALL else 0
    length, subsets = n_fixed + n_perfect - n_optional, 1.0
    estimate.work = estimate.sets = estimate.items = 0.0
    for size in range(min(n_optional, space.max_length - length) + 1):
        if length + size >= space.min_length:
            estimate.sets += min(subsets, SATURATED)
            estimate.items += min(subsets, SATURATED) * (length + size)
        subsets = min(subsets * (n_optional - size) / (size + 1), 1e290)
    return 0


@kernel
def _probe(
    space: Workspace,
    node: Node,
    first: int,
    end: int,
    probes: int,
    sums: Estimate,
    each: BranchEstimates,
    depth: int,
) -> None:
    """Adds the estimate for these branches to `sums`. At the top it also keeps each branch's own."""
    before = mark(space.tables)
    if not reserve(space, space.tables, end - first):
        return
    shares = floats_at(take(space.tables, 8 * (end - first)))
    weigh_branches(space, node, first, end, probes, shares)
    child, own, marked = local_node(), local_estimate(), mark(space.tables)
    reached = _uniform(space)
    for branch in range(first, end):
        expected = probes * shares[branch - first] * (1 + 1e-9)
        if depth == 0:
            each.importance[branch - first] = expected
        hits = int(reached + expected) - int(reached)
        reached += expected
        if hits == 0 or space.status != RUNNING:
            continue
        work_before = space.work
        child_end, support, n_perfect = 0, 0, 0
        if descend(space, node, branch, child):
            child_end, support, n_perfect = settle(space, child, space.listing != 0)
        estimate_family(space, child.n_fixed if support else space.max_length + 1, n_perfect, own)
        own.work = float(space.work - work_before)
        if child_end > child.n_excluded:
            _probe(space, child, child.n_excluded, child_end, hits, own, each, depth + 1)
        release(space.tables, marked)
        if depth == 0:
            each.work[branch - first], each.sets[branch - first] = own.work, own.sets
            each.items[branch - first] = own.items
        chance = min(expected, 1.0)
        sums.work = min(sums.work + own.work / chance, SATURATED)
        sums.sets = min(sums.sets + own.sets / chance, SATURATED)
        sums.items = min(sums.items + own.items / chance, SATURATED)
    release(space.tables, before)


@kernel
def probe_branches(
    space: Workspace, node: Node, first: int, end: int, probes: int, each: BranchEstimates
) -> int:
    unused = local_estimate()
    unused.work = unused.sets = unused.items = 0.0
    _probe(space, node, first, end, probes, unused, each, 0)
    return 0
