"""The kernels that Python calls."""

from apriori_home.data.kernels.coding import encode_texts, move_slots
from apriori_home.data.kernels.sets import make_sets
from apriori_home.data.kernels.splitting import split_lines

ENTRIES = (encode_texts, make_sets, move_slots, split_lines)
