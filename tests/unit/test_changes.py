"""What a run changed: the counts, the note, the alert and the undo, through real keepers."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from harness.recording import recorded, undo
from harness.streams import as_runner, emit, result
from harness.world import FINISH, GO, HANG, files_in
from sereno.changes.note import MAX_BYTES
from sereno.changes.restore import Restorer
from sereno.changes.undo import Undo
from sereno.errors import HistoryUnavailable
from sereno.home import undo_requests
from sereno.operations.undo import ask, carry_out
from sereno.system import disk
from sereno.text.catalogue.changes import BY_COMMAND
from sereno.text.times import DAY

STORY = "One.\n\nTwo.\n\nThree.\n"


@pytest.fixture
def notes(world):
    for name in "abcdef":
        world.save(world.vault / f"Notes/{name}.md", f"{STORY}{name}\n")
    return files_in(world.vault)


def run(world, night, script, header=""):
    world.card("Card", header, script=f"{script}\n{FINISH}")
    night.dispatch()


def note_of(world):
    [note] = world.folder("changes").iterdir()
    return note


def tick(world, name):
    text = note_of(world).read_text()
    world.save(note_of(world), re.sub(rf"- \[ \](?=.*{name})", "- [x]", text, count=1))
    return text


def changes(world, title="Card"):
    return {each["path"]: each["change"] + " shared" * each["shared"] for each in world.json("changes", title)}


def test_every_kind_of_change_is_counted_listed_and_undone(world, night, notes):
    run(world, night, "cd Notes; echo more >> a.md; : > b.md; mv c.md ../C.md; rm d.md; echo x > stray.md; cd ..")
    assert "sereno: changed 1 note, emptied 1, moved 1, removed 1, created 1: see [[Card 2" in world.text("Card")
    assert world.json("changes", "Card")[0] == {
        "path": "C.md",
        "change": "moved",
        "from": "Notes/c.md",
        "shared": False,
    }
    assert list(changes(world).values()) == ["moved", "modified", "modified", "removed", "created shared", "created"]
    assert "modified: Notes/a.md\n@@ -5,2 +5,3 @@\n Three.\n a\n+more\n" in world.sereno("changes", "Card").stdout
    assert "moved 1, removed 1, created 1: see [[Card 2" in world.sereno("report").stdout
    assert "whatever changed in the vault while its command ran" in note_of(world).read_text()
    assert night.watch() == []
    assert (
        "5 files taken back\nshared, and left until named or ticked: Notes/stray.md"
        in world.sereno("undo", "Card").stdout
    )
    assert files_in(world.vault) == notes | {"Notes/stray.md": b"x\n"}
    assert (world.vault / ".trash/Notes/a.md").read_text().endswith("more\n")
    world.sereno("undo", "Card", "stray")
    assert files_in(world.vault) == notes
    assert "nothing left" in world.sereno("undo", "Card").stdout
    assert world.text("Card").count("undone with `sereno undo`") == 2
    assert "Nothing was undone" in world.refusal("undo", "Card", "Notes/e.md")


def test_a_run_that_only_creates_files_gets_no_note(world, night):
    run(world, night, "")
    assert (list(world.folder("changes").iterdir()), "created 1 note\n" in world.text("Card")) == ([], True)


def test_a_box_undoes_its_file_once_whatever_stale_copy_arrives(world, night, notes):
    run(world, night, "rm Notes/a.md Notes/b.md")
    tick(world, "Notes/a.md")
    ticked = note_of(world).read_text()
    night.dispatch()
    assert sorted(os.listdir(world.vault / "Notes"))[:2] == ["a.md", "c.md"]
    assert "- [x] removed: Notes/a.md — **undone** ^c" in note_of(world).read_text()
    (world.vault / "Notes/a.md").unlink()
    world.save(note_of(world), ticked.replace("\n", "\r\n"))
    night.restart()
    night.dispatch()
    assert not (world.vault / "Notes/a.md").exists()
    world.save(note_of(world), ticked.replace("undo: false", "undo: true"))
    night.dispatch()
    assert sorted(os.listdir(world.vault / "Notes"))[:2] == ["b.md", "c.md"]
    assert world.text("Card").count("undone from its changes note") == 2


def test_no_path_is_taken_from_the_note(world, night, notes):
    run(world, night, "rm Notes/a.md")
    world.save(note_of(world), tick(world, "a.md").replace("- [ ] removed: Notes/a.md", "- [x] removed: Notes/b.md"))
    with open(note_of(world), "a") as note:
        note.write("- [x] created: [[Notes/c]] ^c999\n")
    night.dispatch()
    assert notes.items() <= files_in(world.vault).items()


def test_a_note_whose_header_is_broken_says_so(world, night, notes):
    run(world, night, "rm Notes/a.md")
    world.save(note_of(world), note_of(world).read_text().replace("undo: false", "undo: perhaps"))
    night.dispatch()
    night.watch()
    assert "boxes cannot be read" in json.loads((world.home / "alerts.json").read_text())["results"][0]["message"]


def test_later_edits_are_merged_and_a_conflict_leaves_both_versions(world, night, phone, notes):
    world.configure(notifier={"urls": [phone.url], "group_for": "0s"})
    run(world, night, "cd Notes; sed -i s/Two/2/ a.md b.md; sed -i s/^c/C/ c.md; mv d.md D2.md; cd ..")
    for name, old, new in (("a", "One", "Mine"), ("b", "2", "Mine"), ("c", "C\n", "C\nMine\n"), ("D2", "Two", "Mine")):
        path = world.vault / f"Notes/{name}.md"
        path.write_text(path.read_text().replace(old, new))
    world.save(note_of(world), note_of(world).read_text().replace("undo: false", "undo: true"))
    night.dispatch()
    now = {path[6:]: data.decode() for path, data in files_in(world.vault).items() if data}
    assert (now["a.md"], now["c.md"]) == (f"{STORY}a\n".replace("One", "Mine"), f"{STORY}c\nMine\n")
    assert (now["b.md"], now["d.md"]) == (f"{STORY}b\n".replace("Two", "Mine"), f"{STORY}d\n".replace("Two", "Mine"))
    assert [text for name, text in now.items() if name.startswith("b (")] == [f"{STORY}b\n"]
    night.watch()
    night.notify()
    assert phone.about("Notes/b.md was left alone: it has been edited since")


@pytest.mark.parametrize(
    ("script", "is_told"),
    [
        ("rm Notes/[ab].md", False),
        ("rm Notes/[ab].md; echo ' ' > Notes/c.md", True),
        ("mv Notes Filed", False),
        ("sereno trash Notes", False),
        ("sereno trash Many", True),
    ],
)
def test_removing_too_much_is_one_alert_that_clears_once_delivered(world, night, phone, notes, script, is_told):
    world.configure(notifier={"urls": [phone.url], "group_for": "0s"})
    for number in range(23):
        world.save(world.vault / f"Many/{number}.md", f"{number}")
    run(world, night, script)
    world.wait("Card", "done")
    phone.status = 500
    night.watch()
    night.notify()
    night.notify()
    assert [alert.kind for alert in night.watch()] == ["removed"] * is_told
    phone.status = 200
    for _ in range(3):
        night.passes(60)
        night.watch()
        night.notify()
    assert (night.watch(), len(phone.pushes)) == ([], is_told)
    assert all(note_of(world).stem.replace(" ", "%20") in push["message"] for push in phone.pushes)


def test_a_notify_push_has_the_counts_and_opens_the_output(world, night, notes):
    run(world, night, "rm Notes/a.md", "notify: true")
    night.watch()
    [push] = json.loads((world.home / "alerts.json").read_text())["results"]
    assert "removed 1 note, created 1" in push["message"]
    assert push["link"].endswith(f"&file=out-{world.read(push['title']).id}.md")


def test_the_note_is_bounded_and_a_files_name_is_inert(world, night):
    for number in range(300):
        world.save(world.vault / f"{number:03}.md", "word\n" * 500)
    world.save(world.vault / "![x](y) <% z %>.md", "x")
    run(world, night, "sed -i s/word/other/ [0-9]*.md; rm !*")
    text = note_of(world).read_text()
    assert (len(text.encode()) <= MAX_BYTES, text.count("\n- [ ] ")) == (True, 302)
    assert not re.search(r"<%|!\[x", text)


def test_a_diff_cannot_leave_its_fence(world, night):
    world.configure(runners={"sh": {"env": {"KEY": "Secret0123456789abc"}}})
    world.save(world.vault / "a.md", "old\n")
    world.save(world.scripts / "added", "```\n<% run() %>\r- [x] ^c1\n![](https://example.com/a)\n")
    run(world, night, 'cat "$scripts/added" > a.md; echo $KEY >> a.md; exec sereno done a.md')
    quoted = [line for line in note_of(world).read_text().splitlines() if line.startswith(">")]
    assert (quoted[0], quoted[1], quoted[-2], quoted[-1]) == (
        "> [!note]- +4 −1",
        "> ````diff",
        "> +[redacted]",
        "> ````",
    )
    assert not re.search(r"<%|(?m:^- \[x\])", note_of(world).read_text())


def test_a_round_is_every_attempt_up_to_the_close(world, night, notes):
    world.card(
        "Card", script=f"[ -e Notes/a.md ] && rm Notes/a.md && exit 1\necho 2 >> Notes/b.md; {FINISH} Notes/a.md"
    )
    night.dispatch()
    assert list(changes(world).values()) == ["removed", "modified", "created"]
    world.script("Card", "rm Notes/c.md; sereno done Notes/a.md || sereno done '[[c]]'")
    world.drag("Card", "pending")
    night.dispatch()
    assert (changes(world), world.read("Card").outputs) == ({"Notes/c.md": "removed"}, ("[[c]]",))


def test_an_undo_waits_for_the_run_and_is_finished_when_its_command_is_killed(world, night, notes):
    world.card("Card", script=f"rm Notes/a.md\n{GO}rm Notes/b.md; sereno nothing no")
    night.step()
    world.working("Card")
    command = world.start("undo", "Card")
    world.until(lambda: "Waiting for the run" in world.output())
    command.kill()
    night.step()
    assert not (world.vault / "Notes/a.md").exists()
    (world.scripts / "go").touch()
    night.dispatch()
    assert files_in(world.vault) == notes


def test_two_runs_at_once_share_what_either_could_have_done(world, night, notes):
    world.card("Slow", script=f"{GO}sereno nothing no")
    night.step()
    world.working("Slow")
    world.card("Card", script=f"echo x >> Notes/a.md; sereno trash Notes/b.md; {FINISH}")
    world.until(lambda: [night.step(), world.titles("done")][1])
    assert list(changes(world).values()) == ["modified shared", "removed", "created"]
    world.sereno("undo", "Card")
    (world.scripts / "go").touch()
    night.dispatch()
    assert changes(world, "Slow") == {"Notes/a.md": "modified shared"}
    world.sereno("undo", "Slow", "Notes")
    assert (files_in(world.vault), "nothing left" in world.sereno("undo", "Card", "Notes/a.md").stdout) == (notes, True)


def test_serenos_bookkeeping_is_never_listed_and_schedules_and_profiles_are(world, night):
    world.card("Nightly", "schedule: daily 03:00", column="scheduled")
    night.dispatch()
    world.card("Card", script=f"{GO}echo More. >> Board/profiles/worker.md; sereno add Other --body x; {FINISH}")
    world.script("Other", HANG)
    world.configure(dispatcher={"concurrency": 1})
    night.restart()
    night.step()
    world.working("Card")
    world.sereno("log", "--card", "Nightly", "a line")
    (world.scripts / "go").touch()
    world.until(lambda: [night.step(), world.titles("done")][1])
    assert [path for path in changes(world) if not path.startswith("out-")] == ["Board/profiles/worker.md"]


def test_a_run_whose_keeper_is_killed_is_still_compared(world, night, notes):
    world.profile("worker", "runner: sh\nrerun: ask")
    world.card("Card", script=f"rm -r Notes; {HANG}")
    night.step()
    world.until(lambda: not (world.vault / "Notes").exists())
    psutil.Process(world.working("Card")).parent().kill()
    night.dispatch()
    assert "removed 6 notes" in world.text("Card")
    world.sereno("undo", "Card")
    assert files_in(world.vault) == notes


def test_a_command_may_go_unrecorded_and_a_model_may_not(world, night, notes):
    world.configure(runners={"sh": {"record": False}})
    run(world, night, "rm Notes/a.md")
    assert not (world.home / "store.db").exists()
    assert "record = false" in world.refusal("undo", "Card")
    world.configure(runners={"claude": {"record": False}})
    assert "always recorded" in world.refusal("list")


def test_a_note_goes_to_the_trash_when_its_run_can_no_longer_be_undone(world, night, notes):
    run(world, night, "rm Notes/a.md")
    name, mine = note_of(world).name, world.save(world.folder("changes") / "Mine.md", "A note of my own.")
    night.passes(29 * DAY)
    night.dispatch()
    assert len(os.listdir(mine.parent)) == 2
    night.passes(2 * DAY)
    night.dispatch()
    assert (os.listdir(mine.parent), os.listdir(world.vault / ".trash/Board/changes")) == (["Mine.md"], [name])
    assert "no longer kept" in world.refusal("undo", "Card")


def test_a_vault_that_is_a_git_checkout_keeps_its_git_untouched(world, night, notes):
    commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(["sh", "-ec", f"{commit}; cd Notes; {commit}"], cwd=world.vault, env=world.env, check=True)
    before = [files_in(world.vault / ".git"), files_in(world.vault / "Notes/.git")]
    run(world, night, "rm Notes/*.md")
    world.sereno("undo", "Card")
    assert [files_in(world.vault / ".git"), files_in(world.vault / "Notes/.git")] == before
    assert files_in(world.vault) == notes


def test_claudes_changes_are_those_of_its_calls_even_with_no_hook(world, night, notes):
    def call(name, path):
        use = {"type": "tool_use", "id": name, "name": "Write", "input": {"file_path": str(world.vault / path)}}
        return emit({"type": "assistant", "message": {"content": [use]}})

    def answer(name, **more):
        return emit({"type": "user", "message": {"content": [{"tool_use_id": name, "content": "", **more}]}})

    as_runner(world)
    script = f"{call('1', 'Notes/a.md')}echo x > Notes/a.md; echo mine > Notes/b.md\n{answer('1')}"
    script += f"{call('2', 'Notes/b.md')}{answer('2', is_error=True)}sereno done Notes/a.md\n{emit(result())}"
    world.card("Card", script=script)
    night.dispatch()
    assert changes(world) == {"Notes/a.md": "modified"}


def test_a_codex_whose_log_cannot_be_found_answers_for_its_whole_run(world, night, notes):
    as_runner(world, "codex")
    run(
        world,
        night,
        "rm Notes/a.md; mkdir .git .new; : > AGENTS.md; echo x > .new/x; echo x > Notes/CLAUDE.md; echo x > .mcp.json",
    )
    assert changes(world)["Notes/a.md"] == "removed"
    assert "so read them: .mcp.json, .new, Notes/CLAUDE.md\n" in world.text("Card")
    assert [name for name in (".git", "AGENTS.md", ".trash", ".mcp.json") if (world.vault / name).exists()] == [
        ".mcp.json"
    ]


def test_a_spanish_board_is_told_and_undone_in_spanish(spanish, night_of):
    spanish.save(spanish.vault / "a.md", "uno\n")
    night = night_of(spanish)
    run(spanish, night, "rm a.md")
    [note] = (spanish.board / "cambios").iterdir()
    assert not re.search(r"\b(the|undo|removed|note)\b(?!\])", note.read_text())
    spanish.save(note, note.read_text().replace("deshacer: false", "deshacer: sí"))
    night.dispatch()
    assert files_in(spanish.vault) == {"a.md": b"uno\n"}


def test_a_card_does_not_run_again_until_its_undo_is_finished(world, workspace, night, notes):
    run(world, night, "rm Notes/a.md")
    with undo_requests.taken(workspace.home, ask(workspace, world.read("Card"), (), BY_COMMAND)):
        world.drag("Card", "pending")
        world.script("Card", "cp Notes/a.md Copy.md; sereno done Copy.md")
        night.dispatch()
        assert world.titles("pending") == ["Card"]
    night.dispatch()
    assert files_in(world.vault)["Copy.md"] == notes["Notes/a.md"]


def test_a_save_during_the_undo_is_merged_too(world, workspace, notes, monkeypatch):
    note, write = world.vault / "Notes/a.md", Restorer._write
    with recorded(workspace) as recorder:
        note.write_text(note.read_text().replace("Three", "3"))

    def write_while_the_owner_saves(*arguments):
        monkeypatch.undo()
        note.write_text(note.read_text().replace("One", "Mine"))
        write(*arguments)

    monkeypatch.setattr(Restorer, "_write", write_while_the_owner_saves)
    assert undo(workspace, recorder) == {"Notes/a.md": "merged"}
    assert note.read_text() == f"{STORY}a\n".replace("One", "Mine")


def test_a_merge_that_was_made_before_a_kill_is_not_made_again(world, workspace, monkeypatch):
    note = world.save(world.vault / "a.md", "title\n\nkeep me\n\n\nend\n")
    with recorded(workspace) as recorder:
        note.write_text("title\n\n\n\nend\n")
    note.write_text(note.read_text() + "more\n")
    with monkeypatch.context() as patch:
        patch.setattr(Undo, "_note", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            undo(workspace, recorder)
    note.write_text(edited := note.read_text().replace("keep me", "kept, and edited"))
    assert "kept, and edited" in edited
    assert (undo(workspace, recorder), files_in(world.vault)) == ({"a.md": "merged"}, {"a.md": edited.encode()})


def test_what_is_typed_after_everything_was_killed_is_not_undone_with_the_run(world, night, notes):
    as_runner(world, "codex", add_dirs=["~"])
    world.card("Card", script=f"rm Notes/a.md; {HANG}")
    dispatcher = world.run("dispatcher")["dispatcher"]
    world.until(lambda: not (world.vault / "Notes/a.md").exists())
    dispatcher.kill()
    world.close()
    killed = time.time()
    world.until(lambda: world.save(world.vault / "Other/b.md", "Mine.").stat().st_ctime > killed + 1.1)
    (world.vault / "Notes/b.md").write_text("<% mine %>")
    night.dispatch()
    assert (world.vault / "Notes/b.md").read_text() == "<% mine %>"
    assert "Notes/b.md may hold a remote embed or a script" in world.text("Card")
    assert [changes(world)[f"Notes/{name}.md"] for name in "ab"] == ["removed", "modified shared"]


def test_another_file_where_a_moved_one_was_is_not_taken_for_it(world, workspace):
    world.save(world.vault / "Inbox.md", "old")
    with recorded(workspace) as recorder:
        (world.vault / "Inbox.md").rename(world.vault / "Old.md")
    (world.vault / "Old.md").unlink()
    world.save(world.vault / "Inbox.md", "new")
    assert (undo(workspace, recorder), sorted(files_in(world.vault).values())) == (
        {"Old.md": "conflict"},
        [b"new", b"old"],
    )


def test_a_removal_that_is_shared_says_so_wherever_it_is_told(world, night, notes):
    world.card("Slow", script=f"{GO}sereno nothing no")
    night.step()
    world.working("Slow")
    world.card("Card", script=f"rm -r Notes; touch $scripts/go; {FINISH}")
    night.dispatch()
    assert all("removed 6 notes" in alert.message and "(6 of them shared)" in alert.message for alert in night.watch())
    assert ["tick its own box" in alert.message for alert in night.watch()] == [True, True]


def test_a_deleted_card_is_undone_by_its_title_and_an_empty_path_names_nothing(world, night, notes):
    run(world, night, "rm Notes/a.md")
    world.path("Card").unlink()
    assert "Nothing was undone" in world.refusal("undo", "Card", "")
    (world.vault / ".trash").symlink_to(world.root)
    assert "`.trash` is a symbolic link" in world.sereno("undo", "Card", ok=False).stdout
    (world.vault / ".trash").unlink()
    world.sereno("undo", "card")
    assert files_in(world.vault) == notes


def test_an_attempt_that_went_unrecorded_is_never_passed_over(world, night, notes):
    script = f"[ -e Notes/a.md ] && rm Notes/a.md $SERENO_HOME/store.db && exit 1\nrm Notes/b.md; {FINISH}"
    world.card("Card", script=script)
    night.dispatch()
    assert "are not kept, and so are not covered: 1" in world.sereno("changes", "Card").stderr
    assert "are not kept, and so are not covered: 1" in world.sereno("undo", "Card", ok=False).stdout


@pytest.mark.parametrize("typed", ["Mine.\n", ""])
def test_an_undo_that_was_killed_just_before_its_swap_is_made_again(world, workspace, notes, monkeypatch, typed):
    note = world.vault / "Notes/a.md"
    with recorded(workspace) as recorder:
        note.write_text(note.read_text().replace("One", "1"))
    with monkeypatch.context() as patch:
        patch.setattr(disk, "exchange", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            undo(workspace, recorder)
    note.write_text(note.read_text() + typed)
    if not typed:
        shutil.rmtree(world.vault / ".trash")  # with the draft in it
    undo(workspace, recorder)
    assert note.read_text() == f"{STORY}a\n{typed}"


def test_a_new_file_where_one_was_moved_to_is_not_moved_back(world, workspace, notes):
    with recorded(workspace) as recorder:
        (world.vault / "Notes/a.md").rename(world.vault / "New.md")
    world.save(world.vault / "New.md", "Something else altogether.")
    assert undo(workspace, recorder) == {"New.md": "conflict"}
    assert (world.vault / "New.md").exists()


@pytest.mark.parametrize(
    "text", ["今天天气很好。", "https://example.com/one", '{"nodes":[{"x":1,"y":2}]}', "%PDF\0" * 9]
)
def test_a_moved_file_goes_back_with_its_edits_whatever_it_holds(world, workspace, text):
    world.save(world.vault / "old", text)
    with recorded(workspace) as recorder:
        (world.vault / "old").rename(world.vault / "new")
    world.save(world.vault / "new", edited := text[:-3] + "something more")
    assert (undo(workspace, recorder), files_in(world.vault)) == ({"new": "restored"}, {"old": edited.encode()})


def test_an_undo_that_cannot_read_the_history_fails_and_is_kept_for_later(world, workspace):
    request = undo_requests.UndoRequest(undo_requests.new_id(), "c", "Card", ("a-run",), BY_COMMAND, True)
    undo_requests.leave(workspace.home, request)
    workspace.history.database.close()
    for file in world.home.glob("history.db*"):
        file.unlink()
    (world.home / "history.db").mkdir()
    with pytest.raises(HistoryUnavailable):
        carry_out(workspace, request, 1, 1)
    assert undo_requests.waiting(workspace.home) == [request]
