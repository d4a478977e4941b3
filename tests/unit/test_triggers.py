"""Schedules that watch a folder, under a scripted clock."""

import os
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.world import FINISH, GO
from sereno.board.watch import parse_watch
from sereno.board.writer import BoardWriter
from sereno.home.watched import Watched
from sereno.service.loop import Wakeup
from sereno.text.times import DAY, HOUR
from sereno_dispatcher.service import Dispatcher
from sereno_watcher.watcher.service import Watcher

NOTHING = "sereno nothing 'it is fine'"


def writes_in(folder):
    return f'echo "$SERENO_CARD" > "{folder}/$SERENO_CARD.md"; sereno done "{folder}/$SERENO_CARD.md"'


def clip(world, name, text=None):
    return world.save(world.vault / f"{name}.md", f"Text of {name}." if text is None else text)


def made(world):
    return sorted(title for column in ("pending", "running", "done") for title in world.titles(column))


@pytest.fixture
def begin(world, night_of):
    def start(header="watch: Clippings", script=NOTHING):
        clip(world, "Clippings/Old")
        world.script("default", script)
        world.card("Sum", header, "Sum it up.\n", "scheduled")
        night = night_of(world, "2030-01-01T12:00")
        night.tend()
        return night

    return start


def test_a_new_note_makes_one_copy_and_an_old_or_edited_one_none(world, begin):
    night = begin("watch: clippings/\ninputs: '[[Old]]'")
    clip(world, "Clippings/Deep/New")
    clip(world, "Clippings/Old", "Edited.")
    clip(world, "Elsewhere/Other")
    night.tend()
    clip(world, "Clippings/Deep/New", "Edited.")
    night.restart()
    night.tend()
    assert world.launches() == made(world) == ["Sum - New"]
    copy = world.read("Sum - New")
    assert (copy.inputs, copy.watch) == (("[[Old]]", "[[Clippings/Deep/New]]"), ())
    assert "for the new note [[Clippings/Deep/New]]" in world.log("Sum - New")
    assert night.watch() == []


def test_a_note_that_is_saved_in_pieces_gets_its_copy_once_it_has_settled(world, begin):
    world.configure(dispatcher={"settle": "30s"})
    night = begin()
    for text in ("", "", "", "---\ntitle: A\n", "---\ntitle: A\n---\n", "---\ntitle: A\n---\nAll of it."):
        clip(world, "Clippings/A", text)
        night.tend(20)
    assert made(world) == []
    night.tend(11)
    assert made(world) == ["Sum - A"]


def test_fifteen_notes_with_one_text_and_two_with_one_name_each_get_a_copy(world, begin):
    night = begin()
    for name in (*range(15), "a/Same", "b/Same"):
        clip(world, f"Clippings/{name}", "Text of Clippings/Old.")
    night.tend()
    assert len(set(world.launches())) == len(world.launches()) == 17


@pytest.mark.parametrize("name", ["C# [draft] | 1", "<% tp.x %> `$= y`", "é" * 120, "{{date}}", "title: x"])
def test_an_odd_name_reaches_the_copy_as_text(world, begin, name):
    night = begin()
    clip(world, f"Clippings/{name}")
    night.tend()
    [copy] = map(world.read, world.titles("done"))
    assert copy.inputs in ((f"[[Clippings/{name}]]",), (f"Clippings/{name}.md",))
    assert "<%" not in world.text(copy.title)


@pytest.mark.parametrize(("answer", "copies"), [("box", 31), ("Run them", 31), ("2", 1)])
def test_an_import_raises_one_question_and_a_later_note_is_no_part_of_it(world, begin, answer, copies):
    world.configure(dispatcher={"daily_runs": 0}, runners={"sh": {"kind": "codex"}})  # so that no copy starts
    night = begin()
    for number in range(30):
        clip(world, f"Clippings/{number}")
    night.tend()
    [alert] = night.watch()
    assert ("30 new notes are waiting" in alert.message, made(world)) == (True, [])
    clip(world, "Clippings/Later")
    night.tend(HOUR)
    world.edit("Sum", "[ ] Run them", "[x] Run them") if answer == "box" else world.sereno("answer", "Sum", answer)
    night.tend()
    assert (len(made(world)), world.read("Sum").blocked) == (copies, False)
    assert "them" not in world.text("Sum - Later")


