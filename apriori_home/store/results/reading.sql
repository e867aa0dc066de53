-- Analysts run these, so they use nothing but the schema `apriori`.

-- name: jobs
SELECT * FROM apriori.jobs ORDER BY id;

-- name: job
SELECT * FROM apriori.jobs WHERE name = %(name)s;

-- name: begin_reading
-- One moment for all that follows, since snapshots and saved rules get replaced.
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
SELECT * FROM apriori.jobs WHERE id = %(job_id)s;

-- name: counts
SELECT length, itemsets FROM apriori.counts WHERE job = %(job)s ORDER BY length;

-- name: all_items
SELECT id, label, data_id FROM apriori.items WHERE job = %(job)s ORDER BY id;

-- name: mined_items
SELECT id, label, data_id FROM apriori.items WHERE job = %(job)s AND data_id IS NOT NULL ORDER BY id;

-- name: chosen_items
SELECT items.* FROM unnest(%(ids)s::integer[]) AS chosen, LATERAL (
    SELECT id, label, data_id FROM apriori.items WHERE job = %(job)s AND id = chosen LIMIT 1
) AS items ORDER BY id;

-- name: data_file
SELECT * FROM apriori.data_file(%(job)s);

-- name: copy_itemsets
COPY (
    SELECT * FROM apriori.search_ids(
        %(job)s, %(contains)s, %(within)s, %(minus)s, %(min_length)s, %(max_length)s,
        %(sort_by)s, %(limit)s, %(offset)s
    )
) TO STDOUT;

-- name: count_of
SELECT apriori.count_of(%(job)s, %(items)s);

-- name: compare
SELECT * FROM apriori.compare(%(job)s, %(other)s, %(limit)s);

-- name: saved_rules
SELECT rules, options, saved_at FROM apriori.saved_rules WHERE job = %(job)s;

-- name: copy_rules
COPY (
    SELECT antecedent_ids, consequent_ids, count, antecedent_count, consequent_count FROM apriori.search_rule_ids(
        %(job)s, %(contains)s, %(antecedent_has)s, %(consequent_has)s, %(basket)s, %(sort_by)s, %(limit)s, %(offset)s
    )
) TO STDOUT;

-- name: copy_sampled_rules
COPY (SELECT * FROM apriori.sample_rule_ids(%(job)s, %(size)s)) TO STDOUT;
