-- name: shut_out
WITH revoked AS (UPDATE accounts SET revoked_at = coalesce(revoked_at, now()) WHERE id = %(account_id)s)
UPDATE tasks SET state = 'withdrawn', reviewed = false WHERE name IN (
    SELECT name FROM tasks
    WHERE account_id = %(account_id)s AND state IN ('sent', 'missing', 'reported', 'checked')
    ORDER BY name FOR NO KEY UPDATE
);

-- name: reopen_job
WITH uncounted AS (DELETE FROM counts WHERE job_id = %(job_id)s)
UPDATE jobs SET state = 'running', finished_at = NULL WHERE id = %(job_id)s;
