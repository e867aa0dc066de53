"""The grid interface and the files that travel through it."""
