"""`rules`: association rules from a file or a finished job."""

import logging
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from apriori_cli.declaring import Option
from apriori_cli.grid.options import DEFAULT_PROJECT, ProjectFolder
from apriori_cli.local import name_of
from apriori_cli.options import (
    BASKETS,
    EngineOptions,
    InputOptions,
    OutputOptions,
    QuestionOptions,
    options_of,
)
from apriori_cli.progress import progress_bar
from apriori_home.errors import InputError
from apriori_home.patterns.destination import check_writable
from apriori_home.patterns.formats import Format, format_for
from apriori_home.rules.options import OF_THE_ITEMSET, USUAL_MEASURES, Measure, RuleOptions
from apriori_home.wording import counted

if TYPE_CHECKING:
    from apriori_home.rules.finding import RuleFinder
    from apriori_home.rules.rules import Rules


_least, _side, _choice = map(options_of, ["Thresholds for rules", "Sides of rules", "Choosing rules"])
_MEASURES = ", ".join(Measure)


@dataclass
class RulesWanted:
    min_confidence: Annotated[str | None, _least("As 0.6 or 60%. By default there is none.", "C")] = None
    min_lift: Annotated[str | None, _least("1 is what independent sides give.", "X")] = None
    min_leverage: Annotated[str | None, _least("From -0.25 to 0.25.", "X")] = None
    min_conviction: Annotated[str | None, _least("1 is what independent sides give.", "X")] = None
    min_jaccard: Annotated[str | None, _least("From 0 to 1.", "X")] = None
    min_kulczynski: Annotated[str | None, _least("From 0 to 1.", "X")] = None
    min_zhang: Annotated[str | None, _least("From -1 to 1.", "X")] = None
    min_certainty: Annotated[str | None, _least("At most 1.", "X")] = None
    max_p_value: Annotated[str | None, _least("Fisher's, corrected for all possible rules.", "P")] = None
    max_raw_p_value: Annotated[str | None, _least("Fisher's, not corrected.", "P")] = None

    antecedent: Annotated[list[str] | None, _side("Only these on the left. Repeatable.", "ITEM")] = None
    antecedent_has: Annotated[list[str] | None, _side("Must be on the left. Repeatable.", "ITEM")] = None
    min_antecedent_length: Annotated[int | None, _side("At least N items on the left.", "N")] = None
    max_antecedent_length: Annotated[int | None, _side("At most N items on the left.", "N")] = None
    consequent: Annotated[list[str] | None, _side("Only these on the right. Repeatable.", "ITEM")] = None
    consequent_has: Annotated[list[str] | None, _side("Must be on the right. Repeatable.", "ITEM")] = None
    min_consequent_length: Annotated[int | None, _side("At least N items on the right.", "N")] = None
    max_consequent_length: Annotated[int | None, _side("At most N items on the right.", "N")] = None

    drop_redundant: Annotated[bool, _choice("Drop a rule if one with less on the left is as confident.")] = (
        False
    )
    recommend: Annotated[
        list[str] | None, _choice("What a basket with this item is likely to gain. Repeatable.", "ITEM")
    ] = None
    sort_by: Annotated[str | None, _choice(f"The best first, by one of {_MEASURES}.", "MEASURE")] = None
    limit: Annotated[int | None, _choice("Only the N best, by default by lift.", "N")] = None
    measure: Annotated[list[str] | None, _choice("Write only this measure. Repeatable.", "MEASURE")] = None


def rules(
    asked: QuestionOptions,
    wanted: RulesWanted,
    source: InputOptions,
    engine: EngineOptions,
    written: OutputOptions,
    file: Annotated[Path | None, BASKETS] = None,
    job: Annotated[str | None, Option(metavar="NAME", help="A complete job, in place of a file.")] = None,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Find the association rules of a file, or of a complete job."""
    output, format = written.output, format_for(written.output, written.format, or_report=True)
    check_writable(output, file)
    if file is not None and job is None:
        question, options = asked.question(), _options(vars(wanted), format)

        from apriori_home.mining.local import LocalRun
        from apriori_home.rules.finding import RuleFinder

        transactions = source.read(file)
        with progress_bar(wanted=True) as progress:
            run = LocalRun(transactions, question, engine.algorithm, engine.threads, progress, engine.device)
            finder = RuleFinder(run, options)
        _write(finder, options, output, format, name_of(file), _in_words(vars(wanted), question.describe()))
    elif job is not None and file is None:
        selecting = {name: getattr(asked, name) for name in ("min_support", *OF_THE_ITEMSET)}
        if (asked, source, engine) != (QuestionOptions(**selecting), InputOptions(), EngineOptions()):
            raise InputError(
                "a job is mined already; leave out --top-k, --target, and the options of input and engine"
            )
        options = _options(vars(wanted) | selecting, format)

        from apriori_cli.grid.session import stopping_in_order
        from apriori_home.store.results.api import connect

        with stopping_in_order(), connect(project) as results:
            mined = results.job(job)
            finder = mined.rule_finder(options)
            _write(finder, options, output, format, job, _in_words(vars(wanted) | selecting, mined.question))
    else:
        raise InputError("give either a FILE of baskets or --job NAME")


def _options(given: dict[str, Any], format: Format) -> RuleOptions:
    options = RuleOptions.of(**given)
    if format not in (Format.TABLE, Format.HTML) or given["measure"]:
        return options
    # A table has room only for the usual measures, and those that were asked about.
    shown = (*USUAL_MEASURES, *options.thresholds, options.ranked_by)
    return replace(options, measures=tuple(dict.fromkeys(shown)))


def _in_words(given: dict[str, Any], itemsets: str) -> str:
    from apriori_home.plots.wording import options_in_words

    return f"rules with {options_in_words(given)}; from {itemsets}"


def _write(
    finder: "RuleFinder",
    options: RuleOptions,
    output: Path | None,
    format: Format,
    source: str,
    question: str,
) -> None:
    from apriori_home.patterns.export import on_terminal
    from apriori_home.rules.export import room_to_write, write_rules

    def found() -> Generator["Rules", None, None]:
        """The bar is gone once the last rule is found, and so before ranked ones or a table are printed."""
        lines_scroll_by = on_terminal(output) and format is not Format.TABLE and not options.ranks
        with progress_bar(wanted=not lines_scroll_by) as progress:
            batches = finder.batches(room_to_write(output, format, options), progress)
            if not options.ranks:
                yield from batches
        yield from batches

    with closing(found()) as batches:
        if format is Format.HTML:
            from apriori_home.plots.report import About, report_rules

            n_rules = report_rules(batches, output, About(source, question), options.ranked_by)
        else:
            n_rules = write_rules(batches, output, format, ranked=options.ranks)
    if output or not n_rules:
        place = f" Wrote {output}." if output else ""
        logging.getLogger("apriori_home").info("Found %s.%s", counted(n_rules, "rule"), place)
