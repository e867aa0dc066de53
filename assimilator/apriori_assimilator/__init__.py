"""The assimilator: validated results go into PostgreSQL."""
