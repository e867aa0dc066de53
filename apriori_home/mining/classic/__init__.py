"""The textbook miners. They share no search code with the engine, so they serve as a second opinion."""

from apriori_home.errors import InputError
from apriori_home.mining.found import Found
from apriori_home.mining.rows import Rows
from apriori_home.mining.search import Search, Target

TARGETS = {"apriori": Target.ALL, "eclat": Target.ALL, "declat": Target.ALL, "charm": Target.CLOSED}


def mine_classic(algorithm: str, rows: Rows, search: Search, max_bytes: int) -> Found:
    """Raises TooLargeError if the search and its answer, before any filter, need more than `max_bytes`."""
    if algorithm not in TARGETS:
        raise InputError(f"There is no algorithm {algorithm!r}. Choose from auto, {', '.join(TARGETS)}.")
    if search.target != TARGETS[algorithm]:
        able = ["auto", *(name for name, target in TARGETS.items() if target == search.target)]
        raise InputError(
            f"{algorithm} answers only --target {TARGETS[algorithm]}. "
            f"For {search.target} itemsets give --algorithm {' or '.join(able)}."
        )
    from apriori_home.mining.classic.driver import run_miner  # Imports numba, which is slow.

    return run_miner(algorithm, rows, search, max_bytes).found
