"""Sales exports: filters, names for codes, and weights."""

import io
import logging

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import apriori_home as ah
from shared_data import shared_file

SALES = """\
Invoice,Code,Name,Quantity,Price,Date,Country
1,A,Tea,2,1.50,2024-01-30 09:00:00,France
1,B,Jam,1,0.0,2024-01-30 09:00:00,France
2,A,Tea ,10,1.5,2024-01-31 17:30:00,Spain
2,P,Postage,1,3,2024-01-31 17:30:00,Spain
C3,A,damaged,-2,1.50,2024-02-01 08:00:00,FRANCE
"""
COLUMNS = {"basket_column": "Invoice", "item_column": "Code"}


@pytest.fixture(params=["file", "frame"])
def source(request, saved):
    return saved if request.param == "file" else lambda text: pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("Country=France", ["A|B", "A"]),
        (" country == 'Spain' ", ["A|P"]),
        ("Country<>France", ["A|P"]),
        ("Country~Spain|Italy", ["A|P"]),
        ("Invoice!~C*", ["A|B", "A|P"]),
        ("Name~*a*e*", ["P", "A"]),
        ("Quantity>0", ["A|B", "A|P"]),
        ("Quantity>=2", ["A", "A"]),
        ("Quantity<-1.5", ["A"]),
        ("Price!=0", ["A", "A|P", "A"]),
        ("Price=1.5", ["A", "A", "A"]),
        ("Date<=2024-01-31", ["A|B", "A|P"]),
        ("Date>2024-01-31", ["A"]),
        ("Date>=2024-01-31T17:30", ["A|P", "A"]),
        (["Country=France", "Quantity>0"], ["A|B"]),
    ],
)
def test_where(baskets, source, where, expected):
    assert baskets(source(SALES), where=where, **COLUMNS) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("Country=Frnace", "keeps no row.*'France', 'Spain'"),
        ("Quantity>99", "keeps no row"),
        (["Country=France", "Country=Spain"], r"France\|Spain"),
        ("Land=France", "no column 'Land'"),
        ("Country", "is no condition"),
        ("Quantity=>1", "is no condition"),
        ("Country>F", "Give a number"),
        ("Quantity>0 and Price>0", "its own --where"),
        ("Invoice>1", "'C3', which is no number"),
        ("Price>2024-01-01", "no date"),
    ],
)
def test_a_doubtful_filter_is_refused(source, where, message):
    with pytest.raises(ah.InputError, match=message):
        ah.read(source(SALES), where=where, **COLUMNS)


def test_a_filter_tells_what_it_did(baskets, saved, caplog):
    caplog.set_level(logging.INFO)
    path = saved("basket;item;n\n1;a;0,5\n1;b;\n;;\n2;c;n/a\n2;d;2\n")
    assert baskets(path, where=["n>0.4", "n!=n/a", "item!=z"]) == ["a", "d"]
    assert caplog.messages == [
        "--where 'item!=z' leaves out no row. Its column holds values like 'a', 'b', 'c', 'd'.",
        "--where 'n>0.4' left out 1 row with a blank there.",
        "--where kept 2 of 4 rows.",
    ]


@pytest.mark.parametrize(
    ("cell", "where"),
    [
        ("1,234.50", "n>1234.4"),
        ("1.234,5", "n>1234.4"),
        ("1 200", "n>1199"),
        ("1,200,000", "n>1e6"),
        ("1,200", "n>1"),
        ("1.200", "n<2.0"),
        ("\u22123", "n<0"),
        ("2024/01/31 09:00", "n>2024-01-30"),
    ],
)
def test_other_spellings_of_numbers_and_dates(baskets, saved, cell, where):
    assert baskets(saved(f"basket;item;n\n1;a;{cell}\n"), where=where) == ["a"]


@pytest.mark.parametrize("cell", ["1,200", "1.200"])
def test_a_mark_that_may_set_off_thousands_is_refused_where_it_matters(saved, cell):
    with pytest.raises(ah.InputError, match="off thousands"):
        ah.read(saved(f"basket;item;n\n1;a;{cell}\n2;a;5\n"), where="n>2")


