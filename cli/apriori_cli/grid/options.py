"""Options that several of the grid's commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from apriori_cli.declaring import Argument, Option

DEFAULT_PROJECT = Path("apriori-project")


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


ProjectFolder = Annotated[Path, Option(envvar="APRIORI_PROJECT", metavar="DIR", help="The project's folder.")]
JobName = Annotated[str, Argument(metavar="NAME", help="The job's name.")]
CountOnly = Annotated[bool, Option(help="Count the itemsets by length, and list none.")]
WorkunitSeconds = Annotated[
    float | None,
    Option(
        metavar="S",
        help="CPU time of one workunit. By default a hundredth of the job, from 1 to 600 seconds.",
    ),
]
Workunits = Annotated[int | None, Option(metavar="N", help="Cut the job into about this many workunits.")]
Contains = Annotated[
    list[str] | None, Option(metavar="ITEM", help="Only itemsets with this item. May be repeated.")
]
Limit = Annotated[int | None, Option(min=1, metavar="N", help="Only the N commonest itemsets.")]