def test_unticking_blocked_asks_again(world, begin):
    night = begin()
    for number in range(21):
        clip(world, f"Clippings/{number}")
    night.tend()
    world.edit("Sum", "blocked: true", "blocked: false")
    night.tend()
    assert (world.read("Sum").blocked, len(world.read("Sum").boxes), made(world)) == (True, 2, [])


def test_a_slow_import_is_asked_about_too(world, begin):
    world.configure(dispatcher={"settle": "30s"})
    night = begin()
    night.tend(31)
    for number in range(26):
        clip(world, f"Clippings/{number}")
        night.tend(10)
    night.tend(31)
    assert len(made(world)) <= 20
    assert f"{26 - len(made(world))} new notes are waiting" in world.read("Sum").reason


def test_a_git_checkout_that_rewrites_or_hides_every_note_makes_no_copy(world, begin):
    night = begin("watch: Clippings\nschedule: every 1h")
    world.card("Each", "watch: Clippings", column="scheduled")
    night.tend()
    identity = ("-c", "user.name=x", "-c", "user.email=x@example.com")
    run = partial(subprocess.run, cwd=world.vault, env=world.env, check=True, capture_output=True)
    for words in (["init"], ["add", "Clippings"], ["commit", "-mx"], ["rm", "-r", "Clippings"], ["reset", "--hard"]):
        run(["git", *identity, *words])
        night.tend(HOUR)
    assert made(world) == []


def test_renames_and_conflict_copies_do_not_count_but_a_move_into_the_folder_does(world, begin):
    night, folder = begin(), world.vault / "Clippings"
    (folder / "Old.md").rename(folder / "Renamed.md")
    night.tend()
    shutil.copy2(folder / "Renamed.md", folder / "Synced.md")  # the new name first, as sync may bring it
    night.listen()
    (folder / "Renamed.md").unlink()
    for name in ("Synced.sync-conflict-20300101-120000-ABCDEFG", "Synced (conflict 2)", ".hidden/Note"):
        clip(world, f"Clippings/{name}")
    clip(world, "Inbox/Moved").rename(folder / "Moved.md")
    clip(world, "Clippings/Untitled")
    night.listen()
    (folder / "Untitled.md").rename(folder / "Named.md")
    night.tend()
    assert made(world) == ["Sum - Moved", "Sum - Named"]


def test_another_note_under_the_name_of_one_that_has_gone_is_new(world, begin):
    night = begin()
    (world.vault / "Clippings/Old.md").unlink()
    night.tend(60)
    clip(world, "Clippings/Old", "Another.")
    night.tend()
    assert made(world) == ["Sum - Old"]


def test_a_folder_that_is_renamed_has_one_alert_and_loses_no_note_when_it_is_back(world, begin):
    world.configure(watchdog={"invalid_after": "0s"})
    night = begin()
    (world.vault / "Clippings").rename(world.vault / "Clips")
    clip(world, "Clips/Meanwhile")
    night.tend(DAY)
    [alert] = night.watch()
    assert "the folder 'Clippings', which is not there" in alert.message
    (world.vault / "Clips").rename(world.vault / "Clippings")
    night.tend()
    assert (made(world), night.watch()) == (["Sum - Meanwhile"], [])


def test_the_note_that_makes_the_folder_counts(world, begin):
    night = begin("watch: Inbox")
    clip(world, "Inbox/First")
    night.tend()
    assert made(world) == ["Sum - First"]


