-- name: renew_job
-- Tried before add_job, each use of which spends an id. It also makes other writers of the snapshot wait.
UPDATE jobs SET question = %(question)s, baskets = %(baskets)s, weight = %(weight)s, finished_at = now()
WHERE name = %(name)s AND estimated
RETURNING id;

-- name: add_job
INSERT INTO jobs (name, state, question, baskets, weight, listing, estimated, finished_at)
VALUES (%(name)s, 'complete', %(question)s, %(baskets)s, %(weight)s, true, true, now())
ON CONFLICT (name) DO UPDATE SET question = excluded.question, baskets = excluded.baskets, weight = excluded.weight
WHERE jobs.estimated
RETURNING id;

-- name: clear
DELETE FROM estimates WHERE job_id = %(job_id)s;
DELETE FROM items WHERE job_id = %(job_id)s;
DELETE FROM counts WHERE job_id = %(job_id)s;

-- name: store_counts
INSERT INTO counts (job_id, length, itemsets)
SELECT job_id, cardinality(item_ids), count(*) FROM estimates WHERE job_id = %(job_id)s GROUP BY 1, 2;
