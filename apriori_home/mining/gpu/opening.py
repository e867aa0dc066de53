"""From the number of a GPU to a device that is known to work."""

from apriori_home.mining.gpu.checking import require_right_answers
from apriori_home.mining.gpu.device import MIN_MEMORY_BYTES, Card, Device, DeviceUnusable, first_line
from apriori_home.wording import rough_size


def open_device(index: int = 0, memory_limit: int | None = None) -> Device:
    """Checks this GPU against the CPU, and takes part of its free memory: at most `memory_limit` bytes."""
    card = open_card(index)
    require_right_answers(card)
    return Device(card, memory_limit)


def open_card(index: int) -> Card:
    """The card with the kernels loaded, which takes a few seconds of compiling."""
    try:
        from apriori_home.mining.gpu.card import CupyCard
    except ImportError as error:
        if error.name == "cupy":
            raise DeviceUnusable("CuPy is not installed; pip install 'apriori-at-home[cuda]'") from error
        raise DeviceUnusable(f"CuPy does not load: {first_line(error)}") from error
    card = CupyCard(index)
    if (free := card.free_bytes()) < MIN_MEMORY_BYTES:
        raise DeviceUnusable(
            f"{card.name} has {rough_size(free)} of memory free and needs {rough_size(MIN_MEMORY_BYTES)}; "
            "close other programs that use it"
        )
    return card