@pytest.mark.parametrize("how", ["stop", "pause", "draft"])
def test_notes_that_came_meanwhile_count_once_afterwards(world, begin, how):
    night = begin()
    stop, go_on = {
        "stop": (night.restart, lambda: None),
        "pause": (lambda: world.sereno("pause"), lambda: world.sereno("resume")),
        "draft": (lambda: world.edit("Sum", "watch:", "draft: true\nwatch:"), lambda: world.edit("Sum", "true", "no")),
    }[how]
    stop()
    clip(world, "Clippings/A")
    night.passes(DAY) if how == "stop" else night.tend(DAY)
    assert made(world) == []
    go_on()
    night.tend()
    night.tend(DAY)
    assert made(world) == ["Sum - A"]


@pytest.mark.parametrize("record", [True, False])
def test_what_its_own_copy_wrote_does_not_count_but_a_clip_during_that_run_does(world, begin, record):
    world.configure(runners={"sh": {"record": record}})
    night = begin(script='echo x > "Clippings/$SERENO_CARD.md"; ' + GO + writes_in("Clippings"))
    clip(world, "Clippings/A")
    night.listen()
    night.passes(1)
    night.step()
    world.until(lambda: len(os.listdir(world.vault / "Clippings")) == 3)
    clip(world, "Clippings/B")
    night.listen()
    night.passes(1)
    night.step()
    (world.scripts / "go").touch()
    for _ in range(3):
        night.tend()
    assert made(world) == ["Sum - A", "Sum - B"]


def test_an_undo_does_not_count(world, begin):
    world.configure(history={"keep": "9999d"})
    night = begin("watch: Clippings\nschedule: every 1h")
    world.card("Edit", script=f"echo more >> Clippings/Old.md; {FINISH}")
    night.tend()
    night.tend(HOUR)
    assert len(made(world)) == 2
    world.sereno("undo", "Edit")
    night.tend(HOUR)
    assert len(made(world)) == 2


def test_two_triggers_that_feed_each_other_are_stopped_with_one_alert(world, begin):
    night = begin(script=f"case $title in Sum*) {writes_in('Sums')};; *) {writes_in('Clippings')};; esac")
    (world.vault / "Sums").mkdir()
    world.card("Back", "watch: Sums", column="scheduled")
    night.tend()
    clip(world, "Clippings/A")
    for _ in range(4):
        night.tend()
    [alert] = night.watch()
    assert "circle: [[Sum]] → [[Back]] → [[Sum]]" in alert.message
    assert [title[:4] for title in world.launches()] == ["Sum ", "Back"]
    world.sereno("answer", "Sum", "Run them")
    for _ in range(4):
        night.tend()
    assert (len(world.launches()), len(night.watch())) == (4, 1)


def test_a_command_that_feeds_itself_without_naming_the_note_is_stopped_too(world, begin):
    night = begin(script=f'echo "$SERENO_CARD" > "Clippings/$SERENO_CARD.md"; {NOTHING}')
    clip(world, "Clippings/A")
    for _ in range(7):
        night.tend()
    assert "circle" in world.read("Sum").reason
    assert len(world.launches()) == 5


def test_with_a_schedule_a_slot_takes_all_that_is_new_or_changed_and_is_free_otherwise(world, begin):
    night = begin("watch: /\nschedule: daily 06:00", writes_in("Clippings"))
    clip(world, "New")
    clip(world, "Clippings/Old", "Edited.")
    world.save(world.board / "On the board.md", "Text.")
    for _ in range(5):
        night.tend(DAY)
    assert made(world) == ["Sum 2030-01-02 0600"]
    assert sorted(world.read("Sum 2030-01-02 0600").inputs) == ["[[Clippings/Old]]", "[[New]]"]
    assert "slots skipped: 4, 2030-01-03 06:00 → 2030-01-06 06:00; no note was new or changed" in world.log("Sum")
    assert night.watch() == []


