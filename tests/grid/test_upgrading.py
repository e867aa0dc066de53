"""A job that is under way when its project is upgraded."""

import io
from dataclasses import replace

from alembic import command
from alembic.config import Config

from apriori_home.store.jobs import partitions
from apriori_home.store.postgres import schema
from apriori_home.store.postgres.database import INTERNAL_SCHEMA, Database, copy
from grid.support import Bench, rows, site_of
from grid.test_trust import assert_right

NUMBERED = ["jobs", "queued_ranges", "workunits", "accounts", "hosts"]
TABLES = [*NUMBERED, "items", "releases", "app_versions", "offers", "tasks", "itemsets_1"]


def copy_into_old_schema(source, target):
    config = Config()
    config.set_main_option("script_location", str(schema._MIGRATIONS))
    with source.transaction() as new, target.transaction() as old:
        old.exec_driver_sql(f"CREATE SCHEMA {INTERNAL_SCHEMA}")
        config.attributes["connection"] = old
        command.upgrade(config, "0002")
        partitions.create(old, 1)
        for table in TABLES:
            columns, file = ", ".join(old.exec_driver_sql(f"TABLE {table}").keys()), io.BytesIO()
            copy(new, f"COPY {table} ({columns}) TO STDOUT", file)
            copy(old, f"COPY {table} FROM STDIN", io.BytesIO(file.getvalue()))
        for table in NUMBERED:
            old.exec_driver_sql(f"ALTER TABLE {table} ALTER id RESTART WITH 1000")


def test_it_goes_on_from_every_stage(bench, new_database, site_settings, results_as_files, monkeypatch):
    monkeypatch.setattr("apriori_validator.auditing.audit_rate", lambda *_: 0)
    bench.submit(workunits=7)
    one, two = bench.host(), bench.host()
    stored, decided, checked, reported, out = ((*one.fetch(wanted=1), *two.fetch(wanted=1)) for _ in range(5))
    for tasks, step in [(stored, bench.settle), (decided, bench.validate), (checked[:1], bench.validate)]:
        for host, task in zip((one, two), tasks, strict=False):
            host.hand_in(task)
        step()
    one.hand_in(reported[0])

    with Database(new_database(), "test") as database:
        copy_into_old_schema(bench.database, database)
        schema.install_schema(database, "project")
        session = replace(bench.session, database=database)
        with site_of(session, site_settings) as http:
            upgraded, one.http, two.http = Bench(session, http), http, http
            one.hand_in(out[0])
            for task in (checked[1], reported[1], out[1]):
                two.hand_in(task)
            upgraded.work_off(one, two)
            assert_right(upgraded)
            status = upgraded.status()
        assert status.verification.mode == "agreement"
        assert rows(database, "SELECT DISTINCT valid FROM standings") == [(status.workunits_done,)]
