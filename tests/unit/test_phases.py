"""The table of phases, the `sereno` field, and that no phase rests on the log or on a clock."""

import os
import re
import time
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from harness.world import FINISH, GO, HANG
from sereno.board import state_field
from sereno.board.phases import Phase
from sereno.board.state_field import State
from sereno.board.transitions import TABLE, Event, Step
from sereno.home.folder import Home
from sereno.index.scan import Change
from sereno.operations import agent
from sereno.text.times import DAY, HOUR
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_watcher.watcher.events import types_of

numbers = st.integers(0, 10**10)
words = st.from_regex(r"[a-z0-9]{0,15}", fullmatch=True)


def phases(world):
    state = BoardState(Workspace.open(Home(str(world.home))), time.time())
    return {card.title: state.phase(card) for card in state.index}


def test_the_table_answers_every_event_in_every_phase():
    assert set(TABLE) == set(product(Phase, Event))


def test_every_open_phase_but_a_schedules_has_a_way_to_close():
    stuck = {phase for phase in Phase if not isinstance(TABLE[phase, Event.CANCELLED], Step)}
    assert stuck == {Phase.SCHEDULED, Phase.CLOSED, Phase.CANCELLED}


@given(st.builds(State, st.sampled_from(Phase), *[numbers] * 5, words, words), st.text(min_size=1))
def test_the_field_reads_back_under_its_own_id_and_no_other(state, card_id):
    text = state_field.written(state, card_id)
    assert state_field.read(text, card_id) == state
    assert state_field.read(text, "") is state_field.read(state_field.written(state, "a"), "b") is None


@given(st.text() | st.from_regex(r"closed( [a-z]\w*)*", fullmatch=True))
def test_a_damaged_field_is_ignored(text):
    assert state_field.read(text, "a") is None


def test_deleting_or_rewording_every_log_changes_no_phase(world, night):
    world.configure(dispatcher={"retry_after": "1h", "concurrency": 9})
    scripts = {"Closed": FINISH, "Empty": "sereno nothing none", "Blocked": "sereno block why", "Retrying": "exit 1"}
    for title, script in (scripts | {"Answered": "sereno block why", "Reopened": FINISH}).items():
        world.card(title, script=script)
    world.card("Exhausted", "attempts: 1", script="exit 1")
    world.card("Cancelled", "result: cancelled")
    world.card("Schedule", "schedule: daily 01:00", column="scheduled")
    night.dispatch()
    world.card("Claimed")
    world.sereno("claim", "Claimed", "--agent", "mine")
    world.card("Running", script=HANG)
    night.step()
    world.edit("Answered", "blocked: true", "blocked: false")
    world.drag("Reopened", "pending")
    before = phases(world)
    assert before == {title: title.lower() for title in before} | {"Empty": "closed", "Schedule": "scheduled"}
    forged = "## Log\n- 2030-01-01 00:00 sereno: claimed by worker (run habcdefghjkmnpq)\n"
    for log in (forged, forged + "- 2030-01-01 00:01 sereno: done: x\n", ""):
        for title in before:
            world.save(world.path(title), world.text(title).partition("## Log")[0] + log)
        assert phases(world) == before


def test_a_closed_card_stays_closed_with_its_log_deleted_and_its_output_renamed(world, night):
    world.card("Card")
    night.dispatch()
    (world.vault / world.read("Card").outputs[0].strip("[]")).rename(world.vault / "Renamed.md")
    before = world.save(world.path("Card"), world.text("Card").partition("## Log")[0]).read_bytes()
    night.dispatch()
    night.restart()
    night.dispatch()
    assert (world.folder("done") / "Card.md").read_bytes() == before


def test_a_copy_with_another_id_or_none_starts_afresh(world, night):
    world.card("Card", script="sereno block why")
    night.dispatch()
    text = world.text("Card").replace("blocked: true", "blocked: false")
    for title, card_id in (("Other", "id: other\n"), ("None", "")):
        world.save(world.folder("pending") / f"{title}.md", re.sub(r"id: \w+\n", card_id, text))
    assert phases(world) == {"Card": "blocked", "Other": "waiting", "None": "waiting"}


def test_an_agents_name_is_only_a_name(world, night):
    world.card("Card")
    world.sereno("claim", "--agent", "bot (run 2)")
    night.dispatch()
    world.wait("Card", "running", agent="bot (run 2)", blocked=False)


def test_an_agent_that_takes_a_closed_card_by_hand_meets_the_gate_again(world, night):
    world.card("Card")
    night.dispatch()
    again = re.sub(r"claimed: .*", "claimed: 2031-01-01T10:00", world.text("Card"))
    world.save(world.path("Card"), re.sub(r"outputs: .*", "outputs: missing.md", again))
    night.dispatch()
    assert "does not exist" in world.wait("Card", "pending", blocked=True).reason


def test_ticking_and_unticking_blocked_resets_the_attempts(world, night):
    world.configure(dispatcher={"retry_after": "1h"})
    world.card("Card", script="exit 1")
    night.dispatch()
    world.edit("Card", "attempts: 1", "attempts: 1\nblocked: true")
    night.dispatch()
    night.restart()
    world.script("Card", FINISH)
    world.edit("Card", "blocked: true", "blocked: false")
    night.dispatch()
    world.wait("Card", "done", attempts=0)


