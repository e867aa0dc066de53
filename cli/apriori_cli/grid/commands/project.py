"""init, serve and work."""

from typing import Annotated

from apriori_cli.declaring import Option
from apriori_cli.grid.options import DEFAULT_PROJECT, LogFormat, ProjectFolder
from apriori_home.errors import InputError

DEFAULT_PORT = 8642


def init(
    project: ProjectFolder = DEFAULT_PROJECT,
    database: Annotated[
        str | None,
        Option(
            envvar="APRIORI_DATABASE",
            metavar="URL",
            help="A PostgreSQL database of yours. By default the project gets a private one.",
        ),
    ] = None,
) -> None:
    """Make a project, or bring one up to date after an upgrade."""
    from apriori_cli.grid.session import create_project, say

    made = create_project(project, database)
    say(f"The project is in {made.folder}. Next: `apriori-home submit`, then `serve` or `work`.")
    if made.cluster_folder.is_symlink():
        say(f"PostgreSQL's user cannot reach it, so the database is in {made.cluster_folder.resolve()}.")


def serve(
    project: ProjectFolder = DEFAULT_PROJECT,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address to listen on; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = DEFAULT_PORT,
    url: Annotated[
        str | None, Option(metavar="URL", help="The project's public URL, if a proxy stands before it.")
    ] = None,
    open_signup: Annotated[
        bool,
        Option(help="Let anyone make an account, and so download --public jobs' data."),
    ] = False,
    poll_seconds: Annotated[int, Option(min=1, help="How often BOINC clients are asked to call.")] = 30,
    log_format: Annotated[LogFormat, Option(help="json writes one object a line.")] = LogFormat.TEXT,
) -> None:
    """Run the BOINC project and its site until Ctrl-C: hand out work, check results and store them."""
    from apriori_cli.grid.running.serving import serve_project
    from apriori_server.settings import Settings

    serve_project(project, Settings(url, open_signup, poll_seconds), host, port, log_format)


def work(
    project: ProjectFolder = DEFAULT_PROJECT,
    url: Annotated[
        str | None, Option(metavar="URL", help="Work for the project at this URL, from another machine.")
    ] = None,
    token: Annotated[
        str | None,
        Option(
            envvar="APRIORI_TOKEN",
            metavar="KEY",
            help="For --url: the key from `account add NAME --trusted`.",
        ),
    ] = None,
    threads: Annotated[int | None, Option(min=1, max=512, help="By default, one per core.")] = None,
    stay: Annotated[bool, Option(help="Wait for new jobs when none is running.")] = False,
) -> None:
    """Mine the project's workunits on this machine, as a trusted host, until no job is running."""
    from apriori_cli.grid.running.working import work_for, work_here
    from apriori_home.mining.threads import usable_cores

    threads = threads or usable_cores()
    if url is None:
        work_here(project, threads, stay=stay)
    elif token is None:
        raise InputError(
            "--url needs a token; set APRIORI_TOKEN to the key from `account add NAME --trusted`"
        )
    else:
        work_for(url, token.strip(), threads, stay=stay)
