"""Is the database fit to hold a project, and how much room has it?"""

import os
import shutil
from pathlib import Path

from sqlalchemy import Connection

from apriori_home.errors import AprioriError
from apriori_home.grid.protocol import LOOPBACK_HOSTS
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Queries
from apriori_home.wording import rough_size

sql = Queries("apriori_home.store.postgres", "health.sql")

_LARGEST_TABLE_BYTES = 32 << 40
_USUAL_FOLDER = "/var/lib/postgresql"


def describe_database(connection: Connection, project_id: str) -> str:
    """Raises unless it is fit."""
    facts = sql.database_facts(connection).one()
    if facts.project_id != project_id:
        raise AprioriError("it belongs to another project; restore the folder and database of one backup")
    if facts.read_only:
        raise AprioriError("it is read-only; put the URL of the primary server in project.json")
    if not facts.durable:
        raise AprioriError("a power cut could lose or damage results; turn on fsync and synchronous_commit")
    return f"PostgreSQL {facts.version.split()[0]} holds {rough_size(facts.bytes)}, and its schema is current"


def free_bytes(database: Database) -> int:
    """On its disk. That of another machine cannot be seen, so there it is the size of the largest table."""
    host = database.parameters().get("host", "/")
    if not (host.startswith("/") or host in LOOPBACK_HOSTS):
        return _LARGEST_TABLE_BYTES
    with database.transaction() as connection:
        folder = Path(sql.data_folder(connection).scalar() or _USUAL_FOLDER)
    # It may be closed to this user, or lie in a container.
    return shutil.disk_usage(
        next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    ).free
