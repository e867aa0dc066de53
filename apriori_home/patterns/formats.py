"""The formats that results are written in. The command line imports this at start-up, so it stays light."""

from enum import StrEnum
from pathlib import Path

from apriori_home.errors import InputError


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    FIMI = "fimi"
    HTML = "html"


_BY_EXTENSION = {f".{format}": format for format in Format} | {
    ".ndjson": Format.JSONL,
    ".dat": Format.FIMI,
    ".htm": Format.HTML,
}

# A table under such a name would only mislead.
_NOT_WRITTEN = {".bz2", ".gz", ".json", ".tsv", ".xls", ".xlsx", ".xz", ".zip", ".zst"}


def format_for(output: Path | None, given: Format | None, *, or_report: bool = False) -> Format:
    """`or_report` says that the caller can write HTML."""
    extension = output.suffix.lower() if output else ""
    if not given and extension in _NOT_WRITTEN:
        raise InputError(
            f"{extension} files cannot be written; use .csv, .jsonl, .parquet or .fimi, or give --format"
        )
    format = given or _BY_EXTENSION.get(extension, Format.TABLE)
    if format is Format.HTML and not or_report:
        raise InputError("only `mine`, `rules` and `query` write HTML reports; use .csv, .jsonl or .parquet")
    return format
