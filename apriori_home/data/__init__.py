"""Files and Python objects become Transactions."""
