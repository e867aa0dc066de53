"""What Python and the kernels of reading share."""

from apriori_home.native.structs import Bytes, Int32s, Int64s, Struct

PACKAGE = "apriori_home.data.kernels"
# Kernels read and write in whole vectors, so text is followed by this many spare bytes.
SPARE = 128
# Places in a text have four bytes, as in Arrow.
MAX_TEXT = 2**31 - 1
# The longest row that `make_sets` sorts by itself.
SHORT_ROW = 256
NO_ITEM = -1
# So many texts are looked up together.
BATCH = 64


class TextTable(Struct):
    """Distinct texts, numbered as they came, and a hash table that finds them.

    A slot is two words: a key, which is 0 while it is free, and the text's start << 32 | its number.
    """

    slots: Int64s
    n_slots: int
    offsets: Int32s
    n_texts: int
    most_texts: int
    text: Bytes
    text_room: int
