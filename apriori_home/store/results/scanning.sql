-- name: table_facts
-- `file` changes when the table is rewritten, which moves its rows.
SELECT pg_relation_filenode(stored) AS file, pg_relation_size(stored) / current_setting('block_size')::integer AS pages
FROM to_regclass('apriori_internal.itemsets_' || %(job_id)s) AS stored;

-- name: copy_piece
COPY (
    SELECT item_ids, count FROM apriori.stored_itemsets
    WHERE job_id = %(job_id)s AND place >= %(start)s::tid AND place < %(stop)s::tid
      AND count >= %(min_count)s AND cardinality(item_ids) BETWEEN %(shortest)s AND %(longest)s
) TO STDOUT;
