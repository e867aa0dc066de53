-- name: lock_offer_with_news
SELECT workunit_id, file, verdict IS NOT NULL OR closed AS settled FROM offers
WHERE workunit_id IN (SELECT workunit_id FROM tasks WHERE NOT reviewed ORDER BY workunit_id LIMIT 64)
LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;

-- name: lock_replicas
SELECT name, account_id, trusted, state, digest, reason FROM tasks
WHERE workunit_id = %(workunit_id)s ORDER BY deadline FOR NO KEY UPDATE;

-- name: update_replicas
UPDATE tasks SET state = replica.state, digest = replica.digest, reason = replica.reason, reviewed = true
FROM unnest(%(names)s::text[], %(states)s::task_state[], %(digests)s::bytea[], %(reasons)s::text[])
    AS replica (name, state, digest, reason)
WHERE tasks.name = replica.name;

-- name: record_decision
UPDATE offers SET verdict = %(verdict)s, result = %(result)s, reason = %(reason)s, wanted = %(wanted)s
WHERE workunit_id = %(workunit_id)s;