@pytest.mark.parametrize("totals", ["Total,,,12,7.5,,", '"Grand total:",,,"1,200",,,\n,,,', ",,TOTAL,12,,,"])
def test_a_row_of_totals_is_no_basket(baskets, saved, totals, caplog):
    assert baskets(saved(f"{SALES}{totals}\n"), **COLUMNS) == ["A|B", "A|P", "A"]
    assert "holds totals" in caplog.text


def test_total_may_be_a_value(baskets, saved):
    assert baskets(saved("loss,n\ntotal,1\ntotal,2\n"), layout="table") == [
        "loss=total|n=1",
        "loss=total|n=2",
    ]


def test_a_code_gets_its_commonest_name_and_stays_one_item(baskets, source):
    text = "Invoice,Code,Name\n1,A,wet\n2,A,Tea\n3,A,Tea\n4,A,\n4,B,\n5,C,Jam\n5,D,Jam\n5,E,B\n6,,Lost\n"
    assert baskets(source(text), name_column="Name", **COLUMNS) == [
        *["Tea"] * 3,
        "B|Tea",
        "B [E]|Jam [C]|Jam [D]",
        "",
    ]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["", "a", "x", "x [a]"])), min_size=1))
def test_names_neither_merge_nor_split_codes(rows):
    frame = pd.DataFrame([("d", "x"), *rows], columns=["Code", "Name"]).assign(Invoice=1)
    forwards, backwards = (ah.read(rows, name_column="Name", **COLUMNS) for rows in (frame, frame[::-1]))
    assert len(forwards.labels) == frame["Code"].nunique() and forwards.labels == backwards.labels


@pytest.mark.parametrize("dropped", ["P", "Postage", ["P", "Postage"]])
def test_an_item_is_dropped_by_code_or_name(baskets, source, dropped, caplog):
    found = baskets(source(SALES), name_column="Name", drop_item=dropped, **COLUMNS)
    assert found == ["Jam|Tea", "Tea", "Tea"] and not caplog.messages


def test_asking_for_a_code_that_a_name_replaced_names_the_cause(saved, caplog):
    data = ah.read(saved("Invoice,Code,Name\n1,21,Tea\n1,22,Jam\n"), name_column="Name", **COLUMNS)
    with pytest.raises(ah.InputError, match=r"'21'; .* After --name-column, items go by name"):
        ah.mine(data, min_count=1, require="21")
    with pytest.raises(ah.InputError, match=r"'Tee'; did you mean 'Tea'\?$"):
        ah.mine(data, min_count=1, require="Tee")
    assert len(ah.mine(data, min_count=1).rules(recommend="21")) == 0
    assert "No rule knows of '21'. After --name-column" in caplog.text


def test_a_key_that_is_blank_in_part_joins_nothing(baskets, source, caplog):
    path = source("Shop,Till,Ware\n1,,a\n1,,b\n,2,c\n1,2,d\n")
    assert baskets(path, basket_column=["Shop", "Till"], item_column="Ware") == ["d"]
    assert "Left out 3 rows" in caplog.text


@pytest.mark.parametrize("missing", ["NA", "NULL", "\\N", "#N/A"])
def test_a_missing_key_by_another_name_joins_nothing(baskets, saved, missing, caplog):
    assert baskets(saved(f"basket,item\n1,NA\n{missing},b\n{missing},c\n")) == ["NA"]
    assert "Left out 2 rows" in caplog.text


def test_na_is_a_key_among_words(baskets, saved):
    assert baskets(saved("basket,item\nEU,a\nNA,b\nNA,c\n")) == ["a", "b|c"]


def test_the_real_export_as_pandas_would_clean_it():
    path = shared_file("data/online_retail.csv.xz")
    data = ah.read(
        path,
        basket_column="InvoiceNo",
        item_column="StockCode",
        name_column="Description",
        where=["InvoiceNo!~C*", "Quantity>0", "Country=France"],
        drop_item="POSTAGE",
    )
    sales = pd.read_csv(path, dtype={"InvoiceNo": str, "StockCode": str})
    sales = sales[~sales.InvoiceNo.str.startswith("C") & (sales.Quantity > 0) & (sales.Country == "France")]
    counts = sales[sales.StockCode != "POST"].groupby("StockCode").InvoiceNo.nunique()
    assert len(data) == sales.InvoiceNo.nunique()
    assert sorted(pd.Series(data.rows.items).value_counts()) == sorted(counts)
    assert "commonest: 'RABBIT NIGHT LIGHT'" in data.describe()
