"""The commands that work on a file, with no project."""

import dataclasses
import json
import logging
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Annotated

from apriori_cli.declaring import Option
from apriori_cli.options import (
    BASKETS,
    EngineOptions,
    InputOptions,
    OutputOptions,
    QuestionOptions,
)
from apriori_cli.progress import progress_bar
from apriori_home.errors import InputError
from apriori_home.patterns.destination import check_writable
from apriori_home.patterns.formats import Format, format_for


def name_of(file: Path) -> str:
    """For a report, which gets passed around, and so names no folder."""
    return "standard input" if file == Path("-") else file.name


def mine(
    file: Annotated[Path, BASKETS],
    asked: QuestionOptions,
    source: InputOptions,
    engine: EngineOptions,
    written: OutputOptions,
    count: Annotated[bool, Option(help="Count the sets by length; list nothing.")] = False,
) -> None:
    """Find the frequent itemsets of a file, here and now."""
    question, output = asked.question(), written.output
    format = format_for(output, written.format, or_report=True)
    check_writable(output, file)

    from apriori_home.mining.local import LocalRun
    from apriori_home.patterns.counts import Counts
    from apriori_home.patterns.export import (
        check_count_format,
        on_terminal,
        room_for,
        write_counts,
        write_itemsets,
    )
    from apriori_home.patterns.itemsets import Itemsets

    if count:
        check_count_format(format)
    transactions = source.read(file)
    run = LocalRun(transactions, question, engine.algorithm, engine.threads, device=engine.device)
    if format is Format.HTML:
        from apriori_home.plots.report import About, report_counts, report_itemsets

        about = About(name_of(file), question.describe(), len(transactions), len(transactions.labels))
    if count:
        with progress_bar(wanted=True) as progress:
            counts = Counts(dataclasses.replace(run, progress=progress).count())
        if format is Format.HTML:
            report_counts(counts, output, about)
        else:
            write_counts(counts, output, format)
        return

    def itemsets() -> Generator[Itemsets, None, None]:
        """The bar is gone once the last set is found, and so before a table is printed."""
        lines_scroll_by = on_terminal(output) and format not in (Format.TABLE, Format.HTML)
        with progress_bar(wanted=not lines_scroll_by) as progress:
            for found in dataclasses.replace(run, progress=progress).stream(
                room_for(transactions, output, format)
            ):
                yield Itemsets(found, transactions.labels, len(transactions))

    with closing(itemsets()) as batches:
        if format is Format.HTML:
            n_sets = report_itemsets(batches, output, about)
        else:
            n_sets = write_itemsets(batches, output, format)
    if output or not n_sets:
        place = f" Wrote {output}." if output else ""
        logging.getLogger("apriori_home").info("Found %s itemsets.%s", f"{n_sets:,}", place)


def plan(
    file: Annotated[Path, BASKETS],
    asked: QuestionOptions,
    source: InputOptions,
    format: Annotated[
        Format, Option(help="table, or jsonl for one object per threshold.", metavar="FORMAT")
    ] = Format.TABLE,
) -> None:
    """Estimate how many itemsets there are, how long mining takes, and whether the grid is worth it."""
    question = asked.question()
    if format not in (Format.TABLE, Format.JSONL):
        raise InputError(f"a plan cannot be written as {format}; use --format table or jsonl")

    from apriori_home.mining.plan import make_plan

    transactions = source.read(file)
    made = make_plan(transactions.rows, question.resolve(transactions))
    if format is Format.TABLE:
        print(made)
        return
    print(json.dumps(dataclasses.asdict(made.asked) | {"grid_pays": made.grid_pays, "advice": made.advice}))
    for other in made.others:
        print(json.dumps(dataclasses.asdict(other)))
