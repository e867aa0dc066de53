"""The apriori-home command, and the only place that wires the roles together."""
