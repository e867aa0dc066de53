"""Where the assimilator's script leaves each workunit's outcome until `serve` has stored it."""

from contextlib import suppress

from apriori_home.atomic import write_atomically
from apriori_server.stock.folder import StockFolder

_RESULT, _FAILURE = ".result", ".failure"


class Spool:
    def __init__(self, stock: StockFolder) -> None:
        self.folder = stock.ours / "spool"

    def add_result(self, name: str, content: bytes) -> None:
        write_atomically(self.folder / f"{name}{_RESULT}", content)

    def add_failure(self, name: str, error_mask: int) -> None:
        write_atomically(self.folder / f"{name}{_FAILURE}", str(error_mask).encode())

    def names(self) -> set[str]:
        return {path.stem for path in self.folder.iterdir() if path.suffix in (_RESULT, _FAILURE)}

    def result(self, name: str) -> bytes:
        """Empty if it was lost."""
        with suppress(FileNotFoundError):
            return (self.folder / f"{name}{_RESULT}").read_bytes()
        return b""

    def error_mask(self, name: str) -> int | None:
        """None unless the workunit failed."""
        with suppress(FileNotFoundError, ValueError):
            return int((self.folder / f"{name}{_FAILURE}").read_bytes())
        return None

    def remove(self, name: str) -> None:
        for suffix in (_RESULT, _FAILURE):
            (self.folder / f"{name}{suffix}").unlink(missing_ok=True)
