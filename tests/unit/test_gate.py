"""Closing a card, by command, by an agent's own move and by hand."""

import os

import pytest

from harness.world import FINISH
from sereno.notes.links import Vault

REFUSED = {
    "": "is empty",
    "missing.md": "does not exist",
    "empty.md": "is empty",
    "old.md": "has not changed",
    '"$SERENO_CARD_PATH"': "the card itself",
    "Board": "the card itself, or holds it",
    "old.md missing.md": "does not exist",
}


@pytest.mark.parametrize(("outputs", "cause"), REFUSED.items())
def test_a_close_without_proof_is_refused(world, night, outputs, cause):
    (world.vault / "old.md").write_text("Last week's.\n")
    world.until(
        lambda: (
            (world.root / "tick").write_text("x")
            and (world.root / "tick").stat().st_ctime > (world.vault / "old.md").stat().st_ctime
        )
    )
    world.card("Card", script=f"echo ' ' > empty.md; sereno done {outputs}; exit 0")
    night.dispatch()
    assert cause in world.wait("Card", "pending", blocked=True, attempts=0).reason


@pytest.mark.parametrize(
    "work",
    [
        "sereno done https://example.com/post",
        "mkdir -p Deep/Down; echo x > Deep/Down/Note.md; sereno done '[[note|shown]]' old.md",
        "mkdir Published; mv old.md Published; sereno done Published",
        "mkdir Deep; cd Deep; echo x > 'a b.txt'; sereno done 'a b.txt'",
    ],
)
def test_a_close_with_proof_passes(world, night, work):
    (world.vault / "old.md").write_text("Last week's.\n")
    world.card("Card", script=work)
    night.dispatch()
    assert world.read("Card").result == "done"


def test_the_work_of_an_earlier_run_that_left_the_card_open_counts(world, night):
    world.card("Card", script="[ -e out.md ] && exec sereno done out.md; echo x > out.md; exit 1")
    night.dispatch()
    world.wait("Card", "done", attempts=1)
    assert "This is a rerun" in world.prompt("Card")
    world.drag("Card", "pending")
    night.dispatch()
    assert "has not changed" in world.text("Card")
    assert "cleared from before: result: done; outputs: [[out.md]]" in world.text("Card")


@pytest.mark.parametrize(
    ("fields", "column"), [("rutas: [[out]]\\nmood: fine", "done"), ("result: manual", "pending"), ("x: 1", "pending")]
)
def test_an_agent_that_edits_and_moves_its_own_card_meets_the_same_gate(world, night, fields, column):
    world.card(
        "Card", script=f'echo x > out.md; sed -i "2i {fields}" "$SERENO_CARD_PATH"; mv "$SERENO_CARD_PATH" Board/done/'
    )
    night.dispatch()
    world.wait("Card", column, blocked=column == "pending")
    assert ("fields appeared during the run: mood" in world.text("Card")) == (column == "done")


def test_an_outside_agent_is_left_alone_and_meets_the_gate_in_done(world, night):
    world.card("Card", "profile: nobody")
    world.sereno("claim", "--agent", "mine")
    night.dispatch()
    world.wait("Card", "running", agent="mine")
    assert "held by mine" in world.refusal("claim", "Card", "--agent", "other")
    world.drag("Card", "done")
    night.dispatch()
    assert "`outputs` is empty" in world.wait("Card", "pending", blocked=True).reason


def test_what_the_owner_does_by_hand(world, night):
    history = world.card("History", "agent: old\nclaimed: 2020-01-01", column="done").read_text()
    for title in ("Dragged", "Cancelled"):
        world.card(title, "draft: true")
    world.card("Follower", "after: '[[Cancelled]]'")
    world.card("Spent", "attempts: 2")
    world.card("Needy", "inputs: ['[[Nowhere]]']")
    world.card("Mine", column="running")
    night.dispatch()
    world.drag("Dragged", "done")
    world.edit("Cancelled", "draft: true", "result: Cancelada")
    night.dispatch()
    world.wait("Dragged", "done", result="manual")
    world.wait("Cancelled", "done", result="cancelled")
    assert "was cancelled" in world.read("Follower").reason
    assert "does not exist" in world.read("Needy").reason
    assert (world.text("History"), world.text("Mine"), world.launches()) == (history, "Do it.\n", [])
    assert world.phase("Spent") == "exhausted"
    world.edit("Spent", "blocked: true\n", "")
    night.dispatch()
    world.wait("Spent", "done", attempts=0)


