"""The store keeps within its bounds, and loses nothing when the disk, the store or a file is at fault."""

import os
import random
import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.recording import changes_by, recorded, undo
from harness.world import FINISH, GO, World, files_in
from sereno.config.load import load_config
from sereno.home.folder import Home
from sereno.store import listing, save
from sereno.text import sizes
from sereno.workspace.workspace import Workspace


def limited(world, max_size):
    world.configure(history={"max_size": max_size})
    return Workspace(home := Home(str(world.home)), load_config(home))


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def size_of_store(world):
    return sum(path.stat().st_size for path in world.home.glob("store.db*"))


def left_out(workspace):
    with workspace.store.opened() as store:
        return [path for path, _, _ in save.left_out(store)]


@pytest.mark.parametrize(("typed", "size"), [("2GB", 2e9), ("1,5 gb", 1.5e9), ("512 MiB", 2**29), ("300k", 3e5)])
def test_sizes_are_read_as_people_type_them(typed, size):
    assert sizes.read(typed) == size


def test_each_content_is_kept_once_and_runs_grow_it_by_what_they_change(world, workspace):
    for number in range(50):
        world.save(world.vault / f"Copies/{number}.png", noise(100_000))
    with recorded(workspace):
        pass
    first = size_of_store(world)
    for number in range(200):
        with recorded(workspace):
            (world.vault / "Note.md").write_bytes(noise(2000, number))
    assert first < 350_000
    assert size_of_store(world) - first < 200 * 2000 * 1.5


def test_notes_come_first_then_the_smallest_and_what_is_left_out_is_named_and_missed(world, night):
    workspace = limited(world, "1MB")
    for name, size in (("big.png", 500_000), ("small.png", 100_000), ("middle.png", 200_000), ("Note.md", 250_000)):
        world.save(world.vault / name, noise(size, size))
    with open(world.vault / "film.mov", "wb") as film:
        film.truncate(2 * 10**9)
    world.card("Card", script=f"mv film.mov moved.mov; rm *.png; {FINISH}")
    with recorded(workspace):
        assert left_out(workspace) == ["big.png", "film.mov"]
    assert "film.mov (2 GB), big.png (500 KB)" in world.sereno("doctor", ok=None).stdout
    night.dispatch()
    assert ["no copy of 1 file, so look in your backups: big.png" in alert.message for alert in night.watch()] == [True]
    assert "big.png was left alone: its old version was not saved" in world.sereno("undo", "Card", ok=False).stdout
    assert sorted(path.name for path in world.vault.glob("[!.]*.*")) == [
        "Note.md",
        "film.mov",
        "middle.png",
        "small.png",
    ]


def test_a_file_is_saved_once_there_is_room_and_gives_way_when_there_is_less(world):
    world.save(world.vault / "big.png", noise(3_000_000))
    for max_size, expected in (("1MB", ["big.png"]), ("10MB", []), ("1MB", ["big.png"])):
        with recorded(workspace := limited(world, max_size)) as run:
            assert left_out(workspace) == expected
        assert (changes_by(workspace, run), size_of_store(world) <= sizes.read(max_size)) == ({}, True)


def test_when_it_is_full_the_oldest_runs_go_first(world):
    workspace, runs = limited(world, "1MB"), []
    for number in range(30):
        with recorded(workspace) as run:
            world.save(world.vault / "Note.md", noise(100_000, number))
        runs.append(run)
    kept = [bool(changes_by(workspace, run)) for run in runs]
    assert (kept == sorted(kept), 3 < sum(kept) < 10) == (True, True)
    assert undo(workspace, runs[-1]) == {"Note.md": "restored"}


@settings(max_examples=25)
@given(st.lists(st.lists(st.tuples(st.sampled_from(["a.md", "b.md", "c.md", "d.png", "e.png"]), st.integers(0, 12)))))
def test_it_never_passes_max_size(tmp_path_factory, runs):
    world = World(tmp_path_factory.mktemp("world"))
    workspace = limited(world, "600KB")
    for number, writes in enumerate(runs):
        with recorded(workspace):
            for name, size in writes:
                world.save(world.vault / name, noise(size * 50_000, number))
        assert size_of_store(world) <= 600_000


def test_it_follows_no_link_skips_dot_paths_and_reads_no_pipe(world, workspace):
    world.save(world.root / "user/secret.md", noise(300_000))
    world.save(world.vault / ".obsidian/big.json", noise(300_000, 1))
    (world.vault / "Out").symlink_to(world.root / "user")
    os.mkfifo(world.vault / "pipe.md")
    with recorded(workspace) as run:
        (world.root / "user/secret.md").unlink()
        (world.vault / ".obsidian/big.json").unlink()
    assert (changes_by(workspace, run), size_of_store(world) < 250_000) == ({}, True)


