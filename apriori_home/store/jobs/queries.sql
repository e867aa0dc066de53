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

-- name: release_sources
SELECT sources FROM releases WHERE number = %(number)s;

-- name: is_served
SELECT EXISTS (
    SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'apriori-home server'
);

-- name: releases_in_use
SELECT DISTINCT app_version FROM jobs WHERE state = 'running';
