"""A card that sync or git brings back is held, and one that is new work runs."""

import os
import re
import shutil
import subprocess
import time

import pytest

from harness.world import FINISH, GO
from sereno.rules import came_back
from sereno.rules.came_back import are_alike
from sereno.text.times import DAY, HOUR

TEXT = "Publish the post about the trip to Porto, with its three photographs.\n"


@pytest.fixture(autouse=True)
def _alerts_at_once(world):
    world.configure(watchdog={"invalid_after": "0s"})


def held(night):
    return sorted(alert.title for alert in night.watch() if "looks like an old copy" in alert.message)


def forget(world, days):
    """Make the history's runs that much older."""
    shift = ", ".join(f"{column} = {column} - ?1" for column in ("claimed", "first_write", "last_write", "ended"))
    world.history().database.execute(f"update runs set {shift}", [days * DAY])


@pytest.mark.parametrize(
    ("before", "after", "alike"),
    [
        ("Buy mlik", "Buy milk", True),
        (TEXT, TEXT.replace("Porto", "Oporto").replace("three", "four"), True),
        (TEXT, TEXT + "And say which trains we took, what they cost, and where we slept on each of the nights.", True),
        (TEXT * 3 + "Then tidy up.", TEXT, True),
        (TEXT, "Sum up what I read this week in one note.", False),
        ("Write", "Write to the landlord about the boiler, and ask when somebody can come.", False),
        ("Water the plants", "Renew the passport", False),
    ],
)
def test_much_the_same_text(before, after, alike):
    assert are_alike(before, after) == alike


@pytest.mark.parametrize("closed_card", ["kept", "deleted"])
def test_a_copy_with_a_typo_mended_is_held_until_its_owner_asks_for_it(world, night, closed_card):
    world.card("Post", body=TEXT)
    night.dispatch()
    if closed_card == "deleted":
        world.path("Post").unlink()
    copy = world.card("Post", body=TEXT.replace("Porto", "Oporto")).read_bytes()
    night.dispatch()
    assert (held(night), world.launches(), world.path("Post").read_bytes()) == (["Post"], ["Post"], copy)
    world.card("Post", "run_again: true", TEXT)
    night.dispatch()
    assert (len(world.launches()), world.titles("pending")) == (2, [])
    world.card("Post", "run_again: true", TEXT + "Please.")  # the phone had not heard of that run either
    night.dispatch()
    assert (held(night), len(world.launches())) == (["Post"], 2)
    for old, new in (("true", "false"), ("false", "true")):
        world.edit("Post", old, new)
        night.dispatch()
    assert len(world.launches()) == 3
    world.card("Post", body=TEXT)
    night.dispatch()
    world.sereno("retry", "Post")
    night.dispatch()
    assert len(world.launches()) == 4


@pytest.mark.parametrize("when", ["during", "after"])
def test_a_copy_that_was_only_renamed_is_held(world, night, when):
    shutil.copy2(world.card("Post", body=TEXT, script=GO + FINISH), world.root / "phone")
    night.step()
    world.working("Post")
    if when == "after":
        (world.scripts / "go").touch()
        night.dispatch()
    (world.root / "phone").rename(world.folder("pending") / "Porto.md")
    night.step()
    (world.scripts / "go").touch()
    night.dispatch()
    night.restart()
    night.dispatch()
    assert (held(night), world.launches()) == (["Porto"], ["Post"])
    world.edit("Porto", "three", "four")
    night.dispatch()
    world.path("Porto").rename(world.folder("pending") / "Oporto.md")
    night.dispatch()
    night.restart()
    night.dispatch()
    assert (held(night), world.launches()) == (["Oporto"], ["Post"])


def test_what_only_looks_like_a_copy_still_runs(world, night):
    world.configure(dispatcher={"concurrency": 4})
    world.script("default", "sereno nothing none")
    night.dispatch()
    moment = time.time_ns()
    for number in range(20):
        os.utime(world.card(f"Same {number}"), ns=(moment, moment))
    night.dispatch()
    for _ in range(2):
        world.sereno("add", "Twice")
        night.dispatch()
    world.drag("Same 0", "pending")
    world.card("Same 1", body="Something else altogether, under an old name.")
    night.dispatch()
    assert (len(world.launches()), world.titles("pending")) == (24, [])


@pytest.mark.parametrize("tidied", [False, True])
def test_a_script_may_drop_the_same_card_every_day(world, night, tidied):
    for day in range(3):
        world.card("Daily", body=TEXT)
        night.dispatch()
        assert len(world.launches()) == day + 1
        if tidied:
            world.path("Daily").unlink()
            night.dispatch()
            world.history().database.execute("update runs set missing_after = 1, missing_by = 1")
        forget(world, 1)


