"""The pause of the whole board."""

import time
from datetime import datetime

import pytest

from harness.world import FINISH, GO
from sereno.errors import SerenoError
from sereno.home.alerts import ActiveAlerts
from sereno.home.folder import Home
from sereno.operations.pause import pause, resume
from sereno.text import times
from sereno.text.times import DAY, HOUR
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.service import Dispatcher


@pytest.fixture
def holiday(world, night_of):
    world.card("Nightly", "schedule: daily 01:00", column="scheduled")
    night = night_of(world, "2030-01-01T12:00")
    night.dispatch()
    night.watch()
    return night


def note(world, header):
    world.save(world.board / "Pause.md", f"---\n{header}\n---\nMy own words.\n")


def workspace_of(night):
    return Workspace(night.home, night.service(Dispatcher).workspace.config, night.clock)


def days_pass(night, days):
    alerts = []
    for _ in range(days * 4):
        night.passes(6 * HOUR)
        alerts += night.watch()
        night.dispatch()
    return alerts


def test_nothing_starts_nothing_is_made_up_and_the_wait_raises_no_alert(world, holiday):
    note(world, "paused: true")
    world.card("Card")
    world.card("Idea", "draft: true")
    holiday.dispatch()
    holiday.watch()
    assert (days_pass(holiday, 5), world.launches()) == ([], [])
    assert not ActiveAlerts.load(holiday.home).has_work  # so the message of a dead machine is withdrawn
    note(world, "paused: false")
    holiday.dispatch()
    assert (holiday.watch(), world.launches()) == ([], ["Card"])
    assert "slots skipped: 5, 2030-01-02 01:00 → 2030-01-06 01:00; the board was paused" in world.log("Nightly")
    assert {alert.title for alert in days_pass(holiday, 2)} == {"Idea"}
    assert world.launches() == ["Card", "Nightly 2030-01-07 0100", "Nightly 2030-01-08 0100"]


def test_pauses_every_day_do_not_hide_a_stuck_card_for_ever(world, holiday):
    world.card("Idea", "draft: true")
    holiday.watch()
    for _ in range(3):
        pause(workspace_of(holiday), "12h")
        alerts = days_pass(holiday, 1)
    assert {alert.title for alert in alerts} == {"Idea"}


@pytest.mark.parametrize("stopped", [False, True])
def test_until_ends_it_by_itself_and_clears_the_note(world, holiday, stopped):
    note(world, "paused: true\nuntil: 2030-01-04  # back from the coast")
    if stopped:
        holiday.restart()
        holiday.passes(2.6 * DAY)
    else:
        holiday.dispatch()
        days_pass(holiday, 2)
        holiday.passes(0.6 * DAY)
    holiday.dispatch()
    assert world.launches() == ["Nightly 2030-01-04 0100"]
    assert "the board was paused" in world.log("Nightly")
    assert (
        world.board / "Pause.md"
    ).read_text() == "---\npaused: false\nuntil:  # back from the coast\n---\nMy own words.\n"


def test_unticking_resumes_though_until_is_to_come(world, holiday):
    pause(workspace_of(holiday), "2030-06-01")
    world.card("Card")
    holiday.dispatch()
    note(world, "paused: false\nuntil: 2030-06-01")
    holiday.dispatch()
    assert world.launches() == ["Card"]


def test_a_tick_beside_an_until_that_has_passed_pauses(world, night):
    note(world, "paused: true\nuntil: 2020-01-01")
    world.card("Card")
    night.dispatch()
    assert world.launches() == []


def test_a_pause_that_no_service_saw_is_not_made_up_either(world, holiday):
    workspace = workspace_of(holiday)
    holiday.restart()
    pause(workspace)
    holiday.passes(3 * DAY)
    assert resume(workspace)
    holiday.dispatch()
    assert (world.launches(), resume(workspace)) == ([], False)


@pytest.mark.parametrize(
    "header",
    [
        "paused: maybe",
        "until: next week",
        "paused: [true",
        "untill: 2031-01-01",
        "pased: true",
        "paused_until: 2031-01-01",
        "untill: monday",
    ],
)
def test_a_note_that_cannot_be_read_pauses_and_says_why(world, night, header):
    world.configure(watchdog={"invalid_after": "0s"})
    note(world, header)
    world.card("Card")
    night.dispatch()
    [alert] = night.watch()
    assert (world.launches(), "line 2" in alert.message, "the board is paused" in alert.message) == ([], True, True)


