"""Every feature through every interface, on sales exports of three sizes, each beside its floor."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.csv

import apriori_home as ah
from benchmarks.generated import topical
from benchmarks.report import print_table
from benchmarks.serving.project import new_project

# By the number of baskets. At these, the answer grows tenfold or more from each size to the next.
MIN_COUNTS = {2_000: 2, 100_000: 5, 1_000_000: 8}
# A stream estimates shares, which takes more than a few sightings: this share, and at least this count.
STREAM_SUPPORT, STREAM_COUNT = 0.0002, 4
COMMAND = (sys.executable, "-m", "apriori_cli")
COLUMNS = {"basket_column": "receipt", "item_column": "sku", "name_column": "product"}
COLUMN_OPTIONS = [word for name, value in COLUMNS.items() for word in (f"--{name.replace('_', '-')}", value)]
# The least that a Python program must do: start, parse the input and write as many bytes as we do.
FLOOR = """
import sys, pyarrow.csv as csv
source, size, output = sys.argv[1:]
if source.endswith(".csv"):
    csv.read_csv(source)
else:
    [line.split() for line in open(source)]
open(output, "wb").write(bytes(int(size)))
"""


def everything(options):
    sizes = [max(100, round(options.scale * n_baskets)) for n_baskets in MIN_COUNTS]
    columns = [dict(_measure(*case)) for case in zip(sizes, MIN_COUNTS.values(), strict=True)]
    header = ["Interface", "What", "Floor", *(f"{size:,} baskets" for size in sizes)]
    rows = ([*row, *(column[row] for column in columns)] for row in columns[0])
    print_table("Elapsed seconds, with the floor's in brackets", header, rows)


def _measure(n_baskets, min_count):
    with tempfile.TemporaryDirectory() as name:
        export, lines = _write_sales(Path(name), n_baskets)
        for part in (_commands, _python, _project):
            for interface, what, floor, *cell in part(export, lines, min_count):
                yield (interface, what, floor), _cell(*cell)


def _cell(figure, floor=None):
    if isinstance(figure, int):
        return f"{figure:,}"
    return (
        f"{figure:.2g}" * (figure < 1)
        + f"{figure:.1f}" * (figure >= 1)
        + (f" ({_cell(floor)})" if floor else "")
    )


def _write_sales(folder, n_baskets):
    """The same baskets as an export with names, and as one line each."""
    offsets, items = topical(n_baskets, 12_000, 7, skew=0.95, topics=30, spread=0.6, seed=2027)
    receipts = np.repeat(np.arange(n_baskets) + 10**8, np.diff(offsets))
    names = pa.array([f"Article {item}, size {item % 7}" for item in range(12_000)])
    table = pa.table(
        {"receipt": receipts, "sku": items + 10**5, "product": names.take(items), "pieces": 1 + items % 3}
    )
    pyarrow.csv.write_csv(table, folder / "sales.csv")
    lines = (" ".join(map(str, basket.tolist())) + "\n" for basket in np.split(items, offsets[1:-1]))
    (folder / "baskets.dat").write_text("".join(lines))
    return folder / "sales.csv", folder / "baskets.dat"


def _timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def _seconds(action):
    """The best of three, or of fewer once they have taken a second."""
    times = []
    while len(times) < 3 and sum(times) < 1:
        times.append(_timed(action)[0])
    return min(times)


def _run(*command):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, check=True).stdout


def _commands(export, lines, min_count):
    def beside_floor(command, source, output, *arguments):
        output = export.with_name(output)
        ours = _seconds(lambda: _run(*COMMAND, command, source, *arguments, "-o", output))
        return ours, _seconds(
            lambda: _run(sys.executable, "-c", FLOOR, source, output.stat().st_size, output)
        )

    floor, asked = "start, parse, write", (*COLUMN_OPTIONS, "--min-count", min_count)
    ruled, share = (*asked, "--min-confidence", 0.3), max(STREAM_SUPPORT, STREAM_COUNT / len(ah.read(lines)))
    yield "Command", "`mine --count`", floor, *beside_floor("mine", export, "out.jsonl", *asked, "--count")
    yield "Command", "`mine` to CSV", floor, *beside_floor("mine", export, "out.csv", *asked)
    yield "Command", "`mine` to Parquet", floor, *beside_floor("mine", export, "out.parquet", *asked)
    yield "Command", "`rules` to a table", floor, *beside_floor("rules", export, "out.txt", *ruled)
    yield "Command", "`rules` to CSV", floor, *beside_floor("rules", export, "out.csv", *ruled)
    yield "Command", "`rules` to a report", floor, *beside_floor("rules", export, "out.html", *ruled)
    yield "Command", "`plan`", "", _seconds(lambda: _run(*COMMAND, "plan", export, *asked))
    yield "Stream", "`stream`", floor, *beside_floor("stream", lines, "out.jsonl", "--min-support", share)


def _python(export, _lines, min_count):
    baskets = ah.read(export, **COLUMNS)
    found = ah.mine(baskets, min_count=min_count)
    rules, frame = found.rules(min_confidence=0.3), found.to_pandas()
    tuples = frame["items"].tolist()
    yield "Answer", "itemsets", "", len(found)
    yield "Answer", "rules", "", len(rules)
    parsing = _seconds(lambda: pyarrow.csv.read_csv(export))
    yield "Python", "`read`", "parse", _seconds(lambda: ah.read(export, **COLUMNS)), parsing
    yield "Python", "`mine`", "", _seconds(lambda: ah.mine(baskets, min_count=min_count))
    yield "Python", "`rules`", "", _seconds(lambda: found.rules(min_confidence=0.3))
    copying = _seconds(lambda: [(*items,) for items in tuples])
    yield "Python", "`to_pandas`", "make the tuples", _seconds(found.to_pandas), copying


def _project(export, _lines, min_count):
    with new_project() as project:

        def command(*arguments):
            return lambda: _run(*project.command(*arguments))

        asked = (export, *COLUMN_OPTIONS, "--min-count", min_count)
        counting = _seconds(lambda: _run(*COMMAND, "mine", *asked, "--count"))
        yield (
            "Grid",
            "`submit`",
            "`mine --count`",
            _timed(command("submit", *asked, "--name", "job"))[0],
            counting,
        )
        yield "Grid", "`work`", "", _timed(command("work"))[0]
        yield "Grid", "`status`", "", (starting := _seconds(command("status")))
        seconds, manifest = _timed(command("manifest", "job"))
        yield "Grid", "`manifest`", "`status`", seconds, starting
        yield "SQL", "`save-rules`", "", _timed(command("save-rules", "job", "--min-confidence", 0.3))[0]
        copying = _seconds(command("sql", "COPY apriori_internal.itemsets_1 TO STDOUT"))
        querying = _seconds(command("query", "job", "-o", export.with_name("out.csv")))
        yield "SQL", "`query` all to CSV", "`psql`'s COPY", querying, copying
        if int(json.loads(manifest)["result"]["itemsets"]) != project.value(
            "SELECT count(*) FROM apriori.itemsets"
        ):
            raise RuntimeError("the manifest and the view disagree")
        item = project.value("SELECT items[1] FROM apriori.search('job', top => 1)")
        for what, statement in [
            ("top 50 sets with an item", "SELECT * FROM apriori.supersets('job', ARRAY[%s], 50)"),
            ("`recommend`", "SELECT * FROM apriori.recommend('job', ARRAY[%s], 10)"),
        ]:
            yield "SQL", what, "", _timed(lambda statement=statement: project.sql(statement, item))[0]
        project.run("publish", "job")
        yield from _site(project, item)


def _site(project, item):
    pages = {
        "front page": "",
        "itemsets with an item": "jobs/1/itemsets",
        "rules with an item": "jobs/1/rules",
    }
    with project.serving(30) as url, httpx.Client(base_url=url, trust_env=False, timeout=600) as http:
        for what, path in pages.items():
            seconds, _ = _timed(lambda path=path: http.get(path, params={"item": item}).raise_for_status())
            yield "Site", f"{what}, first visit", "", seconds
