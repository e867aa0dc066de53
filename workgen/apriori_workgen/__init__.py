"""The work generator: a job becomes prefix classes, and classes become workunits."""
