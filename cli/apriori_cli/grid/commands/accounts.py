"""account invite, add, list, admit, role, link, revoke, restore and delete."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from apriori_cli.declaring import Argument, Option, group
from apriori_cli.grid.commands.project import DEFAULT_PORT
from apriori_cli.grid.options import DEFAULT_PROJECT, ProjectFolder
from apriori_home.errors import InputError
from apriori_server.roles import Role

if TYPE_CHECKING:
    from sqlalchemy import Connection


AccountName = Annotated[str, Argument(metavar="NAME", help="As `account list` shows it.")]
Days = Annotated[int, Option(min=1, max=365, metavar="N", help="For how long the link works.")]
SiteUrl = Annotated[
    str | None,
    Option(metavar="URL", help="The site's URL; by default, as `serve --url` last gave it."),
]


def invite(
    role: Annotated[
        Role,
        Option(help="Analysts see all results; operators also run the jobs."),
    ] = Role.VOLUNTEER,
    days: Days = 7,
    url: SiteUrl = None,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Print a link with which one person makes an account for the site and for BOINC."""
    from apriori_cli.grid.session import say
    from apriori_server import invitations

    if role is Role.VOLUNTEER:
        _refuse_on_stock(project, "invite only --role analyst or operator")
    site = _site_url(project, url)
    with _transaction(project) as connection:
        link = invitations.invite(connection, site, role, timedelta(days=days))
    print(link, flush=True)
    say(f"Whoever opens this link first, while `serve` runs, joins as {role}. It is not stored.")


def add(
    name: Annotated[str, Argument(metavar="NAME", help="A name for the new account.")],
    trusted: Annotated[
        bool, Option(help="For your own machines: their results need no second replica.")
    ] = False,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Make an account and print its key, which is shown only this once."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import add_account

    if not trusted:
        _refuse_on_stock(project, "add only --trusted")
    with _transaction(project) as connection:
        key = add_account(connection, name, trusted=trusted)
    print(key, flush=True)
    worker = ", or `APRIORI_TOKEN=KEY apriori-home work --url URL`" if trusted else ""
    say(f"This key is not stored. Use it with `boinccmd --project_attach URL KEY`{worker}.")


def list_(project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Show each account, with its valid results, failed tasks and credit."""
    from rich.console import Console
    from rich.table import Table

    from apriori_server.accounts import list_accounts, standing

    table = Table("name", "kind", "valid", "failed", "credit", "last seen", box=None, pad_edge=False)
    with _transaction(project) as connection:
        accounts = list_accounts(connection)
    for account in accounts:
        kind = standing(account) + ("" if account.role == Role.VOLUNTEER else f" {account.role}")
        seen = f"{account.seen_at:%Y-%m-%d %H:%M %Z}" if account.seen_at else "never"
        table.add_row(
            account.name, kind, f"{account.valid:,}", f"{account.failed:,}", f"{account.credit:,.2f}", seen
        )
    Console(markup=False, emoji=False).print(table)
    for account in accounts:
        if account.conviction:
            print(f"{account.name} was caught: {account.conviction}.")


def admit(name: AccountName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Let an account that signed up by itself have the data of private jobs."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import admit_account

    with _transaction(project) as connection:
        admit_account(connection, name)
    say(f"Admitted {name}. Sign-up does not check who owns an address.")


def role(
    name: AccountName,
    role: Annotated[Role, Argument(help="The new role.")],
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Change what an account may do on the site."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import set_role

    with _transaction(project) as connection:
        set_role(connection, name, role)
    say(f"The role of {name} is now {role}. Nothing checks who owns an address.")


def link(
    name: AccountName, days: Days = 1, url: SiteUrl = None, project: ProjectFolder = DEFAULT_PROJECT
) -> None:
    """Print a link that logs in to an account once, as for someone who forgot the password."""
    from apriori_cli.grid.session import say
    from apriori_server.invitations import link_to_account

    site = _site_url(project, url)
    with _transaction(project) as connection:
        made = link_to_account(connection, site, name, timedelta(days=days))
    print(made, flush=True)
    say(f"Whoever opens this link first takes over {name}. It is not stored.")


def revoke(name: AccountName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Make an account's key useless at once, and give its unfinished tasks to others."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import revoke_account

    with _transaction(project) as connection:
        revoke_account(connection, name)
    say(f"Revoked {name}. Its results that were already validated stay.")


def restore(name: AccountName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Let an account that was revoked or caught work again, as when its faulty machine is mended."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import restore_account

    with _transaction(project) as connection:
        restore_account(connection, name)
    say(f"Restored {name}.")


def delete(name: AccountName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Revoke an account for good, and erase its address, names and password."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import delete_account

    with _transaction(project) as connection:
        delete_account(connection, name)
    say(f"Deleted {name}. Its results that were already validated stay.")


def _refuse_on_stock(project: Path, remedy: str) -> None:
    from apriori_home.project import Project

    if Project.open(project).stock_folder:
        raise InputError(f"this project's volunteers sign up at the stock BOINC server; {remedy} here")


def _site_url(project: Path, given: str | None) -> str:
    from apriori_home.project import Project
    from apriori_server.settings import checked_url

    return checked_url(given or Project.open(project).public_url or f"http://127.0.0.1:{DEFAULT_PORT}/")


@contextmanager
def _transaction(project: Path) -> Iterator["Connection"]:
    from apriori_cli.grid.session import open_session

    with open_session(project) as session, session.database.transaction() as connection:
        yield connection


account = group(
    "Let people and trusted machines in, or shut them out.",
    invite,
    add,
    list_,
    admit,
    role,
    link,
    revoke,
    restore,
    delete,
)
