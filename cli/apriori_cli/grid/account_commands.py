"""account add, list and revoke."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from apriori_cli.grid.options import DEFAULT_PROJECT, ProjectFolder

if TYPE_CHECKING:
    from sqlalchemy import Connection

app = typer.Typer(help="Let volunteers and trusted machines in, or shut them out.", no_args_is_help=True)

AccountName = Annotated[str, typer.Argument(metavar="NAME")]


@app.command()
def add(
    name: AccountName,
    trusted: Annotated[
        bool, typer.Option("--trusted", help="For your own machines: their results need no second replica.")
    ] = False,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Make an account and print its key, which is shown only this once."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import add_account

    with _transaction(project) as connection:
        key = add_account(connection, name, trusted=trusted)
    print(key, flush=True)
    worker = ", or `APRIORI_TOKEN=KEY apriori-home work --url URL`" if trusted else ""
    say(f"This key is not stored. Use it with `boinccmd --project_attach URL KEY`{worker}.")


@app.command("list")
def list_(project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Show each account, with its valid and invalid results in the jobs that exist."""
    from rich.console import Console
    from rich.table import Table

    from apriori_server.accounts import list_accounts

    table = Table("name", "kind", "valid", "invalid", "last seen", box=None, pad_edge=False)
    with _transaction(project) as connection:
        for account in list_accounts(connection):
            kind = "revoked" if account.revoked else "trusted" if account.trusted else "volunteer"
            seen = f"{account.seen_at:%Y-%m-%d %H:%M %Z}" if account.seen_at else "never"
            table.add_row(account.name, kind, f"{account.valid:,}", f"{account.invalid:,}", seen)
    Console(markup=False, emoji=False).print(table)


@app.command()
def revoke(name: AccountName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Make an account's key useless at once, and give its unfinished tasks to others."""
    from apriori_cli.grid.session import say
    from apriori_server.accounts import revoke_account

    with _transaction(project) as connection:
        revoke_account(connection, name)
    say(f"Revoked {name}. Its results that were already validated stay.")


@contextmanager
def _transaction(project: Path) -> Iterator["Connection"]:
    from apriori_cli.grid.session import open_session

    with open_session(project) as session, session.database.transaction() as connection:
        session.builtin_grid("manage accounts on that server's own pages")
        yield connection
