"""The command that follows a stream."""
