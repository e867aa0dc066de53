"""Is the database fit to hold a project?"""

from sqlalchemy import Connection

from apriori_home.errors import AprioriError
from apriori_home.store.postgres.queries import Queries
from apriori_home.wording import rough_size

sql = Queries("apriori_home.store.postgres", "health.sql")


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
