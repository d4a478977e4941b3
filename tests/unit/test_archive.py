"""Old cards move to the archive, and are still found."""

import os

import pytest

from harness.world import FINISH
from sereno.system import disk
from sereno.text.times import DAY, HOUR
from sereno_dispatcher.service import Dispatcher


@pytest.fixture
def archived(world, night_of):
    world.configure(dispatcher={"archive_after": "30d"})
    world.card("Old")
    night = night_of(world, "2030-01-31T12:00")
    night.dispatch()
    night.old, night.bytes = world.read("Old"), world.path("Old").read_bytes()
    night.passes(29 * DAY)
    night.dispatch()
    assert world.titles("done") == ["Old"]
    night.passes(DAY + HOUR)
    night.dispatch()
    return night


def test_a_card_moves_whole_to_the_month_in_which_it_closed(world, archived):
    assert (world.board / "archive/2030-01/Old.md").read_bytes() == archived.bytes
    assert (world.titles("done"), world.json("list", "--all")) == ([], [])


def test_show_after_inputs_and_retry_still_find_it(world, archived):
    for reference in ("Old", "old", "[[Old]]", archived.old.id, "Board/archive/2030-01/Old.md"):
        assert world.json("show", reference)["id"] == archived.old.id
    world.card("Next", "after: '[[old]]'\ninputs: '[[Old]]'")
    archived.dispatch()
    assert archived.old.outputs[0] in world.prompt("Next")
    world.sereno("retry", "Old")
    archived.dispatch()
    assert (world.launches(), world.titles("done")) == (["Old", "Next", "Old"], ["Next", "Old"])


def test_no_service_lists_it(world, archived, monkeypatch):
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda at: listed.append(os.stat(at).st_ino) or scandir(at))
    world.save(world.vault / "Notes/Input.md", "Text.")
    world.card("Next", "after: Old\ninputs: '[[Input]]'")
    archived.restart()
    archived.tend()
    archived.watch()
    assert world.launches() == ["Old", "Next"]
    assert (world.board / "archive/2030-01").stat().st_ino not in listed
    assert list(disk.files_under(str(world.board / "archive")))
    assert (world.board / "archive/2030-01").stat().st_ino in listed


def test_a_card_that_a_script_drops_again_just_as_the_last_is_archived_runs(world, night):
    world.configure(dispatcher={"archive_after": "30d"})
    world.card("Daily")
    night.dispatch()
    night.passes(31 * DAY)
    night.dispatch()
    world.card("Daily", age=-DAY)
    night.dispatch()
    assert world.launches() == ["Daily", "Daily"]


def test_a_card_that_the_history_does_not_know_goes_by_its_mtime_and_overwrites_nothing(world, night):
    world.configure(dispatcher={"archive_after": "30d"})
    text = "Done.\n## Log\n- 2020-01-01 10:00 me: finished\n"
    world.card("Recent", body=text, column="done", age=29 * DAY)
    os.utime(world.card("Sub/Old", body=text, column="done"), (1.6e9, 1.6e9))
    world.save(world.board / "archive/2020-09/Sub/Old.md", "Another.")
    night.dispatch()
    assert world.titles("done") == ["Recent"]
    assert sorted(each.read_text() for each in world.board.glob("archive/2020-09/Sub/*")) == ["Another.", text]


def test_a_monthly_schedule_keeps_its_last_copy(world, night_of):
    world.configure(dispatcher={"archive_after": "10d"})
    world.card("Monthly", "schedule: monthly on the 1st at 09:00", column="scheduled", script=FINISH)
    night = night_of(world, "2030-01-20T12:00")
    for _ in range(5):
        night.dispatch()
        night.passes(15 * DAY)
    assert "Monthly 2030-02-01 0900" in world.prompt("Monthly 2030-03-01 0900")
    assert world.titles("done") == ["Monthly 2030-03-01 0900"]


def test_without_the_setting_nothing_moves(world, night):
    world.card("Old", column="done", age=400 * DAY)
    night.dispatch()
    assert len(night.service(Dispatcher).state.index.done) == 1


def test_an_input_finds_it_by_its_old_path_and_a_namesakes_alert_does_not_open_it(world, archived):
    world.card("Next", "inputs: ['[[Board/done/Old]]', Board/done/Old.md]")
    world.card("Old", "blocked: true", "Something else altogether.", age=-DAY)
    archived.dispatch()
    assert world.launches() == ["Old", "Next"]
    assert archived.watch()[0].link.endswith("file=Board%2Fpending%2FOld")
