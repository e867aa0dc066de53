"""Files that are read, however they were saved."""

import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import subprocess
import sys
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apriori_home import InputError, mine
from apriori_home.data import streams
from apriori_home.data.reading import read
from shared_data import shared_file

BASKETS = "tea,whole milk\nwhole milk\njam,tea,rye bread\n"
PAIRS = "basket,item\n1,tea\n2,whole milk\n1,whole milk\n3,jam\n3,tea\n3,rye bread\n"
ONEHOT = "jam,rye bread,tea,whole milk\n0,0,1,1\n0,0,0,1\n1,1,1,0\n"
EXPECTED = ["tea|whole milk", "whole milk", "jam|rye bread|tea"]


def each_cell(change):
    return lambda text: "".join(",".join(map(change, line.split(","))) + "\n" for line in text.splitlines())


WAYS_TO_SAVE = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final line end": lambda text: text.rstrip(),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n  \n"),
    "empty rows": lambda text: text.replace("\n", "\n,\n"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "spaces": each_cell(lambda cell: f" {cell} "),
    "quotes": each_cell(lambda cell: f'"{cell}"'),
    "spaces around quotes": each_cell(lambda cell: f' "{cell}" '),
    "no-break spaces": lambda text: text.replace("whole ", "whole\u00a0", 1),
    "sep line": lambda text: "sep=:\n" + text.replace(",", ":"),
    "comments": lambda text: "# Exported on Monday, at noon\n" + text,
}
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("name", ["data.csv", "data.txt"])
@pytest.mark.parametrize("text", [BASKETS, PAIRS, ONEHOT], ids=["baskets", "pairs", "onehot"])
def test_the_way_of_saving_changes_nothing(baskets, saved, text, name, way):
    assert baskets(saved(WAYS_TO_SAVE[way](text), name)) == EXPECTED


@pytest.mark.parametrize(
    "top",
    ["Sales report\n\n", "Sales report,\n,\n", "Sales\nMarch\n", "Sales,2024\n", "Shop,3,Month,May\n\n"],
)
@pytest.mark.parametrize("text", [PAIRS, ONEHOT], ids=["pairs", "onehot"])
def test_a_title_above_a_header_is_passed_over(baskets, saved, text, top):
    assert baskets(saved(top + text)) == EXPECTED


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_also_in_several_parts(baskets, saved, suffix):
    content = b"".join(COMPRESSORS[suffix](part.encode()) for part in (PAIRS[:20], PAIRS[20:]))
    assert baskets(saved(content, f"data.csv.{suffix}")) == baskets(saved(content, "nameless")) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_when_named(baskets, saved, encoding):
    assert baskets(saved("thé,café\nthé\n".encode(encoding)), encoding=encoding) == ["café|thé", "thé"]


