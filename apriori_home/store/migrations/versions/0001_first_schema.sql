CREATE TABLE project (id text NOT NULL);
CREATE UNIQUE INDEX one_project ON project ((true));


-- Jobs and their results, whichever grid does the work.

CREATE TYPE job_state AS ENUM (
    'running',
    'complete',   -- its workunits cover the whole search, and its itemsets are indexed and visible
    'failed',
    'cancelled'
);

CREATE TABLE jobs (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    state job_state NOT NULL DEFAULT 'running',
    failure text CHECK ((failure IS NOT NULL) = (state = 'failed')),
    question text NOT NULL,
    baskets bigint NOT NULL,
    listing boolean NOT NULL,
    keep_top bigint,                           -- at the end keep only this many of the commonest, and ties
    assignment jsonb NOT NULL,                 -- what all its workunits share
    app_version integer NOT NULL,
    workunit_seconds double precision NOT NULL CHECK (workunit_seconds > 0),
    deadline interval NOT NULL,
    submitted_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz CHECK ((finished_at IS NULL) = (state = 'running'))
);

CREATE TABLE items (
    job_id integer NOT NULL,                   -- no foreign key: checking it would dominate the COPY
    id integer NOT NULL,                       -- ascending in the order in which labels are shown
    label text NOT NULL,
    scrambled_id integer,                      -- the id that volunteers see; null if they do not get the item
    PRIMARY KEY (job_id, id)
);
CREATE INDEX ON items USING hash (label);

-- A running job's queued ranges, its open workunits and the mined part of its closed ones tile the search.
CREATE TABLE queued_ranges (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id integer NOT NULL REFERENCES jobs ON DELETE CASCADE,
    start integer[] NOT NULL,
    stop integer[] NOT NULL CHECK (start < stop),
    seconds double precision NOT NULL,
    must_split boolean NOT NULL DEFAULT false  -- as one workunit it was too much for the hosts
);
CREATE INDEX ON queued_ranges (job_id, id);

CREATE TABLE workunits (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id integer NOT NULL REFERENCES jobs ON DELETE CASCADE,
    start integer[] NOT NULL,
    stop integer[] NOT NULL CHECK (start < stop),
    seconds double precision NOT NULL,
    mined_until integer[] CHECK (mined_until BETWEEN start AND stop),  -- null while it is open
    lengths integer[],
    itemsets numeric[]                         -- how many of each of `lengths` were found
);
CREATE INDEX ON workunits (job_id);
CREATE INDEX open_workunits ON workunits (job_id) WHERE mined_until IS NULL;

-- A job is loaded into a table of its own, which becomes a partition only when the job is complete.
CREATE TABLE itemsets (
    workunit_id bigint NOT NULL,
    job_id integer NOT NULL,
    count integer NOT NULL,
    item_ids integer[] NOT NULL
) PARTITION BY LIST (job_id);

CREATE TABLE counts (
    job_id integer NOT NULL REFERENCES jobs ON DELETE CASCADE,
    length integer NOT NULL,
    itemsets numeric NOT NULL,
    PRIMARY KEY (job_id, length)
);


-- The built-in grid.

CREATE TABLE releases (
    number integer GENERATED ALWAYS AS IDENTITY (START 100) PRIMARY KEY,  -- a job's app_version
    sources text NOT NULL
);

CREATE TABLE app_versions (
    number integer NOT NULL REFERENCES releases,
    platform text NOT NULL,
    plan_class text,                           -- null for the CPU
    files jsonb NOT NULL                       -- the main program first
);
CREATE UNIQUE INDEX ON app_versions (number, platform, coalesce(plan_class, ''));

CREATE TABLE accounts (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,                 -- the e-mail address, for those who signed up themselves
    key_hash bytea NOT NULL UNIQUE,
    password_salt bytea,                       -- with the password it yields the key
    trusted boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE hosts (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id integer NOT NULL REFERENCES accounts,
    seen_at timestamptz NOT NULL DEFAULT now(),
    gpu_proven boolean NOT NULL DEFAULT false, -- its card finished the last task that it was given
    gpu_failed_at timestamptz
);

CREATE TYPE verdict AS ENUM (
    'valid',
    'too_large',  -- hosts ran out of time, memory or disk
    'failed'      -- it went wrong again and again for another reason
);

-- A workunit as the grid offers it to hosts.
CREATE TABLE offers (
    workunit_id bigint PRIMARY KEY REFERENCES workunits ON DELETE CASCADE,
    job_id integer NOT NULL,
    name text NOT NULL UNIQUE,
    file bytea NOT NULL,
    wanted integer NOT NULL CHECK (wanted >= 0),  -- replicas still to be sent
    verdict verdict,
    result text CHECK ((result IS NOT NULL) = (verdict IS NOT DISTINCT FROM 'valid')),  -- the winning task
    reason text,
    closed boolean NOT NULL DEFAULT false      -- its verdict was handed over, or its job has ended
);
CREATE INDEX undecided_offers ON offers (workunit_id) WHERE verdict IS NULL AND NOT closed;
CREATE INDEX wanted_offers ON offers (workunit_id) WHERE wanted > 0;
CREATE INDEX decided_offers ON offers (workunit_id) WHERE verdict IS NOT NULL AND NOT closed;

CREATE TYPE task_state AS ENUM (
    'sent',
    'missing',    -- its deadline passed or its host dropped it; a late result is still taken
    'reported',   -- its file is here, unchecked
    'checked',    -- its file is well formed, and waits for one that agrees
    'valid',
    'invalid',    -- its file is malformed, or was outvoted
    'too_large',
    'failed',
    'withdrawn'   -- no longer needed, or its account was revoked
);

-- One replica of a workunit, on one host.
CREATE TABLE tasks (
    name text PRIMARY KEY,
    workunit_id bigint NOT NULL REFERENCES offers ON DELETE CASCADE,
    account_id integer NOT NULL REFERENCES accounts,
    host_id integer NOT NULL REFERENCES hosts,
    trusted boolean NOT NULL,
    on_gpu boolean NOT NULL DEFAULT false,
    upload_key_hash bytea NOT NULL,
    state task_state NOT NULL DEFAULT 'sent',
    reviewed boolean NOT NULL DEFAULT true,    -- false until the validator has seen its new state
    digest bytea,                              -- of its content, as the validator computed it
    reason text,
    deadline timestamptz NOT NULL
);
CREATE INDEX ON tasks (workunit_id);
CREATE INDEX held_tasks ON tasks (host_id) WHERE state = 'sent';
CREATE INDEX due_tasks ON tasks (deadline) WHERE state = 'sent';
CREATE INDEX unreviewed_tasks ON tasks (workunit_id) WHERE NOT reviewed;


-- What analysts read. Only complete jobs have itemsets and counts.

CREATE SCHEMA apriori;

CREATE VIEW apriori.jobs AS
SELECT name, state::text, question, baskets, listing,
       CASE WHEN state = 'complete' THEN
           (SELECT coalesce(sum(itemsets), 0) FROM counts WHERE job_id = jobs.id)
       END AS itemsets,
       failure, submitted_at, finished_at
FROM jobs;

CREATE VIEW apriori.itemsets AS
SELECT jobs.name AS job,
       ARRAY(SELECT label FROM items WHERE job_id = jobs.id AND id = ANY (item_ids) ORDER BY id) AS items,
       cardinality(item_ids) AS length,
       count,
       count::double precision / baskets AS support
FROM itemsets JOIN jobs ON jobs.id = job_id;

CREATE VIEW apriori.counts AS
SELECT jobs.name AS job, length, itemsets
FROM counts JOIN jobs ON jobs.id = job_id;
