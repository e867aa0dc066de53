"""The commands for a project on the stock BOINC server."""
