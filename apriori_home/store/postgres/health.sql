-- name: database_facts
SELECT (SELECT id FROM project) AS project_id,
       current_setting('server_version') AS version,
       pg_database_size(current_database()) AS bytes,
       current_setting('transaction_read_only')::boolean AS read_only,
       current_setting('fsync')::boolean AND current_setting('synchronous_commit') <> 'off' AS durable;

-- name: data_folder
-- No row for a user who may not know.
SELECT setting FROM pg_settings WHERE name = 'data_directory';
