"""The GPU engine. Only opening a device imports CuPy."""
