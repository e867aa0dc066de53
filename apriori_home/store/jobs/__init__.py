"""Writing jobs: their life, their data, and the tables that hold what they find."""