def test_an_edit_counts_though_a_copy_edits_the_same_note_afterwards(world, begin):
    night = begin(
        "watch: Clippings\nschedule: every 1h\nask_first: true", "echo tag >> Clippings/Old.md; sereno done Old"
    )
    clip(world, "Clippings/A")
    night.tend(HOUR)
    clip(world, "Clippings/Old", "Edited.")
    night.tend(HOUR)
    time.sleep(0.1)  # a file's time is only so exact
    world.sereno("answer", made(world)[0], "Approve")
    night.tend(HOUR)
    assert [world.read(title).inputs for title in made(world)] == [("[[Clippings/A]]",), ("[[Clippings/Old]]",)]


def test_more_notes_than_a_header_holds_still_make_one_copy(world, begin):
    night = begin("watch: Clippings\nschedule: every 1h")
    for number in range(900):
        clip(world, f"Clippings/A rather long name for note {number:03}")
    night.tend(HOUR)
    [title] = world.launches()
    assert world.prompt(title).count("A rather long name") == 900


@pytest.mark.parametrize("schedule", ["", "\nschedule: every 1h"])
@pytest.mark.parametrize("step", ["promise", "create", "end_promise"])
@pytest.mark.parametrize("after", [False, True])
def test_a_kill_at_any_step_makes_each_copy_once(world, begin, monkeypatch, schedule, step, after):
    night, owner = begin(f"watch: Clippings{schedule}"), BoardWriter if step == "create" else Watched
    clip(world, "Clippings/A")
    night.listen()
    night.passes(HOUR)
    real = getattr(owner, step)

    def killed(*arguments, **options):
        if after:
            real(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, killed)
        with pytest.raises(KeyboardInterrupt):
            night.step()
    night.restart()
    night.tend(HOUR)
    night.tend(HOUR)
    assert [world.read(title).inputs for title in world.launches()] == [("[[Clippings/A]]",)]


@pytest.mark.parametrize("loss", ["deleted", "from before triggers"])
def test_a_history_without_the_notes_makes_no_copy_again(world, begin, loss):
    night = begin()
    clip(world, "Clippings/A")
    night.tend()
    night.restart()
    if loss == "deleted":
        (world.home / "history.db").unlink()
    else:
        with closing(sqlite3.connect(world.home / "history.db")) as history:
            history.executescript(
                "drop table notes; drop table arrivals; drop table writes; pragma user_version = 1;"
                "delete from records where kind like '%trigger'"
            )
    night.tend()
    clip(world, "Clippings/B")
    night.tend()
    assert made(world) == ["Sum - A", "Sum - B"]


@pytest.mark.parametrize(
    ("header", "column", "cause"),
    [
        ("watch: ../Other", "scheduled", "hidden or outside"),
        ("watch: .obsidian", "scheduled", "hidden or outside"),
        ("watch: board/done", "scheduled", "use `after`"),
        ("watch: 'Scans/*.pdf'", "scheduled", "only notes count"),
        ("watch: 'Daily/{{date}}.md'", "scheduled", "no date is filled in"),
        ("watch: Clippings", "pending", "not in the scheduled column"),
        ("schedule: daily 09:00\ninputs: [[{{date}}]]", "scheduled", 'inputs: "[[{{date}}]]"'),
    ],
)
def test_what_cannot_work_says_why(world, header, column, cause):
    world.card("Sum", header, column=column)
    [alert] = world.json("check")
    assert cause in alert["message"]


@pytest.mark.parametrize(
    ("watch", "matched", "unmatched"),
    [
        ("Clippings", "CLIPPINGS/a/b.md", "Clippings 2/b.md"),
        ("[[Clippings]]", "Clippings/b.md", "a/Clippings/b.md"),
        ("/vault/[1] Inbox/", "[1] Inbox/b.md", "1 Inbox/b.md"),
        ("Daily\\2030-*.md", "Daily/2030-01-01.md", "Daily/a/2030-01-01.md"),
        ("Inbox/*", "Inbox/b.md", "Inbox/a/b.md"),
        ("Projects/*/Meetings", "Projects/x/Meetings/b.md", "Projects/x/b.md"),
        ("**/Todo.md", "Todo.md", "a/Todo 2.md"),
        ("Cafe\u0301", "Café/b.md", "Cafe/b.md"),
    ],
)
def test_what_a_watch_means(watch, matched, unmatched):
    found = parse_watch((watch,), "/vault", "Board")
    assert (found.matches(matched), found.matches(unmatched)) == (True, False)


