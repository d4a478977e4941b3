"""`ask_first`: nothing runs but what was approved."""

import re
import sys

import pytest

from harness.world import FINISH
from sereno.errors import SerenoError
from sereno.operations.answer import Given, answer
from sereno.text.catalogue import answers
from sereno.text.times import DAY, HOUR

WRITE = 'echo "$title" > "Draft ${title#Write }.md"; sereno done "Draft ${title#Write }.md" --say "on trains"'


@pytest.fixture
def asking(world, night):
    world.card("Publish", "ask_first: true")
    night.dispatch()
    return world


def asks(world, title="Publish"):
    return world.read(title).blocked and [box.label for box in world.read(title).boxes] == ["Approve", "Reject"]


def test_it_asks_only_when_it_is_otherwise_ready_and_shows_what_came_before(world, night):
    world.card("Write one", "draft: true", script=WRITE)
    world.card("Publish", "ask_first: true\nafter: Write one")
    night.dispatch()
    assert not world.read("Publish").blocked
    world.edit("Write one", "draft: true", "draft: false")
    night.dispatch()
    assert world.read("Publish").reason == "May it run? [[Write one]] made [[Draft one.md]]. “on trains”"
    world.edit("Publish", "[ ] Approve", "[x] Approve")
    night.dispatch()
    assert re.search(r"and nothing else is\.\n.*\n\n- \[\[Draft one.md\]\]\n\n#", world.prompt("Publish"))


@pytest.mark.parametrize("way", [("answer", "Publish", "yes"), ("retry", "Publish"), None])
def test_anything_but_approve_asks_again(asking, night, way):
    [before] = night.watch()
    asking.sereno(*way) if way else asking.edit("Publish", "blocked: true", "blocked: false")
    night.dispatch()
    [after] = night.watch()
    assert (asks(asking), asking.launches(), after.id != before.id) == (True, [], True)


def test_a_rejection_cancels_it(asking, night):
    asking.edit("Publish", "[ ] Reject", "[x] Reject")
    night.dispatch()
    assert (asking.wait("Publish", "done").result, asking.launches()) == ("cancelled", [])


def test_a_rejection_that_is_cut_off_after_the_move_is_still_one(asking, night, workspace, monkeypatch):
    move = workspace.writer.move
    monkeypatch.setattr(workspace.writer, "move", lambda *where: sys.exit(move(*where)))
    with pytest.raises(SystemExit):
        answer(workspace, "Publish", Given("Reject", answers.BY_PHONE))
    night.dispatch()
    assert asking.read("Publish").result == "cancelled"


def test_a_card_cannot_switch_off_its_profiles_and_an_outside_agent_cannot_take_it(world):
    world.profile("worker", "runner: sh\nask_first: true")
    world.card("Publish", "ask_first: false")
    assert "No card can be claimed" in world.refusal("claim", "--agent", "me")
    assert asks(world)
    world.edit("Publish", "[ ] Approve", "[x] Approve")
    world.sereno("claim", "--agent", "me")


def test_an_approval_covers_retries_and_ends_with_the_close(asking, night):
    asking.script("Publish", f"[ -e tried ] || {{ touch tried; exit 1; }}; {FINISH}")
    asking.sereno("answer", "Publish", "1")
    night.dispatch()
    assert (asking.read("Publish").result, len(asking.launches())) == ("done", 2)
    asking.drag("Publish", "pending")
    night.dispatch()
    assert (asks(asking), len(asking.launches())) == (True, 2)


@pytest.mark.parametrize(
    "change", [("\nDo it.", "\nDo much more."), ("ask_first: true", "ask_first: true\nprofile: bold")]
)
def test_an_approval_is_for_those_instructions(asking, night, change):
    asking.profile("bold")
    asking.sereno("answer", "Publish", "Approve")
    asking.edit("Publish", *change)
    night.dispatch()
    assert (asks(asking), asking.launches()) == (True, [])


def test_a_push_approves_the_instructions_as_they_were_and_a_tick_as_they_are(asking, night, workspace):
    asked = asking.read("Publish").question_id
    asking.edit("Publish", "\nDo it.", "\nDo much more.")
    assert answer(workspace, "Publish", Given("#1", answers.BY_PHONE, asked)).text == answers.CHANGED_SINCE
    night.dispatch()
    with pytest.raises(SerenoError, match="answered already"):
        answer(workspace, "Publish", Given("#1", answers.BY_PHONE, asked))
    asking.edit("Publish", "\nDo much more", "\nDo a little more")
    asking.edit("Publish", "[ ] Approve", "[x] Approve")
    night.dispatch()
    assert asking.launches() == ["Publish"]


def test_work_that_was_done_again_since_it_was_shown_is_not_approved(world, night):
    world.card("Write one", script=WRITE)
    world.card("Publish", "ask_first: true\nafter: Write one")
    night.dispatch()
    world.drag("Write one", "pending")
    night.dispatch()
    world.sereno("answer", "Publish", "Approve")
    night.dispatch()
    assert (asks(world), world.launches("Publish")) == (True, [])


