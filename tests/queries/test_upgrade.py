from alembic import command
from alembic.config import Config

from apriori_home.store.postgres import schema
from apriori_home.store.postgres.database import INTERNAL_SCHEMA, Database
from apriori_home.store.results.api import Results
from grid.support import rows

OLD_JOB = """
INSERT INTO jobs (name, state, question, baskets, listing,
                  assignment, app_version, workunit_seconds, deadline, finished_at)
VALUES ('old', 'complete', 'closed itemsets', 4, true,
        '{"search": {"min_count": 2, "target": "closed", "min_length": 1, "max_length": null,
                     "required": [], "excluded": []}}', 100, 1, '1h', now());
INSERT INTO items VALUES (1, 0, 'jam', 1), (1, 1, 'tea', 0);
INSERT INTO counts VALUES (1, 1, 1), (1, 2, 1);
CREATE TABLE itemsets_1 PARTITION OF itemsets FOR VALUES IN (1);
CREATE INDEX ON itemsets_1 USING gin (item_ids);
INSERT INTO itemsets VALUES (1, 1, 3, '{1}'), (1, 1, 2, '{0,1}');
CREATE VIEW public.own AS SELECT count FROM apriori.itemsets;
GRANT SELECT ON apriori.itemsets TO pg_monitor
"""


def test_an_older_database_keeps_its_jobs_views_and_grants(new_database):
    with Database(new_database(), "test") as database:
        config = Config()
        config.set_main_option("script_location", str(schema._MIGRATIONS))
        with database.transaction() as connection:
            connection.exec_driver_sql(f"CREATE SCHEMA {INTERNAL_SCHEMA}")
            config.attributes["connection"] = connection
            command.upgrade(config, "0002")
        rows(database, OLD_JOB)
        schema.install_schema(database, "project")
        job = Results(database).job("old")
        assert list(job.itemsets("tea", limit=5)) == [(("tea",), 3), (("jam", "tea"), 2)]
        assert job.count_of("jam") == 2
        assert rows(database, "SELECT sum(count) FROM public.own") == [(5,)]
        assert rows(database, "SELECT has_table_privilege('pg_monitor', 'apriori.itemsets', 'SELECT')") == [
            (True,)
        ]
