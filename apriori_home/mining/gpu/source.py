"""The CUDA source, as one text that includes no header: a volunteer's machine has none."""

from enum import StrEnum
from importlib.resources import files

from apriori_home.mining.gpu.layout import declarations

_FILES = (
    "teams",
    "pool",
    "sorting",
    "planes",
    "shrinking",
    "pairs",
    "queues",
    "tally",
    "children",
    "bitmaps",
    "lists",
)
OPTIONS = ("--std=c++17",)


class Kernel(StrEnum):
    EXPAND_LIGHT = "expand_light"
    EXPAND_HEAVY = "expand_heavy"
    EXPAND_LISTS = "expand_lists"
    PREPARE = "prepare"
    ENQUEUE = "enqueue"
    COUNT_PAIRS = "count_pairs"


def cuda_source() -> str:
    folder = files("apriori_home.mining.gpu") / "cuda"
    texts = (f'#line 1 "{name}.cu"\n' + (folder / f"{name}.cu").read_text("utf-8") for name in _FILES)
    return declarations() + "".join(texts)
