"""A project's database: `postgres` reaches it, `jobs` writes to it and `results` reads from it."""
