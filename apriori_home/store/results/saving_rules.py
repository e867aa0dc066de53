"""Stores a job's rules, in place of those it had."""

import json
from collections.abc import Callable, Mapping

from sqlalchemy import Connection

from apriori_home.errors import AprioriError
from apriori_home.mining.planning import Room
from apriori_home.rules.finding import RuleFinder
from apriori_home.rules.options import Measure
from apriori_home.rules.rules import Rules
from apriori_home.store.jobs import partitions
from apriori_home.store.jobs.lifecycle import changed_meanwhile, deleted_meanwhile
from apriori_home.store.postgres.copying import array_texts, copy_columns
from apriori_home.store.postgres.health import free_bytes
from apriori_home.store.postgres.queries import Queries
from apriori_home.store.results.reading import Reader

sql = Queries("apriori_home.store.results", "saving_rules.sql")

# On disk, with indexes and the write-ahead log.
BYTES_PER_RULE = 400


def save_rules(reader: Reader, find: Callable[[], RuleFinder], asked: Mapping[str, object]) -> int:
    """Returns their number. The finder must have all the job's labels, so that positions are ids."""
    with reader.transaction() as (connection, job):
        if not sql.may_save(connection).scalar():
            raise AprioriError(
                "this login cannot save rules; `rules` finds them without, or ask the operator"
            )
    batches = find().batches(Room(free_bytes(reader.database), "for the database", BYTES_PER_RULE))
    given = {name: value for name, value in asked.items() if value is not None and value is not False}
    job_id, table = job.id, partitions.rules_name(job.id)
    with reader.database.transaction() as connection:
        locked = sql.lock_job(connection, job_id=job_id).one_or_none()
        if locked is None:
            raise deleted_meanwhile(job.name)
        # If it was reopened since, these may be the rules of a liar's itemsets.
        if locked.finished_at != job.finished_at:
            raise changed_meanwhile(job.name)
        # Later savings delete rows, not the table: a reader who began earlier would find a new table empty.
        is_first = sql.forget_saving(connection, job_id=job_id).rowcount == 0
        connection.exec_driver_sql(
            f"CREATE TABLE {table} (LIKE rules, CHECK (job_id = {job_id:d}))"
            if is_first
            else f"DELETE FROM {table}"
        )
        n_rules = sum(_append(connection, job_id, part) for batch in batches for part in batch.in_batches())
        if is_first:
            connection.exec_driver_sql(
                f"SELECT index_rules({job_id:d});"
                f"ALTER TABLE rules ATTACH PARTITION {table} FOR VALUES IN ({job_id:d})"
            )
        connection.exec_driver_sql(f"ANALYZE {table}")
        sql.note_saving(connection, job_id=job_id, rules=n_rules, options=json.dumps(given, default=str))
    return n_rules


def _append(connection: Connection, job_id: int, rules: Rules) -> int:
    antecedents, consequents = rules.antecedents, rules.consequents
    copy_columns(
        connection,
        partitions.rules_name(job_id),
        job_id,
        log_p_value=-rules.merits(Measure.P_VALUE),
        log_raw_p_value=-rules.merits(Measure.RAW_P_VALUE),
        count=rules.counts,
        antecedent_count=antecedents.counts,
        consequent_count=consequents.counts,
        antecedent_ids=array_texts(antecedents.offsets, antecedents.items),
        consequent_ids=array_texts(consequents.offsets, consequents.items),
    )
    return len(rules)
