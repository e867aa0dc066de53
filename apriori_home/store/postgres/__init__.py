"""PostgreSQL itself: connections, the private cluster, the schema and logins."""