@given(
    st.text(
        st.characters(categories=["L", "N", "P", "S"], exclude_characters="/\\*?.[(\"'“”‘’«»~"), min_size=1, max_size=30
    )
)
def test_any_folders_name_means_that_folder(name):
    assert parse_watch((f"Notes/{name}",), "/vault", "Board").matches(f"Notes/{name}/A note.md")


@pytest.mark.parametrize("template", ["", "---\ntags: idea\n---\n"])
def test_each_note_that_begins_as_untitled_gets_its_copy(world, begin, template):
    night = begin()
    for name in ("One", "Two", "Three"):
        untitled = clip(world, "Clippings/Untitled", template)
        night.listen()
        untitled.rename(untitled.with_stem(name))
        night.listen()
        clip(world, f"Clippings/{name}")
        night.tend()
    assert world.launches() == ["Sum - One", "Sum - Two", "Sum - Three"]


def test_a_note_that_is_renamed_as_it_waits_and_renamed_back_later_has_one_copy(world, begin):
    night, first = begin(), clip(world, "Clippings/A")
    night.listen()
    second = first.rename(first.with_stem("B"))
    night.tend(HOUR)
    second.rename(first)
    night.tend(HOUR)
    assert made(world) == ["Sum - B"]


def test_a_folder_that_leaves_for_another_triggers_and_comes_back_is_not_new(world, begin):
    night = begin()
    world.card("All", "watch: /", column="scheduled")
    night.tend()
    for old, new in (("Clippings", "Clips"), ("Clips", "Clippings")):
        (world.vault / old).rename(world.vault / new)
        night.tend(HOUR)
    assert made(world) == []


def test_a_name_that_is_given_to_another_note_counts_for_that_one(world, begin):
    night = begin()
    (world.vault / "Clippings/Old.md").rename(world.vault / "Clippings/Kept.md")
    clip(world, "Clippings/Old", "Another.")
    night.tend()
    assert made(world) == ["Sum - Old"]


def test_a_waiting_note_follows_its_folder_once_the_watch_is_corrected(world, begin):
    night = begin()
    world.sereno("pause")
    clip(world, "Clippings/A")
    night.tend()
    (world.vault / "Clippings").rename(world.vault / "Clips")
    night.tend(HOUR)
    world.edit("Sum", "watch: Clippings", "watch: Clips")
    world.sereno("resume")
    night.tend()
    assert made(world) == ["Sum - A"]


@pytest.mark.parametrize(
    ("script", "runs"), [(writes_in("Linked"), 1), (f'echo x > "Linked/$SERENO_CARD.md"; {NOTHING}', 5)]
)
def test_a_watched_folder_behind_a_link_does_not_loop(world, begin, script, runs):
    (world.root / "Outside").mkdir()
    (world.vault / "Linked").symlink_to(world.root / "Outside")
    night = begin("watch: Linked", script)
    clip(world, "Linked/A")
    for _ in range(7):
        night.tend()
    assert len(world.launches()) == runs


def test_a_note_behind_a_link_inside_the_folder_does_not_count_when_it_is_heard(world, begin):
    night = begin()
    world.save(world.root / "Outside/Ancient.md", "Text.")
    (world.vault / "Clippings/Link").symlink_to(world.root / "Outside")
    assert not night.service(Watcher).folders.step(night.now, {"Clippings/Link/Ancient.md"})


