"""Questions with options, and every way to answer them that needs no phone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.world import ASK, FINISH, GO
from sereno.board import card as cards
from sereno.board.phases import Phase
from sereno.errors import SerenoError
from sereno.home.questions import Asks, Choice, Question
from sereno.notes import options
from sereno.text.escape import one_line
from sereno.text.vocabulary import Column

WHICH = f"{ASK} 'Which draft?' --option 'The short one' --option 'The long one'\n{FINISH}"


@pytest.fixture
def asked(world, night):
    world.card("Pick", script=WHICH)
    night.dispatch()
    return world


def question(night):
    [alert] = [each for each in night.watch() if each.question]
    return alert.question


@pytest.mark.parametrize(
    ("asks", "offered", "text", "meaning"),
    [
        (Asks.QUESTION, ("Red", "Blue"), "2", "Blue"),
        (Asks.QUESTION, ("Red", "Blue"), "2.", "Blue"),
        (Asks.QUESTION, ("Red", "Blue"), "blue!", "Blue"),
        (Asks.QUESTION, ("Red", "Blue"), "7", "7"),
        (Asks.QUESTION, ("Red", "Blue"), "cancel", Choice.CANCEL),
        (Asks.QUESTION, ("Renew", "Cancel"), "cancel", "Cancel"),
        (Asks.QUESTION, ("Sí", "No"), "si", "Sí"),
        (Asks.STUCK, (), "Reject", Choice.CANCEL),
        (Asks.QUESTION, ("2", "3"), "#2", "3"),
        (Asks.QUESTION, ("2", "3"), "3", "3"),
        (Asks.QUESTION, (), "2", "2"),
        (Asks.QUESTION, (), "#123", "#123"),
        (Asks.QUESTION, (), "#2", Choice.CANCEL),
        (Asks.QUESTION, (), "Cancelar", Choice.CANCEL),
        (Asks.STUCK, (), "1", Choice.RETRY),
        (Asks.APPROVAL, (), "approve.", Choice.APPROVE),
        (Asks.APPROVAL, (), "yes", "yes"),
        (Asks.APPROVAL, (), "approve?", "approve?"),
        (Asks.APPROVAL, (), "1 but shorter", "1 but shorter"),
    ],
)
def test_what_an_answer_means(asks, offered, text, meaning):
    found = Question(asks, "id", "card", offered).meaning(text)
    assert (found, type(found)) == (meaning, type(meaning))


@pytest.mark.parametrize(
    ("asks", "offered", "text", "cause"),
    [
        (Asks.QUESTION, ("2", "3"), "2", "#1 for “2”, or #2 for “3”"),
        (Asks.QUESTION, ("A", "B"), "#7", "A, B"),
        (Asks.SCHEDULE, (), "cancel", "Retry"),
        (Asks.PARTLY_RUN, (), "no", "Run again, Close"),
        (Asks.HANDED_ON, (), "never", "Approve, Reject"),
    ],
)
def test_an_answer_that_could_be_misread_is_refused(asks, offered, text, cause):
    with pytest.raises(SerenoError, match=cause):
        Question(asks, "id", "card", offered).meaning(text)


AWKWARD = st.sampled_from(
    ["draft: yes", "2027-01-05", "`$=x`", "<% y %>", "^qabcdef-2", "[x] ", "\\", "---", "✅", ","]
)
LABELS = st.lists(st.text(max_size=8) | AWKWARD, min_size=1, max_size=3).map("".join).map(one_line).filter(bool)


@given(st.lists(LABELS, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.integers(0, 3))
def test_any_options_read_back_and_change_nothing_else_on_the_card(labels, newline, chosen):
    def parsed(text):
        card = cards.parse("Board/pending/A.md", Column.PENDING, (0, 0, 0, 0), text.encode())
        return card.flaw, card.digest, card.lines

    bare = newline.join(["Do it.", "## Log", "- 2030-01-01 10:00 sereno: blocked: which?", ""])
    text = bare + newline.join([*options.written("abcdef", labels), ""])
    assert [box.label for box in options.read(text, "abcdef")] == labels
    settled = options.settled(text, "abcdef", chosen)
    assert parsed(text) == parsed(settled) == parsed(bare)


@pytest.mark.parametrize(
    "ticked",
    [
        "[x] The long one",
        "[x]\xa0The long one\xa0",
        "[X] The long one ✅ 2030-01-01",
        "[x] The long one  [completion:: 2030-01-01]",
    ],
)
def test_a_ticked_option_is_the_owners_answer(asked, night, ticked):
    assert "blocked: Which draft?\n    - [ ] The short one ^q" in asked.text("Pick")
    asked.edit("Pick", "[ ] The long one", ticked)
    night.dispatch()
    assert asked.read("Pick").result == "done"
    assert "stopped with: Which draft?\nThe owner answered: The long one" in asked.prompt("Pick")
    assert "    - ~~The short one~~\n    - [x] The long one\n" in asked.text("Pick")
    assert "owner: The long one" in asked.text("Pick")


def test_two_ticks_answer_nothing_and_are_reported(asked, night):
    for _ in range(2):
        asked.edit("Pick", "[ ]", "[x]")
    night.dispatch()
    assert len(asked.launches()) == 1
    assert "more than one" in asked.json("check")[0]["message"]


def test_the_command_answers_once_and_the_answer_does_not_outlive_the_close(asked, night):
    assert "Answered: The short one" in asked.sereno("answer", "Pick", "1").stdout
    assert "not waiting for an answer" in asked.refusal("answer", "Pick", "2")
    night.dispatch()
    assert "answered: The short one" in asked.prompt("Pick")
    asked.drag("Pick", "pending")
    night.dispatch()
    assert "The owner answered" not in asked.prompt("Pick")


def test_an_answer_stays_text_and_a_bad_one_changes_nothing(asked):
    before = asked.text("Pick")
    assert "empty" in asked.refusal("answer", "Pick", " ")
    assert "4000 characters" in asked.refusal("answer", "Pick", "x" * 4001)
    assert asked.text("Pick") == before
    asked.sereno("answer", "Pick", "--neither\n## Log\n<% rm %>\nblocked: true")
    assert (asked.phase("Pick"), "<%" in asked.text("Pick")) == (Phase.WAITING, False)


def test_the_boxes_of_an_earlier_question_do_not_answer_a_later_one(asked, night):
    [old_box] = [line for line in asked.text("Pick").splitlines() if "The long one" in line]
    asked.script("Pick", "sereno block 'And the title?' --option A --option B")
    asked.edit("Pick", "blocked: true", "blocked: false")
    night.dispatch()
    asked.edit("Pick", "    - ~~The long one~~", old_box.replace("[ ]", "[x]"))
    night.dispatch()
    assert (len(asked.launches()), question(night).options) == (2, ("A", "B"))


def test_an_earlier_answer_is_not_given_as_that_of_a_later_question(asked, night):
    asked.script("Pick", "sereno block 'And delete the others?'")
    asked.sereno("answer", "Pick", "Yes")
    night.dispatch()
    asked.edit("Pick", "blocked: true", "blocked: false")
    night.dispatch()
    assert (len(asked.launches()), "The owner answered" in asked.prompt("Pick")) == (3, False)


def test_a_question_with_options_can_be_cancelled(asked):
    asked.sereno("answer", "Pick", "Cancel")
    assert (asked.read("Pick").result, "[x]" in asked.text("Pick")) == ("cancelled", False)


def test_a_question_can_be_answered_while_its_agent_is_still_exiting(world, night):
    world.configure(dispatcher={"grace": "30s"})
    world.card("Pick", script=f"sereno block 'Which?' --option A --option B\n{GO}")
    night.step()
    world.until(lambda: world.phase("Pick") is Phase.ASKING and any(each.question for each in night.watch()))
    assert question(night).options == ("A", "B")
    world.sereno("answer", "Pick", "2")
    world.script("Pick", FINISH)
    (world.scripts / "go").touch()
    night.dispatch()
    assert "The owner answered: B" in world.prompt("Pick")


def test_a_question_is_the_same_one_before_and_after_its_agent_exits(world, night):
    world.configure(dispatcher={"grace": "30s"})
    world.card("Pick", script=f"sereno block 'Which?' --option A --option B\n{GO}")
    night.step()
    [before] = world.until(lambda: [each for each in night.watch() if each.question])
    (world.scripts / "go").touch()
    night.dispatch()
    assert [(each.id, each.question) for each in night.watch()] == [(before.id, before.question)]


@pytest.mark.parametrize(
    ("offered", "cause"),
    [("a b c d", "3 options at most"), ("a A", "the same"), ("x" * 201, "200 characters"), ("\t", "empty")],
)
def test_bad_options_are_refused(world, offered, cause):
    world.card("Pick")
    flags = [f"--option={each}" for each in offered.split(" ")]
    assert cause in world.refusal("block", "--card", "Pick", "Which?", *flags)
    assert not world.read("Pick").blocked


@pytest.mark.parametrize(("choice", "result", "launches"), [("Retry", "done", 3), ("Cancel", "cancelled", 2)])
def test_an_exhausted_card_is_retried_or_cancelled(world, night, choice, result, launches):
    world.card("Flaky", script="exit 1")
    night.dispatch()
    assert question(night).choices == (Choice.RETRY, Choice.CANCEL)
    world.script("Flaky", FINISH)
    world.sereno("answer", "Flaky", choice)
    night.dispatch()
    assert (world.wait("Flaky", "done").result, len(world.launches())) == (result, launches)


@pytest.mark.parametrize(("choice", "result", "launches"), [("run again", "done", 2), ("close", "manual", 1)])
def test_a_card_that_may_have_partly_run_is_run_again_or_closed(world, night, choice, result, launches):
    world.profile("worker", "runner: sh\nrerun: ask")
    world.card("Post", script="exit 1")
    night.dispatch()
    assert question(night).choices == (Choice.RUN_AGAIN, Choice.CLOSE)
    world.script("Post", FINISH)
    world.sereno("answer", "Post", choice)
    night.dispatch()
    assert (world.wait("Post", "done").result, len(world.launches())) == (result, launches)


@pytest.mark.parametrize(("choice", "launches"), [("Run again", 2), ("Close", 1)])
def test_a_card_that_came_back_is_run_again_or_closed(world, night, choice, launches):
    world.configure(watchdog={"invalid_after": "0s"})
    world.card("Twice")
    night.dispatch()
    world.card("Twice", body="Do it!\n")
    night.dispatch()
    asks = question(night)
    assert asks.choices == (Choice.RUN_AGAIN, Choice.CLOSE)
    world.sereno("answer", asks.card, choice)
    night.dispatch()
    assert (world.titles("done"), len(world.launches())) == (["Twice", "Twice 2"], launches)


def test_an_agent_cannot_answer(world, night):
    world.card("Other", "blocked: true")
    world.card("Sly", script=f"sereno answer Other Retry 2> said.txt; {FINISH}")
    night.dispatch()
    assert "Inside a run, `answer` is refused" in (world.vault / "said.txt").read_text()
    assert world.read("Other").blocked


def test_over_the_bus_an_alert_carries_its_question_and_a_late_answer_meets_no_later_one(world, subscribe):
    world.configure(broker={"accept_commands": True})
    world.card("Pick", script="sereno block 'Which?' --option A --option B")
    world.up()
    tool = subscribe(world)

    def asking(but=None):
        found = (alert["question"] for alert in tool.under("alerts/").values())
        return next((each for each in found if each and each != but), None)

    first = world.until(asking)
    assert first["choices"] == ["A", "B"]
    request = {"card": first["card"], "question": first["id"], "text": "#2"}
    assert tool.ask("answer", request)["status"] == "ok"
    world.until(lambda: asking(but=first))
    assert "answered already" in tool.ask("answer", request)["error"]
    assert (world.text("Pick").count("owner: B"), len(world.launches())) == (1, 2)


def test_a_spanish_board_asks_and_is_answered_in_spanish(spanish, night_of):
    spanish.card("Publica", "preguntar_antes: sí")
    night = night_of(spanish)
    night.dispatch()
    spanish.edit("Publica", "[ ] Aprobar", "[x] Aprobar")
    night.dispatch()
    assert "propietario: Aprobar" in spanish.text("Publica")
    assert spanish.read("Publica").result == "done"
