import re
from datetime import datetime
from itertools import islice

import pytest

from harness.world import FINISH, HANG
from sereno.schedule.parse import parse_schedule
from sereno.text import times
from sereno.text.times import DAY, HOUR


def slots(words, start, count):
    return list(islice(parse_schedule(words).after(datetime.fromisoformat(start).timestamp()), count))


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (
            ["daily 01:15", "diario 01:15", "todos los días a las 1:15", "15 1 * * *", "Every day at 1:15 am"],
            "04 01:15, 05 01:15",
        ),
        (["weekdays 09:00", "laborables 9:00", "lunes a viernes 09:00", "mon-fri 9am"], "04 09:00, 07 09:00"),
        (["mon,thu 18:30", "lun,jue 18:30", "lunes y jueves 18:30"], "03 18:30, 07 18:30"),
        (["every 30m", "cada 30m", "cada 30 minutos", "*/30 * * * *"], "03 12:30, 03 13:00"),
        (["sábados 10:00", "sat 10:00"], "05 10:00, 12 10:00"),
    ],
)
def test_words_in_either_language_and_cron_agree(spellings, expected):
    for words in spellings:
        assert ", ".join(times.minute(slot)[8:] for slot in slots(words, "2030-01-03T12:00", 2)) == expected, words


@pytest.mark.parametrize(
    "words", ["", "daily", "soon", "daily 25:00", "every 0m", "0 0 31 2 *", "61 * * * *", "every 2 weeks"]
)
def test_what_is_no_schedule_is_refused(words):
    with pytest.raises(ValueError):  # noqa: PT011
        parse_schedule(words)


@pytest.mark.parametrize("eve", ["2030-03-29", "2030-10-25"])
def test_a_daily_time_fires_once_on_both_clock_change_nights(zone, eve):
    zone("Europe/Madrid")
    days = [datetime.fromtimestamp(slot).toordinal() for slot in slots("daily 02:30", eve, 5)]
    assert days == list(range(days[0], days[0] + 5))


def test_a_new_schedule_starts_with_its_next_slot_and_its_copy_has_none_of_its_state(world, night_of):
    world.card(
        "Digest",
        "schedule: daily 01:15\ntags: [a]\nattempts: 2\nreason: old",
        "Sum up.\n## Log\n- 2020-01-01 00:00 sereno: old\n",
        "scheduled",
    )
    night = night_of(world, "2030-01-01T12:00")
    night.dispatch()
    assert world.launches() == []
    for _ in range(2):
        night.passes(DAY)
        night.dispatch()
        night.dispatch()
    assert world.launches() == ["Digest 2030-01-02 0115", "Digest 2030-01-03 0115"]
    first = world.read("Digest 2030-01-02 0115")
    assert (first.tags, first.schedule, first.attempts, first.last_run) == (("a",), "", 0, None)
    assert "old" not in world.text(first.title)
    assert "slot of 2030-01-03 01:15" in world.prompt("Digest 2030-01-03 0115")
    assert first.outputs[0] in world.prompt("Digest 2030-01-03 0115")
    assert world.read("Digest").lines == 2


def test_a_jump_over_three_slots_makes_one_late_copy_and_the_clock_going_back_makes_none(world, night_of):
    world.card("Digest", "schedule: daily 01:15\nlast_run: 2030-01-01T01:15", column="scheduled")
    night = night_of(world, "2030-01-04T09:00")
    night.dispatch()
    night.sleeps(-2 * DAY)
    night.dispatch()
    night.sleeps(2 * DAY)
    night.dispatch()
    assert world.launches() == ["Digest 2030-01-04 0115"]
    assert "slots missed: 2, 2030-01-02 01:15 → 2030-01-03 01:15" in world.text("Digest")


@pytest.mark.parametrize(
    ("script", "copies", "why"), [(HANG, 1, "still waiting or running"), ("sereno block no", 3, "3 copies are blocked")]
)
def test_consecutive_skips_are_one_line(world, night_of, script, copies, why):
    world.card("Poll", "schedule: every 1h\nlast_run: 2030-01-01T00:00", column="scheduled", script=script)
    night = night_of(world, "2030-01-01T00:30")
    for _ in range(6):
        night.passes(HOUR)
        night.step() if script == HANG else night.dispatch()
    assert len(world.titles("pending") + world.titles("running")) == copies
    assert world.read("Poll").lines == 2  # with the one that says how it was understood
    assert f"slots skipped: {6 - copies}, 2030-01-01 0{copies + 1}:00 → 2030-01-01 06:00" in world.text("Poll")
    assert why in world.text("Poll")


