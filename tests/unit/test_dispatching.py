"""Who runs, in what order, with what; and recovery from a kill between any two steps."""

import itertools
import os
import sys
import time

import pytest

from harness.world import FINISH, HANG
from sereno.board import state_field
from sereno.board.phases import Phase
from sereno.board.state_field import State
from sereno.config.load import load_config
from sereno.home import folder, runs
from sereno.home.history import History
from sereno.index.dependencies import Dependencies
from sereno.service.loop import Wakeup
from sereno.system import disk
from sereno.text.times import HOUR
from sereno_dispatcher import retention
from sereno_dispatcher.keeper.fork_client import Launch
from sereno_dispatcher.keeper.keeper import Keeper
from sereno_dispatcher.service import Dispatcher


class Killed(BaseException):
    pass


def test_priority_comes_first_then_age_and_after_brings_its_results(world, night):
    world.configure(dispatcher={"concurrency": 1})
    world.card("New")
    world.card("Old", age=HOUR, script=f"{FINISH} --say 'three trends'")
    world.card("Low", "priority: low", age=2 * HOUR)
    world.card("High", "priority: high")
    world.card("Urgent but later", "priority: high\nafter: '[[Old]]'")
    world.card("Tomorrow", "not_before: 2999-01-01")
    night.dispatch()
    assert world.launches() == ["High", "Old", "Urgent but later", "New", "Low"]
    assert f"result: done; three trends; [[out-{world.read('Old').id}.md]]" in world.prompt("Urgent but later")


def test_a_card_goes_to_its_profile_or_its_tags_or_is_reported(world, night):
    world.configure(dispatcher={"default_profile": ""}, watchdog={"invalid_after": "0s"})
    world.profile("blogger", "runner: sh\ntags: blog", "Write warmly.")
    world.sereno("scar", "blogger", "always add the header")
    world.card("Tagged", "tags: ['#Blog/ideas']")
    world.card("Nobody's")
    world.card("Typo", "profile: bloger")
    night.dispatch()
    world.wait("Tagged", "done", agent="blogger")
    assert "Write warmly." in world.prompt("Tagged")
    assert "always add the header" in world.prompt("Tagged")
    messages = {alert.title: alert.message for alert in night.watch()}
    assert "has no profile" in messages["Nobody's"]
    assert "Did you mean 'blogger'?" in messages["Typo"]


def test_concurrency_holds_for_the_board_and_for_a_profile(world, night):
    world.configure(dispatcher={"concurrency": 3})
    world.profile("solo", "runner: sh\nconcurrency: 1")
    world.script("default", HANG)
    for number, profile in enumerate(["solo", "solo", "worker", "worker", "worker"]):
        world.card(f"Card {number}", f"profile: {profile}", age=100 - number)
    night.step()
    assert world.titles("running") == ["Card 0", "Card 2", "Card 3"]


def test_a_failure_waits_for_retry_after(world, night):
    world.configure(dispatcher={"retry_after": "10m"})
    world.card("Card", script="exit 1")
    night.dispatch()
    night.passes(590)
    night.dispatch()
    assert len(world.launches()) == 1
    night.passes(20)
    night.dispatch()
    world.wait("Card", "pending", attempts=2)
    assert world.phase("Card") == "exhausted"


def test_eight_hours_of_sleep_during_a_run_cost_nothing_and_raise_no_alert(world, night):
    world.card("Card", script=f'sereno log started; until [ -e "$scripts/go" ]; do sleep 0.05; done; {FINISH}')
    night.step()
    world.wait("Card", "running", said="started")
    night.passes(1)
    night.watch()
    night.sleeps(8 * HOUR)
    night.step()
    assert night.watch() == []
    (world.scripts / "go").touch()
    night.dispatch()
    world.wait("Card", "done", attempts=0)


def test_an_agent_gets_a_minimal_environment_and_nothing_from_the_vault_runs(world, night_of, monkeypatch):
    (world.home / "job.env").write_text("export FROM_FILE='a b'\n")
    (world.home / "job.py").write_text(
        "import os, json, sibling\nos.system('sleep 0; env > env.txt; sereno done env.txt')\n"
    )
    (world.home / "sibling.py").touch()
    world.configure(runners={"sh": {"command": [sys.executable, "job.py"], "env_file": "job.env"}})
    for name in ("yaml.py", "json.py", "sereno.py", "sleep"):
        world.save(world.vault / name, "#!/bin/sh\ntouch ran" if name == "sleep" else "open('ran', 'w')").chmod(0o755)
    world.env["PATH"] = f".:{world.vault}:{world.env['PATH']}"
    monkeypatch.setenv("GITHUB_TOKEN", "private")
    world.card("Card")
    night_of(world).dispatch()
    assert world.read("Card").result == "done"
    assert not (world.vault / "ran").exists()
    environment = (world.vault / "env.txt").read_text()
    assert "FROM_FILE=a b\n" in environment
    assert f"SERENO_CARD={world.read('Card').id}\n" in environment
    assert "private" not in environment


