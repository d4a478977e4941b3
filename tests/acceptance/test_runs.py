"""What happens to a run when its agent, its card or the processes around it misbehave."""

import os
import shutil
import signal

import psutil
import pytest

from harness.world import FINISH, GO, HANG, World, is_alive

ONCE = '[ -e "$scripts/again" ] || { touch "$scripts/again"; %s; }\n'
ALONE = """for pid in $(sed "s/ .*//" "$scripts/launches"); do
    [ $pid != $$ ] && ps -o stat= -p $pid | grep -qv Z && touch "$scripts/overlap"
done
"""


def go(world):
    (world.scripts / "go").touch()


def test_an_agent_that_ignores_sigterm_is_dead_before_the_next_starts(world):
    world.profile("worker", "runner: sh\ntimeout: 1s")
    world.card("Deaf", script=ALONE + "trap '' TERM; while :; do sleep 0.1; done")
    world.up()
    assert "timed out" in world.wait("Deaf", "pending", blocked=True, attempts=2).reason
    assert not (world.scripts / "overlap").exists()
    assert not any(map(is_alive, world.launches("Deaf")))


def test_an_agent_that_moves_its_card_back_is_dead_before_the_next_starts(world):
    world.card("Restless", script=ALONE + ONCE % f'mv "$SERENO_CARD_PATH" Board/pending/; {HANG}' + FINISH)
    world.up()
    world.wait("Restless", "done")
    assert len(world.launches("Restless")) == 2
    assert not (world.scripts / "overlap").exists()


@pytest.mark.parametrize("how", ["", "setsid", "setsid env -i"])
def test_what_an_agent_leaves_behind_is_gone_when_the_card_closes(world, how):
    world.card("Messy", script=f'{how} {shutil.which("sleep")} 600 & echo $! > "$scripts/child"; {FINISH}')
    world.up()
    world.wait("Messy", "done")
    assert not is_alive(int((world.scripts / "child").read_text()))


def test_a_verdict_stands_when_the_agent_then_hangs(world):
    world.card("Lingering", script=f"{FINISH}; {HANG}")
    world.up()
    world.wait("Lingering", "done", result="done", attempts=0)
    assert [is_alive(pid) for pid in world.launches("Lingering")] == [False]


def test_a_new_dispatcher_adopts_a_run(world):
    world.card("Long", script=GO + FINISH)
    world.up()
    world.working("Long")
    dead = world.kill("dispatcher")
    world.until(lambda: world.pid("dispatcher") != dead)
    go(world)
    world.wait("Long", "done", attempts=0)
    assert len(world.launches("Long")) == 1


@pytest.mark.parametrize("victims", ["agent", "agent dispatcher", "keeper", "keeper dispatcher"])
def test_a_killed_run_is_run_again_and_never_twice_at_once(world, victims):
    world.card("Long", script=ALONE + ONCE % HANG + FINISH)
    world.up()
    agent = world.working("Long")
    world.until((world.scripts / "again").exists)
    pids = {"agent": agent, "keeper": psutil.Process(agent).ppid(), "dispatcher": world.pid("dispatcher")}
    for victim in reversed(victims.split()):
        os.kill(pids[victim], signal.SIGKILL)
    world.wait("Long", "done", attempts=1)
    assert not (world.scripts / "overlap").exists()


def test_a_new_up_takes_over_from_a_killed_one_and_restarts_what_dies_or_freezes(world):
    world.configure(watchdog={"heartbeat_every": "0.5s", "heartbeat_cold": "4s"})
    world.card("Long", script=GO + FINISH)
    world.up().kill()
    world.working("Long")
    before = {name: world.pid(name) for name in ("broker", "watcher", "dispatcher")}
    world.up()
    assert {name: world.pid(name) for name in before} == before
    world.kill("broker")
    world.kill("dispatcher", signal.SIGSTOP)
    go(world)
    world.wait("Long", "done", attempts=0)
    assert world.pid("broker") != before["broker"]
    assert not is_alive(before["dispatcher"])


def test_a_rename_changes_nothing(world):
    world.card("Old", script=GO + FINISH)
    world.up()
    world.working("Old")
    world.path("Old").rename(world.folder("running") / "New.md")
    go(world)
    world.wait("New", "done", attempts=0)
    assert world.launches() == ["Old"]


def test_a_new_paragraph_stops_the_run_and_stays_whole(world):
    world.card("Essay", script=HANG)
    world.up()
    agent = world.working("Essay")
    with open(world.path("Essay"), "a") as card:
        card.write("\nAnd mention the weather.\n")
    assert "instructions changed" in world.wait("Essay", "pending", blocked=True, attempts=0).reason
    assert "\nAnd mention the weather.\n" in world.text("Essay")
    assert not is_alive(agent)


def test_a_ticked_box_or_a_tidied_table_does_not_stop_the_run(world):
    world.card("List", body="* [ ] milk\n\n|a|b|\n|-|-|\n", script=GO + FINISH)
    world.up()
    world.working("List")
    world.edit("List", "* [ ] milk\n\n|a|b|\n|-|-|", "- [x] milk ^ab12cd\n\n| a   | b   |\n| --- | --- |")
    go(world)
    world.wait("List", "done", result="done")


