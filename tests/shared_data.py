"""The public data sets and their known answers, which lie beside the checkout."""

import csv
import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        if os.environ.get("CI"):
            pytest.fail(f"{path} is missing, and CI may not skip")
        pytest.skip(f"needs ../shared/{name}", allow_module_level=True)
    return path


def golden_rows():
    """{(data, min_count, target): (sets, sum of counts, checksum, longest)}"""
    with shared_file("data/golden.tsv").open() as file:
        return {
            (row["data"], int(row["min_count"]), row["target"]): tuple(
                int(row[column]) for column in ("sets", "sum_of_counts", "checksum", "longest")
            )
            for row in csv.DictReader(file, delimiter="\t")
        }


def golden_summary(itemsets):
    """The figures of golden.tsv for an iterable of (labels, count)."""
    sets = total = checksum = longest = 0
    for labels, count in itemsets:
        sets += 1
        total += count
        checksum += count * sum(map(int, labels)) ** 2
        longest = max(longest, len(labels))
    return sets, total, checksum % 2**64, longest
