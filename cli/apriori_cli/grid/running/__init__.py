"""A project at work: `serve` and `work` wire the roles together and repeat their steps."""