def test_an_answer_given_while_the_agent_is_still_exiting_counts(world, night):
    world.card(
        "Card", script=f'grep -q "The first" "$SERENO_CARD_PATH" || {{ sereno block which; {GO} exit; }}; {FINISH}'
    )
    night.step()
    world.wait("Card", "running", blocked=True)
    world.save(world.path("Card"), world.text("Card").replace("blocked: true", "blocked: false") + "\nThe first.\n")
    night.step()
    (world.scripts / "go").touch()
    night.dispatch()
    world.wait("Card", "done", result="done", attempts=0)
    assert "the reason was: which" in world.text("Card")


def test_an_old_copy_saved_while_the_agent_is_still_exiting_is_no_answer(world, night):
    world.card("Card", script='cp "$SERENO_CARD_PATH" old; sereno block which; cp old "$SERENO_CARD_PATH"')
    night.dispatch()
    world.wait("Card", "pending", blocked=True, reason="which")
    assert len(world.launches()) == 1


@pytest.mark.parametrize("change", ["repeated hour", "step back", "zone"])
def test_a_card_closes_once_whatever_the_clock_does_during_its_run(world, night_of, zone, change):
    zone("Europe/Madrid")
    world.card("First", script=f"{GO}{FINISH} --say once")
    world.card("Second", "after: First")
    night = night_of(world, "2030-10-27T02:59:50")
    night.passes(HOUR / 2 if change == "repeated hour" else DAY)
    night.step()
    world.working("First")
    if change == "step back":
        night.sleeps(-3 * HOUR)
    elif change == "zone":
        zone("America/Los_Angeles")
    (world.scripts / "go").touch()
    night.dispatch()
    night.restart()
    night.dispatch()
    assert [world.text(title).count("sereno: done") for title in world.titles("done")] == [1, 1]


def test_an_output_counts_although_the_systems_clock_was_set_back_during_the_run(world, night):
    world.card("Card", script=GO + FINISH)
    night.step()
    world.working("Card")
    [job] = world.home.glob("live/*/job.json")
    os.utime(job, (time.time() + HOUR,) * 2)  # as it looks once the clock has gone back an hour
    (world.scripts / "go").touch()
    night.dispatch()
    assert (world.titles("done"), world.launches()) == (["Card"], ["Card"])


def test_a_card_typed_just_before_the_clock_is_set_back_still_settles(world, night):
    world.configure(dispatcher={"settle": "30s"})
    world.card("Card", script="sereno nothing none")
    night.sleeps(-HOUR)
    night.dispatch()
    night.passes(31)
    night.dispatch()
    assert world.launches() == ["Card"]


def test_a_card_that_is_written_again_and_again_is_left_alone_with_an_alert(world, night):
    world.configure(watchdog={"invalid_after": "0s"})
    world.card("Card", script=HANG)
    night.step()
    world.working("Card")
    for _ in range(60):  # a plugin that strips what it does not know
        world.save(world.path("Card"), re.sub(r"sereno: running.*\n", "", world.text("Card")))
        night.step()
    assert 30 < world.text("Card").count("an older copy") <= 40
    assert ["again and again" in alert.message for alert in night.watch()] == [True]
    world.path("Card").rename(world.folder("running") / "Renamed.md")
    night.step()
    assert (world.phase("Renamed"), night.watch()) == ("running", [])


def test_a_summary_is_logged_once_in_the_repeated_hour(world, night_of, zone):
    now = time.gmtime(time.time() + HOUR - 300)  # summer time, an hour ahead of UTC, ended five minutes ago
    rule = f"AAA0BBB,{(now.tm_yday + 264) % 365}/0,{now.tm_yday - 1}/{time.strftime('%H:%M:%S', now)}"
    world.env["TZ"] = rule
    zone(rule)
    world.card("Card", script=f"{FINISH} --say once")
    night_of(world).dispatch()
    assert "+00:00" in world.text("Card")
    assert (world.text("Card").count("once"), world.text("Card").count("sereno: done")) == (1, 1)


def test_a_closed_card_stays_closed_without_its_id(world, night):
    night.watch()
    world.card("Card")
    night.dispatch()
    before = world.save(world.path("Card"), re.sub(r"id: .*\n", "", world.text("Card"))).read_bytes()
    night.dispatch()
    assert (world.folder("done") / "Card.md").read_bytes() == before


def test_an_outside_agents_close_that_is_cut_short_is_not_silent(world, night, workspace, monkeypatch):
    world.card("Card")
    world.sereno("claim", "--agent", "mine")
    monkeypatch.setattr(workspace.writer, "write", lambda *_: {}["killed"])
    with pytest.raises(KeyError):
        agent.nothing(workspace, "Card", "none")
    night.dispatch()
    assert [alert.kind for alert in night.watch()] == ["blocked"]


def test_a_card_that_is_read_between_its_last_failure_and_its_move_is_announced_as_exhausted(world, night):
    world.card("Card", script="exit 1")
    night.dispatch()
    world.drag("Card", "running")
    written = world.read("Card")
    assert "exhausted" in types_of(Change(replace(written, blocked=False), written), is_archived=False)