def test_a_folder_that_cannot_be_read_has_an_alert_and_stops_no_other(world, begin, monkeypatch):
    world.configure(watchdog={"invalid_after": "0s"})
    clip(world, "Clippings/Locked/Known")
    night, opened = begin(), os.open

    def refusing(path, *arguments, **options):
        if str(path).endswith("/Locked"):
            raise PermissionError(13, "Permission denied")
        return opened(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refusing)
        clip(world, "Clippings/A")
        night.tend(HOUR)
        assert "cannot read the folder 'Clippings/Locked'" in night.watch()[0].message
    clip(world, "Clippings/Locked/Known", "Edited.")
    night.tend()
    assert (made(world), night.watch()) == (["Sum - A"], [])


def test_the_owners_edit_during_a_commands_run_counts_and_its_edit_of_its_own_input_does_not(world, begin):
    night = begin("watch: Clippings\nschedule: every 1h", f"{GO}echo tag >> Clippings/A.md; {FINISH}")
    clip(world, "Clippings/A")
    night.listen()
    night.passes(HOUR)
    night.step()
    world.until(world.launches)
    clip(world, "Clippings/Old", "Edited.")
    (world.scripts / "go").touch()
    night.dispatch()
    night.tend(HOUR)
    assert world.read(world.launches()[1]).inputs == ("[[Clippings/Old]]",)


def test_a_history_that_is_lost_under_the_services_silences_no_trigger(world, begin):
    night = begin()
    world.card("Digest", "watch: Clippings\nschedule: daily 06:00", column="scheduled")
    night.tend()
    for file in world.home.glob("history.db*"):
        file.unlink()
    night.service(Dispatcher).step(night.now, Wakeup(sweep=False))
    night.tend()
    clip(world, "Clippings/A")
    night.tend()
    assert made(world) == ["Sum - A"]


def test_an_empty_note_under_a_name_that_has_just_been_left_is_new(world, begin):
    night = begin()
    (world.vault / "Clippings/Old.md").rename(world.vault / "Old.md")
    night.listen()
    for text in ("", "Typed."):
        clip(world, "Clippings/Old", text)
        night.listen()
    night.tend()
    assert made(world) == ["Sum - Old"]


def test_a_rename_by_sync_whose_old_name_is_used_again_counts_for_the_new_note(world, begin):
    night = begin()
    shutil.copy2(world.vault / "Clippings/Old.md", world.vault / "Clippings/Kept.md")
    clip(world, "Clippings/Old", "Another.")
    night.tend()
    assert made(world) == ["Sum - Old"]


@pytest.mark.parametrize("seed", range(5))
def test_whatever_is_created_renamed_edited_and_deleted_each_new_note_has_one_copy(world, begin, seed):
    """A note's first word tells which it is. None is both renamed and edited between two looks."""
    night, chance, folder = begin("watch: Clippings\nask_first: true"), random.Random(seed), world.vault / "Clippings"
    expected, copied, known = set(), [], set()
    for look in range(12):
        touched = {}
        for step in range(chance.randint(1, 5)):
            names = [folder / f"{name}.md" for name in ("Old", "A", "B", "C", "D")]
            path, free = chance.choice(names), [each for each in names if not each.exists()]
            word = path.read_text().split()[0] if path.exists() else None
            action = chance.choice(["rename", "edit", "delete"]) if word else "create"
            if action == "create" and path not in touched.values():
                path.write_text(f"note{look}-{step} {'x' * (5 * look + step)}")
            elif action == "rename" and free and touched.setdefault(word, "rename") == "rename":
                path.rename(chance.choice([each for each in free if each not in touched.values()] or [path]))
            elif action != "create" and word not in touched:
                touched[word] = action
                touched[path] = path  # a name that is used again between two looks is an edit
                path.write_text(f"{word} edited {look}") if action == "edit" else path.unlink()
        night.tend(60)
        expected |= {each.read_text().split()[0] for each in folder.iterdir()} - {"Text"}
        for title in set(made(world)) - known:
            copied.append((world.vault / f"{world.read(title).inputs[0][2:-2]}.md").read_text().split()[0])
            known.add(title)
    assert sorted(copied) == sorted(expected)