@pytest.mark.parametrize("how", ["tick", "command"])
def test_blocking_a_running_card_stops_its_agent(world, how):
    world.card("Long", script=HANG)
    world.up()
    agent = world.working("Long")
    if how == "tick":
        world.edit("Long", "agent:", "blocked: true\nagent:")
    else:
        world.sereno("block", "--card", "Long", "not now")
    world.wait("Long", "pending", blocked=True, attempts=0)
    assert not is_alive(agent)


def test_deleting_a_running_card_stops_its_agent_and_brings_nothing_back(world):
    world.card("Long", script=HANG)
    world.up()
    agent = world.working("Long")
    world.path("Long").unlink()
    world.until(lambda: not is_alive(agent) and not os.listdir(world.home / "live"))
    assert world.json("list", "--all") == []


def test_dragging_a_running_card_to_done_does_not_pass_the_gate(world):
    world.card("Long", script=HANG)
    world.up()
    world.working("Long")
    world.drag("Long", "done")
    assert "drag the card to done" in world.wait("Long", "pending", blocked=True).reason
    world.drag("Long", "done")
    world.wait("Long", "done", result="manual", blocked=False)


def test_an_old_copy_saved_over_a_running_card_is_stamped_again(world):
    old = world.card("Long", script=GO + FINISH).read_text()
    world.up()
    world.working("Long")
    card_id = world.read("Long").id
    world.save(world.path("Long"), old)
    world.wait("Long", "running", id=card_id, agent="worker")
    go(world)
    world.wait("Long", "done", result="done")


def test_a_header_broken_during_a_run_holds_the_verdict_until_it_is_mended(world):
    world.card("Long", script=f'{FINISH}; sed -i "2i a: b: c" "$SERENO_CARD_PATH"')
    world.up()
    world.until(lambda: world.alerts("invalid") and world.titles("pending"))
    world.edit("Long", "a: b: c\n", "")
    world.wait("Long", "done", result="done")
    assert len(world.launches()) == 1


def test_losing_the_home_during_a_run_loses_no_card(world):
    world.card("Long", script=ALONE + ONCE % HANG + FINISH)
    world.up()
    world.until((world.scripts / "again").exists)
    for role in ("up", "dispatcher", "watcher", "watchdog", "notifier", "broker"):
        world.kill(role)
    shutil.rmtree(world.home)
    world.configure()
    world.up()
    world.wait("Long", "done")
    assert not (world.scripts / "overlap").exists()


def test_a_flood_of_output_is_capped_and_redacted(world):
    secret = "sk-live-0123456789abcdef"
    world.configure(runners={"sh": {"env": {"TOKEN": secret}}})
    world.card("Loud", script=f'echo $TOKEN; yes | head -c 30000000; sereno log "key $TOKEN"; {FINISH}; echo the end')
    world.up()
    world.wait("Loud", "done")
    [transcript] = world.home.glob("runs/*/*/transcript.log")
    assert transcript.stat().st_size < 5_000_000
    shown = world.sereno("show", "Loud").stdout
    assert shown.endswith("the end\n")
    assert "key [redacted]" in shown
    assert secret not in transcript.read_text() + shown + world.journal()


def test_two_synced_copies_have_one_dispatcher(world, tmp_path, owned):
    world.up()
    other = owned(World(tmp_path / "other"))
    shutil.copy(world.board / "Sereno home.md", other.board)
    assert "--take-over" in other.refusal("up")
    other.up("--take-over")
    world.save(world.board / "Sereno home.md", (other.board / "Sereno home.md").read_text())
    world.until(lambda: "Another home" in world.journal())
    world.card("Card")
    other.card("Card")
    other.wait("Card", "done")
    assert world.launches() == []


def test_a_long_run_keeps_the_machine_awake_and_then_lets_go(world):
    for name in ("systemd-inhibit", "caffeinate"):
        world.save(world.root / "tools" / name, f"#!/bin/sh\necho $$ > {world.scripts}/go; exec cat\n").chmod(0o755)
    world.card("Long", script=GO + FINISH)
    world.up()
    world.wait("Long", "done")
    assert not is_alive(int((world.scripts / "go").read_text()))


def test_a_running_card_that_sync_puts_back_as_it_was_is_stopped_and_held(world):
    old = world.card("Publish", script=HANG).read_text()
    world.up()
    agent = world.working("Publish")
    world.path("Publish").unlink()
    world.save(world.folder("pending") / "Publish.md", old)
    assert "looks like an old copy" in world.until(lambda: world.alerts("invalid"))[0]["message"]
    assert (world.launches("Publish"), is_alive(agent)) == ([agent], False)


def test_down_ends_a_run_whose_keeper_is_frozen(world):
    world.card("Long", script=HANG)
    world.up()
    psutil.Process(world.working("Long")).parent().suspend()
    world.sereno("down")
    assert world.processes() == []
    world.wait("Long", "pending", attempts=0)
