-- name: may_save
SELECT has_table_privilege('saved_rules', 'INSERT') AND NOT current_setting('transaction_read_only')::boolean;

-- name: lock_job
-- Whoever else saves its rules, reopens it or deletes it, waits.
SELECT finished_at FROM jobs WHERE id = %(job_id)s FOR NO KEY UPDATE;

-- name: forget_saving
DELETE FROM saved_rules WHERE job_id = %(job_id)s;

-- name: note_saving
INSERT INTO saved_rules (job_id, rules, options) VALUES (%(job_id)s, %(rules)s, %(options)s);
