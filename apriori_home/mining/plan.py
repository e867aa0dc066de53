"""What a question would take, beside a few other thresholds, and whether a grid would help."""

import math
from dataclasses import dataclass, replace

from apriori_home.mining.forecast import listing_seconds
from apriori_home.mining.found import BYTES_PER_ITEM, BYTES_PER_SET
from apriori_home.mining.planning import Size, count_within, estimate_size
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search, Target
from apriori_home.mining.threads import interruptibly, usable_cores
from apriori_home.mining.tree import SearchTree
from apriori_home.wording import rough_duration, rough_number, rough_size

WORKUNIT_SECONDS = 600
# Below this wait, sending data out and validating results takes longer than mining here.
WORTH_A_GRID = 600
# About what one PostgreSQL server loads and indexes.
STORED_SETS_PER_SECOND = 200_000
QUICK_SECONDS = 0.4
HIGHER_THRESHOLDS = (1.25, 2, 4)
LOWER_THRESHOLDS = (0.8, 0.5)


@dataclass(frozen=True)
class Outlook:
    """Times are CPU-seconds on one recent server core; `n_bytes` is the answer's size in memory."""

    min_count: int
    support: float
    itemsets: float
    exact: bool
    n_bytes: float
    counting_seconds: float
    listing_seconds: float
    workunits: int


@dataclass(frozen=True)
class Plan:
    asked: Outlook
    others: tuple[Outlook, ...]
    grid_pays: bool
    advice: str

    def __str__(self) -> str:
        table = [("", "min count", "support", "itemsets", "in memory", "to count", "to list", "workunits")]
        for outlook in sorted([self.asked, *self.others], key=lambda outlook: -outlook.min_count):
            exact = outlook.exact and outlook.itemsets < 1e15
            table.append(
                (
                    "asked" if outlook is self.asked else "",
                    f"{outlook.min_count:,}",
                    f"{100 * outlook.support:.3g}%",
                    f"{outlook.itemsets:,}" if exact else f"~{rough_number(outlook.itemsets)}",
                    rough_size(outlook.n_bytes),
                    rough_duration(outlook.counting_seconds),
                    rough_duration(outlook.listing_seconds),
                    rough_number(outlook.workunits),
                )
            )
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
        note = (
            f"~ marks an estimate. Times are for one core; a workunit is {rough_duration(WORKUNIT_SECONDS)}."
        )
        return "\n".join([*lines, "", note, self.advice])


def make_plan(rows: Rows, search: Search) -> Plan:
    def size_at(min_count: int, effort: float, quick: bool) -> Size:
        """Counts what promises to be quick, and otherwise spends only that `effort` on an estimate."""
        tree = interruptibly(lambda: SearchTree(rows, replace(search, min_count=min_count)))
        counted = quick and interruptibly(lambda: count_within(tree, QUICK_SECONDS))
        return counted or interruptibly(lambda: estimate_size(tree, effort))

    sizes = {search.min_count: size_at(search.min_count, 0.8, quick=True)}
    for factors, bound in (HIGHER_THRESHOLDS, min), (LOWER_THRESHOLDS, max):
        nearer = sizes[search.min_count]
        for min_count in (round(search.min_count * factor) for factor in factors):
            if min_count in sizes or not 1 <= min_count <= rows.n_baskets:
                continue
            size = size_at(
                min_count, 0.1, quick=nearer.seconds < QUICK_SECONDS * (20 if bound is min else 0.5)
            )
            # Only maximal sets can become fewer as the threshold falls; for the others that is noise.
            if not size.exact and search.target is not Target.MAXIMAL:
                size = Size(
                    bound(size.itemsets, nearer.itemsets),
                    bound(size.items, nearer.items),
                    bound(size.seconds, nearer.seconds),
                    exact=False,
                )
            sizes[min_count] = nearer = size
    asked, *others = (_outlook(rows, min_count, size) for min_count, size in sizes.items())
    return Plan(asked, tuple(others), *_advice(asked))


def _outlook(rows: Rows, min_count: int, size: Size) -> Outlook:
    return Outlook(
        min_count=min_count,
        support=min_count / max(rows.n_baskets, 1),
        itemsets=size.itemsets,
        exact=size.exact,
        n_bytes=BYTES_PER_SET * size.itemsets + BYTES_PER_ITEM * size.items,
        counting_seconds=size.seconds,
        listing_seconds=size.seconds + listing_seconds(size.itemsets, size.items),
        workunits=max(math.ceil(size.seconds / WORKUNIT_SECONDS), 1),
    )


def _advice(asked: Outlook) -> tuple[bool, str]:
    cores = usable_cores()
    counting, listing = asked.counting_seconds / cores, asked.listing_seconds / cores
    storing = asked.itemsets / STORED_SETS_PER_SECOND
    here = f"on the {cores} cores here" if cores > 1 else "on the one core here"
    if counting < WORTH_A_GRID:
        times = f"counting takes {rough_duration(counting)} and listing {rough_duration(listing)}"
        remedy = "" if listing < WORTH_A_GRID else " The grid lists no faster: count, or ask for fewer sets."
        return False, f"The grid is not worth it: {here}, {times}.{remedy}"
    search = f"the search takes {rough_duration(counting)} {here}"
    if storing > listing:
        stored = f"storing the sets in PostgreSQL would take {rough_duration(storing)}"
        return True, f"The grid is worth it with --count only: {search}, but {stored}."
    return True, f"The grid is worth it: {search}, and the answer is small beside that."
