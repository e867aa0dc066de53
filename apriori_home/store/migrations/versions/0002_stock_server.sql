CREATE TYPE stock_state AS ENUM (
    'pending',    -- create_work has not had it, or a crash hid that it has
    'created',
    'decided',    -- its outcome is in the spool
    'cancelled'   -- its job has ended, and the stock server is yet to be told
);

-- An open workunit as the stock server knows it. That server cannot join a transaction, so what it must be
-- told is first written here. There is no foreign key, since a deleted job's workunits must still be cancelled.
CREATE TABLE stock_workunits (
    workunit_id bigint PRIMARY KEY,
    job_id integer NOT NULL,
    name text NOT NULL UNIQUE,                 -- a new one each time it is sent
    file bytea NOT NULL,
    state stock_state NOT NULL DEFAULT 'pending',
    failures integer NOT NULL DEFAULT 0,
    verdict verdict CHECK ((verdict IS NOT NULL) = (state = 'decided')),
    reason text
);
CREATE INDEX ON stock_workunits (state, workunit_id);
