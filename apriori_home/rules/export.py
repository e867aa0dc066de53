"""Writing rules, batch by batch."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apriori_home.data.bridge import to_arrow, to_texts
from apriori_home.mining.planning import Room
from apriori_home.patterns.destination import free_bytes, opened
from apriori_home.patterns.export import TERMINAL_ROWS, fitting_format, on_terminal, write_parquet
from apriori_home.patterns.formats import Format
from apriori_home.patterns.notebook import shown_label
from apriori_home.patterns.tabular import label_lists
from apriori_home.rules.limits import room_for_rules
from apriori_home.rules.options import EVERY_MEASURE, USUAL_MEASURES, Measure, RuleOptions
from apriori_home.rules.ranking import best_of
from apriori_home.rules.rules import Rules, schema_of

_ROW_GROUP = 1 << 17
# With short labels: bytes for a rule, and for each of its measures.
_BYTES = {Format.JSONL: (140, 30), Format.CSV: (60, 18), Format.FIMI: (30, 0), Format.PARQUET: (8, 4)}


def room_to_write(output: Path | None, format: Format, options: RuleOptions) -> Room:
    """A whole table is sorted in memory; the rest goes to disk as it comes."""
    if format is Format.HTML:
        return replace(room_for_rules(), n_bytes=math.inf)
    if format is Format.TABLE:
        return replace(room_for_rules(), n_bytes=math.inf) if on_terminal(output) else room_for_rules()
    per_rule, per_measure = _BYTES[format]
    return Room(free_bytes(output), "on disk", per_rule + per_measure * len(options.measures))


def write_rules(
    batches: Iterable[Rules], output: Path | None, format: Format | None, *, ranked: bool = False
) -> int:
    """Returns how many rules there were. Needs at least one batch, which may be empty.

    A table is sorted by lift unless the rules come `ranked`. On a terminal only, it is shortened.
    """
    format = fitting_format(output, format)
    with opened(output) as file:
        if format is not Format.TABLE:
            return stream_rules(batches, file, format)
        most = TERMINAL_ROWS if on_terminal(output) else None
        if ranked:
            whole = Rules.joined(list(batches))
            shown, n_rules = whole.take(slice(most)), len(whole)
        else:
            shown, n_rules = best_of(batches, Measure.LIFT, most)
        file.writelines(f"{lines}\n".encode() for lines in _table(shown))
    if len(shown) < n_rules:
        logging.getLogger("apriori_home").warning(
            "These are the best %d of %s rules; -o FILE or --format writes them all.", most, f"{n_rules:,}"
        )
    return n_rules


def stream_rules(batches: Iterable[Rules], file: BinaryIO, format: Format) -> int:
    """As they come. Returns how many rules there were. Needs at least one batch, which may be empty."""
    later = iter(batches)
    first = next(later)
    batches = chain([first], later)
    if format is Format.PARQUET:
        return write_parquet(_row_groups(batches), schema_of(first.measures), file)
    return _write_lines(batches, first, file, format)


def _write_lines(batches: Iterable[Rules], model: Rules, file: BinaryIO, format: Format) -> int:
    from apriori_home.rules.lines import RuleLineWriter

    if format is Format.CSV:
        file.write(f"{','.join(schema_of(model.measures).names)}\n".encode())
    writer, n_rules = RuleLineWriter(format, model), 0
    for batch in chain.from_iterable(rules.in_batches() for rules in batches):
        if batch.labels is not writer.labels.labels:
            writer = RuleLineWriter(format, batch)
        for block in writer.lines(batch):
            file.write(block.data)
        n_rules += len(batch)
    return n_rules


def _row_groups(batches: Iterable[Rules]) -> Iterator[Rules]:
    waiting: list[Rules] = []
    for batch in chain.from_iterable(rules.in_batches(_ROW_GROUP) for rules in batches):
        waiting.append(batch)
        if sum(map(len, waiting)) >= _ROW_GROUP:
            yield Rules.joined(waiting)
            waiting = []
    if waiting:
        yield Rules.joined(waiting)


def _table(rules: Rules) -> Iterator[str]:
    """Some lines at a time."""
    measures = USUAL_MEASURES if rules.measures is EVERY_MEASURE else rules.measures
    yield "  ".join(f"{name:>11}" for name in ("count", *measures)) + "  rule"
    forms = [".3%" if m in (Measure.SUPPORT, Measure.CONFIDENCE) else ".4g" for m in measures]
    shown = [repr(text) if "=>" in text else shown_label(text) for text in rules.labels.to_pylist()]
    labels = to_texts(shown).cast(pa.large_string())
    comma, arrow, gap = to_texts([", ", " => ", "  "]).cast(labels.type)
    for batch in rules.in_batches():
        numbers = map(_cells, [batch.counts, *map(batch.measure, measures)], [",", *forms])
        sides = (
            pc.binary_join(label_lists(side, labels).cast(pa.large_list(labels.type)), comma)
            for side in (batch.antecedents, batch.consequents)
        )
        lines = pc.binary_join_element_wise(*numbers, pc.binary_join_element_wise(*sides, arrow), gap)
        yield "\n".join(lines.to_pylist())


def _cells(numbers: NDArray[Any], form: str) -> pa.LargeStringArray:
    """Ranked rules share most of their numbers, so each distinct one is spelled once."""
    encoded = to_arrow(numbers).dictionary_encode()
    spelled = [f"{number:>11{form}}".replace(" nan", "null") for number in encoded.dictionary.to_pylist()]
    return to_texts(spelled).cast(pa.large_string()).take(encoded.indices)
