"""Reading complete jobs, as `query`, `ah.connect` and the site do."""
