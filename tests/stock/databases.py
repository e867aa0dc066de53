import psycopg2
import pytest
from psycopg2.extensions import parse_dsn

from grid.conftest import new_database as kept_database  # noqa: F401


@pytest.fixture
def new_database(kept_database):  # noqa: F811
    """Dropped after the test, or stopping the cluster would first force hundreds of files each to disk."""
    urls = []
    yield lambda: urls.append(kept_database()) or urls[-1]
    for url in urls:
        connection = psycopg2.connect(url, dbname="postgres")
        connection.autocommit = True
        connection.cursor().execute(f"DROP DATABASE {parse_dsn(url)['dbname']} WITH (FORCE)")
        connection.close()
