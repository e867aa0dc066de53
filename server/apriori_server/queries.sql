-- name: add_account
INSERT INTO accounts (name, key_hash, password_salt, trusted)
VALUES (%(name)s, %(key_hash)s, %(salt)s, %(trusted)s)
ON CONFLICT DO NOTHING RETURNING id;

-- name: set_operator_key
INSERT INTO accounts (name, key_hash, trusted) VALUES (%(name)s, %(key_hash)s, true)
ON CONFLICT (name) DO UPDATE SET key_hash = excluded.key_hash;

-- name: account_by_name
SELECT * FROM accounts WHERE name = %(name)s;

-- name: account_by_key
-- The lock makes a revocation wait, so that it finds every task that this account was given.
SELECT id, name, trusted FROM accounts WHERE key_hash = %(key_hash)s AND revoked_at IS NULL FOR SHARE;

-- name: accounts
SELECT name, trusted, revoked_at IS NOT NULL AS revoked,
       (SELECT max(seen_at) FROM hosts WHERE account_id = accounts.id) AS seen_at,
       coalesce(valid, 0) AS valid, coalesce(invalid, 0) AS invalid
FROM accounts LEFT JOIN (
    SELECT account_id AS id, count(*) FILTER (WHERE state = 'valid') AS valid,
           count(*) FILTER (WHERE state = 'invalid') AS invalid
    FROM tasks GROUP BY account_id
) AS record USING (id)
ORDER BY id;

-- name: revoke_account
UPDATE accounts SET revoked_at = coalesce(revoked_at, now()) WHERE name = %(name)s RETURNING id;

-- name: withdraw_account_tasks
UPDATE tasks SET state = 'withdrawn', reviewed = false
WHERE account_id = %(account_id)s AND state IN ('sent', 'missing', 'reported', 'checked');

-- name: see_host
UPDATE hosts SET seen_at = now() WHERE id = %(host_id)s AND account_id = %(account_id)s RETURNING id;

-- name: judge_gpu
-- By those of the reported tasks that were sent to its card.
UPDATE hosts SET gpu_proven = NOT failed, gpu_failed_at = CASE WHEN failed THEN now() ELSE gpu_failed_at END
FROM (
    SELECT bool_or(name = ANY (%(failed)s::text[])) AS failed FROM tasks
    WHERE name = ANY (%(names)s::text[]) AND host_id = %(host_id)s AND on_gpu
) AS reported
WHERE id = %(host_id)s AND failed IS NOT NULL;

-- name: gpu_record
SELECT gpu_proven AS proven, coalesce(gpu_failed_at > now() - %(rest)s, false) AS resting
FROM hosts WHERE id = %(host_id)s;

-- name: add_host
INSERT INTO hosts (account_id) VALUES (%(account_id)s) RETURNING id;

-- name: record_reports
UPDATE tasks SET state = report.state, reason = report.reason, reviewed = false
FROM unnest(%(names)s::text[], %(states)s::task_state[], %(reasons)s::text[]) AS report (name, state, reason)
WHERE tasks.name = report.name AND host_id = %(host_id)s AND tasks.state IN ('sent', 'missing');

-- name: mark_dropped
UPDATE tasks SET state = 'missing', reviewed = false
WHERE host_id = %(host_id)s AND state = 'sent' AND name <> ALL (%(held)s::text[]);

-- name: renew_leases
UPDATE tasks SET deadline = now() + %(lease)s WHERE host_id = %(host_id)s AND state = 'sent';

-- name: needless_tasks
-- Those it holds that were withdrawn or deleted, except ones known to end soon by themselves.
SELECT held.name
FROM unnest(%(held)s::text[]) AS held (name)
LEFT JOIN tasks ON tasks.name = held.name AND host_id = %(host_id)s
LEFT JOIN workunits ON workunits.id = workunit_id
WHERE tasks.name IS NULL OR (state = 'withdrawn' AND seconds >= %(short_seconds)s)
LIMIT %(limit)s;

-- name: held_tasks
SELECT count(*) AS tasks, coalesce(sum(seconds), 0) AS seconds
FROM tasks JOIN workunits ON workunits.id = workunit_id
WHERE host_id = %(host_id)s AND state = 'sent' AND on_gpu = %(on_gpu)s;

-- name: wanted_offers
SELECT workunit_id, name, file, (SELECT seconds FROM workunits WHERE id = workunit_id), job_id
FROM offers
WHERE wanted > 0 AND job_id = ANY (%(job_ids)s) AND (
    SELECT count(*) FILTER (WHERE state IN ('sent', 'reported', 'checked')) = 0
           AND count(*) FILTER (WHERE state IN ('invalid', 'too_large', 'failed')) < %(tries)s
    FROM tasks WHERE tasks.workunit_id = offers.workunit_id AND account_id = %(account_id)s
)
ORDER BY workunit_id LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED;

-- name: offers_out_with_volunteers
SELECT workunit_id, name, file, (SELECT seconds FROM workunits WHERE id = workunit_id), job_id
FROM offers
WHERE verdict IS NULL AND NOT closed AND wanted = 0 AND job_id = ANY (%(job_ids)s) AND NOT EXISTS (
    SELECT FROM tasks
    WHERE tasks.workunit_id = offers.workunit_id AND (NOT reviewed OR (trusted AND state = 'sent'))
)
ORDER BY workunit_id LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED;

