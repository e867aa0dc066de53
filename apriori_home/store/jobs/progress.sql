-- name: progress
-- One pass over each job's workunits gives both how far it is and how it was verified.
SELECT id, name, state, question, failure, estimated, listing, audit_rate, provenance ? 'unaudited' AS unaudited,
       coalesce(extract(epoch FROM coalesce(finished_at, now()) - submitted_at), 0)::float AS elapsed,
       issued.*, open_seconds + queued_seconds AS left_seconds, queued,
       CASE WHEN state = 'complete'
            THEN (SELECT coalesce(sum(itemsets), 0) FROM counts WHERE job_id = jobs.id)
       END AS itemsets
FROM jobs,
LATERAL (
    SELECT count(mined_until) FILTER (WHERE subject_id IS NULL AND NOT withdrawn) AS done,
           count(*) FILTER (WHERE mined_until IS NULL AND subject_id IS NULL) AS open,
           count(subject_id) FILTER (WHERE mined_until IS NULL) AS auditing,
           coalesce(sum(seconds) FILTER (WHERE mined_until > start), 0) AS done_seconds,
           coalesce(sum(seconds) FILTER (WHERE mined_until IS NULL AND subject_id IS NULL), 0) AS open_seconds,
           count(*) FILTER (WHERE mined_until > start AND vouchers IS NULL) AS by_trusted,
           count(vouchers) FILTER (WHERE mined_until > start) AS by_volunteers,
           count(*) FILTER (WHERE withdrawn) AS withdrawn,
           count(*) FILTER (WHERE passed) AS audits_passed, count(*) FILTER (WHERE NOT passed) AS audits_failed,
           coalesce(
               sum(seconds) FILTER (WHERE passed IS NOT NULL) / nullif(sum(seconds) FILTER (WHERE vouchers IS NOT NULL), 0), 0
           ) AS audited_share
    FROM workunits LEFT JOIN audits ON workunit_id = workunits.id WHERE job_id = jobs.id
) AS issued,
LATERAL (
    SELECT count(*) AS queued, coalesce(sum(seconds), 0) AS queued_seconds
    FROM queued_ranges WHERE job_id = jobs.id
) AS waiting
WHERE name = %(name)s OR %(name)s IS NULL
ORDER BY id;
