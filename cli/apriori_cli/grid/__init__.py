"""The grid's commands. Modules named *_command(s) load at every start, so they import the rest late."""
