"""Reading each format, beside what a user of pandas would write, and the memory that a large export takes."""

import json
import lzma
import math
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

import apriori_home as ah
from benchmarks.generated import topical
from benchmarks.measuring import best_of, in_fresh_process, peak_bytes, run_command
from benchmarks.report import megabytes, print_table, require_agreement
from benchmarks.suite import DATA, scratch_folder

PAIRS = {"basket_column": "InvoiceNo", "item_column": "StockCode"}
KEY, ITEM = PAIRS.values()
QUERY = f"SELECT {KEY}, {ITEM} FROM sales"
WORKBOOK_ROWS = 50_000
LINES_COPIED = 25_000
LARGE_BYTES = 2 * 10**9


def loading(options):
    folder = Path(scratch_folder().name)
    header = ["Source", "MB", "Baskets", "Ours, s", "pandas, s", "Ratio"]
    print_table("Loading: CPU seconds", header, (_compared(*case) for case in _cases(folder)))
    header = ["Baskets", "Items", "MB", "Ours, s", "MB/s", "Peak MB", "LCM, s", "pyarrow.csv, s"]
    print_table("One basket a line: CPU seconds", header, _lines(folder / "lines.dat", options.lcm))
    header = ["Read by", "MB", "Baskets", "CPU seconds", "Peak MB"]
    print_table("A large export with quoted line breaks", header, _large(folder / "large.csv"))


def _grouped(frame):
    return frame.groupby(KEY)[ITEM].agg(list)


def _cases(folder):
    """A title, the file, our reader and that of pandas."""

    def unpacked(name):
        (folder / name).write_bytes(lzma.decompress((DATA / f"{name}.xz").read_bytes()))
        return folder / name

    def pairs(title, path, read_frame):
        return title, path, lambda: ah.read(path, **PAIRS), lambda: _grouped(read_frame(path))

    used = {"usecols": [KEY, ITEM], "dtype": str}
    export = unpacked("online_retail.csv")
    yield pairs("online_retail.csv", export, lambda path: pd.read_csv(path, **used))

    def cleaned():
        frame = pd.read_csv(export, usecols=[KEY, ITEM, "Description", "Quantity"], dtype={KEY: str})
        frame = frame[~frame[KEY].str.startswith("C") & (frame["Quantity"] > 0)]
        names = frame.value_counts([ITEM, "Description"]).reset_index().drop_duplicates(ITEM)
        return _grouped(frame.assign(**{ITEM: frame[ITEM].map(names.set_index(ITEM)["Description"])}))

    cleaning = {"name_column": "Description", "where": [f"{KEY}!~C*", "Quantity>0"], **PAIRS}
    yield "The same, with names and two filters", export, lambda: ah.read(export, **cleaning), cleaned

    sales = pd.read_csv(export, dtype={KEY: str})
    sales.sample(frac=1, random_state=1).to_csv(path := folder / "shuffled.csv", index=False)
    yield pairs("The same, shuffled", path, lambda path: pd.read_csv(path, **used))
    sales.to_parquet(path := folder / "sales.parquet")
    yield pairs("Parquet", path, lambda path: pd.read_parquet(path, columns=[KEY, ITEM]))
    sales.to_json(path := folder / "sales.jsonl", orient="records", lines=True)
    yield pairs("JSON Lines, objects", path, lambda path: pd.read_json(path, lines=True, dtype=False))
    sales[:WORKBOOK_ROWS].to_excel(path := folder / "sales.xlsx", index=False)
    yield pairs(f"Excel, {WORKBOOK_ROWS:,} rows", path, lambda path: pd.read_excel(path, **used))

    with closing(sqlite3.connect(database := folder / "sales.db")) as connection:
        sales.to_sql("sales", connection, index=False)
    url = f"sqlite:///{database}"
    yield "SQLite", database, lambda: ah.read(url, query=QUERY), lambda: _grouped(pd.read_sql(QUERY, url))

    lists = folder / "baskets.jsonl"
    lists.write_text("".join(json.dumps(basket) + "\n" for basket in _grouped(sales)))
    yield (
        "JSON Lines, arrays",
        lists,
        lambda: ah.read(lists),
        lambda: pd.Series(map(json.loads, lists.read_text().splitlines())),
    )

    fimi = unpacked("connect.dat")
    yield "FIMI, connect.dat", fimi, lambda: ah.read(fimi), lambda: pd.read_csv(fimi, sep=" ", header=None)
    categories = pd.read_csv(fimi, sep=" ", header=None).add_prefix("cell")
    categories.to_csv(table := folder / "table.csv", index=False)
    yield (
        "Its table of categories",
        table,
        lambda: ah.read(table, layout="table"),
        lambda: pd.get_dummies(pd.read_csv(table, dtype="category"), prefix_sep="="),
    )
    pd.get_dummies(categories.astype("category"), dtype=int).to_csv(
        onehot := folder / "onehot.csv", index=False
    )
    yield "Its one-hot table", onehot, lambda: ah.read(onehot), lambda: pd.read_csv(onehot, dtype=bool)
    pd.get_dummies(categories.astype("category")).to_csv(words := folder / "flags.csv", index=False)
    yield "The same, as True and False", words, lambda: ah.read(words), lambda: pd.read_csv(words, dtype=bool)


