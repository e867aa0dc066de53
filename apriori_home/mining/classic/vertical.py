"""Tidsets and diffsets, after Zaki and Gouda, "Fast Vertical Mining Using Diffsets" (KDD 2003).

t(X) is the set of rows that hold X. The class of a prefix P has a member for each frequent PX, which stores
either t(PX) or the diffset d(PX) = t(P) - t(PX).
"""

from typing import NamedTuple

import numpy as np

from apriori_home.arrays import Int32Array, Int64Array
from apriori_home.mining.classic.compiling import compiled
from apriori_home.mining.classic.run import Run, hold, row

_TID_BYTES = 4
_MEMBER_BYTES = 160


class Member(NamedTuple):
    """`tids` ascend. `tid_sum` is the sum of t(PX), also when `tids` is d(PX)."""

    item: int
    support: int
    tid_sum: int
    tids: Int32Array


class Class(NamedTuple):
    """Members in descending order of support, so that the next to extend is the last."""

    members: list[Member]
    holds_diffsets: bool


@compiled
def intersection(left: Int32Array, right: Int32Array) -> Int32Array:
    common = np.empty(min(len(left), len(right)), np.int32)
    i = j = size = 0
    while i < len(left) and j < len(right):
        a, b = left[i], right[j]
        # Comparisons are added rather than branched on, since their outcome is unpredictable.
        common[size] = a
        size += a == b
        i += a <= b
        j += b <= a
    return common[:size]


@compiled
def difference(left: Int32Array, right: Int32Array) -> Int32Array:
    only_left = np.empty(len(left), np.int32)
    j = size = 0
    for tid in left:
        while j < len(right) and right[j] < tid:
            j += 1
        if j == len(right) or right[j] != tid:
            only_left[size] = tid
            size += 1
    return only_left[:size]


@compiled
def weight_and_sum(tids: Int32Array, weights: Int32Array) -> tuple[int, int]:
    weight = total = 0
    for tid in tids:
        weight += weights[tid]
        total += tid
    return weight, total


@compiled
def join(x: Member, y: Member, holds_diffsets: bool, weights: Int32Array) -> Member:
    """PXY from its siblings PX and PY, in the form that they have."""
    if holds_diffsets:
        tids = difference(y.tids, x.tids)  # d(PXY) = d(PY) - d(PX)
        lost_support, lost_sum = weight_and_sum(tids, weights)
        return Member(y.item, x.support - lost_support, x.tid_sum - lost_sum, tids)
    tids = intersection(x.tids, y.tids)  # t(PXY) = t(PX) & t(PY)
    support, tid_sum = weight_and_sum(tids, weights)
    return Member(y.item, support, tid_sum, tids)


@compiled
def frequent_items(run: Run) -> list[Member]:
    """With their tidsets, by item id."""
    starts = np.zeros(run.n_items + 1, np.int64)
    for item in run.items:
        starts[item + 1] += 1
    for item in range(run.n_items):
        starts[item + 1] += starts[item]
    ends, all_tids = starts.copy(), np.empty(len(run.items), np.int32)
    for tid in range(len(run.weights)):
        for item in row(run, tid):
            all_tids[ends[item]] = tid
            ends[item] += 1

    members = []
    for item in range(run.n_items):
        tids = all_tids[starts[item] : ends[item]]
        support, tid_sum = weight_and_sum(tids, run.weights)
        if support >= run.min_count:
            members.append(Member(item, support, tid_sum, tids))
    return members


@compiled
def supports_within(run: Run, tids: Int32Array) -> Int64Array:
    """The support of every item in these rows. In sparse data this finds pairs far faster than joins do."""
    supports = np.zeros(run.n_items, np.int64)
    for tid in tids:
        for item in row(run, tid):
            supports[item] += run.weights[tid]
    return supports


@compiled
def worth_joining(run: Run, x: Member, siblings: Class, at_root: bool) -> list[int]:
    """Indices of the siblings that may be frequent together with x, descending."""
    indices = range(len(siblings.members) - 1, -1, -1)
    if not at_root or siblings.holds_diffsets:
        return list(indices)
    supports = supports_within(run, x.tids)
    return [index for index in indices if supports[siblings.members[index].item] >= run.min_count]


@compiled
def new_class(
    run: Run, members: list[Member], parent_tids: Int32Array, diffsets: bool, may_switch: bool
) -> Class:
    """`diffsets` is the form that the members have. Tidsets may switch, if diffsets are smaller in all."""
    n_tids = 0
    for member in members:
        n_tids += len(member.tids)
    switch = may_switch and not diffsets and 2 * n_tids > len(members) * len(parent_tids)

    ordered = members[:0]
    for index in _by_descending_support(members):
        item, support, tid_sum, tids = members[index]
        if switch:
            tids = difference(parent_tids, tids)
        # The copy lets go of the spare room behind the tids.
        ordered.append(Member(item, support, tid_sum, tids.copy()))
        run.meter["tids_stored"] += len(tids)
        hold(run, _MEMBER_BYTES + _TID_BYTES * len(tids))
    return Class(ordered, diffsets or switch)


@compiled
def root_class(run: Run, may_switch: bool) -> Class:
    return new_class(run, frequent_items(run), np.arange(len(run.weights), dtype=np.int32), False, may_switch)


@compiled
def take(run: Run, siblings: Class, index: int) -> Member:
    member = siblings.members.pop(index)
    hold(run, -_MEMBER_BYTES - _TID_BYTES * len(member.tids))
    return member


@compiled
def _by_descending_support(members: list[Member]) -> Int64Array:
    """Ties go by descending item id, so the order is the same on every machine."""
    keys = np.empty(len(members), np.int64)
    for index, member in enumerate(members):
        keys[index] = -(member.support << 32 | member.item)
    return np.argsort(keys, kind="mergesort")
