import shutil

import pytest

from harness import chaos_undo
from harness.chaos import KINDS, havoc


@pytest.mark.skipif(not shutil.which("flock"), reason="its agent needs the flock command")
def test_random_kills_lose_no_card_and_repeat_no_work(world):
    faults, killed = havoc(world, cards=60, kills=30, seed=7)
    assert faults == []
    assert set(killed) == set(KINDS)


def test_kills_during_saves_and_undos_leave_the_vault_as_it_was(world):
    faults, killed = chaos_undo.havoc(world, rounds=4, seed=7)
    assert faults == []
    assert set(killed) == {"save", "undo"}
