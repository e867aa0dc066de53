"""Pieces of the input, made fit for a one-line message."""

from collections.abc import Sequence

_LONGEST_TEXT = 40
_LONGEST_LIST = 20


def shown(text: str) -> str:
    """Quoted, cut short, and with line breaks and terminal codes escaped."""
    return repr(text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "...")


def listed(texts: Sequence[str]) -> str:
    more = f" and {len(texts) - _LONGEST_LIST:,} more" if len(texts) > _LONGEST_LIST else ""
    return ", ".join(map(shown, texts[:_LONGEST_LIST])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
