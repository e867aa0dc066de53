"""The commands that read finished jobs, and admit those who may."""

import sys
from dataclasses import dataclass
from typing import Annotated

from apriori_cli.declaring import Argument, Option, group
from apriori_cli.grid.options import DEFAULT_PROJECT, JobName, ProjectFolder
from apriori_cli.options import OutputOptions, options_of
from apriori_cli.rules import RulesWanted

AnalystName = Annotated[str, Argument(metavar="NAME", help="The name of the database login.")]


_choosing, _instead = map(options_of, ["Which rows", "Instead of itemsets"])


@dataclass
class Choice:
    contains: Annotated[
        list[str] | None, _choosing("Only those with this item, in the same letter case. Repeatable.", "ITEM")
    ] = None
    within: Annotated[list[str] | None, _choosing("Only sets made of these items. Repeatable.", "ITEM")] = (
        None
    )
    minus: Annotated[str | None, _choosing("Only sets that this other job does not list.", "JOB")] = None
    min_length: Annotated[int | None, _choosing("Only sets of at least N items.", "N")] = None
    max_length: Annotated[int | None, _choosing("Only sets of at most N items.", "N")] = None
    antecedent_has: Annotated[
        list[str] | None, _choosing("Only rules with this item on the left. Repeatable.", "ITEM")
    ] = None
    consequent_has: Annotated[
        list[str] | None, _choosing("Only rules with this item on the right. Repeatable.", "ITEM")
    ] = None
    sort_by: Annotated[str | None, _choosing("count, shortest or longest; for rules, a measure.", "KEY")] = (
        None
    )
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Only the first N.", heading="Which rows")
    ] = None
    offset: Annotated[int | None, _choosing("Skip the first N.", "N")] = None


@dataclass
class Instead:
    count: Annotated[bool, _instead("How many itemsets of each length it found.")] = False
    count_of: Annotated[
        list[str] | None, _instead("How many baskets hold these items. Repeatable.", "ITEM")
    ] = None
    compare: Annotated[str | None, _instead("Its sets beside those of this other job.", "JOB")] = None
    rules: Annotated[bool, _instead("The rules that `save-rules` stored.")] = False
    recommend: Annotated[
        list[str] | None,
        _instead("What a basket of these items is likely to gain. Repeatable.", "ITEM"),
    ] = None


def query(
    name: JobName,
    choice: Choice,
    instead: Instead,
    writing: OutputOptions,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Read a complete job's itemsets or saved rules."""
    from apriori_cli.grid.jobs.answering import answer
    from apriori_cli.grid.session import open_session

    options = (vars(instead) | vars(choice)).items()
    given = {option: value for option, value in options if value is not None and value is not False}
    with open_session(project) as session:
        answer(session, name, writing, given)


def save_rules(
    name: JobName,
    wanted: RulesWanted,
    min_support: Annotated[str | None, Option(metavar="SHARE", help="Above the job's own.")] = None,
    min_count: Annotated[int | None, Option(metavar="N", help="Above the job's own.")] = None,
    max_length: Annotated[int | None, Option(metavar="N", help="Of both sides together.")] = None,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Find a complete job's rules and store them, for SQL and `query --rules`. Earlier ones are replaced."""
    from apriori_cli.grid.session import open_session, say
    from apriori_home.store.results.api import Results
    from apriori_home.wording import counted

    asked = vars(wanted).copy()
    asked.update(min_support=min_support, min_count=min_count, max_length=max_length)
    with open_session(project) as session:
        n_rules = Results(session.database).job(name).save_rules(**asked)
    say(f"Saved {counted(n_rules, 'rule')}; `query --rules` and the view apriori.rules show them.")


def sql(
    statement: Annotated[
        str | None, Argument(help="By default, statements are read from the terminal.")
    ] = None,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Run psql on the project's database, with views such as jobs, itemsets and rules at hand."""
    from apriori_cli.grid.session import open_session
    from apriori_home.store.postgres.shell import run_psql

    with open_session(project) as session:
        status = run_psql(session.database, statement)
    sys.exit(min(abs(status), 1))


def add(
    name: AnalystName,
    port: Annotated[
        int | None,
        Option(min=1, max=65535, metavar="N", help="The private database's port on loopback; at first 8643."),
    ] = None,
    existing: Annotated[bool, Option(help="Admit a login that the database's administrator made.")] = False,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Make a read-only login and print its URL, which is shown only this once."""
    from apriori_cli.grid.session import open_session, say
    from apriori_home.errors import InputError
    from apriori_home.store.postgres import analysts, cluster

    analysts.check_name(name)
    with open_session(project) as session:
        settings, is_private = session.database.parameters(), session.project.database_url is None
        if is_private:
            port = cluster.Cluster(session.project.cluster_folder).open_to_analysts(port)
            settings |= {"host": cluster.LOOPBACK, "port": str(port)}
        elif port is not None:
            raise InputError("this project's database is not its private one; leave out --port")
        # Anew, since opening the port may have restarted the server.
        with session.project.database() as database:
            if existing:
                analysts.admit_analyst(database, name)
            else:
                print(analysts.analyst_url(settings, name, analysts.add_analyst(database, name)))
    say(
        f"{name} can read all jobs' results"
        + (", on this machine and while `serve` runs." if is_private else ".")
    )


def list_(project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Show who may read the results."""
    from apriori_cli.grid.session import open_session
    from apriori_home.store.postgres.analysts import list_analysts

    with open_session(project) as session:
        for name in list_analysts(session.database):
            print(name)


def remove(name: AnalystName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Shut an analyst out, at once."""
    from apriori_cli.grid.session import open_session, say
    from apriori_home.store.postgres.analysts import remove_analyst

    with open_session(project) as session:
        remove_analyst(session.database, name)
    say(f"{name} can no longer read anything.")


analyst = group("Give analysts a login to the database, or shut them out.", add, list_, remove)
