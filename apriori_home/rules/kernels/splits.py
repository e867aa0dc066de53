"""Splitting itemsets into rules.

Items move from the left side to the right, depth first. Confidence can only fall on the way, so a split that
fails ends its branch (Agrawal and Srikant's ap-genrules).
"""

from apriori_home.native.language import inlined, kernel, lowest_bit
from apriori_home.rules.kernels.index import LOW_HALF, enter, expect, find, has_idle_item, key_of
from apriori_home.rules.kernels.layout import CHOSEN, LEFT, MEMOS, RIGHT, UNKNOWN, Index, Walk


@kernel
def _request(index: Index, walk: Walk, key: int, tag: int, places: int) -> None:
    """Adds the items in these places as a set to be counted, if there is room."""
    number = index.n_sets
    end = index.offsets[number]
    if number == index.room_for_sets or end + walk.length > index.room_for_items:
        return
    for position in range(walk.length):
        index.items[end] = walk.items[position]
        end += (walk.places[position] & places) != 0
    index.offsets[number + 1], index.counts[number], index.n_sets = end, UNKNOWN, number + 1
    enter(index, key, tag, number)


@inlined
def _counted(index: Index, walk: Walk, key: int, tag: int, places: int) -> int:
    """The number of the set in these places, or -1 while its count is unknown."""
    walk.steps += 1
    number = find(index, key, tag)
    if number >= 0 and index.counts[number] != UNKNOWN:
        return number
    if number < 0:
        _request(index, walk, key, tag, places)
    walk.lacking[walk.current] = 1
    return -1


@inlined
def _toggled(index: Index, walk: Walk, key: int, tag: int, position: int) -> tuple[int, int]:
    keys = index.item_keys + 2 * walk.items[position]
    return key ^ keys[0], tag ^ keys[1]


@inlined
def _subset_key(index: Index, walk: Walk, subset: int) -> tuple[int, int]:
    key, tag = 0, 0
    while subset:
        key, tag = _toggled(index, walk, key, tag, lowest_bit(subset))
        subset &= subset - 1
    return key, tag


@kernel
def _fetch_count(index: Index, walk: Walk, subset: int) -> int:
    key, tag = _subset_key(index, walk, subset)
    number = find(index, key, tag)
    if number < 0:
        for position in range(walk.length):
            walk.places[position] |= CHOSEN * (subset >> position & 1)
        _request(index, walk, key, tag, CHOSEN)
        for position in range(walk.length):
            walk.places[position] &= ~CHOSEN
    count = index.counts[number] if number >= 0 else UNKNOWN
    walk.lacking[walk.current] |= count == UNKNOWN
    return count


@inlined
def _subset_count(index: Index, walk: Walk, subset: int) -> int:
    """A subset is a bit for each position. The splits of one set ask for the same ones again and again."""
    memo = walk.memos + 2 * (subset & (MEMOS - 1))
    if memo[0] != subset or memo[1] >> 32 != walk.current:
        memo[0], memo[1] = subset, walk.current << 32 | _fetch_count(index, walk, subset) + 1
    return (memo[1] & LOW_HALF) - 1


@inlined
def _rivals(index: Index, walk: Walk, smaller: int, left_count: int) -> int:
    """1 if the rule with this left side is as confident as the one at hand, else 0; or UNKNOWN."""
    walk.steps += 1
    left, both = _subset_count(index, walk, smaller), _subset_count(index, walk, smaller | walk.right_bits)
    return UNKNOWN if min(left, both) < 0 else int(both * left_count >= walk.count * left)


@inlined
def _outdone(index: Index, walk: Walk, left_number: int) -> bool:
    """Does a smaller left side give a rule as confident? True also while that is unknown."""
    if has_idle_item(index, left_number):
        return True
    left, left_count = (1 << walk.length) - 1 ^ walk.right_bits, index.counts[left_number]
    rest, verdict = left if left & (left - 1) else 0, 0
    while rest and verdict <= 0:
        verdict = _rivals(index, walk, left ^ (rest & -rest), left_count) or verdict
        rest &= rest - 1
    # A rule without exceptions is matched only by another, and then also by all that lie between the two.
    if verdict or left_count == walk.count:
        return verdict != 0
    smaller = (left - 1) & left
    while smaller and verdict <= 0:
        verdict = _rivals(index, walk, smaller, left_count) or verdict
        smaller = (smaller - 1) & left
    return verdict != 0


