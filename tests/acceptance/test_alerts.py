"""Alerts get through, once, whatever else is dead."""

import os
import shutil
import signal
import subprocess
import time
from urllib.parse import quote

import pytest

from harness.phone import Phone
from harness.world import FINISH, HANG
from sereno.text.times import HOUR

COLD_SOON = {"heartbeat_every": "0.5s", "heartbeat_cold": "5s"}
ALL = ("broker", "watcher", "dispatcher", "watchdog", "notifier")


@pytest.fixture(autouse=True)
def _with_phone(world, phone):
    world.configure(notifier={"urls": [phone.url]})


@pytest.mark.parametrize("victim", ["broker", "watcher", "watchdog", "notifier"])
def test_whichever_service_dies_another_tells_and_says_when_it_is_back(world, phone, victim):
    world.configure(watchdog=COLD_SOON)
    world.run(*ALL)
    world.kill(victim)
    assert phone.hears(f"{victim} (stopped)")["type"] == "failure"
    world.start("run", victim)
    assert phone.hears(f"{victim}\nworking again")
    assert len(phone.pushes) == 2


def test_block_unblock_block_is_two_alerts(world, phone):
    world.card("Unsure", script="sereno block 'which one?'")
    world.up()
    phone.hears("which one?")
    world.edit("Unsure", "blocked: true", "blocked: false")
    world.until(lambda: len(phone.about("which one?")) == 2)


def test_a_destination_that_is_down_through_a_restart_gets_its_alert_once_and_holds_up_no_other(world, phone, owned):
    flaky = owned(Phone())
    flaky.status = 500
    world.configure(notifier={"urls": [flaky.url, phone.url]})
    world.card("Unsure", "blocked: true\nreason: which one?")
    world.up()
    world.until(lambda: flaky.refused >= 2 and "sent to destination 2" in world.journal())
    everything = world.sereno("status").stdout + world.sereno("doctor", ok=False).stdout + world.journal()
    assert "destination 1" in everything
    assert "Secret0Token" not in everything
    world.kill("notifier")
    flaky.status = 200
    flaky.hears("which one?")
    world.card("Next", "blocked: true\nreason: a later one")
    for each in (flaky, phone):
        each.hears("a later one")
        assert len(each.about("which one?")) == 1


def test_500_cards_that_go_stale_together_make_one_message(world, phone):
    for number in range(500):
        world.card(f"Card {number}", column="running", age=25 * HOUR)
    world.up()
    push = phone.hears("Card 0 (stuck")
    assert len(push["message"].encode()) <= 4096
    assert push["message"].endswith(" more")
    assert len(phone.pushes) == 1


def test_a_silent_agent_is_reported_and_a_talkative_one_is_not(world, phone):
    world.configure(watchdog={"silent_after": "4s"})
    world.card("Busy", script="sereno log starting; while :; do echo tick; sleep 0.2; done")
    world.card("Mute", script=f"sereno log starting; {HANG}")
    world.up()
    assert "gone quiet" in phone.hears("Mute (gone quiet")["message"]
    assert not phone.about("Busy")


def test_a_board_that_vanishes_is_an_alert_and_never_a_deletion(world, phone, subscribe):
    world.card("Draft", "draft: true")
    world.up()
    heard = subscribe(world)
    world.board.rename(world.root / "away")
    assert phone.hears("The board (out of reach)")
    assert not world.board.exists()
    (world.root / "away").rename(world.board)
    phone.hears("The board\nworking again")
    shutil.rmtree(world.folder("running"))  # as git does with an empty folder
    world.card("Next")
    world.wait("Next", "done")
    assert not heard.payloads("events/deleted")


def test_a_home_that_cannot_be_written_is_alerted_from_memory(world, phone):
    world.up()
    (world.root / "file").touch()
    (world.home / "beats").rename(world.root / "beats")
    os.symlink(world.root / "file", world.home / "beats")
    assert "cannot be written" in phone.hears("Sereno's home")["message"]


