"""A write loses no save, and input past a limit is refused by name."""

import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from harness.world import FINISH, SERENO
from sereno.errors import SerenoError
from sereno.operations import agent
from sereno.operations.claim import claim
from sereno.rules.readiness import why_waiting
from sereno.system import disk
from sereno.workspace.state import BoardState

# Like an editor, it reads the note, adds to it, and saves it in place.
TYPIST = """
import os, sys, time
path, number = sys.argv[1], 0
while not os.path.exists(sys.argv[2]):
    with open(path, "r+") as note:
        text = note.read().replace("END", f"word{number} END")
        note.seek(0)
        note.truncate()
        note.write(text)
    number += 1
    time.sleep(0.003)
print(number)
"""
NOTES = Path(os.environ.get("SERENO_TEST_NOTES", "/nonexistent"))


def test_a_process_that_saves_every_few_milliseconds_loses_no_word(world, workspace):
    path = world.card("Card", body="END\n")
    with subprocess.Popen([sys.executable, "-c", TYPIST, path, world.root / "stop"], stdout=subprocess.PIPE) as typist:
        try:
            world.until(lambda: "word5 " in path.read_text())
            for number in range(150):
                agent.log(workspace, "Card", f"line{number}.")
        finally:
            (world.root / "stop").touch()
        words = int(typist.stdout.read())
    everything = "".join(each.read_text() for each in world.folder("pending").iterdir())
    assert all(f"word{number} " in everything for number in range(words))
    assert all(f"line{number}." in everything for number in range(150))
    copies = [title for title in world.titles("pending") if title != "Card"]
    assert set(copies) <= {alert["title"] for alert in world.json("check")}


def test_a_save_in_the_very_instant_of_the_swap_is_put_back(world, workspace, monkeypatch):
    path, exchange = world.card("Card"), disk.exchange

    def save_then_swap(*paths):
        monkeypatch.setattr(disk, "exchange", exchange)
        path.write_text("Do it, and more.\n")
        exchange(*paths)

    monkeypatch.setattr(disk, "exchange", save_then_swap)
    path.chmod(0o640)
    agent.log(workspace, "Card", "hello")
    assert "Do it, and more.\n" in path.read_text()
    assert "hello" in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x" * 2**20 + "x", "larger than 1 MiB"),
        ("---\n" + "a: b\n" * 20_000 + "---\n", "larger than 64 KiB"),
        (
            "---\na: &a [x, x]\n"
            + "".join(f"{'b' * n}: &{'a' * (n + 1)} [{f'*{chr(97) * n},' * 9}]\n" for n in range(1, 12))
            + "---\n",
            "aliases",
        ),
        ("---\na: " + "[" * 30_000 + "]" * 30_000 + "\n---\n", "nested more than 20"),
    ],
    ids=["card", "header", "aliases", "nesting"],
)
def test_past_a_limit_a_card_is_refused_by_name_within_200_mb(world, text, cause):
    world.save(world.folder("pending") / "Card.md", text)
    with open(world.folder("pending") / "Huge.md", "wb") as huge:
        huge.truncate(2**31)
    checked = subprocess.run(
        ["sh", "-c", f'ulimit -v 200000; exec "{SERENO}" check'], env=world.env, capture_output=True, text=True
    )
    assert (checked.returncode, checked.stderr) == (1, "")
    assert cause in next(line for line in checked.stdout.splitlines() if "Card.md" in line)
    assert "Huge.md" in checked.stdout


@pytest.mark.skipif(not NOTES.is_dir(), reason="set SERENO_TEST_NOTES to a vault, which is only read")
def test_every_note_of_a_real_vault_closes_with_its_bytes_intact_or_is_held(world, workspace):
    outcomes = []
    for number, source in enumerate(sorted(NOTES.rglob("*.md"))):
        title, before = f"Note {number}", source.read_bytes()
        path = world.save(world.folder("pending") / f"{title}.md", before)
        state = BoardState(workspace, workspace.writer.clock())
        try:
            claim(state, "me", title)
        except SerenoError:
            outcomes.append(why_waiting(world.read(title), state, outside=True).text.english)
            assert path.read_bytes() == before
            path.unlink()
            continue
        agent.log(workspace, title, "hello")
        assert agent.done(workspace, title, ["https://example.com/"]).closed
        remaining = iter(world.path(title).read_bytes().splitlines())
        assert all(line in remaining for line in before.splitlines()), source
        outcomes.append("closed")
    print(*sorted(f"{outcomes.count(each):4} {each}" for each in set(outcomes)), sep="\n")
    assert "closed" in outcomes


def test_a_mount_that_refuses_the_rename_flags_still_overwrites_nothing(world, night, monkeypatch):
    monkeypatch.setattr(disk, "_rename", lambda *_, **__: False)
    world.card("Card", column="done", body="History.\n")
    world.card("Card")
    night.dispatch()
    assert (world.text("Card"), world.read("Card 2").result) == ("History.\n", "done")
    assert len(list(world.board.rglob("Card*"))) == 2


@pytest.mark.parametrize("full_of", ["instructions", "header", "log"])
def test_a_card_at_a_limit_still_closes(world, night, full_of):
    line = "- 2026-09-24 01:15 me: " + "x" * 976 + "\n"
    header = "long: " + "x" * (2**16 - 10) if full_of == "header" else ""
    body = {"instructions": "x" * (2**20 - 5), "log": "Do it.\n## Log\n" + line * 1048}.get(full_of, "Do it.")
    world.card("Full", header, body)
    night.dispatch()
    world.wait("Full", "done", result="done", flaw=None)


def test_a_log_that_would_outgrow_its_card_moves_its_oldest_lines_to_a_note(world, workspace):
    path = world.card("Card", body="Do it.\n## Log\n- my own bullet\n")
    for number in range(600):
        agent.log(workspace, "Card", f"line{number}. " + "x" * 3900)
    everything = "".join(each.read_text() for each in (*sorted(world.folder("reports").iterdir()), path))
    assert re.findall(r"line(\d+)\.", everything) == list(map(str, range(600)))
    assert "\nDo it.\n## Log\n- my own bullet\n" in path.read_text()
    assert "its oldest lines are now in [[Card log " in path.read_text()


@pytest.mark.parametrize("question", ["And in French?\n", "## Follow-up\n\nAnd in French?"])
def test_a_card_that_is_run_again_reads_in_the_order_in_which_things_happened(world, night, question):
    world.card("Card", script=f'{FINISH} --say "answer $(wc -l < "$scripts/launches")"')
    night.dispatch()
    world.save(world.path("Card"), f"{world.text('Card')}\n{question}")
    world.drag("Card", "pending")
    night.dispatch()
    assert re.findall(r"answer \d|French", world.text("Card")) == ["answer 1", "French", "answer 2"]