def test_a_run_finishes_and_its_agent_cannot_resume(world, night):
    world.card("Long", script=f'{GO}sereno resume 2> "$scripts/refusal"; {FINISH}')
    world.card("Next", "after: Long")
    night.step()
    world.working("Long")
    assert "Paused until" in world.sereno("pause", "3d").stdout
    (world.scripts / "go").touch()
    night.dispatch()
    assert (world.titles("done"), world.launches()) == (["Long"], ["Long"])
    assert "refused" in (world.scripts / "refusal").read_text()
    assert "the board is paused until" in world.refusal("claim", "--agent", "me")
    for command in ("status", "list", "report"):
        assert "the board is paused until" in world.sereno(command, ok=None).stdout
    assert world.json("status")["pause"]["until"]


@pytest.mark.parametrize(
    ("typed", "end"),
    [
        ("3d", "01-04 12:00"),
        ("for 2 weeks", "01-15 12:00"),
        ("2h", "01-01 14:00"),
        ("18:00", "01-01 18:00"),
        ("9am", "01-02 09:00"),
        ("until Monday", "01-07 00:00"),
        ("tuesday at 9:30", "01-08 09:30"),
        ("mañana a las 13:00", "01-02 13:00"),
        ("2030-03-01T17:00", "03-01 17:00"),
        ("1 March 2030", "03-01 00:00"),
        ("mar 1 2030", "03-01 00:00"),
    ],
)
def test_what_until_may_say(world, workspace, typed, end):
    at_noon = Workspace(Home(str(world.home)), workspace.config, datetime(2030, 1, 1, 12).timestamp)
    assert times.minute(pause(at_noon, typed)) == f"2030-{end}"


@pytest.mark.parametrize("typed", ["soon", "2020-01-01", "0", "01/02/2099", "99999d", "5"])
def test_any_other_until_is_refused_and_pauses_nothing(world, workspace, typed):
    with pytest.raises(SerenoError):
        pause(workspace, typed)
    assert not (world.board / "Pause.md").exists()


def test_a_spanish_board_has_a_spanish_note(spanish):
    spanish.sereno("pause")
    assert (spanish.board / "Pausa.md").read_text().startswith("---\nen_pausa: true\nhasta:\n---\nMarca")


@pytest.mark.parametrize(
    ("name", "text"), [("Pause", "paused: true\n"), ("Pause (Conflicted copy)", "---\npaused: true\n---\n")]
)
def test_a_pause_that_is_asked_for_in_the_wrong_place_has_an_alert(world, name, text):
    world.save(world.board / f"{name}.md", text)
    assert [alert["path"] for alert in world.json("check")] == [f"Board/{name}.md"]


def test_a_note_that_git_saves_again_after_its_time_is_up_does_not_pause_for_ever(world, night):
    until = times.iso(time.time() + 1)
    note(world, f"paused: true\nuntil: {until}")
    night.dispatch()
    world.until(lambda: time.time() > times.moment(until) + 0.05)
    note(world, f"paused: true\nuntil: {until}")
    world.card("Card")
    night.dispatch()
    note(world, f"paused: true\nuntil: {until}")  # and again, after Sereno has cleared it
    world.card("Next")
    night.dispatch()
    assert world.launches() == ["Card", "Next"]


def test_the_owners_own_fields_and_words_are_no_slip(world):
    world.save(
        world.board / "Pause.md", "---\npaused_by: Ana\ncause: holiday\n---\nPause: for the trip\n- until: 2020-01-01\n"
    )
    assert world.json("check") == []


def test_slots_are_passed_over_for_as_long_as_a_broken_note_lengthens_the_pause(world, holiday):
    pause(workspace_of(holiday), "1d")
    note(world, "until: next week")
    days_pass(holiday, 3)
    note(world, "paused: false")
    holiday.dispatch()
    assert (world.launches(), "missed" in world.log("Nightly")) == ([], False)


def test_a_pause_that_ends_within_a_chain_passes_over_the_rest_of_it(world, holiday):
    world.card("Publish", "schedule: daily 08:00\nafter: Nightly", column="scheduled")
    holiday.dispatch()
    pause(workspace_of(holiday), "2030-01-02 05:00")
    assert days_pass(holiday, 2) == []
    assert world.launches() == ["Nightly 2030-01-03 0100", "Publish 2030-01-03 0800"]


@pytest.mark.parametrize("line", ["paused: true # for the trip", "until: next week"])
def test_a_field_typed_below_the_header_is_a_slip(world, line):
    world.save(world.board / "Pause.md", f"---\npaused: false\n---\n{line}\n")
    assert "line 4" in world.json("check")[0]["message"]


def test_a_header_with_lone_carriage_returns_is_named_and_not_passed_over(world):
    world.save(world.board / "Pause.md", "---\rpaused: true\r---\r")
    world.card("Card", body="---\rdraft: true\r---\rDo it.\r")
    assert ["carriage return" in each["message"] for each in world.json("check")] == [True, True]
