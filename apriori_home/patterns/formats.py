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


_BY_EXTENSION = {f".{format}": format for format in Format} | {".ndjson": Format.JSONL, ".dat": Format.FIMI}

# A table under such a name would only mislead.
_NOT_WRITTEN = {".bz2", ".gz", ".html", ".json", ".tsv", ".xls", ".xlsx", ".xz", ".zip", ".zst"}


def format_for(output: Path | None, given: Format | None) -> Format:
    extension = output.suffix.lower() if output else ""
    if not given and extension in _NOT_WRITTEN:
        raise InputError(
            f"{extension} files cannot be written; use .csv, .jsonl, .parquet or .fimi, or give --format"
        )
    return given or _BY_EXTENSION.get(extension, Format.TABLE)