def test_without_the_history_the_closed_card_still_holds_its_copy(world, night):
    world.card("Post", body=TEXT)
    night.dispatch()
    (world.home / "history.db").unlink()
    world.card("Post", body=TEXT.replace("Porto", "Oporto"))
    night.dispatch()
    assert (held(night), world.launches()) == (["Post"], ["Post"])


@pytest.mark.parametrize("sereno", ["running", "stopped"])
def test_a_board_that_a_rebase_rolls_back_runs_nothing_and_is_left_as_git_wrote_it(world, night, sereno):
    def git(*words, check=True):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "core.editor=:", *words]
        return subprocess.run(
            command, cwd=world.vault, env=world.env, check=check, capture_output=True, text=True
        ).stdout

    def commit(note=None):
        if note:
            (world.vault / "Note.md").write_text(note)
        git("add", "-A")
        git("commit", "-m", "backup")

    world.card("Hourly", "id: hourly\nschedule: every 1h\nlast_run: 2020-01-01", column="scheduled")
    world.card("Typed", body=TEXT)
    world.card("Asks", body="Ask me.", script="sereno block why")
    world.card("Unwanted", "draft: true\nresult: cancelled", "Never mind.")
    world.card("Slow", body="Take your time.", script=GO + FINISH)
    world.sereno("add", "Added")
    git("init", "-b", "main")
    (world.vault / ".gitignore").write_text("Sereno home.md\n")
    commit("first")
    git("checkout", "-b", "theirs")
    commit("theirs")
    git("checkout", "main")
    commit("mine")
    world.until(lambda: [night.step(), world.launches("Slow")][1])
    (world.scripts / "go").touch()
    night.dispatch()
    commit()
    forget(world, 3)
    ran = world.launches()
    if sereno == "stopped":
        night.restart()
    git("rebase", "theirs", check=False)
    night.dispatch()
    assert held(night) == ["Added", "Asks", "Slow", "Typed", "Unwanted"]
    assert (world.launches(), git("status", "--porcelain")) == (ran, "UU Note.md\n")
    git("add", "-A")
    git("rebase", "--continue")
    night.dispatch()
    assert (world.launches(), git("status", "--porcelain")) == (ran, "")
    assert [(alert.kind, alert.title) for alert in night.watch()] == [("blocked", "Asks")]


def test_a_copy_from_the_middle_of_a_finished_run_is_held_and_not_recovered(world, night):
    world.card("Post", script=f'cp "$SERENO_CARD_PATH" "$scripts/midway"; {FINISH}')
    night.dispatch()
    world.path("Post").unlink()
    midway = world.save(world.folder("running") / "Post.md", (world.scripts / "midway").read_text()).read_bytes()
    night.dispatch()
    assert (held(night), world.path("Post").read_bytes(), len(world.launches())) == (["Post"], midway, 1)


def test_an_old_note_that_is_dragged_in_is_as_old_as_its_arrival(world, night):
    night.watch()
    world.card("Old", "after: Draft", age=72 * HOUR)
    world.card("Draft", "draft: true")
    assert night.watch() == []
    assert time.time() - time.mktime(time.strptime(world.json("list")[0]["since"][:19], "%Y-%m-%dT%H:%M:%S")) < HOUR


@pytest.mark.parametrize("header", ["", "id: post"])
def test_a_rollback_during_the_run_stops_it_and_holds_the_copy(world, night, header):
    before = world.card("Post", header, TEXT, script=GO + FINISH).read_bytes()
    night.step()
    world.working("Post")
    world.path("Post").unlink()
    world.save(world.folder("pending") / "Post.md", before)
    night.dispatch()
    assert (held(night), world.path("Post").read_bytes(), len(world.launches())) == (["Post"], before, 1)


@pytest.mark.parametrize("how", ["dragged", "cancelled"])
def test_closing_a_held_copy_leaves_its_original_and_its_history_alone(world, night, how):
    world.card("Post", "id: post", script="sereno block why")
    night.dispatch()
    copy = world.save(world.folder("pending") / "Copy.md", "---\nid: post\n---\nDo it.\n")
    night.dispatch()
    world.drag("Copy", "done") if how == "dragged" else world.edit("Copy", "id:", "result: cancelled\nid:")
    night.dispatch()
    assert (world.read("Copy").closed, copy.exists()) == (True, False)
    assert [alert.kind for alert in night.watch()] == ["blocked"]
    world.card("Post", "id: post")
    night.dispatch()
    assert (held(night), len(world.launches())) == (["Post"], 1)


