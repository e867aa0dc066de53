"""Logins that can read the schema `apriori`, and nothing else."""

import re
import secrets
from urllib.parse import quote, urlencode

from psycopg2.errors import DependentObjectsStillExist, InsufficientPrivilege
from psycopg2.extensions import AsIs, encrypt_password
from sqlalchemy.exc import DBAPIError

from apriori_home.errors import AprioriError, InputError
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries

sql = Queries("apriori_home.store.postgres", "analysts.sql")

_NAME = re.compile(r"(?!pg_|public$|none$)[a-z][a-z0-9_.-]{0,62}")
# The other settings are the operator's own: a password, or files on this machine.
_SHARED_SETTINGS = ("host", "hostaddr", "port", "sslmode")


def add_analyst(database: Database, name: str) -> str:
    """Makes the login, and returns its password, of which the server sees only a hash."""
    role, password = _role(name), secrets.token_urlsafe(24)
    with database.transaction() as connection:
        if sql.role(connection, name=name).one_or_none():
            raise InputError(
                f"PostgreSQL already has a role {name!r}; choose another name, or admit it with --existing"
            )
        hashed = encrypt_password(password, name, connection.connection.dbapi_connection, "scram-sha-256")
        try:
            sql.create_login(connection, role=role, hashed=hashed, mark=sql.mark(connection).scalar())
        except DBAPIError as error:
            if not isinstance(error.orig, InsufficientPrivilege):
                raise
            raise AprioriError(
                "the project's database user may not make roles; "
                "have an administrator make the login, and admit it with --existing"
            ) from None
        sql.admit(connection, role=role)
    return password


def admit_analyst(database: Database, name: str) -> None:
    """For a login that an administrator made. It keeps whatever other rights it has."""
    role = _role(name)
    with database.transaction() as connection:
        if sql.role(connection, name=name).one_or_none() is None:
            raise InputError(f"PostgreSQL has no role {name!r}; leave out --existing to make it")
        sql.admit(connection, role=role)


def list_analysts(database: Database) -> list[str]:
    with database.transaction() as connection:
        return list(sql.analysts(connection).scalars())


def remove_analyst(database: Database, name: str) -> None:
    """A login that `add_analyst` made is dropped. Any other only loses its access."""
    if name not in list_analysts(database):
        raise InputError(f"there is no analyst named {name!r}; `apriori-home analyst list` shows them")
    role = _role(name)
    with database.transaction() as connection:
        sql.shut_out(connection, role=role)
        is_ours = sql.role(connection, name=name).one().mark == sql.mark(connection).scalar()
    if is_ours:
        try:
            with database.transaction() as connection:
                sql.drop_login(connection, role=role)
        except DBAPIError as error:
            if not isinstance(error.orig, DependentObjectsStillExist):
                raise
            raise AprioriError(
                f"{name!r} is shut out, but has been given other rights; revoke those and DROP ROLE in SQL"
            ) from None


def analyst_url(settings: dict[str, str], name: str, password: str) -> str:
    """`settings` are libpq's, for the project's own user."""
    database = quote(settings.get("dbname") or settings.get("user", ""), safe="")
    shared = {key: settings[key] for key in _SHARED_SETTINGS if key in settings}
    place = ""
    if re.fullmatch(r"[\w.-]+", shared.get("host", "")):
        place = ":".join(shared.pop(key) for key in ("host", "port") if key in shared)
    return f"postgresql://{name}:{password}@{place}/{database}?{urlencode(shared, quote_via=quote)}".rstrip(
        "?"
    )


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name an analyst; use up to 63 small letters, digits, '.', '-' and '_'"
        )


def _role(name: str) -> AsIs:
    check_name(name)
    return AsIs(f'"{name}"')
