"""The commands and their options. `--help` loads these modules, so they import the rest late."""
