-- name: add_part
INSERT INTO data_parts (job_id, number, content) VALUES (%(job_id)s, %(number)s, %(content)s);
