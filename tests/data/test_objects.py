"""Iterables, frames and matrices."""

from enum import Enum

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from apriori_home.data.reading import read
from apriori_home.errors import InputError

LISTS = [["a", "b"], [], ["b", "c", "b"]]
ONEHOT = {
    "a": [True, False, False],
    "never": [False] * 3,
    "c": [False, False, True],
    "b": [True, False, True],
}
PAIRS = {"basket": [7, 8, 9, 7, 9], "item": ["a", None, "c", "b", "b"]}
EXPECTED = ["a|b", "", "b|c"]

SOURCES = {
    "lists": lambda: LISTS,
    "a generator of sets": lambda: map(set, LISTS),
    "arrays": lambda: [np.array(basket) for basket in LISTS],
    "a pandas series": lambda: pd.Series(LISTS),
    "a pandas list column": lambda: pd.DataFrame({"id": [1, 2, 3], "bought": LISTS}),
    "a pandas set column": lambda: pd.DataFrame({"bought": list(map(frozenset, LISTS))}),
    "pandas pairs": lambda: pd.DataFrame(PAIRS, index=[5, 3, 1, 2, 4]),
    "pandas categories": lambda: pd.DataFrame(PAIRS).astype("category"),
    "pandas booleans": lambda: pd.DataFrame(ONEHOT, index=["x", "y", "z"]),
    "pandas zeros and ones": lambda: pd.DataFrame(ONEHOT).astype(float),
    "sparse pandas booleans": lambda: pd.DataFrame(ONEHOT).astype(pd.SparseDtype(bool, False)),
    "an Arrow array": lambda: pa.array([["z"], *LISTS, None])[1:],
    "Arrow chunks": lambda: pa.chunked_array([LISTS[:1], LISTS[1:]], pa.large_list(pa.large_string())),
    "Arrow pairs": lambda: pa.table(PAIRS),
    "an Arrow stream": lambda: pa.table(PAIRS).to_reader(max_chunksize=2),
    "Arrow booleans": lambda: pa.record_batch(ONEHOT),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_kind_of_source_gives_the_same_baskets(baskets, kind):
    assert baskets(SOURCES[kind]()) == EXPECTED


@pytest.mark.parametrize("columns", [PAIRS, ONEHOT, {"bought": LISTS}])
def test_polars(baskets, columns):
    assert baskets(pytest.importorskip("polars").DataFrame(columns)) == EXPECTED


@pytest.mark.parametrize("kind", ["String", "Categorical"])
def test_polars_text_is_filtered(baskets, kind):
    pl = pytest.importorskip("polars")
    text = getattr(pl, kind)
    lists = pl.DataFrame(
        {"bought": pl.Series([*LISTS, None, ["z"]], dtype=pl.List(text)), "n": [1, 1, 1, 1, 0]}
    )
    pairs = pl.DataFrame(PAIRS).cast({"item": text})
    assert baskets(lists, where="n>0") == EXPECTED
    assert baskets(pairs.lazy(), where="item!=c") == ["a|b", "", "b"]


def test_a_sparse_matrix_holds_what_is_not_zero(baskets):
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.coo_array(([1, 0, 3, 1], ([2, 1, 0, 0], [1, 0, 10, 2])), shape=(4, 12))
    assert baskets(matrix) == baskets(matrix.tocsr()) == baskets(matrix.tocsc()) == ["2|10", "", "1", ""]


def test_a_dense_matrix_is_one_hot_only_if_it_holds_zeros_and_ones(baskets):
    assert baskets(np.array([[0, 1, 1], [1, 0, 0]])) == ["1|2", "0"]
    assert baskets(np.array([[0, 1, 1], [1, 5, 9]])) == ["0|1", "1|5|9"]


def test_an_item_is_its_text(baskets):
    values = [12, "12", 12.0, np.int8(12), " 12 ", "012", 1.5, None, float("nan"), pd.NA, "", "NA"]
    assert baskets([values]) == baskets(pd.DataFrame({"items": [values]})) == ["012|1.5|12|NA"]


def test_an_item_is_spelled_alike_whatever_stands_before_it(baskets):
    tea = Enum("Ware", {"TEA": 5}, type=int).TEA
    assert baskets([[7, tea]]) == baskets([[tea, 7]]) == ["7|Ware.TEA"]


def test_numbers_that_a_missing_value_made_floats_keep_their_digits(baskets):
    frame = pd.DataFrame({"basket": [1, 1, None, 1], "item": [4006381333931, None, 5, 7]})
    assert baskets(frame) == ["7|4006381333931"]


def test_columns_by_name_also_from_the_index(baskets):
    frame = pd.DataFrame({"Sale": [1, 2, 1], "Ware": ["a", 3, "b"], "Other": [object()] * 3}).set_index(
        "Sale"
    )
    assert baskets(frame, basket_column="Sale", item_column="ware") == ["a|b", "3"]


def test_a_padded_frame_when_told_so(baskets):
    frame = pd.DataFrame([["a", "b"], [None, None], ["c", None]])
    assert baskets(frame, layout="baskets") == ["a|b", "c"]


def test_transactions_pass_through_and_dropping_leaves_them_whole(baskets):
    data = read(LISTS)
    assert read(data) is data
    assert baskets(data, drop_item="b") == ["a", "", "c"]
    assert baskets(data) == EXPECTED


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "no baskets"),
        (42, {}, "Cannot read baskets from int"),
        (["tea milk", "tea"], {}, "collection of items, not 'tea milk'"),
        ({1: ["a"]}, {}, "values"),
        ([[True, False]], {}, "one-hot"),
        ([[["a"], ["b"]]], {}, "text or a number"),
        ([(1, "a")], {"layout": "pairs"}, "no columns"),
        (np.eye(2), {"item_column": "a"}, "A matrix is read as one-hot"),
        (pa.table({"x": ["a"], "y": ["b"]}), {}, "'x', 'y'.*--basket-column"),
        (pa.table({"x": [1, 2], "y": [0, 1]}), {"layout": "onehot"}, "'x' holds '2'"),
        (pd.DataFrame({"x": [["a"], "bc"]}), {}, "mixes lists"),
        (pa.table({"x": LISTS, "y": LISTS}), {}, "--item-column"),
        (pa.table({"basket": [1], "item": [{"a": 1}]}), {}, "cannot be labels"),
    ],
)
def test_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, **options)
