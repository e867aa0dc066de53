"""Tasks that are given a card. The kernels' own source runs on the CPU."""

import os
from unittest.mock import Mock

import pytest

from apriori_client.task import run_task
from apriori_home.grid.protocol import GPU_UNUSABLE
from apriori_home.mining.gpu import device, opening
from gpu.shim import ShimCard


class QuitError(Exception):
    pass


@pytest.fixture
def cards(slot, monkeypatch):
    """Those that were opened, by number."""
    opened = {}

    def open_device(number):
        opened[number] = ShimCard()
        ready = device.Device(opened[number])
        opened[number].launch = Mock(wraps=opened[number].launch)
        return ready

    monkeypatch.setattr(opening, "open_device", open_device)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.chdir(slot.folder)
    slot.give(min_count=4, budget_bytes=20_000)
    slot.assign_gpu(1)
    return opened


def quit_at_checkpoint(_, checkpointed):
    if checkpointed:
        raise QuitError


@pytest.mark.parametrize("card_first", [True, False])
def test_a_checkpoint_moves_between_the_assigned_card_and_the_cpu(slot, cards, capsys, card_first):
    with pytest.raises(QuitError):
        run_task(quit_at_checkpoint, may_use_gpu=card_first)
    run_task(lambda *_: None, may_use_gpu=not card_first)
    assert list(cards) == [1] and cards[1].launch.called
    assert slot.has_true_result() and not capsys.readouterr().err


def test_a_card_that_fails_in_mid_task_is_given_up(slot, cards, capsys):
    def fail(*_):
        raise device.DeviceUnusable("it fell off the bus")

    run_task(lambda *_: setattr(cards[1], "launch", fail))
    assert slot.has_true_result() and capsys.readouterr().err.count(GPU_UNUSABLE) == 1
