import json
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import apriori_home as ah
from apriori_home.patterns.export import write_counts, write_itemsets
from apriori_home.patterns.formats import Format
from apriori_home.patterns.lines import STYLES, SpelledLabels
from written import labels, read_back


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(labels, max_size=4), max_size=6))
def test_every_format_reads_back_whatever_the_labels(tmp_path, baskets):
    found = ah.mine([*baskets, ["plain"]], min_count=1)
    expected = [{"items": list(items), "count": n, "support": n / (len(baskets) + 1)} for items, n in found]
    assert found.to_arrow().to_pylist() == expected
    assert (
        found.to_pandas().assign(items=lambda frame: frame["items"].map(list)).to_dict("records") == expected
    )
    assert found.to_polars().to_dicts() == expected
    for name in ("out.jsonl", "out.csv", "out.parquet"):
        assert write_itemsets([found, found], tmp_path / name, None) == 2 * len(found)
        assert read_back(tmp_path / name) == 2 * expected
    write_itemsets([found], tmp_path / "out.txt", None)
    table = (tmp_path / "out.txt").read_text("utf-8").splitlines()
    assert len(table) == len(found) + 1
    assert all(line.isprintable() for line in table)


def test_many_and_long_lines_come_out_whole(tmp_path):
    found = ah.mine([range(17), range(3), ["x" * 3_000_000]], min_count=1)
    write_itemsets([found], tmp_path / "out.fimi", None)
    assert (tmp_path / "out.fimi").read_text() == "".join(f"{' '.join(items)} ({n})\n" for items, n in found)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_an_empty_result_is_a_valid_file(tmp_path, name):
    found = ah.mine([["a"], ["b"]], min_count=2)
    assert (found.to_arrow().num_rows, list(found.to_pandas())) == (0, ["items", "count", "support"])
    write_itemsets([], tmp_path / name, None)
    assert read_back(tmp_path / name) == []


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    output = tmp_path / "out.fimi"
    output.write_text("old")
    with pytest.raises(ah.InputError, match="'whole milk' holds a space"):
        write_itemsets(
            [ah.mine([["tea"]], min_count=1), ah.mine([["whole milk"]], min_count=1)], output, None
        )
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "old")


def test_replacing_a_private_file_keeps_it_private(tmp_path):
    output = tmp_path / "out.csv"
    output.touch(0o600)
    write_itemsets([], output, None)
    assert output.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named(tmp_path):
    (tmp_path / "full").symlink_to("/dev/full")
    with pytest.raises(ah.AprioriError, match="No space left"):
        write_itemsets([ah.mine([["a"]], min_count=1)], tmp_path / "full", Format.CSV)


def test_counts_of_any_size_are_written_in_full(tmp_path):
    write_counts(ah.Counts({1: 4, 2: 10**5000}), tmp_path / "out.jsonl", None)
    written = json.loads((tmp_path / "out.jsonl").read_text(), parse_int=lambda text: int(Decimal(text)))
    assert written == {"itemsets": 10**5000 + 4, "by_length": {"1": 4, "2": 10**5000}}


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(labels, max_size=2))
def test_fimi_reads_back_or_refuses(tmp_path, basket):
    found, path = ah.mine([[*basket, "-1.5", "(2)"]], min_count=1), tmp_path / "out.fimi"
    try:
        found.write(path)
    except ah.InputError as refusal:
        assert "FIMI cannot take it" in str(refusal)
        return
    lines = [line.split() for line in path.read_text("utf-8").splitlines()]
    assert [(tuple(words[:-1]), int(words[-1].strip("()"))) for words in lines] == list(found)


@pytest.mark.parametrize("label", ["=1+1", "+cmd", "-2+3", "@SUM(A1)"])
def test_fimi_refuses_a_formula(tmp_path, label):
    with pytest.raises(ah.InputError, match="starts like a formula"):
        ah.mine([[label]], min_count=1).write(tmp_path / "out.txt", "fimi")


def test_notebooks_get_escaped_tables_that_say_what_they_leave_out():
    found = ah.mine([["<script>x</script>", *"abcde"], ["e"]], min_count=1)
    for result, caption in (
        (found, "63 itemsets from 2 baskets; these are the 20"),
        (found.rules(), "602 rules"),
    ):
        page = ElementTree.fromstring(result._repr_html_())
        assert page.findtext("caption").startswith(caption)
        assert len(page.findall("tbody/tr")) == 20
        assert "<script>x</script>" in "".join(page.itertext())
        assert page.find(".//script") is None
    assert ElementTree.fromstring(found._repr_html_()).findtext("tbody/tr/td") == "e"
    nothing = ah.mine([["a"], ["b"]], min_count=2)
    assert "0 itemsets" in nothing._repr_html_() and "0 rules" in nothing.rules()._repr_html_()
    assert "<td>1" + ",000" * 2000 in ah.Counts({1: 10**6000})._repr_html_()


@pytest.mark.parametrize("format", STYLES)
def test_labels_spelled_in_bulk_are_as_those_spelled_one_by_one(format):
    style, marks = STYLES[format], [*map(chr, range(128)), "é", "\x85", "\u2028"]
    labels = [text for mark in marks for text in (mark, f"a{mark}", f"{mark}1", f"a{mark}b")]
    spelled = SpelledLabels(style, pa.array(labels))
    assert spelled.all.to_pylist() == [(style.label(text) or "") + style.separator for text in labels]
    assert spelled.unwritable == [item for item, text in enumerate(labels) if style.label(text) is None]


def test_a_long_table_is_ranked_throughout(tmp_path):
    found = ah.mine([range(start, 16) for start in range(16)] * 20, min_count=1)
    found.write(tmp_path / "sets.txt")
    rows = [line.split(maxsplit=2) for line in (tmp_path / "sets.txt").read_text().splitlines()[1:]]
    written = [(tuple(items.split(", ")), int(count)) for count, _, items in rows]
    assert sorted(written) == sorted(found)
    assert written == sorted(written, key=lambda row: (-row[1], len(row[0]), int(row[0][0]), int(row[0][-1])))
