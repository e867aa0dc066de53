"""How large an answer will be, found before it is listed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from apriori_home.errors import TooLargeError
from apriori_home.mining.classes import WHOLE_SEARCH
from apriori_home.mining.found import BYTES_PER_ITEM, BYTES_PER_SET
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search, Target
from apriori_home.mining.splitter import estimate
from apriori_home.mining.threads import Batch, interruptibly
from apriori_home.mining.tree import SearchTree
from apriori_home.wording import rough_number, rough_size

# Figures saturate here; such an answer fits nowhere anyway.
ASTRONOMICAL = 10**100


@dataclass(frozen=True)
class Size:
    """An answer's itemsets, the items in them, and the CPU-seconds it takes to count them."""

    itemsets: float
    items: float
    seconds: float
    exact: bool


@dataclass(frozen=True)
class Room:
    """Where an answer has to fit, and what it takes there."""

    n_bytes: float
    place: str
    bytes_per_set: float = BYTES_PER_SET
    bytes_per_item: float = BYTES_PER_ITEM
    # An answer is held back and weighed only once it has this size, so that small ones pay nothing.
    first_weighing: float = 16e6

    def needed_for(self, itemsets: float, items: float) -> float:
        return itemsets * self.bytes_per_set + items * self.bytes_per_item

    def share_taken_by(self, size: Size) -> float:
        return self.needed_for(size.itemsets, size.items) / max(self.n_bytes, 1)


def room_in_memory() -> Room:
    import psutil

    free, container_limit = psutil.virtual_memory().available, Path("/sys/fs/cgroup/memory.max")
    if container_limit.exists() and (limit := container_limit.read_text().strip()).isdecimal():
        free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return Room(0.8 * free, "in memory", first_weighing=256e6)


def measure(tree: SearchTree, effort: float) -> Size:
    """Counts exactly if that is quick, and otherwise estimates for about `effort` seconds."""
    return interruptibly(lambda: count_within(tree, effort / 2) or estimate_size(tree, effort))


def estimate_size(tree: SearchTree, effort: float) -> Size:
    guess = estimate(tree, WHOLE_SEARCH, listing=False, effort=effort)
    items = max(guess.bytes - BYTES_PER_SET * guess.itemsets, 0) / BYTES_PER_ITEM
    return Size(guess.itemsets, items, guess.seconds, exact=False)


def count_within(tree: SearchTree, effort: float) -> Size | None:
    miner = tree.miner()
    if tree.root and not miner.mine_within(tree.root.whole, effort):
        return None
    by_length = miner.by_length()
    items = sum(length * sets for length, sets in by_length.items())
    return Size(
        min(sum(by_length.values()), ASTRONOMICAL), min(items, ASTRONOMICAL), miner.seconds, exact=True
    )


def require_room(rows: Rows, tree: SearchTree, room: Room, effort: float) -> None:
    """Refuses an answer that will not fit. Estimates err, so a near miss is let through."""
    size = measure(tree, effort)
    if not size.exact and room.share_taken_by(size) > 0.1:
        size = measure(tree, max(effort, 0.5))
    if room.share_taken_by(size) > (1 if size.exact else 2):
        needed = rough_size(room.needed_for(size.itemsets, size.items))
        amount = f"about {rough_number(size.itemsets)} itemsets need {needed}"
        raise _refusal(rows, tree.search, room, amount)


def within_room(batches: Iterator[Batch], rows: Rows, tree: SearchTree, room: Room) -> Iterator[Batch]:
    """Passes batches on, but none before the answer is known to be small or has been weighed."""
    held: list[Batch] = []
    listed, next_weighing, weighed = 0.0, room.first_weighing, False
    for batch in batches:
        listed += room.needed_for(len(batch[1]), len(batch[1].items))
        if listed > room.n_bytes:
            raise _refusal(rows, tree.search, room, f"the itemsets need more than {rough_size(listed)}")
        if listed > next_weighing:
            require_room(rows, tree, room, effort=min(listed / 2e10, 1))
            next_weighing, weighed = 32 * next_weighing, True
        held.append(batch)
        if weighed:
            yield from held
            held.clear()
    yield from held


def _refusal(rows: Rows, search: Search, room: Room, amount: str) -> TooLargeError:
    def fits(other: Search) -> bool:
        size = measure(interruptibly(lambda: SearchTree(rows, other)), 0.02)
        return room.share_taken_by(size) < (0.8 if size.exact else 0.05)

    too_low, enough = search.min_count, search.min_count + 1
    while not fits(replace(search, min_count=enough)) and enough <= rows.n_baskets:
        too_low, enough = enough, enough + max(enough // 2, 1)
    middle = (too_low + enough) // 2
    enough = middle if middle > too_low and fits(replace(search, min_count=middle)) else enough
    remedies = [f"--min-count {enough}"] if enough <= rows.n_baskets else []
    smaller = list(Target)[list(Target).index(search.target) + 1 :]
    remedies += [f"--target {target}" for target in smaller if fits(replace(search, target=target))][:1]
    return TooLargeError(
        f"{amount}, past the limit of {rough_size(room.n_bytes)} free {room.place}; "
        f"try {', '.join([*remedies, '--max-length'])} or --count"
    )