def _compared(title, path, ours, theirs):
    (our_seconds, data), (their_seconds, frame) = _timed(ours), _timed(theirs)
    require_agreement(title, {"ours": len(data), "pandas": len(frame)})
    times = [f"{our_seconds:.3f}", f"{their_seconds:.3f}", f"{their_seconds / our_seconds:.1f}x"]
    return [title, megabytes(path.stat().st_size), f"{len(data):,}", *times]


def _timed(run):
    """Adds the time of child processes, since one reads workbooks."""
    in_children = []

    def counted_run():
        before = sum(os.times()[2:4])
        result = run()
        in_children.append(sum(os.times()[2:4]) - before)
        return result

    seconds, result = best_of(counted_run)
    return seconds + min(in_children), result


def _lines(path, lcm):
    """Copies of the same baskets, whose items are in no order. Arrow only cuts the file into lines."""
    offsets, items = topical(LINES_COPIED, 20_000, 9, seed=3)
    items = np.random.default_rng(3).permutation(20_000)[items]
    baskets, commonest = [row.tolist() for row in np.split(items, offsets[1:-1])], np.bincount(items).max()
    for copies, spelling in [(1, "{}"), (40, "{}"), (400, "{}"), (40, "item-{}")]:
        lines = "".join(" ".join(map(spelling.format, basket)) + "\n" for basket in baskets)
        with path.open("w") as file:
            file.writelines([lines] * copies)
        n_baskets, seconds, peak = in_fresh_process(_measured, path, {})
        require_agreement(path.name, {"ours": n_baskets, "written": copies * LINES_COPIED})
        by_arrow, _ = best_of(lambda: pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False)))
        kind, size = "numbers" if spelling == "{}" else "words", path.stat().st_size
        # At the commonest item's count LCM loads the file, and has next to nothing to search.
        by_lcm = lcm and kind == "numbers" and run_command([lcm, "F_", path, copies * commonest]).cpu_seconds
        ours = f"{seconds:.3f}", megabytes(size / seconds), megabytes(peak)
        yield [
            f"{n_baskets:,}",
            kind,
            megabytes(size),
            *ours,
            f"{by_lcm:.3f}" if by_lcm else "",
            f"{by_arrow:.3f}",
        ]
    path.unlink()


def _large(path):
    """Copies of the export under new invoice numbers, with a line break in every description."""
    sales = pd.read_csv(DATA / "online_retail.csv.xz", dtype=str)
    sales[KEY] = "\1" + sales[KEY]
    sales["Description"] += '\n"as shown", boxed'
    header, _, rows = sales.to_csv(index=False).encode().partition(b"\n")
    copies = math.ceil(LARGE_BYTES / len(rows))
    with path.open("wb") as file:
        file.write(header + b"\n")
        file.writelines(rows.replace(b"\1", b"%d-" % copy) for copy in range(copies))
    for title, more in [
        ("Invoice and stock code", {}),
        (
            "Two keys, names and a filter",
            {"basket_column": [KEY, "Country"], "name_column": "Description", "where": "Quantity>-100000"},
        ),
    ]:
        baskets, seconds, peak = in_fresh_process(_measured, path, PAIRS | more)
        require_agreement(title, {"ours": baskets, "pandas": copies * sales[KEY].nunique()})
        yield [title, megabytes(path.stat().st_size), f"{baskets:,}", f"{seconds:.1f}", megabytes(peak)]
    path.unlink()


def _measured(path, options):
    ah.read([["loads the kernels"]])
    start = time.process_time()
    return len(ah.read(path, **options)), time.process_time() - start, peak_bytes()
