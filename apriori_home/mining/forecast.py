"""What each branch of a node is expected to cost and to yield. Every machine gets the same figures."""

import zlib
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from apriori_home.arrays import FloatArray
from apriori_home.mining.found import BYTES_PER_ITEM, BYTES_PER_SET
from apriori_home.mining.kernels.layout import WORK_PER_SECOND
from apriori_home.mining.miner import Miner
from apriori_home.mining.prefixes import Branches

Amount = TypeVar("Amount", float, FloatArray)

FEWEST_PROBES = 8
MOST_PROBES = 1 << 15
LONGEST_PROBING = 1.0

SECONDS_PER_LISTED_SET = 8e-9
SECONDS_PER_LISTED_ITEM = 5e-10


@dataclass(frozen=True)
class Forecast:
    """Rows of seconds, itemsets and bytes, with a column per position; and the seconds that probing took."""

    figures: FloatArray
    spent: float

    @property
    def totals(self) -> FloatArray:
        # Unlike sum, cumsum adds in the same order on every processor.
        return np.cumsum(self.figures, axis=1)[:, -1]


def listing_seconds(sets: Amount, items: Amount) -> Amount:
    """What listing adds to the search."""
    return SECONDS_PER_LISTED_SET * sets + SECONDS_PER_LISTED_ITEM * items


def forecast(miner: Miner, branches: Branches, effort: float, share: float, *, listing: bool) -> Forecast:
    """Probes for about `effort` seconds, or for that `share` of the branches' own cost if it is more."""
    probes = FEWEST_PROBES
    while True:
        guess = _probed(miner, branches, probes, listing)
        seconds = guess.totals[0]
        # Few probes mostly underestimate, so an effort is cut short only when it is far above the cost.
        budget = max(min(share * seconds, LONGEST_PROBING), min(effort, 20 * seconds))
        if probes >= MOST_PROBES or 3 * guess.spent > budget:
            return guess
        probes *= 4


def _probed(miner: Miner, branches: Branches, probes: int, listing: bool) -> Forecast:
    seed = zlib.crc32(repr((branches.prefix.path, branches.first, branches.end, probes)).encode())
    before = miner.work
    probed = miner.probe(branches, probes, seed, listing=listing)
    importance, measured = probed[0], probed[1:]
    known = np.flatnonzero(measured[0])
    unknown = np.flatnonzero((importance > 0) & (measured[0] == 0))
    if len(known):
        # A branch without a probe is taken to be like the nearest one with, in proportion to its importance.
        reached = np.cumsum(importance)
        nearest = known[np.searchsorted((reached[known[1:]] + reached[known[:-1]]) / 2, reached[unknown])]
        measured[:, unknown] = measured[:, nearest] * (importance[unknown] / importance[nearest])
    work, sets, items = measured
    seconds = work / WORK_PER_SECOND + (listing_seconds(sets, items) if listing else 0.0)
    figures = np.stack([seconds, sets, BYTES_PER_SET * sets + BYTES_PER_ITEM * items])
    return Forecast(figures, (miner.work - before) / WORK_PER_SECOND)
