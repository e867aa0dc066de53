"""The compiled steps of reading, each against plain Python."""

import csv
import io
import random
from array import array

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apriori_home import InputError, read
from apriori_home.data import vocabulary
from apriori_home.data.bridge import to_mask
from apriori_home.data.codes import Coder
from apriori_home.data.delimited import SPACE, basket_rows
from apriori_home.data.labels import display_order
from apriori_home.data.splitting import RegularCells
from apriori_home.data.streams import Block

seeded = settings(max_examples=150, derandomize=True)


@given(st.lists(st.text("ab1 ,\t\x01\x0b\x1c\x7f", max_size=90), min_size=1), st.sampled_from(" ,\t"))
@seeded
def test_lines_are_split_as_python_does(lines, separator):
    (cells,) = basket_rows(iter([Block("".join(f"{line}\n" for line in lines).encode(), 1)]), separator)
    split = (line.split(None if separator == SPACE else separator) for line in lines)
    rows = [[cell.strip() for cell in row if cell.strip()] for row in split]
    assert cells.lengths.tolist() == [len(row) for row in rows if row]
    assert cells.values.to_pylist() == [cell for row in rows for cell in row]


@given(
    st.lists(st.lists(st.text('aé ,"\n', max_size=40), min_size=1, max_size=5), min_size=1),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@seeded
def test_what_python_writes_as_csv_is_read_back(rows, quoting):
    csv.writer(text := io.StringIO(), quoting=quoting, lineterminator="\n").writerows(rows)
    found, cells = RegularCells(text.getvalue().encode(), ","), [cell for row in rows for cell in row]
    assert found.lengths.tolist() == list(map(len, rows))
    assert found.texts(np.arange(len(cells), dtype=np.int32)).to_pylist() == cells


@pytest.mark.parametrize("text", ['a"b,c"\n', '"a"b\n', 'a, "b"\n', 'a\n"b\n'])
def test_stray_quotes_are_left_to_the_careful_reader(text):
    assert not RegularCells(text.encode(), ",").are_regular


@pytest.mark.parametrize("n_distinct", [3, 400, 100_000])
def test_texts_are_numbered_as_they_first_appear(n_distinct):
    draw = random.Random(n_distinct)
    texts = ["".join(draw.choices("a\0é", k=draw.randrange(40))) for _ in range(n_distinct)]
    column, coder = ["x" * 50_000, *draw.choices(texts, k=3 * n_distinct)], Coder()
    for start in range(0, len(column), step := n_distinct // 2):
        coder.add(pa.array(["cut off", *column[start : start + step]])[1:])
    coded = coder.finish()
    assert coded.texts.to_pylist() == list(dict.fromkeys(column))
    assert coded.texts.take(coded.codes).to_pylist() == column


def test_long_texts_with_one_hash_stay_apart():
    # A key keeps 31 bits of the hash, so some dozens of these share theirs.
    texts = pa.array([f"receipt {number * 7919:012}" for number in range(500_000)])
    assert (vocabulary.Vocabulary().encode(texts) == np.arange(len(texts))).all()


def test_too_much_distinct_text_is_refused(monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_TEXT", 5000)
    with pytest.raises(InputError, match="over 2 GB"):
        read([[f"item {number}"] for number in range(1000)])


def test_rows_of_every_length_become_sets():
    draw = random.Random(1)
    baskets = [[draw.randrange(2 + length) for _ in range(length)] for length in [*range(300), 5000]]
    baskets += [sorted(basket) for basket in baskets]
    data = read(baskets, drop_item=1)
    labels = [int(label) for label in data.labels.take(data.rows.items).to_pylist()]
    found = [
        labels[start:stop] for start, stop in zip(data.rows.offsets, data.rows.offsets[1:], strict=False)
    ]
    assert found == [sorted(set(basket) - {1}) for basket in baskets]


@given(st.sampled_from(["", "shared start "]), st.lists(st.text("\0aé", max_size=11), min_size=1))
@seeded
def test_labels_are_ordered_by_code_point(start, ends):
    labels = [start + end for end in ends]
    assert [labels[index] for index in display_order(pa.array(labels))] == sorted(labels)


def test_numbers_that_floats_cannot_tell_apart_are_ordered():
    numbers = [10**30 + 1, -5, 10**30 - 1, 10**30, 0, -(10**30)]
    assert [numbers[index] for index in display_order(pa.array(map(str, numbers)))] == sorted(numbers)


@pytest.mark.parametrize("start", range(10))
def test_a_slice_of_booleans_becomes_its_mask(start):
    flags = [number % 3 == 0 for number in range(21)]
    assert to_mask(pa.array(flags)[start:]).tolist() == flags[start:]


@pytest.mark.parametrize(
    ("basket", "labels"),
    [
        ([np.int64(2), 1, 0], ["0", "1", "2"]),
        ([3, -1, 2**70], ["-1", "3", str(2**70)]),
        ([3, 2**64 - 1], ["3", str(2**64 - 1)]),
        ([3, 2.0, None, "x"], ["2", "3", "x"]),
        (array("i", [7, 5]), ["5", "7"]),
    ],
)
def test_numbers_of_every_kind_are_items(basket, labels):
    assert read([basket]).labels.to_pylist() == labels


@pytest.mark.parametrize("flag", [True, False, np.True_])
def test_a_boolean_among_numbers_is_refused(flag):
    with pytest.raises(InputError, match="True and False"):
        read([[5, flag]])
