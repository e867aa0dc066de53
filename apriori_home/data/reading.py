"""The front door: any source becomes Transactions."""

import csv
import json
import lzma
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from apriori_home.data.layout import Layout
from apriori_home.data.transactions import Transactions
from apriori_home.errors import InputError
from apriori_home.mining.rows import Rows


def read(
    source: Any,
    *,
    layout: Layout | str | None = None,
    basket_column: str | Iterable[str] = (),
    item_column: str | None = None,
    drop_item: str | Iterable[str] = (),
    separator: str | None = None,
    encoding: str = "utf-8",
) -> Transactions:
    """Read a path or an iterable of baskets."""
    if isinstance(source, Transactions):
        return source
    if isinstance(source, str | os.PathLike):
        source = _baskets_in(Path(source), _several(basket_column), item_column, separator, encoding)
    dropped = {"", *_several(drop_item)}
    baskets = [{str(item).strip() for item in basket} - dropped for basket in source]
    labels = sorted(set().union(*baskets))
    if all(label.isdecimal() for label in labels):
        labels.sort(key=int)
    ids = {label: number for number, label in enumerate(labels)}
    items = np.array([item for basket in baskets for item in sorted(map(ids.__getitem__, basket))], np.int32)
    offsets = np.cumsum([0, *map(len, baskets)], dtype=np.int64)
    return Transactions(
        Rows(offsets, items, np.ones(len(baskets), np.int32), len(ids)), pa.array(labels, pa.string())
    )


def _several(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _baskets_in(
    path: Path, keys: tuple[str, ...], item: str | None, separator: str | None, encoding: str
) -> Iterable[list[str]]:
    try:
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    lines = [line for line in content.decode(encoding).splitlines() if line.strip()]
    if ".jsonl" in path.suffixes:
        return map(json.loads, lines)
    if ".csv" not in path.suffixes:
        return [line.split(separator) for line in lines]
    if lines[0] == "basket,item":
        keys, item = ("basket",), "item"
    if not item:
        return csv.reader(lines, delimiter=separator or ",")
    baskets: dict[tuple[str, ...], list[str]] = {}
    for row in csv.DictReader(lines, delimiter=separator or ","):
        baskets.setdefault(tuple(row[key] for key in keys), []).append(row[item])
    return baskets.values()