def test_a_run_may_use_only_its_own_card_and_hand_on_only_so_much(world, night):
    world.profile("powerful", "runner: codex")
    world.card("Other", "draft: true")
    attempts = ["log --card Other hi", "--home /tmp list", "log --home /tmp hi", "bus", "retry Other", "scar worker x"]
    script = "".join(f"sereno {attempt} 2>&1 | grep -q 'Inside a run' || exit 1\n" for attempt in attempts)
    script += "sereno add Escalated --profile powerful; echo 19 > $SERENO_HOME/live/$SERENO_RUN/agent/added.json\n"
    world.card("Card", script=script + "sereno add Twentieth; sereno add 'One too many' && exit 1\n" + FINISH)
    night.dispatch()
    assert world.titles("done") == ["Card", "Twentieth"]
    assert world.read("Escalated").blocked
    assert "over" in world.refusal("log", "too late", env={"SERENO_RUN": world.read("Card").run})


def test_links_resolve_as_in_obsidian_and_follow_the_vault(world):
    for name in ("Note.md", "a/Note.md", "a/b/Deep.md", "z/Deep.md", "img/pic.png", ".trash/Gone.md", "v1.2.md"):
        world.save(world.vault / name, "x")
    vault = Vault(str(world.vault))

    def resolved(link):
        return (path := vault.resolve(link)) and os.path.relpath(path, world.vault)

    links = [
        "[[Note]]",
        "[[A/note#Heading|shown]]",
        "[[deep]]",
        "[[b/Deep]]",
        "![[pic.png]]",
        "[x](a/Note.md)",
        "[[v1.2]]",
        "[[Gone]]",
    ]
    assert list(map(resolved, links)) == [
        "Note.md",
        "a/Note.md",
        "z/Deep.md",
        "a/b/Deep.md",
        "img/pic.png",
        "a/Note.md",
        "v1.2.md",
        None,
    ]
    (world.vault / "z").rename(world.vault / ".trash/z")
    assert resolved("[[Deep]]") == "a/b/Deep.md"


def test_a_card_written_afresh_into_done_is_still_its_runs(world, night):
    world.card("Card", script='echo "Do it." > Board/done/Card.md; rm "$SERENO_CARD_PATH"; exit 1')
    night.dispatch()
    assert "`outputs` is empty" in world.wait("Card", "pending", blocked=True).reason


def test_a_verdict_and_its_summary_stand_whatever_comes_after(world, night):
    world.card("Card", script=f"{FINISH} --say 'the answer'; sereno log 'cleaning up'; mkdir Filed; mv out-*.md Filed")
    night.dispatch()
    world.wait("Card", "done", result="done", said="the answer")


def test_work_that_vanishes_after_the_verdict_does_not_close_the_card(world, night):
    world.card("Card", script=f"{FINISH}; rm out-*.md")
    night.dispatch()
    assert "does not exist" in world.wait("Card", "pending", blocked=True).reason


def test_a_path_through_a_link_to_the_vault_still_meets_its_contract(world, night):
    (world.root / "Link").symlink_to(world.vault)
    world.save(world.folder("contracts") / "post.md", "---\nfolder: posts\nrequires: title\nignore: README\n---\n")
    world.card(
        "Card",
        script="mkdir Posts; echo x > Posts/a.md; cp Posts/a.md Posts/README.md\n"
        f"sereno done {world.root}/Link/Posts/a.md; exit 0",
    )
    night.dispatch()
    assert "Posts/a.md breaks the contract 'post'" in world.read("Card").reason
    assert [alert["path"] for alert in world.json("check") if alert["kind"] == "contract"] == ["Posts/a.md"]