def test_a_resumed_schedule_does_not_catch_up(world, night_of):
    world.card("Digest", "schedule: daily 01:15\ndraft: true\nlast_run: 2030-01-01T01:15", column="scheduled")
    night = night_of(world, "2030-01-09T09:00")
    night.dispatch()
    assert night.watch() == []
    world.edit("Digest", "draft: true", "draft: false")
    night.dispatch()
    night.passes(DAY)
    night.dispatch()
    assert world.launches() == ["Digest 2030-01-10 0115"]


def test_a_chain_runs_in_order_with_each_nights_outputs_even_after_a_sleep(world, night_of):
    for title, hour, after in (("Publish", 3, "Write"), ("Write", 2, "Sift"), ("Sift", 1, "")):
        header = f"schedule: daily 0{hour}:00\nafter: {after}"
        world.card(title, header, column="scheduled", script=f"sleep 0.1; {FINISH}")
    night = night_of(world, "2030-01-01T23:00")
    night.dispatch()
    for day in ("02", "03"):
        night.sleeps(9 * HOUR if day == "02" else DAY)
        night.dispatch()
        sift, write, publish = world.launches()[-3:]
        assert [sift, write, publish] == [
            f"{name} 2030-01-{day} 0{n}00" for n, name in enumerate(("Sift", "Write", "Publish"), 1)
        ]
        assert world.read(sift).outputs[0] in world.prompt(write)
        assert world.read(write).outputs[0] in world.prompt(publish)


def test_a_slot_that_nothing_fires_is_reported_as_missed(world, night_of):
    world.card("Digest", "schedule: daily 01:15\nlast_run: 2030-01-01T01:15", column="scheduled")
    night = night_of(world, "2030-01-02T01:14")
    for seconds, kinds in ((0, []), (80, []), (20, []), (5, ["missed"])):
        night.passes(seconds)
        assert [alert.kind for alert in night.watch()] == kinds


def test_one_bad_night_does_not_shift_a_chain_for_ever(world, night_of):
    world.card("Write", "schedule: daily 01:00", column="scheduled")
    world.card("Publish", "schedule: daily 09:00\nafter: Write", column="scheduled")
    world.script("Write 2030-01-02 0100", "sereno block 'no subject'")
    night = night_of(world, "2030-01-01T17:30")
    for _ in range(10):
        night.dispatch()
        night.passes(8 * HOUR)
    assert "slots skipped: 1, 2030-01-03 09:00" in world.text("Publish")
    assert times.minute(world.read("Publish 2030-01-04 0900").claimed) == "2030-01-04 09:30"


def test_a_retried_copy_gets_its_own_nights_work(world, night_of):
    world.card("Write", "schedule: daily 01:00", column="scheduled")
    world.card("Publish", "schedule: daily 02:00\nafter: Write", column="scheduled")
    world.script("Publish 2030-01-02 0200", "sereno block 'which blog?'")
    night = night_of(world, "2030-01-01T12:00")
    for _ in range(3):
        night.dispatch()
        night.passes(DAY - 60)
    world.edit("Publish 2030-01-02 0200", "blocked: true", "blocked: false")
    night.dispatch()
    assert "Write 2030-01-02 0100" in world.prompt("Publish 2030-01-02 0200")


@pytest.mark.parametrize(
    ("title", "body", "cause"), [("Digest", "", "it is empty"), ("Untitled", "Do it.", "untitled")]
)
def test_a_schedule_that_cannot_fire_is_reported(world, night, title, body, cause):
    world.configure(watchdog={"invalid_after": "0s"})
    world.card(title, "schedule: daily 01:15", body, "scheduled")
    night.dispatch()
    assert [cause in alert.message for alert in night.watch()] == [True]


def test_the_next_report_tells_of_a_deleted_schedule_and_not_of_a_renamed_or_broken_one(world, night):
    for title in ("Deleted", "Renamed", "Broken"):
        world.card(title, "schedule: daily 01:15", column="scheduled")
    night.dispatch()
    night.restart()
    world.path("Deleted").unlink()
    world.path("Renamed").rename(world.folder("scheduled") / "New.md")
    world.edit("Broken", "schedule:", "a: b: c\nschedule:")
    night.dispatch()
    assert re.findall(r"\*\*(\w+)\*\* was deleted", world.sereno("report").stdout) == ["Deleted"]


@pytest.mark.parametrize(("words", "hours"), [("every 30m", 0.5), ("daily 09:00", 24 + 9)])
def test_a_move_west_shifts_no_slot_by_more_than_the_zone(world, night_of, zone, words, hours):
    zone("Europe/Madrid")
    world.card("Digest", f"schedule: {words}\nlast_run: 2030-01-02T08:45", column="scheduled")
    night = night_of(world, "2030-01-02T09:00:01")
    night.dispatch()
    night.restart()
    zone("America/Los_Angeles")
    for seconds, copies in ((hours * HOUR - 60, 1), (60, 2)):
        night.passes(seconds)
        night.dispatch()
        assert len(world.launches()) == copies


