"""Installs the schema, and checks that a database has the one this program expects."""

from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from apriori_home.errors import AprioriError, InputError
from apriori_home.store.postgres.database import INTERNAL_SCHEMA, Database, first_line

_MIGRATIONS = Path(__file__).parent.with_name("migrations")


def install_schema(database: Database, project_id: str) -> None:
    # Alembic takes longer to import than most commands take to run.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        with database.transaction() as connection:
            connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {INTERNAL_SCHEMA}")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            _claim(connection, project_id)
    except DBAPIError as error:
        raise AprioriError(
            f"cannot set up the database ({first_line(error.orig)}); give the URL of one that its user owns"
        ) from None
    except CommandError:
        raise AprioriError("the database was made by a newer apriori-home; upgrade this one") from None


def check_schema(database: Database) -> None:
    """Closes the database if the check fails."""
    newest = max(path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/*.py"))
    try:
        with database.transaction() as connection:
            if connection.exec_driver_sql("SELECT to_regclass('alembic_version')").scalar() is None:
                raise InputError("this database holds no project that its user may read; check the URL")
            if connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() != newest:
                raise AprioriError("the database is of another version; upgrade it with `apriori-home init`")
    except BaseException:
        database.close()
        raise


def _claim(connection: Connection, project_id: str) -> None:
    """Its tables name files in one project's folder, so a second project would lose that one's work."""
    parameters = {"id": project_id}
    connection.exec_driver_sql("INSERT INTO project (id) VALUES (%(id)s) ON CONFLICT DO NOTHING", parameters)
    if connection.exec_driver_sql("SELECT id FROM project").scalar() != project_id:
        raise InputError("this database belongs to another project; give the URL of an empty one")
