"""What the commands on a project do, and their hold on it."""
