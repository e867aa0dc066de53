"""Real logins, on clusters that these tests start."""

import socket
from contextlib import closing

import psycopg2
import pytest
from psycopg2.errors import InsufficientPrivilege

import apriori_home as ah
from apriori_home.errors import AprioriError, InputError
from apriori_home.project import Project
from apriori_home.store.postgres import analysts
from apriori_home.store.postgres.database import Database
from grid.support import BASKETS, mined_locally, rows

FORBIDDEN = [
    "CREATE TABLE apriori.mine ()",
    "CREATE TABLE apriori_internal.mine ()",
    "CREATE TABLE public.mine ()",
    "CREATE TEMPORARY TABLE jobs ()",
    "CREATE SCHEMA mine",
    "SELECT lo_create(0)",
    "UPDATE apriori_internal.alembic_version SET version_num = 'x'",
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_an_analyst_can_ask_everything(bench, mined, command):
    mined(min_count=6, target="maximal").save_rules(min_confidence=0.9)
    mined("other", min_count=12)
    with ah.connect(command("analyst", "add", "reader").stdout.strip()) as results:
        job = results.job("job")
        assert [row["name"] for row in results.jobs()] == ["job", "other"]
        assert sorted(job.itemsets()) == mined_locally(min_count=6, target="maximal")
        expected = ah.mine(BASKETS, min_count=6).rules(min_confidence=0.9, sort_by="lift")
        assert (
            list(job.rules(min_confidence=0.9, sort_by="lift")) == list(job.saved_rules()) == list(expected)
        )
        assert job.counts().total == len(job.itemsets(minus="other")) < len(job.compare("other"))
        assert job.count_of("i1") is None and job.saving().rules == len(expected)
        for view in (
            "jobs",
            "items",
            "itemsets",
            "counts",
            "rules",
            "saved_rules",
            "supersets('job', '{i1}')",
        ):
            assert rows(results._database, f"SELECT * FROM apriori.{view}")
        with pytest.raises(AprioriError, match="cannot save"):
            job.save_rules()
        assert command("analyst", "list").stdout == "reader\n"
        command("analyst", "remove", "reader")
        with pytest.raises(AprioriError):
            job.itemsets()
    assert bench.sql("SELECT FROM pg_roles WHERE rolname = 'reader'") == []


def test_an_analyst_can_do_nothing_else(bench, mined):
    mined().save_rules()
    password = analysts.add_analyst(bench.database, "limited")
    tables = bench.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'apriori_internal'")
    reads = [f"SELECT FROM apriori_internal.{table}" for (table,) in tables if table != "alembic_version"]
    assert {("accounts",), ("tasks",)} <= set(tables)
    with closing(
        psycopg2.connect(analysts.analyst_url(bench.database.parameters(), "limited", password))
    ) as login:
        login.autocommit = True
        cursor = login.cursor()
        cursor.execute("SET default_transaction_read_only = off")
        for statement in [*reads, *FORBIDDEN]:
            with pytest.raises(InsufficientPrivilege):
                cursor.execute(statement)
    writable = "has_table_privilege('limited', oid, 'INSERT, UPDATE, DELETE, TRUNCATE')"
    assert (
        bench.sql(f"SELECT relname FROM pg_class WHERE relnamespace = 'apriori'::regnamespace AND {writable}")
        == []
    )
    pinned = "'search_path=apriori_internal, pg_temp' = ANY (proconfig)"
    assert set(bench.sql(f"SELECT {pinned} FROM pg_proc WHERE prosecdef")) == {(True,)}


def test_an_owner_who_may_not_make_roles_admits_an_existing_one(new_database, tmp_path):
    url = new_database()
    with Database(url, "administrator") as server:
        (name,), *_ = rows(server, "SELECT current_database()")
        rows(
            server,
            f"CREATE ROLE modest LOGIN; CREATE ROLE guest LOGIN; ALTER DATABASE {name} OWNER TO modest",
        )
        with Project.create(tmp_path / "project", f"{url}&user=modest").database() as database:
            with pytest.raises(AprioriError, match="--existing"):
                analysts.add_analyst(database, "newcomer")
            for taken_or_unfit in ("guest", 'x"; --', "pg_x"):
                with pytest.raises(InputError):
                    analysts.add_analyst(database, taken_or_unfit)
            with pytest.raises(InputError, match="no project"):
                ah.connect(f"{url}&user=guest")
            analysts.admit_analyst(database, "guest")
            with ah.connect(f"{url}&user=guest") as results:
                assert results.jobs() == []
            analysts.remove_analyst(database, "guest")
            assert analysts.list_analysts(database) == []
        assert rows(server, "SELECT FROM pg_roles WHERE rolname = 'guest'") == [()]


def test_a_private_database_opens_a_port_that_wants_a_password(run, folder):
    project, port = Project.open(folder / "project"), free_port()
    with socket.create_server(("127.0.0.1", port)):
        assert "--port" in run.error("analyst", "add", "reader", "--port", port)
    url = run("analyst", "add", "reader", "--port", port).stdout.strip()
    with project.database():
        with ah.connect(url) as results:
            assert results.jobs() == []
        for wrong in ({"password": "guess"}, {"user": "apriori"}):
            with pytest.raises(psycopg2.OperationalError, match="password authentication failed"):
                psycopg2.connect(url, **wrong)
    with socket.create_server(("127.0.0.1", port)):
        assert "is taken" in run("status").stderr


def test_the_url_holds_none_of_the_operators_secrets():
    settings = {"host": "db.example", "port": "6432", "user": "owner", "password": "secret", "sslkey": "/key"}
    url = analysts.analyst_url(settings | {"sslmode": "require"}, "reader", "new")
    assert url == "postgresql://reader:new@db.example:6432/owner?sslmode=require"
