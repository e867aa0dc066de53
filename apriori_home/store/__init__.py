"""The PostgreSQL schema, its migrations and the queries that analysts run."""