def test_a_rewrite_that_keeps_the_size_and_the_mtime_is_seen(world, workspace):
    note = world.save(world.vault / "a.md", "one")
    with recorded(workspace) as run:
        before = note.stat()
        note.write_text("two")
        os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert changes_by(workspace, run) == {"a.md": "modified"}


def test_a_damaged_store_is_told_and_made_anew(world, night):
    world.save(world.vault / "a.md", "one")
    (world.home / "store.db").write_bytes(noise(50_000))
    world.card("Card", script=f"rm a.md; {FINISH}")
    night.dispatch()
    assert ["was damaged" in alert.message for alert in night.watch()] == [True]
    world.sereno("undo", "Card")
    assert files_in(world.vault) == {"a.md": b"one"}


def test_a_damaged_copy_is_never_put_in_the_vault(world, workspace):
    world.save(world.vault / "a.png", old := noise(200_000))
    with recorded(workspace) as run:
        world.save(world.vault / "a.png", "new")
    store = world.home / "store.db"
    store.write_bytes(store.read_bytes().replace(old[100_000:100_020], bytes(20)))
    assert (undo(workspace, run), files_in(world.vault)) == ({"a.png": "failed"}, {"a.png": b"new"})


def test_a_store_that_is_lost_during_a_run_is_told_on_its_card(world, night):
    world.card("Card", script=f"{GO}{FINISH}")
    night.step()
    world.working("Card")
    (world.home / "store.db").unlink()
    (world.scripts / "go").touch()
    night.dispatch()
    assert "could not be recorded: the saved copy of the vault was lost" in world.text("Card")
    assert ["could not be recorded" in alert.message for alert in night.watch()] == [True]
    assert "could not be recorded" in world.refusal("changes", "Card")


def test_a_long_first_save_shows_its_progress(world, night):
    for number in range(5000):
        (world.vault / f"{number}.md").write_text(str(number))
    world.until(lambda: time.time() - (world.vault / "4999.md").stat().st_ctime > 0.1)  # or they would be read again
    for title in ("First", "Second"):
        world.card(title, body=title)
        night.dispatch()
    assert [line[-3:].strip() for line in world.text("First").splitlines() if "saving" in line] == [
        "0%",
        "25%",
        "50%",
        "75%",
    ]
    assert "saving" not in world.text("Second")


def test_a_full_disk_pauses_the_runner_and_loses_nothing(tmp_path):
    """In a mount namespace of its own, where the home and the vault are small disks."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-mr", "true"], capture_output=True).returncode:
        pytest.skip("it needs user namespaces")
    command = ["unshare", "--mount", "--map-root-user", sys.executable, "-m", "harness.full_disk", str(tmp_path)]
    ended = subprocess.run(command, cwd=os.path.dirname(os.path.dirname(__file__)), capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_a_copy_that_has_lost_a_chunk_is_never_put_in_the_vault(world, workspace):
    world.save(world.vault / "a.png", noise(2_500_000))
    with recorded(workspace) as run:
        (world.vault / "a.png").unlink()
    with workspace.store.opened() as store:
        store.execute("delete from chunks where id = (select max(id) from chunks)")
    assert (undo(workspace, run), files_in(world.vault)) == ({"a.png": "failed"}, {})


def test_two_writes_within_one_tick_of_a_coarse_clock_are_told_apart(world, workspace, monkeypatch):
    tick = (int(time.time()) + 60) * 10**9
    monkeypatch.setattr(listing, "_STATUS", lambda status: (status.st_mode, status.st_ino, status.st_size, tick, tick))
    note = world.save(world.vault / "a.md", "one")
    with recorded(workspace) as run:
        note.write_text("two")
    assert changes_by(workspace, run) == {"a.md": "modified"}


def test_no_run_is_forgotten_for_a_file_that_would_not_fit_anyway(world):
    workspace, paper = limited(world, "4MB"), world.save(world.vault / "paper.pdf", noise(2_000_000))
    with recorded(workspace) as first:
        world.save(world.vault / "a.md", "x")
    with recorded(workspace) as second:
        paper.write_bytes(noise(2_000_001, 1))
    assert (changes_by(workspace, first), undo(workspace, second)) == (
        {"a.md": "created shared"},
        {"paper.pdf": "restored"},
    )


def test_overwriting_a_file_that_was_not_saved_is_an_alert(world, night):
    limited(world, "1MB")
    world.save(world.vault / "film.mov", noise(2_000_000))
    world.card("Card", script=f"head -c 2000000 /dev/zero > film.mov; {FINISH}")
    night.dispatch()
    assert ["no copy of 1 file" in alert.message for alert in night.watch()] == [True]
