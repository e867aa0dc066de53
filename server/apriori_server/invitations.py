"""Links that work once: one kind makes an account with a role, the other opens an account that exists."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.errors import InputError
from apriori_home.store.postgres.queries import Queries
from apriori_server.accounts import find_person, hash_key, new_key
from apriori_server.roles import Role

sql = Queries("apriori_server", "invitations.sql")

LIFETIME = timedelta(days=7)
PATH = "invitation"


def invite(
    connection: Connection, url: str, role: Role, lifetime: timedelta = LIFETIME, made_by: int | None = None
) -> str:
    """Returns its link into the site at `url`, which cannot be had again."""
    return _add(connection, url, role=role.value, account_id=None, made_by=made_by, lifetime=lifetime)


def link_to_account(connection: Connection, url: str, name: str, lifetime: timedelta = LIFETIME) -> str:
    """It logs in, with a new password if the account has one. Earlier such links stop working."""
    account = find_person(connection, name)
    if account.revoked_at is not None:
        raise InputError(f"the account {name!r} is revoked; `apriori-home account restore` lets it in again")
    return _add(connection, url, role=None, account_id=account.id, made_by=None, lifetime=lifetime)


def find_invitation(connection: Connection, token: str) -> Row[Any] | None:
    return sql.invitation(connection, token_hash=hash_key(token)).one_or_none()


def use_up(connection: Connection, invitation: Row[Any], account_id: int) -> None:
    """It never lowers a role."""
    withdraw(connection, invitation.id)
    if invitation.role:
        sql.grant_role(connection, account_id=account_id, role=invitation.role)


def withdraw(connection: Connection, invitation_id: int) -> None:
    sql.remove_invitation(connection, id=invitation_id)


def open_invitations(connection: Connection) -> Sequence[Row[Any]]:
    return sql.open_invitations(connection).all()


def _add(connection: Connection, url: str, **columns: object) -> str:
    token = new_key()
    sql.add_invitation(connection, token_hash=hash_key(token), **columns)
    # A browser sends what follows # to no server, so no proxy's log can hold it.
    return f"{url}{PATH}#{token}"
