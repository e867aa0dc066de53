"""Rules as lines of text. orjson spells whole columns of numbers, and a kernel joins the pieces."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from apriori_home.arrays import ByteArray, offsets_of
from apriori_home.mining.kernels.layout import PADDING
from apriori_home.native.loader import kernels
from apriori_home.patterns.formats import Format
from apriori_home.patterns.lines import STYLES, LineBuffer, SpelledLabels, Spellings
from apriori_home.rules.kernels.layout import PACKAGE, Columns
from apriori_home.rules.rules import Rules, schema_of

_LONGEST_NUMBER = 32
# Their lines usually stay in the cache.
_RULES_AT_A_TIME = 1 << 12
_STAND_IN = sys.float_info.max
# JSON has no number for infinity. This string is what PostgreSQL writes, and what `float` and `Number` read.
_INFINITY_AND_NULL = {Format.JSONL: (b'"Infinity"', b"null"), Format.CSV: (b"inf", b"")}


class RuleLineWriter:
    """For rules with the labels and the measures of `model`."""

    def __init__(self, format: Format, model: Rules) -> None:
        self._format, self._style = format, STYLES[format]
        self._measures = () if format is Format.FIMI else model.measures
        self.labels = SpelledLabels(self._style, model.labels)
        self._joints = Spellings(_joints(format, schema_of(self._measures).names[2:]))
        self._buffer = LineBuffer()

    def lines(self, rules: Rules) -> Iterator[ByteArray]:
        """Each block is overwritten by the next."""
        if self.labels.unwritable:
            self.labels.require_writable(np.concatenate([rules.antecedents.items, rules.consequents.items]))
        cells = [self._cells(values) for values in replace(rules, measures=self._measures).numbers().values()]
        columns = Columns(n_columns=len(cells), cells=np.frombuffer(b",".join([*cells, b""]), np.uint8))
        columns.update(cursors=offsets_of(np.array([len(column) + 1 for column in cells])))
        longest = int(rules.lengths.max()) * self.labels.longest + PADDING
        longest += len(self._joints) * (self._joints.longest + _LONGEST_NUMBER)
        step = self._buffer.make_room(min(len(rules), _RULES_AT_A_TIME), longest)
        texts = self.labels.texts, len(self._style.separator), self._joints.texts, columns, self._buffer.text
        for part in rules.in_batches(step):
            size = kernels(PACKAGE).write_rule_lines(
                rules.sets.offsets, rules.sets.items, part.lefts, part.rights, len(part), *texts
            )
            yield self._buffer.text[:size]

    def _cells(self, values: NDArray[Any]) -> bytes:
        if np.isfinite(values).all():
            return _spelled(values)
        infinity, null = _INFINITY_AND_NULL[self._format]
        cells = _spelled(np.minimum(values, _STAND_IN))
        return cells.replace(orjson.dumps(_STAND_IN), infinity).replace(b"null", null)


def _spelled(values: NDArray[Any]) -> bytes:
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]


def _joints(format: Format, names: list[str]) -> list[str]:
    """What stands before each side and each of these numbers, and at the end."""
    if format is Format.JSONL:
        keys = [f', "{name}": ' for name in names]
        return ['{"antecedent": [', '], "consequent": [', "]" + keys[0], *keys[1:], "}\n"]
    if format is Format.CSV:
        return ['"[', ']","[', ']",', *[","] * (len(names) - 1), "\n"]
    # No label in a FIMI file starts with "=".
    return ["", " => ", " (", ", ", ", ", ")\n"]