def test_an_old_copy_with_its_box_ticked_does_not_approve_a_later_question(asking, night):
    old = asking.text("Publish").replace("[ ] Approve", "[x] Approve")
    asking.sereno("retry", "Publish")
    night.dispatch()
    asking.save(asking.path("Publish"), old)
    night.dispatch()
    assert (asks(asking), asking.launches()) == (True, [])


@pytest.mark.parametrize(
    "text", ["---\nask_frist: true\n---\n", "---\nrequires approval: yes\n---\n", "ask_first: true\n"]
)
def test_a_slip_in_the_field_holds_the_card(world, night, text):
    world.card("Publish", body=f"{text}Do it.\n")
    world.save(world.folder("profiles") / "careful.md", f"{text}Do it well.\n".replace("---\n", "---\nrunner: sh\n", 1))
    night.dispatch()
    assert (world.launches(), sorted(each["title"] for each in world.json("check"))) == ([], ["Publish", "careful"])


def test_a_card_that_an_agent_adds_for_another_runner_is_approved_or_rejected(world, night):
    world.configure(runners={"other": world.config["runners"]["sh"]})
    world.profile("stranger", "runner: other")
    world.card("Boss", script=f"sereno add Yes --profile stranger; sereno add No --profile stranger; {FINISH}")
    night.dispatch()
    assert asks(world, "Yes")
    world.edit("Yes", "[ ] Approve", "[x] Approve")
    world.sereno("answer", "No", "Reject")
    night.dispatch()
    assert (world.launches(), world.read("No").result) == (["Boss", "Yes"], "cancelled")


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_each_nights_copy_keeps_its_own_draft_however_late_it_is_answered(world, night_of, order):
    night = nights(world, night_of, 2, WRITE)
    world.save(world.vault / "Draft 2030-01-01 0200.md", "Its owner has polished it.")
    for day in order:
        world.edit(title := f"Publish 2030-01-0{day} 0300", "[ ] Approve", "[x] Approve")
        night.passes(60)
        night.dispatch()
        assert set(re.findall(r"Draft 2030-01-0(\d)", world.prompt(title))) == {str(day)}


def test_an_approval_just_after_the_next_draft_costs_that_draft_nothing(world, night_of):
    night = nights(world, night_of, 1, WRITE)
    night.passes(DAY - HOUR)
    night.dispatch()
    world.edit("Publish 2030-01-01 0300", "[ ] Approve", "[x] Approve")
    for seconds in (60, HOUR):
        night.passes(seconds)
        night.dispatch()
    assert "Draft 2030-01-02" not in world.prompt("Publish 2030-01-01 0300")
    assert "Draft 2030-01-02" in world.read("Publish 2030-01-02 0300").reason


def test_blocking_an_approved_card_withdraws_the_approval(asking, night):
    for command in ("answer Publish Approve", "block --card Publish wrong", "answer Publish no"):
        asking.sereno(*command.split())
    night.dispatch()
    assert (asks(asking), asking.launches()) == (True, [])


def nights(world, night_of, count, script):
    world.card("Write", "schedule: daily 02:00", column="scheduled", script=script)
    world.card("Publish", "schedule: daily 03:00\nafter: Write\nask_first: true", column="scheduled")
    night = night_of(world, "2030-01-01T00:00:05")
    for seconds in (0, 2 * HOUR, HOUR, *[DAY - HOUR, HOUR] * (count - 1)):
        night.passes(seconds)
        night.dispatch()
    return night


@pytest.mark.parametrize("ending", ["sereno done Draft.md; touch -d 2001-01-01 Draft.md", "exit 1", "sereno block why"])
def test_a_draft_that_a_later_night_has_written_over_is_not_approved(world, night_of, ending):
    night = nights(world, night_of, 1, 'echo "$title" > Draft.md; sereno done Draft.md')
    world.script("Write", f'echo "$title" > Draft.md; {ending}')
    night.passes(DAY - HOUR)
    night.dispatch()
    (world.vault / "Draft.md").touch()
    world.edit(title := "Publish 2030-01-01 0300", "[ ] Approve", "[x] Approve")
    night.dispatch()
    assert (asks(world, title), world.launches(title)) == (True, [])
    assert re.match("You approved this, but.*rewritten by ..Write 2030-01-02", world.read(title).reason)
    world.save(world.vault / "Draft.md", "Its owner has polished it.")
    world.edit(title, "[ ] Approve", "[x] Approve")
    night.dispatch()
    assert world.read(title).result == "done"


def test_drafts_that_no_copy_could_show_are_named(world, night_of):
    night = nights(world, night_of, 4, WRITE)
    world.sereno("answer", "Publish 2030-01-01 0300", "Reject")
    for seconds in (DAY - HOUR, HOUR):
        night.passes(seconds)
        night.dispatch()
    assert world.read("Publish 2030-01-05 0300").reason.endswith("never offered: [[Write 2030-01-04 0200]].")
