"""`query`: a complete job's result, in the format asked for."""

from apriori_cli.grid.session import Session, say
from apriori_cli.options import OutputOptions
from apriori_home.data.wording import counted
from apriori_home.errors import InputError
from apriori_home.patterns.destination import check_writable
from apriori_home.patterns.export import TERMINAL_ROWS, on_terminal, write_counts, write_itemsets
from apriori_home.patterns.formats import Format, format_for
from apriori_home.store.results import Results


def write_answer(
    session: Session,
    name: str,
    writing: OutputOptions,
    contains: list[str],
    limit: int | None,
    *,
    count: bool = False,
) -> None:
    output, format = writing.output, format_for(writing.output, writing.format)
    check_writable(output)
    job = Results(session.database).job(name)
    if count and (contains or limit):
        raise InputError("--count counts the whole result; leave out --contains and --limit")
    if count or not (job.listing or contains or limit):
        write_counts(job.counts(), output, format)
        return
    # A terminal shows only a screenful, so there is no need to fetch the rest.
    screenful = format is Format.TABLE and on_terminal(output) and not contains and limit is None
    n_sets = write_itemsets(job.batches(contains, TERMINAL_ROWS if screenful else limit), output, format)
    if screenful and (total := job.counts().total) > n_sets:
        say(f"These are the {n_sets} commonest of {total:,} itemsets; -o FILE or --format writes them all.")
    elif output or not n_sets:
        say(f"Found {counted(n_sets, 'itemset')}." + (f" Wrote {output}." if output else ""))
