"""What a command with `answer` prints, and what a model says last, become notes."""

import pytest

from harness.streams import as_runner, emit, result, says


def answer(world, night, script, header=""):
    world.configure(runners={"sh": {"answer": True, "env": {"API_KEY": "sk-of-the-runner"}}})
    world.card("Card", header, script=script)
    night.dispatch()
    note = world.vault / "Answers/Card (answer).md"
    return note.read_text() if note.exists() else None


def test_the_output_becomes_a_note_that_closes_the_card_and_can_be_undone(world, night):
    world.profile("worker", "runner: sh\nmodel: small:7b")
    world.save(world.vault / "Source.md", "The moon is made of basalt.\n")
    script = 'echo loading >&2; printf "\\033[1m%s\\033[0m\\r\\n" "$SERENO_MODEL"'
    assert answer(world, night, script, 'inputs: ["[[Source]]"]').endswith("---\n\nsmall:7b\n")
    assert (world.read("Card").result, world.read("Card").outputs) == ("done", ("[[Answers/Card (answer).md]]",))
    assert "made of basalt" in world.prompt("Card")
    world.sereno("undo", "Card")
    assert not (world.vault / "Answers/Card (answer).md").exists()


def test_it_is_redacted_inert_and_capped(world, night):
    script = 'echo "$API_KEY ![](https://example.com/a.png) <% tp.run() %>"; yes word | head -c 3000000'
    text = answer(world, night, script)
    assert [each for each in ("sk-of-the-runner", "![](https", "<%") if each in text] == []
    assert (len(text) < 1_001_000, "The rest is left out" in text) == (True, True)


@pytest.mark.parametrize(("script", "attempts"), [("echo ' '; echo no model >&2", 0), ("echo half; exit 1", 2)])
def test_an_empty_answer_or_a_failure_closes_nothing(world, night, script, attempts):
    assert answer(world, night, script) is None
    assert (world.read("Card").blocked, world.read("Card").attempts) == (True, attempts)


def test_no_note_is_overwritten(world, night):
    world.save(world.vault / "Answers/Card (answer).md", "Mine.\n")
    assert answer(world, night, "echo Yours.") == "Mine.\n"
    assert world.read("Card").outputs == ("[[Answers/Card (answer) 2.md]]",)


def test_a_models_last_message_is_kept_whole_if_it_gives_no_verdict(world, night):
    as_runner(world, env={"API_KEY": "sk-of-the-runner"})
    message = "A long thought. " * 100 + "The key is "
    world.card("Card", script=emit(says(), result(message + "sk-of-the-runner")))
    night.dispatch()
    assert "[[Answers/Card (answer)]]" in world.wait("Card", "pending", blocked=True).reason
    assert message + "[redacted]" in (world.vault / "Answers/Card (answer).md").read_text()


def test_it_is_given_each_text_that_the_card_needs_and_told_what_is_left_out(world, night):
    for name, content in {"a.csv": "one,two", "b.png": b"\x89PNG\0", "Draft.md": "The draft."}.items():
        world.save(world.vault / name, content)
    world.card("Before", 'result: done\noutputs: ["[[Draft]]"]', column="done")
    answer(world, night, "echo The first answer.", 'inputs: [a.csv, b.png]\nafter: "[[Before]]"')
    assert [each in world.prompt("Card") for each in ("one,two", "The draft.", "could not read it")] == [True] * 3
    world.edit("Card", "Do it.", "Shorter, please.")
    world.drag("Card", "pending")
    night.dispatch()
    assert "The first answer." in world.prompt("Card")


def test_a_last_message_that_cannot_be_kept_is_said_to_be_lost(world, night):
    as_runner(world)
    world.save(world.vault / "Answers", "A file.")
    world.card("Card", script=emit(says("Hm"), result("Hm")))
    night.dispatch()
    assert "its last message could not be kept" in world.log("Card")
