import lzma
from functools import cache

import numpy as np
import pytest

import apriori_home as ah
from shared_data import golden_rows, shared_file

GOLDEN = golden_rows()


@cache
def data_set(name):
    return ah.read(shared_file(f"data/{name}.dat.xz"))


@pytest.mark.parametrize(("name", "min_count", "target"), GOLDEN)
def test_golden_row(name, min_count, target):
    found = ah.mine(data_set(name), min_count=min_count, target=target, threads=2)
    ids = np.array(found.labels.to_pylist(), np.uint64)
    counts = np.concatenate([part.counts for part in found.parts]).astype(np.uint64)
    sums = np.concatenate([np.add.reduceat(ids[part.items], part.offsets[:-1]) for part in found.parts])
    counted = ah.count(data_set(name), min_count=min_count, target=target, threads=1)
    assert (len(found), counts.sum(), (counts * sums**2).sum(), max(counted.by_length)) == GOLDEN[
        name, min_count, target
    ]
    assert counted.total == len(found)


def test_groceries_has_333_itemsets_at_one_percent():
    assert len(ah.mine(shared_file("data/groceries.csv.xz"), min_support="1%")) == 333


def test_a_count_beyond_64_bits_on_real_data():
    assert ah.count(data_set("BMS-WebView-1"), min_count=30).total == 35_349_566_550_691
    # A frequent set of 69 items has 2^69 - 1 subsets, and 69 of them have 68 items.
    longest = dict(ah.mine(data_set("BMS-WebView-1"), min_count=28, target="maximal", min_length=68))
    with lzma.open(shared_file("data/BMS-WebView-1.dat.xz"), "rt") as file:
        baskets = [set(line.split()) for line in file]
    assert sorted((len(items), sum(set(items) <= basket for basket in baskets)) for items in longest) == [
        (68, 28),
        (69, 28),
    ]
    counts = ah.count(data_set("BMS-WebView-1"), min_count=28)
    assert (counts.by_length[69], counts.by_length[68]) == (1, 69 + 1)
    assert counts.total == 885_462_951_546_433_631_522
