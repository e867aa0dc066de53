"""Errors meant for people: each message is one line that names the cause and the remedy."""


class AprioriError(Exception):
    """A failure that is not the input's fault. The command exits with 1."""


class InputError(AprioriError, ValueError):
    """Bad input or usage. The command exits with 2."""


class TooLargeError(InputError):
    """The answer does not fit in the room there is for it."""
