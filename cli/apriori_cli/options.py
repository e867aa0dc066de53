"""The groups of options that several commands share."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from apriori_cli.declaring import Argument, Option
from apriori_home.data.layout import Layout
from apriori_home.data.urls import is_url
from apriori_home.mining.question import Question
from apriori_home.mining.search import Algorithm, Processor, Target
from apriori_home.patterns.formats import Format

if TYPE_CHECKING:
    from apriori_home.data.transactions import Transactions


def options_of(heading: str) -> Callable[..., Option]:
    """Makes options that --help shows under this heading."""

    def option(help: str, metavar: str | None = None, *names: str) -> Option:
        return Option(help=help, metavar=metavar, names=names, heading=heading)

    return option


_input, _question, _engine, _output = map(options_of, ["Input", "Question", "Engine", "Output"])

DropItem = Annotated[list[str] | None, _input("Remove this item from the data. Repeatable.", "ITEM")]
Separator = Annotated[str | None, _input("What stands between items or cells, if that is not clear.", "CHAR")]
Encoding = Annotated[str | None, _input("The text encoding, if not UTF-8.", "NAME")]
MinLength = Annotated[int | None, _question("Only sets of at least N items.", "N")]
MaxLength = Annotated[int | None, _question("Only sets of at most N items.", "N")]


def given(options: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if value is not None}


class _Database(type(Path())):  # type: ignore[misc]
    """Stands for a URL where commands expect a path, which would fold its // and show its password."""

    url: str


def file_or_database(text: str) -> Path:
    """Parses the argument that goes with InputOptions."""
    if not is_url(text):
        return Path(text)
    database = _Database("the database")
    database.url = text
    return database


BASKETS = Argument(help="The baskets, or - for standard input.", parse=file_or_database)


@dataclass
class InputOptions:
    layout: Annotated[Layout | None, _input("How baskets lie in the file, where that is not clear.")] = None
    basket_column: Annotated[
        list[str] | None, _input("Column that names the basket. Repeatable.", "NAME")
    ] = None
    item_column: Annotated[str | None, _input("Column that names the item.", "NAME")] = None
    name_column: Annotated[str | None, _input("Column with the name to show for each item code.", "NAME")] = (
        None
    )
    weight_column: Annotated[
        str | None, _input("Column that says for how many baskets each stands.", "NAME")
    ] = None
    where: Annotated[
        list[str] | None,
        _input("Keep only rows like 'Country=France', 'Quantity>0' or 'InvoiceNo!~C*'. Repeatable.", "TEST"),
    ] = None
    drop_item: DropItem = None
    separator: Separator = None
    encoding: Encoding = None
    sheet: Annotated[str | None, _input("The sheet to read, if a workbook has several.", "NAME")] = None
    query: Annotated[
        str | None, _input("Read the rows of this query. FILE is then a database URL.", "SQL")
    ] = None

    def read(self, file: Path | str) -> "Transactions":
        from apriori_home.data.reading import read

        transactions = read(file.url if isinstance(file, _Database) else file, **given(self))
        logging.getLogger("apriori_home").info("%s", transactions.describe())
        return transactions


@dataclass
class QuestionOptions:
    min_support: Annotated[str | None, _question("Least share of baskets, as 0.01 or 1%.", "SHARE")] = None
    min_count: Annotated[int | None, _question("Least number of baskets.", "N")] = None
    top_k: Annotated[int | None, _question("The K commonest sets, and all that tie with the last.", "K")] = (
        None
    )
    target: Annotated[Target, _question("Which of the frequent sets.")] = Target.ALL
    min_length: MinLength = None
    max_length: MaxLength = None
    require: Annotated[list[str] | None, _question("Only sets with this item. Repeatable.", "ITEM")] = None
    exclude: Annotated[list[str] | None, _question("Only sets without this item. Repeatable.", "ITEM")] = None

    def question(self) -> Question:
        return Question.of(**given(self))


@dataclass
class EngineOptions:
    algorithm: Annotated[Algorithm, _engine("The engine, or a textbook algorithm.")] = Algorithm.AUTO
    device: Annotated[Processor, _engine("cuda mines on an NVIDIA GPU; auto on the CPU.")] = Processor.AUTO
    threads: Annotated[int | None, _engine("How many cores to use; all by default.", "N")] = None


@dataclass
class Destination:
    output: Annotated[
        Path | None, _output("Write here, not to standard output.", "FILE", "--output", "-o")
    ] = None

    def __post_init__(self) -> None:
        if self.output == Path("-"):
            self.output = None


@dataclass
class OutputOptions(Destination):
    format: Annotated[Format | None, _output("By default the extension of -o decides, else a table.")] = None