def test_a_card_that_was_blocked_before_it_ran_is_known_when_its_first_version_comes_back(world, night):
    shutil.copy2(world.card("Post", "inputs: Notes.md"), world.root / "phone")
    night.dispatch()
    world.save(world.vault / "Notes.md", "Here.")
    world.edit("Post", "blocked: true", "blocked: false")
    night.dispatch()
    (world.root / "phone").rename(world.folder("pending") / "Porto.md")
    night.dispatch()
    assert (held(night), world.launches()) == (["Porto"], ["Post"])


def test_a_blocked_card_that_git_rolls_back_days_later_is_held(world, night, monkeypatch):
    monkeypatch.setattr(came_back, "JUST", 0.5)
    world.card("Post", body=TEXT, script="sleep 0.6; sereno block why")
    night.dispatch()
    forget(world, 3)
    world.card("Post", body=TEXT)
    night.dispatch()
    assert (held(night), len(world.launches())) == (["Post"], 1)


def test_an_answer_in_the_evening_does_not_hold_the_next_mornings_card(world, night):
    world.card("Daily", script="sereno block why")
    night.dispatch()
    forget(world, 0.5)
    world.script("Daily", FINISH)
    world.sereno("retry", "Daily")
    night.dispatch()
    forget(world, 0.5)
    shutil.rmtree(world.folder("pending"))  # as git does with an empty folder
    night.dispatch()
    (world.folder("pending") / "Daily.md").write_text("Do it.\n")
    night.dispatch()
    assert len(world.launches()) == 3


@pytest.mark.parametrize("mishap", ["rolled back", "field damaged"])
def test_work_that_has_its_verdict_is_neither_lost_nor_done_again(world, night, mishap):
    before = world.card("Post", "", TEXT, script=f'{FINISH}; touch "$scripts/said"\n{GO}').read_bytes()
    night.step()
    world.until((world.scripts / "said").exists)
    if mishap == "rolled back":
        world.path("Post").unlink()
        world.save(world.folder("pending") / "Post.md", before)
    else:
        world.edit("Post", "sereno: ", "sereno: [")
    (world.scripts / "go").touch()
    night.dispatch()
    if mishap == "field damaged":
        world.save(world.path("Post"), re.sub(r"sereno: \[.*\n", "", world.text("Post")))
        night.dispatch()
    assert (world.titles("done"), world.launches()) == (["Post"], ["Post"])


def test_a_correction_of_a_card_that_never_ran_is_no_old_copy(world, night):
    world.save(world.vault / "Notes.md", "Porto")
    world.card("Post", "inputs: Nots.md", TEXT)
    night.dispatch()
    world.card("Post", "inputs: Notes.md", TEXT)
    night.dispatch()
    assert world.launches() == ["Post"]


def test_a_held_copy_stays_held_when_it_is_renamed_while_the_dispatcher_is_stopped(world, night):
    for text in (TEXT, TEXT + "And a map."):
        world.card("Post", body=text)
        night.dispatch()
    night.restart()
    world.path("Post").rename(world.folder("pending") / "Porto.md")
    night.dispatch()
    assert (held(night), world.launches()) == (["Porto"], ["Post"])


def test_a_copy_of_a_cancelled_card_can_be_run_again(world, night):
    for header in ("", "", "run_again: true"):
        world.card("Post", f"result: cancelled\n{header}", TEXT)
        night.dispatch()
    assert world.launches() == ["Post"]


def test_a_copy_in_progress_can_be_cancelled(world, night):
    world.card("Post", "", TEXT, script=GO + FINISH)
    night.step()
    world.working("Post")
    copy = world.text("Post")
    (world.scripts / "go").touch()
    night.dispatch()
    world.save(world.folder("running") / "Post.md", copy.replace("id:", "result: cancelled\nid:", 1))
    night.dispatch()
    assert (world.titles("running"), len(world.titles("done")), world.launches()) == ([], 2, ["Post"])


def test_retry_keeps_the_id_of_a_closed_card_that_has_lost_its_field(world, night):
    world.card("Post", "id: post")
    night.dispatch()
    world.save(world.path("Post"), re.sub(r"sereno: .*\n", "", world.text("Post"), count=1))
    world.sereno("retry", "Post")
    night.dispatch()
    assert (world.read("Post").id, world.launches()) == ("post", ["Post", "Post"])


def test_a_new_card_with_the_same_title_does_not_take_a_verdict(world, night):
    world.card("Post", "", TEXT, script=f'{FINISH}; touch "$scripts/said"\n{GO}')
    night.step()
    world.until((world.scripts / "said").exists)
    world.path("Post").unlink()
    new = world.card("Post", body=TEXT.replace("Porto", "Rome")).read_bytes()
    (world.scripts / "go").touch()
    night.dispatch()
    assert (world.titles("done"), world.path("Post").read_bytes()) == ([], new)
