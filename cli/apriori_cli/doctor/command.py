"""doctor."""

import sys
from typing import Annotated

from apriori_cli.declaring import Option
from apriori_cli.grid.options import DEFAULT_PROJECT, ProjectFolder


def doctor(
    project: ProjectFolder = DEFAULT_PROJECT,
    url: Annotated[
        str | None,
        Option(metavar="URL", help="The project's public URL. By default, the last `serve --url`."),
    ] = None,
) -> None:
    """Check the database, keys, app versions, public URL and disk, and say how to mend what fails."""
    from apriori_cli.doctor.checkup import check_up
    from apriori_cli.doctor.findings import Level

    failed = False
    for subject, finding in check_up(project, url):
        print(f"{finding.level:8}{subject}: {finding.text}", flush=True)
        failed |= finding.level == Level.FAILED
    sys.exit(int(failed))