@inlined
def _judge(index: Index, walk: Walk) -> bool:
    """Reports the split at hand if it is a rule. False if none with a longer right side can be one."""
    if walk.n_right < walk.fewest_right:
        return True
    key, tag = walk.key ^ walk.right_key, walk.tag ^ walk.right_tag
    left = _counted(index, walk, key, tag, LEFT)
    if left < 0 or index.counts[left] > walk.most_left[walk.current]:
        return False
    walk.n_confident += 1
    if not (walk.drop_redundant and _outdone(index, walk, left)):
        right = _counted(index, walk, walk.right_key, walk.right_tag, RIGHT)
        rule = walk.n_rules
        walk.wholes[rule], walk.lefts[rule], walk.rights[rule] = walk.sets[walk.current], left, right
        walk.n_rules += right >= 0
    return walk.n_right < walk.most_right


@inlined
def _move(index: Index, walk: Walk, position: int, place: int) -> None:
    walk.places[position] = place
    walk.right_bits ^= 1 << (position & 63)
    walk.n_right += 1 if place == RIGHT else -1
    walk.right_key, walk.right_tag = _toggled(index, walk, walk.right_key, walk.right_tag, position)


@inlined
def _look_ahead(index: Index, walk: Walk) -> None:
    """Fetches the slots of the first left sides of a set that comes soon."""
    number = walk.sets[min(walk.current + 3, walk.n_sets - 1)]
    items, length = index.items + index.offsets[number], index.offsets[number + 1] - index.offsets[number]
    tag = key_of(index, items, length)[1]
    for position in range(length):
        expect(index, tag ^ index.item_keys[2 * items[position] + 1])


@inlined
def _enter_set(index: Index, walk: Walk) -> bool:
    """Puts every item on the left that may stand there. False if the set has no rules."""
    _look_ahead(index, walk)
    number = walk.sets[walk.current]
    length = index.offsets[number + 1] - index.offsets[number]
    walk.items, walk.length, walk.count = index.items + index.offsets[number], length, index.counts[number]
    walk.fewest_right = max(walk.min_right, length - walk.max_left)
    walk.most_right = min(walk.max_right, length - walk.min_left)
    walk.key, walk.tag = key_of(index, walk.items, length)
    walk.right_key = walk.right_tag = walk.right_bits = walk.n_right = walk.n_movable = walk.n_moved = 0
    for position in range(length):
        allowed = walk.allowed[walk.items[position]]
        walk.places[position] = LEFT
        if allowed == 0:
            return False
        if allowed == RIGHT:
            _move(index, walk, position, RIGHT)
        elif allowed != LEFT:
            walk.movable[walk.n_movable] = position
            walk.n_movable += 1
    return max(walk.n_right, walk.fewest_right) <= walk.most_right


@inlined
def _keeps_idle_item(index: Index, walk: Walk, position: int) -> bool:
    """Is one of the left side's items up to this position idle? Then it is so in every side that has them."""
    kept = ((2 << position) - 1) & ~walk.right_bits
    if kept & (kept - 1) == 0 or position == walk.length - 1:
        return False
    key, tag = _subset_key(index, walk, kept)
    return has_idle_item(index, find(index, key, tag))


@inlined
def _next_split(index: Index, walk: Walk, deeper: bool) -> bool:
    following = walk.moved[walk.n_moved - 1] + 1 if walk.n_moved else 0
    # Enough items must remain to fill the right side.
    while not deeper or walk.n_movable - following < max(walk.fewest_right - walk.n_right, 1):
        if walk.n_moved == 0:
            return False
        walk.n_moved -= 1
        position, following = walk.movable[walk.moved[walk.n_moved]], walk.moved[walk.n_moved] + 1
        _move(index, walk, position, LEFT)
        # In the rest of this branch, the items up to here stay on the left.
        deeper = not (walk.drop_redundant and _keeps_idle_item(index, walk, position))
    walk.moved[walk.n_moved] = following
    walk.n_moved += 1
    _move(index, walk, walk.movable[following], RIGHT)
    return True


@kernel
def walk_splits(index: Index, walk: Walk, most_rules: int, most_steps: int) -> int:
    """Goes on until the output is full or the steps are taken. Returns whether any sets remain."""
    walk.n_rules = walk.steps = 0
    while walk.current < walk.n_sets and walk.n_rules < most_rules and walk.steps < most_steps:
        walk.steps += 1
        walk.entered = (walk.entered != 0 or _enter_set(index, walk)) and _next_split(
            index, walk, _judge(index, walk)
        )
        walk.current += walk.entered == 0
    return int(walk.current < walk.n_sets)