def test_parquet(baskets, saved):
    path = saved(b"", "data.parquet")
    pyarrow.parquet.write_table(pa.table({"items": [basket.split("|") for basket in EXPECTED]}), path)
    assert baskets(path) == EXPECTED


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
@pytest.mark.parametrize("text", [BASKETS, PAIRS, ONEHOT, '["tea", 1]\n["é"]\n[]\n', "1 2\n3\n4\n"])
def test_pipes_are_read_and_neither_pandas_nor_numba_is_imported(path, text):
    program = f"""
import sys, apriori_home
print(apriori_home.read({path!r}, drop_item=[""]).describe()[:14], {{"pandas", "numba"}} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], input=gzip.compress(text.encode()), capture_output=True
    )
    assert done.stdout.strip() == b"Read 3 baskets set()"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("repeated-items.txt", ["glue|nail", "glue|nail", "tape", "glue"]),
        ("padded-cells.csv", ["EU|NA", "AF|EU|NA|SA", "SA", "EU|NA"]),
        ("empty-baskets.jsonl", ["fig|yam", "", "fig|yam", "", "fig", "nut|yam"]),
        ("leading-zeros.csv", ["007|1e3", "1000|7", "007|1e3", "07|7"]),
        ("mixed-types.jsonl", ["12|kit", "12|3|kit", "12|3", "kit"]),
    ],
)
def test_tiny_cases(baskets, name, expected):
    assert baskets(shared_file(f"cases/{name}")) == expected


@pytest.mark.parametrize(
    ("name", "question", "n_baskets", "expected"),
    [
        ("repeated-items.txt", {"min_count": 2}, 4, {"glue": 3, "nail": 2, "glue nail": 2}),
        ("padded-cells.csv", {"min_count": 2}, 4, {"EU": 3, "NA": 3, "SA": 2, "EU NA": 3}),
        ("empty-baskets.jsonl", {"min_support": 0.5}, 6, {"fig": 3, "yam": 3}),
        ("leading-zeros.csv", {"min_count": 2}, 4, {"007": 2, "1e3": 2, "7": 2, "007 1e3": 2}),
        ("mixed-types.jsonl", {"min_count": 2}, 4, {"12": 3, "3": 2, "kit": 3, "12 3": 2, "12 kit": 2}),
        ("nothing-frequent.txt", {"min_support": 0.5}, 4, {}),
    ],
)
def test_the_answers_of_the_tiny_cases(name, question, n_baskets, expected):
    data = read(shared_file(f"cases/{name}"))
    found = mine(data, **question).to_arrow().to_pylist()
    assert (len(data), {" ".join(row["items"]): row["count"] for row in found}) == (n_baskets, expected)


def test_groceries_and_their_description():
    assert read(shared_file("data/groceries.csv.xz")).describe() == (
        "Read 9,835 baskets over 169 items (one basket a row); "
        "commonest: 'whole milk', 'other vegetables', 'rolls/buns'"
    )


def test_the_sales_export_equals_its_fimi_form():
    sales = read(
        shared_file("data/online_retail.csv.xz"), basket_column="invoice no", item_column="STOCKCODE"
    )
    fimi = read(shared_file("data/online_retail.dat.xz"))
    assert (len(sales), sales.rows.n_items) == (25_900, 4_070)
    assert (sales.rows.offsets == fimi.rows.offsets).all() and (sales.rows.items == fimi.rows.items).all()


def test_the_description_tells_of_empty_baskets_and_letter_case():
    assert read([["Tea", "tea"], ["tea"], []]).describe() == (
        "Read 3 baskets over 2 items (one basket a row), 1 of them empty; commonest: 'tea', 'Tea'; "
        "1 label kept apart from another only by letter case"
    )


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("10 9 100", ["9", "10", "100"]),
        ("10 -2 9 123456789012345678901234", ["-2", "9", "10", "123456789012345678901234"]),
        ("10 9 09", ["09", "10", "9"]),
        ("10 9 b B", ["10", "9", "B", "b"]),
    ],
)
def test_ids_follow_display_order(saved, text, labels):
    assert read(saved(text, "data.dat")).labels.to_pylist() == labels


def test_an_accent_is_the_same_however_it_is_stored(saved):
    data = read(saved("caf\u00e9,tea\ncafe\u0301\n"))
    assert data.labels.to_pylist() == ["caf\u00e9", "tea"]
    assert data.item_ids(["tea", " cafe\u0301"]) == (0, 1)
    for label, remedy in ("TEA", "did you mean 'tea'"), ("\udcff", "check its spelling"):
        with pytest.raises(InputError, match=remedy):
            data.item_ids([label])


def test_several_columns_make_a_key(baskets, saved):
    path = saved("Shop,Till,Ware\n1,23,a\n12,3,b\n1,23,c\n1,3,d\n")
    assert baskets(path, basket_column=["Shop", "Till"], item_column="Ware") == ["a|c", "b", "d"]


def test_rows_without_a_key_are_left_out_with_a_warning(baskets, saved, caplog):
    assert baskets(saved("basket,item\n1,a\n,b\n ,c\n2,\n1,d\n")) == ["a|d", ""]
    assert caplog.record_tuples == [
        ("apriori_home", logging.WARNING, "Left out 2 rows with no value for 'basket'.")
    ]


def test_the_second_header_of_joined_exports_is_no_basket(baskets, saved):
    assert baskets(saved("\ufeffbasket,item\n1,a\n\ufeffbasket,item\n2,b\n")) == ["a", "b"]


def test_dropping_an_item_keeps_its_baskets(baskets, saved, caplog):
    assert baskets(saved("bag,10\nbag\n9,10,post\n"), drop_item=["bag", "post", "bga"]) == ["10", "", "9|10"]
    assert "No basket holds 'bga'" in caplog.text


@pytest.mark.parametrize("separator", [" ", ","])
def test_odd_shapes(saved, separator):
    rows = [range(50_000), *(range(start, start + 1000) for start in range(50_000, 300_000, 1000))]
    data = read(saved("".join(separator.join(map(str, row)) + "\n" for row in rows), "data.txt"))
    assert data.rows.offsets.tolist() == [0, *range(50_000, 300_001, 1000)]
    assert data.rows.items.tolist() == list(range(300_000))


def test_many_shuffled_keys():
    keys = np.random.default_rng(1).integers(0, 400_000, 1_500_000)
    data = read(pa.table({"basket": keys, "item": keys % 1000}))
    assert (data.rows.items == keys[np.sort(np.unique(keys, return_index=True)[1])] % 1000).all()


def as_sets(found):
    return [set(basket.split("|")) - {""} for basket in found]


def block_size(size):
    return mock.patch.object(streams, "BLOCK_SIZE", size)


numbers = st.integers(0, 9).flatmap(lambda digits: st.integers(0, 10**digits)).map(str)
words = st.one_of(*[numbers] * 9, st.sampled_from(["007", "00", "-1", "+1", "1.0", "x"]))
labels = st.text('ab7é ,;"\n', min_size=1, max_size=5).map(str.strip).filter(bool)
label_rows = st.lists(st.lists(labels, min_size=1, max_size=4), min_size=1, max_size=12)
block_sizes = st.integers(1, 60)


@given(st.lists(st.lists(words, max_size=6), max_size=12), st.sampled_from([" ", "  ", " \t"]), block_sizes)
def test_numbers_and_words_are_split_as_python_splits_them(baskets, saved, rows, gap, size):
    rows = [["1"], *rows]
    with block_size(size):
        found = baskets(saved("\n".join(map(gap.join, rows))), separator="space", layout="baskets")
    assert as_sets(found) == [set(row) for row in rows if row]


@given(label_rows, block_sizes, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_any_label_comes_back_wherever_blocks_end(baskets, saved, rows, size, quoting):
    def as_csv(rows):
        text = io.StringIO()
        csv.writer(text, quoting=quoting).writerows(rows)
        return saved(text.getvalue())

    pairs = [("basket", "item"), *((number, item) for number, row in enumerate(rows) for item in row)]
    expected = list(map(set, rows))
    with block_size(size):
        assert as_sets(baskets(as_csv(rows), separator=",", layout="baskets")) == expected
        assert as_sets(baskets(as_csv(pairs), separator=",", layout="pairs")) == expected
        assert as_sets(baskets(saved("\n".join(map(json.dumps, rows)), "data.jsonl"))) == expected