def test_a_card_with_notify_pushes_its_result(world, phone):
    world.card("Question", "notify: true", script=FINISH + " --say 'the answer is 42'")
    world.up()
    assert "done · the answer is 42" in phone.hears("Question")["message"]


def test_alerts_go_on_when_the_parent_is_dead(world, phone):
    world.up().send_signal(signal.SIGKILL)
    world.card("Unsure", script="sereno block 'which one?'")
    phone.hears("which one?")
    world.sereno("down")
    assert world.processes() == []


def test_with_no_destination_alerts_go_to_the_terminal_and_a_note(world):
    world.configure(notifier={"urls": []})
    world.card("Unsure", "blocked: true\nreason: which <b>one</b>?")
    world.up()
    [note] = world.until(lambda: list(world.folder("reports").glob("Alerts *.md")))
    assert r"which \<b>one" in note.read_text()
    assert "Run `sereno phone`" in world.output()
    world.until(lambda: "ALERT blocked · Unsure" in world.output())


def test_phone_makes_a_private_topic_that_a_running_sereno_takes_up(world, phone):
    world.configure(notifier={"urls": []})
    world.up()
    made = world.sereno("phone", "--server", f"http://{phone.address}", "--no-replies").stdout
    topic = phone.hears("Alerts will arrive here")["topic"]
    assert f"/{topic}\n" in made
    assert "█" in made
    world.card("¿Cuál & por qué? 100%", "blocked: true")
    headers = phone.hears("100% (blocked")["headers"]
    assert headers["X-Click"] == "obsidian://open?vault=Vault&file=" + quote("¿Cuál & por qué? 100%", safe="")
    assert headers["X-Priority"] == "high"
    assert topic not in world.journal()
    assert "Not saved" in world.refusal("phone", "nonesuch://x")


def test_a_typo_in_the_config_is_an_alert_and_stops_nothing(world, phone):
    world.up()
    with open(world.home / "config.toml", "a") as config:
        config.write("oops = ")
    for service in ("notifier", "dispatcher", "broker"):
        world.kill(service)
    world.card("Card")
    world.wait("Card", "done", attempts=0)
    assert "not valid TOML" in phone.hears("config.toml (needs a look)")["message"]
    world.configure()
    world.until(lambda: not world.alerts())


def test_a_dead_dispatcher_is_not_cleared_by_a_board_that_vanishes(world, phone):
    world.configure(watchdog=COLD_SOON)
    world.run(*ALL)
    world.kill("dispatcher")
    phone.hears("dispatcher (stopped)")
    world.board.rename(world.root / "away")
    phone.hears("The board (out of reach)")
    (world.root / "away").rename(world.board)
    phone.hears("The board\nworking again")
    assert [alert["title"] for alert in world.alerts()] == ["dispatcher"]
    assert not phone.about("dispatcher\nworking again")


def test_a_home_whose_disk_is_full_is_one_alert_and_no_service_is_killed(world, phone):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", world.home], capture_output=True).returncode:
        pytest.skip("it needs the right to mount a small disk")
    try:
        world.configure(watchdog={"heartbeat_every": "0.5s", "heartbeat_cold": "3s"})
        world.up()
        pids = list(map(world.pid, ALL))
        subprocess.run(["cp", "/dev/zero", world.home / "filler"], capture_output=True)
        world.card("Waits")
        told = phone.hears("No space left")["at"]
        world.until(lambda: time.monotonic() > told + 10)  # three times as long as it takes to count as frozen
        assert (list(map(world.pid, ALL)), len(phone.pushes)) == (pids, 1)
        (world.home / "filler").unlink()
        phone.hears("working again")
        world.wait("Waits", "done", attempts=0)
        assert (list(map(world.pid, ALL)), len(phone.pushes)) == (pids, 2)
    finally:
        world.close()
        subprocess.run(["umount", "--lazy", world.home], check=True)
