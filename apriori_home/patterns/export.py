"""Writing results, batch by batch."""

import logging
import sys
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from apriori_home.data.transactions import Transactions
from apriori_home.errors import InputError
from apriori_home.mining.found import Found
from apriori_home.mining.planning import Room, room_in_memory
from apriori_home.patterns.counts import Counts
from apriori_home.patterns.destination import free_bytes, opened
from apriori_home.patterns.formats import Format, format_for
from apriori_home.patterns.itemsets import SCHEMA, Itemsets, in_rank_order, ranking
from apriori_home.patterns.lines import STYLES, LineWriter
from apriori_home.patterns.tabular import PLAIN_ITEMS_TYPE, Tabular, with_plain_text

TERMINAL_ROWS = 40
# A ranked table is gathered in steps that stay in the cache.
_SETS_AT_A_TIME = 1 << 14
# A report keeps little, but has to look at every set. Some billions take minutes.
_MOST_REPORTED_BYTES = 200e9


def on_terminal(output: Path | None) -> bool:
    return output is None and sys.stdout.isatty()


def fitting_format(output: Path | None, given: Format | None) -> Format:
    format = format_for(output, given)
    if format is Format.PARQUET and on_terminal(output):
        raise InputError("Parquet is not text; name a file with -o")
    return format


def room_for(transactions: Transactions, output: Path | None, format: Format) -> Room:
    """How much can be written. A whole table is sorted in memory; the rest goes to disk as it comes."""
    if format is Format.HTML:
        return Room(_MOST_REPORTED_BYTES, "for a report")
    if format is Format.TABLE and not on_terminal(output):
        return replace(room_in_memory(), bytes_per_set=100, bytes_per_item=8)
    if format is Format.PARQUET:
        return Room(free_bytes(output), "on disk", bytes_per_set=2, bytes_per_item=0.5)
    style, items = STYLES[format], transactions.rows.items
    sample = items[:: max(len(items) // 200, 1)].tolist()
    spelled = [style.label(transactions.labels[item].as_py()) or "" for item in sample]
    per_item = len("".join(spelled).encode()) / max(len(sample), 1) + len(style.separator)
    per_set = len((style.beginning + style.ending).format(100, 1 / 3)) - len(style.separator)
    return Room(free_bytes(output), "on disk", per_set, per_item)


def check_count_format(format: Format) -> None:
    if format in (Format.PARQUET, Format.FIMI):
        raise InputError(f"counts cannot be written as {format}; use --format table, jsonl or csv")


def write_itemsets(batches: Iterable[Itemsets], output: Path | None, format: Format | None) -> int:
    """Returns how many sets there were. A table is sorted by count and, on a terminal only, shortened."""
    format = fitting_format(output, format)
    with opened(output) as file:
        if format is not Format.TABLE:
            return stream_itemsets(batches, file, format)
        ranked, n_sets = commonest_of(batches, TERMINAL_ROWS if on_terminal(output) else None)
        shown = _write_lines(ranked, file, format)
    if shown < n_sets:
        logging.getLogger("apriori_home").warning(
            "These are the %d commonest of %s itemsets; -o FILE or --format writes them all.",
            shown,
            f"{n_sets:,}",
        )
    return n_sets


def stream_itemsets(batches: Iterable[Itemsets], file: BinaryIO, format: Format) -> int:
    """As they come. Returns how many sets there were."""
    if format is Format.PARQUET:
        return write_parquet(batches, SCHEMA, file)
    return _write_lines(batches, file, format)


def write_counts(counts: Counts, output: Path | None, format: Format | None) -> None:
    text = spelled_counts(counts, format_for(output, format))
    with opened(output) as file:
        file.write(text.encode())


def spelled_counts(counts: Counts, format: Format) -> str:
    # Decimal spells integers of any size, where str refuses more than 4,300 digits.
    rows = [(length, Decimal(sets)) for length, sets in sorted(counts.by_length.items())]
    total = Decimal(counts.total)
    check_count_format(format)
    match format:
        case Format.JSONL:
            by_length = ", ".join(f'"{length}": {sets}' for length, sets in rows)
            lines = [f'{{"itemsets": {total}, "by_length": {{{by_length}}}}}']
        case Format.CSV:
            lines = ["length,itemsets", *(f"{length},{sets}" for length, sets in rows)]
        case _:
            width = min(max(len(f"{total:,}"), len("itemsets")), 100)
            lines = [f"{length:>6}  {sets:>{width},}" for length, sets in [*rows, ("all", total)]]
            lines.insert(0, f"length  {'itemsets':>{width}}")
    return "".join(f"{line}\n" for line in lines)


def _write_lines(batches: Iterable[Itemsets], file: BinaryIO, format: Format) -> int:
    header, writer, n_sets = STYLES[format].header.encode(), None, 0
    for batch in batches:
        if writer is None:
            file.write(header)
        if writer is None or writer.labels is not batch.labels:
            writer = LineWriter(STYLES[format], batch.labels, batch.n_baskets)
        for part in batch.parts:
            for block in writer.lines(part):
                file.write(block.data)
        n_sets += len(batch)
    if writer is None:
        file.write(header)
    return n_sets


def write_parquet(batches: Iterable[Tabular], schema: pa.Schema, file: BinaryIO) -> int:
    from pyarrow import parquet

    schema, n_rows = with_plain_text(schema), 0
    # A dictionary is wasted on measures, which are mostly distinct.
    repeating = [f"{field.name}.list.element" for field in schema if field.type == PLAIN_ITEMS_TYPE]
    repeating += ["count", "support"]
    # The least and the greatest label are of no use to a reader, and take half the time.
    numbers = [field.name for field in schema if field.type != PLAIN_ITEMS_TYPE]
    settings = {"compression": "zstd", "use_dictionary": repeating, "write_statistics": numbers}
    with parquet.ParquetWriter(file, schema, **settings) as writer:
        for batch in batches:
            writer.write_table(batch.to_arrow().cast(schema))
            n_rows += len(batch)
    return n_rows


def commonest_of(batches: Iterable[Itemsets], most: int | None) -> tuple[Iterable[Itemsets], int]:
    """In rank order, with the number of all. The batches share their labels."""
    parts: list[Found] = []
    n_sets, batch = 0, None
    for batch in batches:
        n_sets += len(batch)
        parts += batch.parts
        if most:
            parts = [in_rank_order(Found.joined(parts), most)]
    if batch is None:
        return [], 0
    found, shared = Found.joined(parts), (batch.labels, batch.n_baskets)
    steps = np.split(ranking(found), range(_SETS_AT_A_TIME, len(found), _SETS_AT_A_TIME))
    return (Itemsets(found.take(step), *shared) for step in steps), n_sets
