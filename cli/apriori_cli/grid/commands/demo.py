"""demo."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from apriori_cli.declaring import Argument, Option
from apriori_cli.grid.options import Contains, CountOnly, Limit, Workunits, WorkunitSeconds
from apriori_cli.options import InputOptions, OutputOptions, QuestionOptions, file_or_database
from apriori_home.errors import InputError
from apriori_home.mining.search import Target

_SHOP_QUESTION = QuestionOptions(min_support="0.1%", target=Target.CLOSED, min_length=5)
_SHOP_LIMIT = 20
_WORKUNITS = 20


def demo(
    question: QuestionOptions,
    reading: InputOptions,
    writing: OutputOptions,
    file: Annotated[
        Path | None,
        Argument(help="The baskets; by default those of an invented shop.", parse=file_or_database),
    ] = None,
    count: CountOnly = False,
    workunit_seconds: WorkunitSeconds = None,
    workunits: Workunits = None,
    contains: Contains = None,
    limit: Limit = None,
    keep: Annotated[
        Path | None,
        Option(metavar="DIR", help="Make the project here and keep it, to query it afterwards."),
    ] = None,
    serve: Annotated[
        bool,
        Option(help="Keep the site up after the job, until Ctrl-C, and save its rules."),
    ] = False,
) -> None:
    """Run a whole grid on this machine: a project, two real BOINC clients and one job."""
    from apriori_cli.grid.demo.shop import shop_baskets
    from apriori_cli.grid.demo.showing import JOB, check_answer_options, run_demo
    from apriori_cli.grid.session import say
    from apriori_home.data.reading import read
    from apriori_workgen.submitting import Order

    if file is None and reading != InputOptions():
        raise InputError(
            "the input options describe a file, and none was named; give FILE, or leave them out"
        )
    if file is None and question == QuestionOptions():
        question = _SHOP_QUESTION
    elif file is None and (question.min_support, question.min_count, question.top_k) == (None, None, None):
        question = replace(question, min_support=_SHOP_QUESTION.min_support)
    if workunit_seconds is None and workunits is None:
        workunits = _WORKUNITS
    asked, order = question.question(), Order(JOB, not count, workunit_seconds, workunits)
    if file is None:
        transactions = read(shop_baskets())
        if not count and writing == OutputOptions():
            limit = limit or _SHOP_LIMIT
        say(f"Invented a shop with {len(transactions):,} baskets of {len(transactions.labels)} items.")
    else:
        transactions = reading.read(file)
    check_answer_options(transactions, order, writing, contains or [], limit)
    run_demo(transactions, asked, order, writing, contains or [], limit, keep, serve=serve)
