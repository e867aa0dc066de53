"""A job as its user meets it: submitting it, watching it and reading its answer."""
