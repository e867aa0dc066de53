-- A function gives its first row only once it has made the last. A view gives rows as they are read, and
-- `place` lets a reader take a job in pieces. Only complete jobs are attached to `itemsets`.
CREATE VIEW apriori.stored_itemsets AS SELECT job_id, ctid AS place, item_ids, count FROM itemsets;
