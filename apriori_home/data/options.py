"""What the user said about a source."""

from dataclasses import dataclass

from apriori_home.data.layout import Layout
from apriori_home.errors import InputError


@dataclass(frozen=True)
class Options:
    """The arguments of `read`. What is None or empty is left to recognition."""

    layout: Layout | None
    basket_columns: tuple[str, ...]
    item_column: str | None
    dropped: tuple[str, ...]
    separator: str | None
    encoding: str

    def __post_init__(self) -> None:
        if self.basket_columns and self.layout not in (None, Layout.PAIRS):
            raise InputError(
                f"--basket-column is for pairs, not --layout {self.layout}. Leave one of them out."
            )
        separator = self.separator
        if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n'):
            raise InputError(
                f"{separator!r} cannot separate cells. Give --separator one ASCII character, tab or space."
            )

    @property
    def named_columns(self) -> tuple[str, ...]:
        return self.basket_columns if self.item_column is None else (*self.basket_columns, self.item_column)

    def refuse_columns(self, source: str) -> None:
        """For sources that can only hold one basket after another."""
        if self.named_columns or self.layout not in (None, Layout.BASKETS):
            raise InputError(
                f"There are no columns in {source}. Leave out --layout, --basket-column and --item-column."
            )