def test_a_slot_fired_under_a_wrong_clock_is_reported_and_can_be_put_right(world, night_of):
    world.configure(watchdog={"invalid_after": "0s"})
    world.card("Digest", "schedule: daily 01:15\nlast_run: 2030-01-01T01:15", column="scheduled")
    night = night_of(world, "2040-01-01T09:00")
    night.dispatch()
    night.wall = datetime(2030, 1, 1, 10).timestamp()
    night.dispatch()
    assert ["delete `last_run`" in alert.message for alert in night.watch()] == [True]
    world.edit("Digest", "last_run: 2040-01-01T01:15:00\n", "")
    for _ in range(2):
        night.dispatch()
        night.passes(DAY)
    assert (world.launches()[-1], night.watch()) == ("Digest 2030-01-02 0115", [])


def test_a_bullet_typed_under_a_schedules_log_reaches_its_copies(world, night_of):
    log = "## Log\n- 2029-12-31 01:15 sereno: slots missed: 1\n- skip the sports pages\n- 2030-01-10 is the deadline\n"
    world.card("Digest", "schedule: daily 01:15\nlast_run: 2030-01-01T01:15", f"Sum up.\n{log}", "scheduled")
    night_of(world, "2030-01-02T02:00").dispatch()
    assert "Sum up.\n- skip the sports pages\n- 2030-01-10 is the deadline\n\n## Log" in world.prompt(
        "Digest 2030-01-02 0115"
    )
    assert "slots missed" not in world.text("Digest 2030-01-02 0115")


def test_a_new_or_changed_schedule_says_how_it_was_understood(world, night_of):
    world.card("Digest", "schedule: every friday night at 11", column="scheduled")
    assert re.search(r"23:00, then .* 23:00 and .* 23:00 \(every Friday at 23:00\)", world.sereno("list").stdout)
    night = night_of(world, "2030-01-01T12:00")
    night.dispatch()
    told = "understood as: every Friday at 23:00. Next slots: 2030-01-04 23:00, 2030-01-11 23:00, 2030-01-18 23:00"
    assert told in world.text("Digest")
    night.restart()
    night.dispatch()
    world.edit("Digest", "friday", "sunday")
    night.dispatch()
    assert re.findall(r"understood as: every (\w+)", world.text("Digest")) == ["Friday", "Sunday"]


def test_every_other_week_keeps_its_weeks_through_a_restart_and_a_long_sleep(world, night_of):
    world.card("Pay", "schedule: every other friday 17:00", column="scheduled")
    night = night_of(world, "2030-01-01T18:00")
    for days in (0, 3, 7, 22, 7, 7):
        night.sleeps(days * DAY)
        night.restart()
        night.dispatch()
    assert world.launches() == ["Pay 2030-01-04 1700", "Pay 2030-02-01 1700", "Pay 2030-02-15 1700"]


def test_a_stored_schedule_that_was_misread_starts_afresh_and_one_that_is_refused_has_its_alert(world, night_of):
    world.configure(watchdog={"invalid_after": "0s"})
    world.card("Wine", "id: wine\nschedule: every friday night at 11pm\nlast_run: 2030-01-03T23:00", column="scheduled")
    slot = datetime(2030, 1, 3, 23).timestamp()
    world.card("Wine 2030-01-03 2300", f"id: wine--{slot:.0f}\nresult: done", column="done")
    world.card("Week", "schedule: weekly 09:00\nlast_run: 2030-01-03T09:00", column="scheduled")
    night = night_of(world, "2030-01-05T12:00")
    night.dispatch()
    assert world.launches() == []
    assert [(alert.title, "which day of the week" in alert.message) for alert in night.watch()] == [("Week", True)]
    night.passes(7 * DAY)
    night.dispatch()
    assert world.launches() == ["Wine 2030-01-11 2300"]


@pytest.mark.parametrize("edits", [[("17:00", "16:00")], [("id:", "draft: true\nid:"), ("draft: true\n", "")]])
def test_an_edit_or_a_pause_does_not_shift_every_other_week(world, night_of, edits):
    world.card("Pay", "schedule: every other friday 17:00", column="scheduled")
    night = night_of(world, "2030-01-01T18:00")
    for days, edit in [(0, None), (3, None), *((0.1, edit) for edit in edits), (7, None), (7, None)]:
        if edit:
            world.edit("Pay", *edit)
        night.passes(days * DAY)
        night.dispatch()
    assert [title.split()[1] for title in world.launches()] == ["2030-01-04", "2030-01-18"]
