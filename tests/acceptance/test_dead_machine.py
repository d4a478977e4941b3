"""The delayed message that tells of a dead machine, against a real ntfy server."""

import json
import signal
import time
from itertools import pairwise
from urllib.request import urlopen

import psutil
import pytest

from sereno.config.schema import Config
from sereno.text.times import DAY, HOUR
from sereno_notifier.dead_machine.postpone import dead_after

SILENT = "has gone silent"


@pytest.fixture
def server(world, ntfy):
    started = ntfy()
    world.configure(notifier={"urls": [started.url()], "group_for": "0s"}, watchdog={"dead_after": "24h"})
    world.card("Nightly", "schedule: daily 01:00", column="scheduled")
    return started


def spent(server):
    """A withdrawal counts against the day's messages too."""
    with urlopen(f"{server.address}/v1/stats") as response:
        return json.load(response)["messages"]


def keeps_watch(night):
    night.dispatch()
    night.watch()
    night.notify()


def test_killing_every_process_brings_one_push_no_sooner_than_dead_after(world, server):
    world.configure(watchdog={"dead_after": "10s"})
    world.up()
    [first] = world.until(server.delayed)
    world.until(lambda: any(each["time"] > first["time"] + 3 for each in server.delayed()))
    world.close()
    died = time.time()
    push = server.hears(SILENT, seconds=60)
    assert (push["time"] >= int(died) + 10, len(server.messages()), server.delayed()) == (True, 1, [])


@pytest.mark.parametrize("how", ["down", "down after a kill", "Ctrl-C"])
def test_a_deliberate_stop_withdraws_it(world, server, how):
    up = world.up()
    world.until(server.delayed)
    if how == "down after a kill":
        world.close()
    up.send_signal(signal.SIGINT) if how == "Ctrl-C" else world.sereno("down")
    up.wait(30)
    assert server.delayed() == []


def test_a_shutdown_leaves_it_and_down_says_when_it_cannot_withdraw_it(world, server):
    up = world.up()
    world.until(server.delayed)
    up.terminate()
    up.wait(30)
    assert len(server.delayed()) == 1
    server.close()
    assert "will still say" in world.sereno("down").stderr


def test_a_healthy_week_with_its_nights_asleep_never_lets_it_fall_due(world, server, night_of):
    night, postponed = night_of(world, "2030-01-07T09:00:05"), []
    end, last = night.clock() + 7 * DAY, None
    while night.clock() < end:
        keeps_watch(night)
        [delayed] = server.delayed()
        assert delayed["time"] - time.time() > 27.9 * HOUR
        postponed += [night.clock()] if delayed["id"] != last else []
        last = delayed["id"]
        night.sleeps(10 * HOUR) if time.localtime(night.clock()).tm_hour == 23 else night.passes(2 * HOUR)
    assert max(later - earlier for earlier, later in pairwise(postponed)) < 15 * HOUR
    assert (server.about(SILENT), spent(server) < 7 * 7) == ([], True)


def test_it_is_kept_only_while_there_is_work_and_cards_that_come_and_go_cost_few_messages(world, server, night_of):
    night = night_of(world, "2030-01-07T09:00:05")
    keeps_watch(night)
    world.edit("Nightly", "schedule:", "draft: true\nschedule:")
    keeps_watch(night)
    assert server.delayed() == []
    for _ in range(30):
        world.card("Idea", "draft: true")
        keeps_watch(night)
        assert len(server.delayed()) == 1
        world.path("Idea").unlink()
        night.passes(60)
        keeps_watch(night)
    night.passes(4 * HOUR)
    keeps_watch(night)
    assert (server.delayed(), spent(server) < 20) == ([], True)


@pytest.mark.parametrize("change", [{"watchdog": {"dead_after": ""}}, {"notifier": {"urls": []}}])
def test_switching_it_off_withdraws_it(world, server, night_of, change):
    keeps_watch(night := night_of(world))
    assert len(server.delayed()) == 1
    world.configure(**change)
    night.restart()
    keeps_watch(night)
    assert server.delayed() == []


def test_it_is_not_postponed_while_a_service_is_cold(world, server, night_of):
    keeps_watch(night := night_of(world))
    before = server.delayed()
    night.passes(5 * HOUR)
    night.notify()
    assert server.delayed() == before


def test_an_old_server_gets_none_and_doctor_says_so(world, phone, night_of):
    """Before 2.16, ntfy knows no path below a topic."""
    phone.status = 404
    world.configure(notifier={"urls": [f"ntfy://{phone.address}/alerts?mode=private"]})
    world.card("Idea", "draft: true")
    night = night_of(world)
    for _ in range(5):
        keeps_watch(night)
        night.passes(HOUR)
    assert phone.refused == 1
    assert "older than 2.16" in world.sereno("doctor", ok=None).stdout
    assert world.sereno("down").stderr == ""


def test_one_404_from_a_server_that_has_taken_it_is_soon_tried_again(world, phone, night_of):
    world.configure(notifier={"urls": [f"ntfy://{phone.address}/alerts?mode=private"]}, watchdog={"dead_after": "24h"})
    world.card("Idea", "draft: true")
    keeps_watch(night := night_of(world))
    world.sereno("down")
    night.restart()
    for status, seconds in ((404, 4 * HOUR), (200, 60)):
        phone.status = status
        night.passes(seconds)
        keeps_watch(night)
    assert (phone.refused, len(phone.pushes)) == (1, 3)


@pytest.mark.parametrize(("first", "second"), [("wrong", "right"), ("right", "wrong")])
def test_a_mistyped_password_leaves_nothing_to_withdraw(world, server, night_of, first, second):
    night = night_of(world)
    for password in (first, second):
        world.configure(notifier={"urls": [server.url(password)]})
        night.restart()
        keeps_watch(night)
    assert len(server.delayed()) == (second == "right")
    assert first not in (world.home / "delayed-push.json").read_text()
    assert (world.sereno("down").stderr, server.delayed()) == ("", [])


@pytest.mark.parametrize(
    ("new_url", "kept"), [(lambda server: server.url("wrong"), 0), (lambda server: server.url() + "&image=no", 1)]
)
def test_a_url_that_is_changed_while_the_server_is_down_leaves_the_right_message(
    world, server, night_of, new_url, kept
):
    keeps_watch(night := night_of(world))
    server.close()
    world.configure(notifier={"urls": [new_url(server)]})
    night.restart()
    keeps_watch(night)
    server.start()
    for _ in range(2):
        night.passes(120)
        keeps_watch(night)
    assert len(server.delayed()) == kept


def test_a_machine_with_a_battery_gets_a_weekend_and_no_more_fits(world, monkeypatch):
    for battery, hours in ((None, 24), (object(), 60)):
        monkeypatch.setattr(psutil, "sensors_battery", lambda battery=battery: battery)
        assert dead_after(Config()) == hours * HOUR
    world.configure(watchdog={"dead_after": "3d"})
    assert "up to 60 hours" in world.refusal("list")


def test_the_server_takes_the_longest_delay(world, server, night_of):
    world.configure(watchdog={"dead_after": "60h"})
    keeps_watch(night_of(world))
    assert server.delayed()[0]["time"] - time.time() > 69.9 * HOUR
