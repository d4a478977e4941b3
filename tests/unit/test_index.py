"""The index follows the disk, whether `done` is in memory or archived."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from sereno.board.card import load
from sereno.board.folders import Board
from sereno.home.folder import Home
from sereno.index import scan
from sereno.index.scan import Index
from sereno.index.table import CardTable
from sereno.text.vocabulary import Column, Language
from sereno_watcher.watcher.service import Watcher

paths = st.builds("Board/{}/{}.md".format, st.sampled_from(["pending", "done", "done/old"]), st.sampled_from("abc"))
texts = st.sampled_from(
    ["Do it.", "---\nid: x\n---\nOne.", "---\nid: s--1790000040\n---\n", "---\nid: s--1790000100\n---\nTwo"]
)
steps = st.tuples(st.sampled_from(["save", "move", "delete"]), paths, paths, texts, st.booleans())


def answers(known):
    lookups = [
        *map(known.with_key, ("x", "s--1790000040")),
        *map(known.named, "abc"),
        known.done.changed_between(0, 9e9),
    ]
    return [sorted(card.path for card in found) for found in lookups], set(known), [c.id for c in known.copies("s")]


@settings(max_examples=60)
@given(st.lists(steps, max_size=12), st.sampled_from([-1, 500]))
def test_after_any_changes_it_answers_as_a_fresh_one(changes, limit):
    with tempfile.TemporaryDirectory() as scratch, patch.object(scan, "MAX_DONE_IN_MEMORY", limit):
        for folder in ("pending", "done/old"):
            Path(scratch, "Board", folder).mkdir(parents=True)
        board, home = Board(scratch, "Board", Language.EN), Home(f"{scratch}/home")
        kept = Index(board, home)
        kept.sweep()
        for action, path, other, text, announced in changes:
            file = Path(scratch, path)
            if action == "save":
                file.write_text(text)
            elif file.exists():
                file.replace(Path(scratch, other)) if action == "move" else file.unlink()
            kept.look([path, other]) if announced else kept.sweep()
            fresh = Index(board, home)
            fresh.load()
            assert answers(kept) == answers(fresh)


def test_the_cache_never_serves_a_changed_card_and_may_be_damaged(world):
    for number in range(60):
        world.card(f"Card {number}", "priority: baja")
    world.json("list")
    assert (world.home / "cache/cards").exists()
    before = world.path("Card 7").stat()
    world.path("Card 7").write_text(world.text("Card 7").replace("baja", "alta"))
    os.utime(world.path("Card 7"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert world.json("list")[0]["title"] == "Card 7"
    (world.home / "cache/cards").write_bytes(b"\x92\xff")
    assert len(world.json("list")) == 60


def test_a_name_that_is_not_utf8_is_reported(world):
    with open(bytes(world.folder("pending")) + b"/caf\xe9.md", "w") as file:
        file.write("Do it.")
    assert "not valid UTF-8" in world.json("check")[0]["message"]


def test_a_table_made_at_once_equals_one_filled_card_by_card(world):
    for number, column in enumerate(["pending", "done", "running"]):
        world.card(f"Card {number}", "id: same", column=column)
        world.card("Twin", f"id: plan--{1_800_000_000 + number}", column=column)
    cards = [
        load(str(world.vault), str(path.relative_to(world.vault)), Column.DONE)
        for path in world.board.glob("*/[CT]*.md")
    ]
    at_once, one_by_one = CardTable(cards), CardTable()
    for card in cards:
        one_by_one.add(card)
    assert (len(at_once.with_key("same")), len(at_once.named("twin")), len(list(at_once.copies("plan")))) == (3, 3, 3)
    assert vars(at_once) == vars(one_by_one)


def test_the_terminal_gets_the_log_lines_of_a_card_that_moves_while_it_is_being_read(world, night):
    world.card("Quick", "id: quick", column="running")
    watcher = night.service(Watcher)
    state = watcher.state
    world.edit("Quick", "Do it.", "Do it.\n## Log\n- 2030-01-01 10:00 worker: half way")
    changes = state.update(night.clock())
    world.drag("Quick", "done")
    watcher._announce(changes)
    watcher._announce(state.update(night.clock()))
    assert world.journal().count("Quick · worker: half way") == 1
