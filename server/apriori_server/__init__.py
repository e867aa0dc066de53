"""The BOINC project server."""
