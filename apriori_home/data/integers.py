"""The fast way through FIMI files: lines of numbers are parsed by array arithmetic, with no text hashed."""

import numpy as np

from apriori_home.data.assembly import Cells
from apriori_home.data.streams import NEWLINE, Block

# Numbers serve as indices into tables, which this keeps small.
_MAX_DIGITS = 7
_MARGIN = b" " * (_MAX_DIGITS + 1)


def integer_rows(block: Block) -> Cells | None:
    """The non-blank lines of a block, or None unless every word is a small number, plainly spelt."""
    text = np.frombuffer(_MARGIN + block.text, np.uint8)
    digits = text - np.uint8(ord("0"))
    is_digit = digits < 10
    is_newline = text == NEWLINE
    if not (is_digit | is_newline | (text == ord(" ")) | (text == ord("\t"))).all():
        return None
    leading_zero = (digits[1:-1] == 0) & is_digit[2:] & ~is_digit[:-2]
    if leading_zero.any():
        return None

    # For every byte at once, the value of the two and then of the four digits that end there.
    digits *= is_digit.view(np.uint8)
    twos = digits[1:] + digits[:-1] * np.uint8(10)
    two_digits = is_digit[1:] & is_digit[:-1]
    fours = (twos[:-2] * two_digits[1:-1].view(np.uint8)).astype(np.uint16)
    fours *= np.uint16(100)
    fours += twos[2:]
    five_digits = two_digits[3:] & two_digits[1:-2] & is_digit[:-4]

    # Positions count from the fourth byte, as in `fours`.
    last_digits = np.flatnonzero(is_digit[3:-1] > is_digit[4:])
    numbers = fours.take(last_digits).astype(np.int32)
    if five_digits.any():
        if (five_digits[3:] & five_digits[:-3]).any():
            return None
        upper = fours[:-4] * five_digits[3:]
        numbers += upper.take(last_digits - 4).astype(np.int32) * 10_000

    lengths = np.diff(np.searchsorted(last_digits, np.flatnonzero(is_newline[3:])), prepend=0)
    return Cells(lengths[lengths > 0].astype(np.int32), numbers)
