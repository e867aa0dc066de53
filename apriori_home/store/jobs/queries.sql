-- name: job
SELECT * FROM jobs WHERE name = %(name)s;

-- name: lock_job
-- Waits for the steps that are working on it, which hold it FOR KEY SHARE.
SELECT state FROM jobs WHERE id = %(job_id)s FOR UPDATE;

-- name: hold_running_jobs
SELECT id, name, assignment, workunit_seconds, audit_rate FROM jobs
WHERE id = ANY (%(job_ids)s::integer[]) AND state = 'running' FOR KEY SHARE SKIP LOCKED;

-- name: set_published
UPDATE jobs SET published = %(published)s WHERE id = %(job_id)s;

-- name: end_job
WITH unqueued AS (DELETE FROM queued_ranges WHERE job_id = %(job_id)s)
UPDATE jobs SET state = %(state)s, failure = %(failure)s, finished_at = clock_timestamp() WHERE id = %(job_id)s;

-- name: delete_job
WITH unlabelled AS (DELETE FROM items WHERE job_id = %(job_id)s)
DELETE FROM jobs WHERE id = %(job_id)s;

-- name: queue_range
INSERT INTO queued_ranges (job_id, start, stop, seconds, must_split, setbacks)
VALUES (%(job_id)s, %(start)s, %(stop)s, %(seconds)s, %(must_split)s, %(setbacks)s);

-- name: progress
SELECT id, name, state, question, failure, estimated, done, open, auditing, done_seconds,
       coalesce(extract(epoch FROM coalesce(finished_at, now()) - submitted_at), 0)::float AS elapsed,
       open_seconds + queued_seconds AS left_seconds, queued,
       CASE WHEN state = 'complete'
            THEN (SELECT coalesce(sum(itemsets), 0) FROM counts WHERE job_id = jobs.id)
       END AS itemsets
FROM jobs,
LATERAL (
    SELECT count(mined_until) FILTER (WHERE subject_id IS NULL AND NOT withdrawn) AS done,
           count(*) FILTER (WHERE mined_until IS NULL AND subject_id IS NULL) AS open,
           count(subject_id) FILTER (WHERE mined_until IS NULL) AS auditing,
           coalesce(sum(seconds) FILTER (WHERE mined_until > start), 0) AS done_seconds,
           coalesce(sum(seconds) FILTER (WHERE mined_until IS NULL AND subject_id IS NULL), 0) AS open_seconds
    FROM workunits LEFT JOIN audits ON workunit_id = workunits.id WHERE job_id = jobs.id
) AS issued,
LATERAL (
    SELECT count(*) AS queued, coalesce(sum(seconds), 0) AS queued_seconds
    FROM queued_ranges WHERE job_id = jobs.id
) AS waiting
WHERE name = %(name)s OR %(name)s IS NULL
ORDER BY id;

-- name: verification
SELECT audit_rate, provenance ? 'unaudited' AS unaudited, listing, by_trusted, by_volunteers, withdrawn,
       audits_passed, audits_failed, coalesce(audited_seconds / nullif(volunteers_seconds, 0), 0) AS audited_share
FROM jobs, LATERAL (
    SELECT count(*) FILTER (WHERE mined_until > start AND vouchers IS NULL) AS by_trusted,
           count(vouchers) FILTER (WHERE mined_until > start) AS by_volunteers,
           count(*) FILTER (WHERE withdrawn) AS withdrawn,
           count(*) FILTER (WHERE passed) AS audits_passed, count(*) FILTER (WHERE NOT passed) AS audits_failed,
           sum(seconds) FILTER (WHERE passed IS NOT NULL) AS audited_seconds,
           sum(seconds) FILTER (WHERE vouchers IS NOT NULL) AS volunteers_seconds
    FROM workunits LEFT JOIN audits ON workunit_id = workunits.id WHERE job_id = jobs.id
) AS record
WHERE id = %(job_id)s;

-- name: release_sources
SELECT sources FROM releases WHERE number = %(number)s;

-- name: is_served
SELECT EXISTS (
    SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'apriori-home server'
);

-- name: releases_in_use
SELECT DISTINCT app_version FROM jobs WHERE state = 'running';