@pytest.mark.parametrize("column", ["pending", "scheduled"])
def test_a_kill_between_any_two_steps_runs_the_card_exactly_once(world, night_of, monkeypatch, column):
    night, left = night_of(world), [0]

    def fatally(step):
        def attempt(*arguments, **options):
            left[0] -= 1
            if left[0] == 0:
                raise Killed
            return step(*arguments, **options)

        return attempt

    for module, name in (
        (disk, "move"),
        (disk, "exchange"),
        (disk, "sync"),
        (folder, "write_file"),
        (os, "symlink"),
        (History, "save"),
    ):
        monkeypatch.setattr(module, name, fatally(getattr(module, name)))
    night.dispatch()
    for fatal_step in itertools.count(1):
        title = f"Card{fatal_step}"
        world.card(title, "schedule: daily 00:00\nlast_run: 2020-01-01" * (column == "scheduled"), column=column)
        left[0] = fatal_step
        try:
            night.dispatch()
        except Killed:
            night.restart()
            night.dispatch()
        assert [name.split()[0] for name in world.launches()].count(title) == 1, world.text(title)
        assert len(world.titles("done")) == fatal_step
        assert (world.titles("pending"), world.titles("running"), runs.live(night.home)) == ([], [], {})
        if left[0] > 0:
            break
    assert fatal_step > 12


def test_a_card_held_by_a_run_from_elsewhere_is_blocked_and_not_rerun(world, night):
    state = state_field.written(State(Phase.RUNNING, 1, 1, run="hzzzzabcdefghij"), "a")
    world.card("Card", f"id: a\nagent: worker\nsereno: {state}", column="running")
    night.dispatch()
    assert "may still be alive" in world.wait("Card", "pending", blocked=True).reason


def test_runs_and_logs_are_pruned_after_thirty_days(world, night):
    world.card("Card")
    night.dispatch()
    world.save(world.home / "logs/old.log", "x")
    for days, kept in ((29, 1), (31, 0)):
        retention.prune(night.home, night.clock() + days * 24 * HOUR)
        assert (len(night.home.names("runs")), len(night.home.names("logs"))) == (kept, kept)


def test_a_copy_of_a_running_card_does_not_take_over_its_run(world, night):
    world.card("Card", script=f'sereno log on; until [ -e "$scripts/go" ]; do sleep 0.05; done; {FINISH}')
    night.step()
    card = world.wait("Card", "running", said="on")
    world.save(world.folder("running") / "Card 1.md", world.text("Card").replace(f"id: {card.id}\n", ""))
    night.step()
    (world.scripts / "go").touch()
    night.dispatch()
    assert (world.titles("done"), world.titles("running")) == (["Card"], ["Card 1"])


def test_a_secret_that_changes_in_its_file_is_still_redacted(world, night):
    world.configure(runners={"sh": {"env_file": "keys"}})
    world.save(world.home / "keys", "TOKEN=first-0123456789abcdef")
    night.dispatch()
    world.save(world.home / "keys", "TOKEN=second-0123456789abcdef")
    world.card("Card", script='echo "bad token $TOKEN" >&2; exit 1')
    night.dispatch()
    assert "bad token [redacted]" in world.read("Card").reason


def test_a_card_that_always_exits_75_does_not_starve_its_runner_and_retry_ends_the_wait(world, night):
    world.configure(dispatcher={"concurrency": 1, "retry_after": "1h"})
    world.card("Poison", "priority: high", script="exit 75")
    world.card("Good")
    for _ in range(3):
        night.dispatch()
        world.sereno("retry", "Poison")
    assert world.titles("done") == ["Good"]


@pytest.mark.parametrize(("clock", "cause"), [("time", None), ("monotonic", "timeout")])
def test_a_keepers_timeout_counts_only_the_clock_that_stops_in_sleep(night, monkeypatch, clock, cause):
    job = runs.Job(run="r", card="c", path="", agent="", runner="sh", claimed=time.time(), digest="", timeout=HOUR)
    run = runs.record(night.home, "c", job)
    launch = Launch(run.root, night.home.root, load_config(night.home), "", 0, {}, [])
    keeper, later = Keeper(run, launch), getattr(time, clock)() + 8 * HOUR
    with monkeypatch.context() as patch:
        patch.setattr(time, clock, lambda: later)
        assert keeper._reason_to_stop() == cause


def test_a_chain_runs_to_its_end_with_no_sweep_and_no_card_of_it_is_judged_for_nothing(world, night, monkeypatch):
    for number in range(6):
        world.card(f"Link {number}", f'after: "[[Link {number - 1}]]"' * bool(number), age=60 + number)
    night.step()
    monkeypatch.setattr(Dependencies, "circular", None)  # which would follow the whole chain
    dispatcher = night.service(Dispatcher)
    world.until(lambda: (dispatcher.step(night.now, Wakeup(sweep=False)), world.read("Link 5").closed)[1])
    assert world.launches() == [f"Link {number}" for number in range(6)]
