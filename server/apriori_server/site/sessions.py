"""Who is visiting. A browser holds a random token; once it logs in, the database holds that token's hash."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.store.postgres.queries import Queries
from apriori_server.accounts import hash_key, new_key
from apriori_server.roles import Role

sql = Queries("apriori_server.site", "sessions.sql")

LIFETIME = timedelta(days=30)


@dataclass(frozen=True)
class Visitor:
    account_id: int | None = None
    role: Role | None = None  # None until logged in

    def has(self, role: Role) -> bool:
        return self.role is not None and self.role.covers(role)

    @property
    def is_staff(self) -> bool:
        return self.has(Role.ANALYST)

    @property
    def is_operator(self) -> bool:
        return self.has(Role.OPERATOR)


def may_see_results(visitor: Visitor, job: Row[Any]) -> bool:
    """That goes for its name, question and labels too."""
    return job.published or visitor.is_staff


def start_session(connection: Connection, account_id: int, *, by_key: bool = False) -> str:
    token = new_key()
    sql.start_session(
        connection, token_hash=hash_key(token), account_id=account_id, by_key=by_key, lifetime=LIFETIME
    )
    return token


def find_visitor(connection: Connection, token: str) -> Visitor:
    account = sql.visitor(connection, token_hash=hash_key(token)).one_or_none()
    return Visitor() if account is None else Visitor(account.id, Role(account.role))


def end_session(connection: Connection, token: str) -> None:
    sql.end_session(connection, token_hash=hash_key(token))
