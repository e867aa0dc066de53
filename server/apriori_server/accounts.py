"""Accounts and their keys. The database holds only hashes; a trusted account's key is its token."""

import hashlib
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row

from apriori_home.atomic import write_atomically
from apriori_home.errors import InputError
from apriori_home.store.jobs.revoking import shut_out
from apriori_home.store.postgres.queries import Queries
from apriori_server.roles import Role

sql = Queries("apriori_server", "accounts.sql")

MAX_NAME_LENGTH = 254
MAX_DISPLAY_NAME_LENGTH = 50
MIN_PASSWORD_LENGTH = 8
# The account under which `work` runs on the project's own machine. It is no person, and has no role.
_OPERATOR = "operator"
_OPERATOR_KEY = "operator.key"
_SALT_BYTES = 16


def new_key() -> str:
    return secrets.token_hex(16)


def hash_key(key: str) -> bytes:
    """Keys are random and long, so a fast hash is enough."""
    return hashlib.sha256(key.encode()).digest()


def is_valid_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()


def is_email(name: str) -> bool:
    return "@" in name and is_valid_name(name)


def is_valid_display_name(name: str) -> bool:
    """It is public, so it must not be an e-mail address."""
    return 0 < len(name) <= MAX_DISPLAY_NAME_LENGTH and name.isprintable() and "@" not in name


def hash_password(email: str, password: str) -> str:
    """As BOINC does before it sends one, so that one password serves there and on the site."""
    return hashlib.md5((password + email.lower()).encode(), usedforsecurity=False).hexdigest()


def add_account(connection: Connection, name: str, *, trusted: bool) -> str:
    """Returns its key, which cannot be had again."""
    if not is_valid_name(name):
        raise InputError(f"{name!r} cannot name an account; use 1 to {MAX_NAME_LENGTH} printable characters")
    key = new_key()
    if not _insert(connection, name, key, trusted=trusted):
        raise InputError(f"there already is an account named {name!r}; choose another name")
    return key


def sign_up(connection: Connection, email: str, password_hash: str, display_name: str = "") -> str | None:
    """The new account's key, or that of the old one if the password is right."""
    salt = secrets.token_bytes(_SALT_BYTES)
    key = _key_from_password(password_hash, salt)
    shown = display_name if is_valid_display_name(display_name) else None
    is_new = _insert(connection, email, key, salt=salt, display_name=shown)
    return key if is_new else log_in(connection, email, password_hash)


def log_in(connection: Connection, email: str, password_hash: str) -> str | None:
    key = candidate_key(connection, email, password_hash)
    account = account_of_key(connection, key)
    return key if account is not None and account.revoked_at is None else None


def candidate_key(connection: Connection, email: str, password_hash: str) -> str:
    """It is the account's if the password is right. It takes as long if there is no such account."""
    account = sql.account_by_name(connection, name=email).one_or_none()
    salt = account and account.password_salt
    return _key_from_password(password_hash, bytes(salt) if salt else secrets.token_bytes(_SALT_BYTES))


def account_of_key(connection: Connection, key: str) -> Row[Any] | None:
    """Also one that is revoked."""
    return sql.account_by_key(connection, key_hash=hash_key(key), machine=_OPERATOR).one_or_none()


def set_password(connection: Connection, account_id: int, password_hash: str) -> None:
    """The key changes with it, and whoever was logged in no longer is."""
    salt = secrets.token_bytes(_SALT_BYTES)
    key_hash = hash_key(_key_from_password(password_hash, salt))
    sql.set_password(connection, account_id=account_id, salt=salt, key_hash=key_hash)
    sql.close_doors(connection, account_id=account_id)


def set_profile(connection: Connection, account_id: int, display_name: str, *, listed: bool = True) -> None:
    check_display_name(display_name)
    sql.set_profile(connection, account_id=account_id, display_name=display_name or None, listed=listed)


def check_display_name(name: str) -> None:
    if name and not is_valid_display_name(name):
        raise InputError(
            f"a public name has at most {MAX_DISPLAY_NAME_LENGTH} printable characters, and no @; "
            "choose another, or leave it empty"
        )


def set_role(connection: Connection, name: str, role: Role) -> None:
    sql.set_role(connection, account_id=find_person(connection, name).id, role=role.value)


def has_operator(connection: Connection) -> bool:
    return bool(sql.has_operator(connection).scalar())


def list_accounts(connection: Connection, limit: int | None = None, offset: int = 0) -> Sequence[Row[Any]]:
    return sql.accounts(connection, limit=limit, offset=offset).all()


def standing(account: Row[Any]) -> str:
    """One word for a row of `list_accounts`."""
    kinds = {"caught": account.conviction, "revoked": account.revoked, "trusted": account.trusted}
    return next(filter(kinds.get, kinds), "invited" if account.invited else "stranger")


def admit_account(connection: Connection, name: str) -> None:
    """Lets one that signed up by itself see private jobs."""
    sql.admit_account(connection, account_id=find_account(connection, name).id)


def revoke_account(connection: Connection, name: str) -> None:
    """Its unfinished and unconfirmed tasks go to others. What was validated stays."""
    account_id = find_person(connection, name).id
    shut_out(connection, account_id)
    sql.close_doors(connection, account_id=account_id)


def restore_account(connection: Connection, name: str) -> None:
    account_id = find_account(connection, name).id
    sql.restore_account(connection, account_id=account_id)
    sql.close_doors(connection, account_id=account_id)


def delete_account(connection: Connection, name: str) -> None:
    """Its number stays, so that an audit can still convict it and withdraw its results."""
    revoke_account(connection, name)
    sql.erase_account(connection, account_id=find_account(connection, name).id)


def find_person(connection: Connection, name: str) -> Row[Any]:
    if name == _OPERATOR:
        raise InputError(f"`work` on this machine uses the account {name!r}; name another")
    return find_account(connection, name)


def find_account(connection: Connection, name: str) -> Row[Any]:
    account = sql.account_by_name(connection, name=name).one_or_none() if is_valid_name(name) else None
    if account is None:
        raise InputError(f"there is no account named {name!r}; `apriori-home account list` shows them")
    return account


def operator_key(connection: Connection, keys: Path) -> str:
    """Made on first use."""
    path = keys / _OPERATOR_KEY
    if not path.exists():
        write_atomically(path, new_key().encode())
    key = path.read_text()
    sql.set_operator_key(connection, name=_OPERATOR, key_hash=hash_key(key))
    return key


def _insert(
    connection: Connection,
    name: str,
    key: str,
    *,
    trusted: bool = False,
    salt: bytes | None = None,
    display_name: str | None = None,
) -> bool:
    """An account without a password was made by the operator, and so is invited."""
    added = sql.add_account(
        connection,
        name=name,
        key_hash=hash_key(key),
        salt=salt,
        trusted=trusted,
        invited=salt is None,
        display_name=display_name,
    )
    return added.scalar() is not None


def _key_from_password(password_hash: str, salt: bytes) -> str:
    """BOINC asks for the key at each log-in. Deriving it means that it need not be stored."""
    return hashlib.scrypt(password_hash.encode(), salt=salt, n=2**14, r=8, p=1, dklen=16).hex()
