"""Random changes to a vault as a run, random edits as its owner, and then the undo."""

import os
import re
import shutil
import tempfile
from contextlib import contextmanager, suppress

from hypothesis import example, given
from hypothesis import strategies as st

from harness.recording import recorded, undo
from harness.world import World, files_in
from sereno.changes.text import merged
from sereno.config.load import load_config
from sereno.home.folder import Home
from sereno.workspace.workspace import Workspace

NAMES = [
    "a.md",
    "b.md",
    "a",
    "d",
    "É [x] #1.md",
    "E\u0301.md",
    "new\nline.md",
    "\udcff.md",
    "-rf *.png",
    "x" * 250 + ".md",
]
paths = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
lines = st.lists(st.sampled_from([b"one", b"two", b"three", b"", "ñ".encode(), b"\xff"]), max_size=8)
texts = st.builds(
    lambda rows, end, last: end.join(rows) + end * last, lines, st.sampled_from([b"\n", b"\r\n"]), st.booleans()
)
contents = st.one_of(texts, texts, st.binary(max_size=20))
places = st.integers(0, 50)
writes = st.tuples(st.just("write"), paths, contents)
actions = st.one_of(
    writes,
    st.tuples(st.just("overwrite"), places, contents),
    st.tuples(st.just("insert"), places, places),
    st.tuples(st.just("remove"), places, st.none()),
    st.tuples(st.just("move"), places, paths),
    st.tuples(st.just("link"), paths, st.sampled_from(["a.md", "d", "../scripts", "nowhere"])),
    st.tuples(st.just("folder"), paths, st.none()),
)


def act(vault, action, mark):
    """What cannot be done, such as writing below a file, is skipped. No link is followed."""
    verb, where, what = action
    present = sorted(files_in(vault))
    if isinstance(where, int) and not present:
        return
    path = vault / (present[where % len(present)] if isinstance(where, int) else where)
    target = vault / what if verb == "move" else path
    if os.path.realpath(target.parent) != str(target.parent) or (verb not in ("move", "remove") and path.is_symlink()):
        return
    with suppress(OSError):
        target.parent.mkdir(parents=True, exist_ok=True)
        if verb in ("write", "overwrite"):
            path.write_bytes(what + mark)
        elif verb == "insert":
            rows = path.read_bytes().split(b"\n")
            rows.insert(what % (len(rows) + 1), mark or b"added")
            path.write_bytes(b"\n".join(rows))
        elif verb == "remove":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        elif verb == "move":
            path.rename(target)
        else:
            path.symlink_to(what) if verb == "link" else path.mkdir()


@contextmanager
def vault_with(first):
    with tempfile.TemporaryDirectory() as scratch:
        world = World(scratch)
        for action in first:
            act(world.vault, action, b"")
        yield world, Workspace(home := Home(str(world.home)), load_config(home))


def marks_in(vault):
    found = files_in(vault).values()
    return {mark for data in found if isinstance(data, bytes) for mark in re.findall(rb"<mine \d+>", data)}


@given(
    st.lists(st.one_of(writes, actions), max_size=10), st.lists(st.lists(actions, max_size=6), min_size=1, max_size=3)
)
@example([("write", "a", b"1"), ("write", "d/b.md", b"2")], [[("remove", 0, None), ("move", 0, "a")]])
def test_with_no_edits_the_vault_is_byte_for_byte_as_it_was(first, attempts):
    with vault_with(first) as (world, workspace):
        before, outside, recorders = files_in(world.vault), files_in(world.scripts), []
        for attempt in attempts:
            with recorded(workspace) as recorder:
                recorders.append(recorder)
                for action in attempt:
                    act(world.vault, action, b"")
        is_changed = files_in(world.vault) != before
        outcomes = undo(workspace, *recorders) if is_changed else {}
        assert (files_in(world.vault), files_in(world.scripts)) == (before, outside)
        assert set(outcomes.values()) <= {"restored"}


@given(
    st.lists(writes, min_size=2, max_size=8), st.lists(actions, min_size=1, max_size=6), st.lists(actions, max_size=6)
)
def test_with_edits_no_text_of_the_owners_is_lost(first, run, edits):
    with vault_with([]) as (world, workspace):
        for number, action in enumerate(first):
            act(world.vault, action, b"\n<mine %d>\n" % number)
        before, outside = marks_in(world.vault), files_in(world.scripts)
        with recorded(workspace) as recorder:
            (world.vault / "always.md").write_text("changed")
            for action in run:
                act(world.vault, action, b"")
        taken_by_the_run = before - marks_in(world.vault)
        for number, action in enumerate(edits, 100):
            act(world.vault, action, b"<mine %d>" % number)
        expected = marks_in(world.vault) | taken_by_the_run
        assert "failed" not in undo(workspace, recorder).values()
        assert marks_in(world.vault) >= expected
        assert files_in(world.scripts) == outside
        after = files_in(world.vault)
        assert (undo(workspace, recorder), files_in(world.vault)) == ({}, after)


@given(texts, texts)
def test_a_merge_with_one_side_unchanged_has_the_others_lines(base, other):
    for result in (merged(base, base, other), merged(base, other, base)):
        assert result.rstrip(b"\r\n").splitlines() == other.rstrip(b"\r\n").splitlines()


def test_a_merge_adds_no_final_newline():
    assert merged(b"a\nX", b"z\na\nX", b"a\nO") == b"z\na\nO"
