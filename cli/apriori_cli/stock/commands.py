"""stock install."""

from pathlib import Path
from typing import Annotated

from apriori_cli.declaring import Argument, group
from apriori_cli.grid.options import DEFAULT_PROJECT, ProjectFolder


def install(
    folder: Annotated[
        Path, Argument(metavar="BOINC_PROJECT", help="The folder that BOINC's make_project made.")
    ],
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Install the app and its daemons in a stock project, and send all new jobs there. Safe to repeat."""
    from apriori_cli.grid.session import open_session
    from apriori_cli.stock.moving import move_to_stock

    with open_session(project) as session:
        move_to_stock(session, folder.resolve())


stock = group("Run the project's jobs on the stock BOINC server.", install)
