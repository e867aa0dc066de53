"""The cases, and their data as plain FIMI files."""

import csv
import lzma
import tempfile
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks import generated

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TARGETS = ("all", "closed", "maximal")

GENERATED = {
    "clicks": partial(generated.topical, 800_000, 30_000, 9, skew=1.1, spread=1.0, seed=21),
    "documents": partial(generated.topical, 40_000, 80_000, 200, spread=0.9, topics=10, seed=22),
    "uniform": partial(generated.topical, 100_000, 1500, 30, skew=0.0, spread=0.2, seed=23),
    "survey": partial(generated.categorical, 80_000, 60, factors=5, noise=0.8, seed=24),
    "genes": partial(generated.categorical, 700, 12_000, factors=150, noise=0.7, lopsided=-0.3, seed=25),
    "million items": partial(generated.topical, 500_000, 1_000_000, 12, skew=0.5, seed=26),
    "one long basket": partial(generated.one_long_basket, 50_000, 30_000, seed=27),
    **{f"{n:,} baskets": partial(generated.topical, n, 20_000, 10, seed=18) for n in (10**5, 10**6, 10**7)},
}


class Case(NamedTuple):
    data: str
    min_count: int
    target: str
    sets: int | None = None
    # Fastest first, as far as that is known, so that slower ones can be stopped early.
    peers: tuple[str, ...] = ("fpgrowth", "eclat", "lcm")

    def __str__(self) -> str:
        return f"{self.target}, {self.data} {self.min_count}"

    @property
    def file(self) -> Path:
        return data_file(self.data)


def suite_cases(size: str) -> list[Case]:
    """The "usual" or the "heavy" rows of suite.tsv."""
    with (DATA / "suite.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["size"] == size]
    return [Case(r["data"], int(r["min_count"]), r["target"], int(r["sets"]), _by_speed(r)) for r in rows]


def _by_speed(row):
    return tuple(sorted(Case._field_defaults["peers"], key=lambda peer: float(row[f"{peer}_s"] or "inf")))


@cache
def scratch_folder():
    return tempfile.TemporaryDirectory(prefix="apriori-benchmarks-")


@cache
def data_file(name: str) -> Path:
    path = Path(scratch_folder().name, f"{name}.dat")
    if name not in GENERATED:
        path.write_bytes(lzma.decompress((DATA / f"{name}.dat.xz").read_bytes()))
        return path
    offsets, items = GENERATED[name]()
    words = [str(item) for item in range(items.max() + 1)]
    with path.open("w") as file:
        for start, stop in pairwise(offsets.tolist()):
            file.write(" ".join([words[item] for item in items[start:stop].tolist()]) + "\n")
    return path
