"""Releases of the app on the built-in grid. A job keeps the release number that it was submitted with."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from apriori_home.errors import InputError
from apriori_home.grid.apps import AppFile, Release
from apriori_home.store.postgres.queries import Queries
from apriori_server import signing

sql = Queries("apriori_server.builtin")


def publish(connection: Connection, release: Release, keys: Path, offer: Callable[[str, bytes], None]) -> int:
    """`offer` puts a file up for download."""
    files = {file.path.name: file for version in release.versions for file in version.files}
    signatures = {name: _signature(file, keys) for name, file in files.items()}
    for name, file in files.items():
        offer(name, file.path.read_bytes())
    sql.lock_releases(connection)
    newest = sql.newest_release(connection, sources=release.sources).scalar()
    published = {
        (row.platform, row.plan_class): row.files for row in sql.versions_of(connection, number=newest)
    }
    given = {
        (version.platform, version.plan_class): [
            _described(file, signatures[file.path.name]) for file in version.files
        ]
        for version in release.versions
    }
    number = newest
    # Clients remember a version's files by its number, so other files need another number.
    if number is None or any(published.get(key, given[key]) != given[key] for key in given):
        number = sql.add_release(connection, sources=release.sources).scalar_one()
    for (platform, plan_class), described in (published | given).items():
        sql.add_app_version(
            connection, number=number, platform=platform, plan_class=plan_class, files=json.dumps(described)
        )
    return int(number)


def _signature(file: AppFile, keys: Path) -> str:
    content = file.path.read_bytes()
    if file.signature is None:
        if not (keys / signing.PRIVATE_KEY).exists():
            raise InputError(
                "the app is unsigned and the signing key is not on this server; "
                "run `app build DIR` and `app sign DIR` where the key is, then `app publish DIR` here"
            )
        return signing.sign(keys / signing.PRIVATE_KEY, content)
    if not signing.is_signed(signing.public_key(keys), content, file.signature):
        raise InputError(f"{file.path} was not signed with this project's key; run `app sign` with that key")
    return file.signature


def _described(file: AppFile, signature: str) -> dict[str, Any]:
    return {
        "name": file.path.name,
        "open_name": file.open_name,
        "bytes": file.path.stat().st_size,
        "signature": signature,
    }
