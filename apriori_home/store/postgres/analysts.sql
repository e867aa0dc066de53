-- name: role
SELECT shobj_description(oid, 'pg_authid') AS mark FROM pg_roles WHERE rolname = %(name)s;

-- name: mark
-- Roles belong to the whole server, which other projects may share.
SELECT 'an analyst of the apriori-home project ' || id FROM project;

-- name: create_login
CREATE ROLE %(role)s LOGIN PASSWORD %(hashed)s CONNECTION LIMIT 20;
COMMENT ON ROLE %(role)s IS %(mark)s;
ALTER ROLE %(role)s SET default_transaction_read_only = on;
ALTER ROLE %(role)s SET search_path = apriori;
-- A forgotten transaction would keep jobs from being deleted.
ALTER ROLE %(role)s SET idle_in_transaction_session_timeout = '10min';

-- name: admit
GRANT USAGE ON SCHEMA apriori, apriori_internal TO %(role)s;
GRANT SELECT ON ALL TABLES IN SCHEMA apriori TO %(role)s;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA apriori TO %(role)s;
GRANT SELECT ON alembic_version TO %(role)s;
-- For what later versions add.
ALTER DEFAULT PRIVILEGES IN SCHEMA apriori GRANT SELECT ON TABLES TO %(role)s;
ALTER DEFAULT PRIVILEGES IN SCHEMA apriori GRANT EXECUTE ON FUNCTIONS TO %(role)s;
-- A session can turn its read-only default off, so the ways to write that PostgreSQL gives everyone are closed.
DO $$
BEGIN
    EXECUTE format('REVOKE TEMPORARY ON DATABASE %%I FROM PUBLIC', current_database());
    IF EXISTS (SELECT FROM pg_namespace WHERE nspname = 'public' AND pg_has_role(nspowner, 'USAGE')) THEN
        REVOKE CREATE ON SCHEMA public FROM PUBLIC;
    END IF;
    IF current_setting('is_superuser')::boolean THEN
        REVOKE EXECUTE ON FUNCTION lo_creat, lo_create, lo_from_bytea FROM PUBLIC;
    END IF;
END $$;

-- name: analysts
SELECT rolname FROM pg_namespace, aclexplode(nspacl) JOIN pg_roles ON pg_roles.oid = grantee
WHERE nspname = 'apriori' AND grantee <> nspowner AND privilege_type = 'USAGE'
ORDER BY rolname;

-- name: shut_out
REVOKE ALL ON SCHEMA apriori, apriori_internal FROM %(role)s;
REVOKE ALL ON ALL TABLES IN SCHEMA apriori FROM %(role)s;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA apriori FROM %(role)s;
REVOKE ALL ON alembic_version FROM %(role)s;
ALTER DEFAULT PRIVILEGES IN SCHEMA apriori REVOKE ALL ON TABLES FROM %(role)s;
ALTER DEFAULT PRIVILEGES IN SCHEMA apriori REVOKE ALL ON FUNCTIONS FROM %(role)s;

-- name: drop_login
DROP ROLE %(role)s;