-- name: job_apps
-- The running jobs that a host can work on, each with the version for the platform that it names first.
SELECT DISTINCT ON (id) id, deadline, app_version AS number, platform, plan_class, files
FROM jobs LEFT JOIN app_versions ON number = app_version AND platform = ANY (%(platforms)s::text[])
                                AND plan_class IS NOT DISTINCT FROM %(plan_class)s
WHERE state = 'running' AND (files IS NOT NULL OR %(brings_its_own)s)
ORDER BY id, array_position(%(platforms)s::text[], platform);

-- name: send_tasks
WITH sent AS (
    INSERT INTO tasks (name, workunit_id, upload_key_hash, deadline, account_id, host_id, trusted, on_gpu)
    SELECT *, %(account_id)s, %(host_id)s, %(trusted)s, %(on_gpu)s
    FROM unnest(%(names)s::text[], %(ids)s::bigint[], %(key_hashes)s::bytea[], %(deadlines)s::timestamptz[])
)
UPDATE offers SET wanted = CASE WHEN %(trusted)s THEN 0 ELSE wanted - 1 END WHERE workunit_id = ANY (%(ids)s);

-- name: running_jobs
SELECT assignment -> 'data' ->> 'name' FROM jobs WHERE state = 'running';

-- name: task_for_upload
SELECT tasks.state IN ('sent', 'missing') AS needed, offers.file
FROM tasks JOIN offers USING (workunit_id) JOIN accounts ON accounts.id = account_id
WHERE tasks.name = %(name)s AND upload_key_hash = %(key_hash)s AND revoked_at IS NULL;

-- name: workunit_file
SELECT file FROM offers WHERE name = %(name)s;

-- name: expire_tasks
UPDATE tasks SET state = 'missing', reviewed = false WHERE name IN (
    SELECT name FROM tasks WHERE state = 'sent' AND deadline < now() FOR NO KEY UPDATE SKIP LOCKED
);

-- name: needed_uploads
SELECT tasks.name FROM tasks JOIN offers USING (workunit_id)
WHERE tasks.name = ANY (%(names)s::text[]) AND NOT closed;

-- name: lock_releases
LOCK TABLE releases IN SHARE ROW EXCLUSIVE MODE;

-- name: newest_release
SELECT max(number) FROM releases WHERE sources = %(sources)s;

-- name: add_release
INSERT INTO releases (sources) VALUES (%(sources)s) RETURNING number;

-- name: versions_of
SELECT * FROM app_versions WHERE number = %(number)s;

-- name: add_app_version
INSERT INTO app_versions VALUES (%(number)s, %(platform)s, %(plan_class)s, %(files)s) ON CONFLICT DO NOTHING;

-- name: published_platforms
SELECT DISTINCT platform FROM app_versions ORDER BY platform;

-- name: add_offers
INSERT INTO offers (workunit_id, name, file, job_id, wanted)
SELECT *, %(job_id)s, %(wanted)s FROM unnest(%(ids)s::bigint[], %(names)s::text[], %(files)s::bytea[]);

-- name: close_decided_offer
UPDATE offers SET closed = true WHERE workunit_id = (
    SELECT workunit_id FROM offers WHERE verdict IS NOT NULL AND NOT closed
    ORDER BY workunit_id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
) RETURNING *;

-- name: close_job_offers
UPDATE offers SET closed = true, wanted = 0 WHERE job_id = %(job_id)s AND NOT closed;

-- name: withdraw_job_tasks
UPDATE tasks SET state = 'withdrawn', reviewed = true FROM offers
WHERE offers.workunit_id = tasks.workunit_id AND job_id = %(job_id)s
  AND state IN ('sent', 'missing', 'reported', 'checked');

-- name: open_offers
SELECT count(*) FILTER (WHERE wanted > 0 AND votes = 0) AS unsent,
       count(*) FILTER (WHERE wanted > 0 AND votes > 0) AS unconfirmed,
       count(*) FILTER (WHERE wanted > 0 AND votes > 1) AS disputed,
       coalesce(sum(out), 0) AS out, extract(epoch FROM min(due) - now())::float AS due,
       max(failure) FILTER (WHERE wanted > 0) AS failure
FROM offers, LATERAL (
    SELECT count(DISTINCT account_id) FILTER (WHERE state IN ('sent', 'reported', 'checked')) AS votes,
           count(*) FILTER (WHERE state = 'sent') AS out,
           min(deadline) FILTER (WHERE state = 'sent') AS due,
           max(reason) FILTER (WHERE state IN ('invalid', 'too_large', 'failed')) AS failure
    FROM tasks WHERE tasks.workunit_id = offers.workunit_id
) AS replicas
WHERE job_id = %(job_id)s AND verdict IS NULL AND NOT closed;

-- name: last_failure
SELECT reason FROM tasks WHERE state IN ('invalid', 'failed') ORDER BY deadline DESC LIMIT 1;
