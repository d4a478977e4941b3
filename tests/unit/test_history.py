"""The history: what it keeps, and that losing it loses no card."""

import pytest

from harness.streams import as_runner, emit, result, says
from harness.world import FINISH, GO
from sereno.text.times import DAY


def test_a_run_has_a_row_for_400_days(world, night):
    as_runner(world)
    world.card("Card", body="Count the stars.\n", script=f"{emit(says())}{FINISH} --say many\n{emit(result(cost=0.5))}")
    night.dispatch()
    history, key = world.history(), world.read("Card").key
    [run] = history.runs_of(key)
    assert (run.outcome, run.summary, run.cost, history.instructions(run.id)) == (
        "done",
        "many",
        0.5,
        "Count the stars.",
    )
    for days, rows in ((399, 1), (2, 0)):
        night.passes(days * DAY)
        night.dispatch()
        assert len(world.json("show", "Card")["runs"]) == rows


@pytest.mark.parametrize("fate", ["deleted", "emptied", "overwritten", "damaged while stopped"])
def test_losing_it_in_the_middle_of_a_run_loses_no_card_and_repeats_no_work(world, night, fate):
    world.card("Closed")
    world.card("Blocked", script="sereno block why")
    night.dispatch()
    world.card("Long", script=GO + FINISH)
    night.step()
    world.working("Long")
    file = world.home / "history.db"
    if fate == "deleted":
        file.unlink()
    elif fate == "damaged while stopped":
        night.restart()
        file.write_bytes(file.read_bytes()[:4096] + b"rubbish" * 5000)
    else:
        world.save(file, "" if fate == "emptied" else "rubbish" * 1000)
    (world.scripts / "go").touch()
    world.card("Next")
    night.dispatch()
    assert (sorted(world.launches()), world.titles("done")) == (
        ["Blocked", "Closed", "Long", "Next"],
        ["Closed", "Long", "Next"],
    )
    assert [run["outcome"] for run in world.json("show", "Long")["runs"]] == ["done"]
    assert "[[Closed]] finished" in world.sereno("report").stdout
    assert {alert.title for alert in night.watch()} == {"Blocked", *["history.db"] * (fate != "deleted")}


def test_one_that_cannot_be_opened_is_an_alert(world, night):
    (world.home / "history.db").mkdir()
    assert [alert.title for alert in night.watch()] == ["Sereno's home"]
