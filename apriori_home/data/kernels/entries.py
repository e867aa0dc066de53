"""The kernels that Python calls."""

from apriori_home.data.kernels.cells import copy_cells, find_cells
from apriori_home.data.kernels.coding import encode_texts, move_slots
from apriori_home.data.kernels.sets import make_sets
from apriori_home.data.kernels.splitting import split_lines

ENTRIES = (copy_cells, encode_texts, find_cells, make_sets, move_slots, split_lines)
