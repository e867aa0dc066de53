"""Who may download what. The app is for anyone; a job's files need a ticket that names one account."""

import hmac
import re
from pathlib import Path
from typing import Any

from sqlalchemy import Row

from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_server.builtin.contact import SAFE_NAME

sql = Queries("apriori_server.builtin", "transfers.sql")

_TICKET = re.compile(r"([0-9]{1,9})-[0-9a-f]{32}")


def ticket(account_id: int, key_hash: bytes, name: str) -> str:
    """BOINC sends no key with a download, so this goes into its URL."""
    return f"{account_id}-{hmac.digest(key_hash, name.encode(), 'sha256')[:16].hex()}"


def app_file(database: Database, folder: Path, name: str) -> Path | None:
    if not SAFE_NAME.fullmatch(name):
        return None
    with database.transaction() as connection:
        return _if_present(folder / name) if sql.is_app_file(connection, name=name).scalar() else None


def job_files(database: Database, folder: Path, asked: list[tuple[str, str]]) -> list[Path | bytes | None]:
    """For each name and ticket: a workunit's content or the data's path, if the account may have it."""
    tickets = [SAFE_NAME.fullmatch(name) and _TICKET.fullmatch(shown) for name, shown in asked]
    wanted = [
        (name, int(parts[1])) if parts else ("", 0) for (name, _), parts in zip(asked, tickets, strict=True)
    ]
    names, account_ids = map(list, zip(*wanted, strict=True))
    with database.quick_transaction() as connection:
        rows = sql.guarded_files(connection, names=names, account_ids=account_ids)
        allowed = {(row.name, row.account_id): row for row in rows}

    def file(row: Row[Any] | None, shown: str) -> Path | bytes | None:
        if row is None or not hmac.compare_digest(
            shown, ticket(row.account_id, bytes(row.key_hash), row.name)
        ):
            return None
        return _if_present(folder / row.name) if row.file is None else bytes(row.file)

    return [file(allowed.get(key), shown) for key, (_, shown) in zip(wanted, asked, strict=True)]


def _if_present(path: Path) -> Path | None:
    return path if path.is_file() else None
