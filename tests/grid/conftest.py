import itertools
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest
from psycopg2.extensions import parse_dsn

from apriori_cli.grid.session import create_project, open_session
from apriori_home.store.postgres.cluster import DATABASE, USER, Cluster
from apriori_server.settings import Settings
from grid.support import Bench, Commands, site_of


def _reachable_folder():
    """pytest's own folders are closed to the user who runs PostgreSQL for root."""
    with tempfile.TemporaryDirectory(prefix="apriori-test-") as name:
        Path(name).chmod(0o711)
        yield Path(name)


folder = pytest.fixture(_reachable_folder, name="folder")
cluster_folder = pytest.fixture(_reachable_folder, name="cluster_folder", scope="session")


@pytest.fixture(scope="session")
def kept_database(cluster_folder):
    """Makes empty databases, as an operator would have them, and returns their URLs."""
    cluster, numbers = Cluster(cluster_folder / "postgres"), itertools.count()
    cluster.create()
    sockets = cluster.acquire()

    def make():
        name = f"test_{next(numbers)}"
        with closing(
            psycopg2.connect(host=str(sockets), port=5432, user=USER, dbname=DATABASE)
        ) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return f"postgresql://{USER}@/{name}?host={sockets}&port=5432"

    yield make
    cluster.release()


@pytest.fixture
def new_database(kept_database):
    """Dropped after the test, or stopping the cluster would first force hundreds of files each to disk."""
    urls = []
    yield lambda: urls.append(kept_database()) or urls[-1]
    for url in urls:
        connection = psycopg2.connect(url, dbname="postgres")
        connection.autocommit = True
        connection.cursor().execute(f"DROP DATABASE {parse_dsn(url)['dbname']} WITH (FORCE)")
        connection.close()


@pytest.fixture
def project(tmp_path, new_database):
    return create_project(tmp_path / "project", new_database())


@pytest.fixture
def results_as_files(monkeypatch):
    """As if they were large."""
    monkeypatch.setattr("apriori_server.builtin.uploads.SMALL_BYTES", 0)


@pytest.fixture
def site_settings():
    return Settings()


@pytest.fixture
def bench(project, site_settings):
    with open_session(project.folder, serving=True) as session, site_of(session, site_settings) as http:
        yield Bench(session, http)


@pytest.fixture
def run(folder):
    """The command line, on a project with a private database."""
    commands = Commands(APRIORI_PROJECT=folder / "project")
    commands("init")
    return commands
