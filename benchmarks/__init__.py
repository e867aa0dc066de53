"""Measurements beside other miners. Run `python -m benchmarks --help` in the checkout."""
