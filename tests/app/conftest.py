from contextlib import ExitStack

import pytest

from app.slots import Slot


@pytest.fixture
def new_slot(tmp_path):
    """Slots of one host, which share the project's folder."""
    with ExitStack() as stack:
        yield lambda name: Slot(tmp_path, name, stack)


@pytest.fixture
def slot(new_slot):
    return new_slot("slot")
