"""The formats that results are written in. The command line imports this at start-up, so it stays light."""

from enum import StrEnum
from pathlib import Path


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    FIMI = "fimi"


_BY_EXTENSION = {f".{format}": format for format in Format} | {".ndjson": Format.JSONL, ".dat": Format.FIMI}


def format_for(output: Path | None, given: Format | None) -> Format:
    return given or _BY_EXTENSION.get(output.suffix.lower() if output else "", Format.TABLE)
