"""What runs on a volunteer's machine: the wrapper and the mining app."""
