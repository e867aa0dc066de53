"""`query`: a complete job's result, in the format asked for."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from apriori_cli.grid.session import Session, say
from apriori_cli.options import OutputOptions
from apriori_home.errors import InputError
from apriori_home.patterns.destination import check_writable
from apriori_home.patterns.export import TERMINAL_ROWS, on_terminal, write_counts, write_itemsets
from apriori_home.patterns.formats import Format, format_for
from apriori_home.patterns.table import Table
from apriori_home.store.results.api import Results
from apriori_home.store.results.job import Job
from apriori_home.store.results.reading import as_labels
from apriori_home.wording import counted

if TYPE_CHECKING:
    from apriori_home.rules.rules import Rules

_PAGING = {"sort_by", "limit", "offset"}
# The options that go with each thing that can be asked for in place of itemsets.
_OPTIONS = {
    "count": set(),
    "count_of": set(),
    "compare": {"limit"},
    "rules": {"contains", "antecedent_has", "consequent_has", *_PAGING},
    "recommend": {"sort_by", "limit"},
}
_ITEMSET_OPTIONS = {"contains", "within", "minus", "min_length", "max_length", *_PAGING}


def write_answer(
    session: Session, name: str, writing: OutputOptions, contains: list[str], limit: int | None
) -> None:
    given = {"contains": contains, "limit": limit}
    answer(session, name, writing, {option: value for option, value in given.items() if value})


def answer(session: Session, name: str, writing: OutputOptions, given: dict[str, Any]) -> None:
    """`given` has those options of `query` that were given."""
    kind, options = _sorted_out(given)
    output, format = writing.output, format_for(writing.output, writing.format, or_report=True)
    check_writable(output)
    results = Results(session.database)
    job = results.job(name)
    other = (
        results.job(other_name)
        if (other_name := given.get("minus", given.get("compare"))) is not None
        else None
    )
    for remark in _remarks(job, other):
        say(remark)
    if format is Format.HTML:
        _report(job, kind, given, options, output)
        return
    if kind == "count" or not (job.listing or given):
        write_counts(job.counts(), output, format)
        return
    if kind == "count_of":
        _count_of(job, given[kind]).write_to(output, format)
        return
    # A terminal shows only a screenful, so there is no need to fetch the rest.
    screenful = format is Format.TABLE and on_terminal(output) and "limit" not in options
    if screenful:
        options["limit"] = TERMINAL_ROWS
    n_rows = _write_rows(job, kind, given, options, output, format)
    noun = "rule" if kind in ("rules", "recommend") else "itemset"
    if screenful and n_rows == TERMINAL_ROWS:
        which = (
            f"first {n_rows} {noun}s" if given else f"{n_rows} commonest of {job.counts().total:,} itemsets"
        )
        say(f"These are the {which}; -o FILE or --format writes them all.")
    elif output or not n_rows:
        say(f"Found {counted(n_rows, noun)}." + (f" Wrote {output}." if output else ""))


def _sorted_out(given: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """What is asked for in place of itemsets, if anything, and the other options."""
    kind = next((kind for kind in _OPTIONS if kind in given), None)
    options = {option: value for option, value in given.items() if option != kind}
    if unfit := options.keys() - (_OPTIONS[kind] if kind else _ITEMSET_OPTIONS):
        typed = " and ".join(map(_typed, sorted(unfit)))
        if kind is None:
            raise InputError(f"itemsets have no sides; add --rules, or leave out {typed}")
        raise InputError(f"{_typed(kind)} does not go with {typed}; leave out one of them")
    return kind, options


def _typed(option: str) -> str:
    return f"--{option}".replace("_", "-")


def _remarks(job: Job, other: Job | None) -> Iterable[str]:
    for each in filter(None, (job, other)):
        if each.estimated:
            yield f"The job {each.name!r} is a snapshot of a stream: its itemsets and counts are estimates."
    if other and other.question != job.question:
        yield (
            f"The jobs asked different questions ({job.question}; {other.question}), "
            "so a set can be missing for that alone; --compare gives each set's reason."
        )


def _write_rows(
    job: Job,
    kind: str | None,
    given: dict[str, Any],
    options: dict[str, Any],
    output: Path | None,
    format: Format,
) -> int:
    if kind in ("rules", "recommend"):
        from apriori_home.rules.export import write_rules

        return write_rules(_rules(job, given, options), output, format, ranked=True)
    if kind == "compare":
        table = job.compare(given[kind], **options)
    elif job.estimated or (format is Format.TABLE and options.get("sort_by", "count") != "count"):
        table = Table(job.itemsets(**options).to_arrow())
    else:
        return write_itemsets(job.batches(**options), output, format)
    table.write_to(output, format)
    return len(table)


def _report(
    job: Job, kind: str | None, given: dict[str, Any], options: dict[str, Any], output: Path | None
) -> None:
    from apriori_home.plots.report import About, report_counts, report_itemsets, report_rules
    from apriori_home.rules.options import Measure

    if job.estimated or kind in ("count_of", "compare"):
        raise InputError(
            "a report shows exact itemsets, their numbers or rules; use .csv, .jsonl or .parquet"
        )
    # Its head says so if it shows only a part of the job's result.
    chosen = (
        f"{_typed(option)} {each!r}"
        for option, value in given.items()
        if value is not True
        for each in (value if isinstance(value, list) else [value])
    )
    about = About(f"job {job.name}", "; ".join([job.question, *chosen]), job.n_baskets)
    if kind == "count" or not (job.listing or given):
        report_counts(job.counts(), output, about)
    elif kind is None:
        report_itemsets(job.batches(**options), output, about)
    else:
        order = options.get("sort_by", "lift" if kind == "rules" else "confidence")
        report_rules(_rules(job, given, options), output, about, Measure.named(order, "--sort-by"))
    if output:
        say(f"Wrote {output}.")


def _rules(job: Job, given: dict[str, Any], options: dict[str, Any]) -> Iterable["Rules"]:
    return job.rule_batches(**options) if "rules" in given else [job.recommend(given["recommend"], **options)]


def _count_of(job: Job, items: list[str]) -> Table:
    count = job.count_of(items)
    if count is None:
        say(f"The result does not tell this set's count. It holds: {job.question}.")
    elif job.estimated:
        return Table(job.itemsets(contains=items, within=items).to_arrow())
    labels = list(dict.fromkeys(as_labels(items) or []))
    row = {"items": labels, "count": count, "support": count and count / job.n_baskets}
    return Table.of([row], count=pa.int64(), support=pa.float64())
