"""Triggers, the live view, the pause and the archive, with every service running."""

import json
import os
import signal
import subprocess
import time

import jinja2
import pytest
import yaml

from harness import release
from harness.subscriber import Subscriber
from harness.world import FINISH, until
from sereno.text.times import DAY


def now(world):
    return (world.board / "Now.md").read_text()


def watching(world, title="Sum", folder="Clippings"):
    (world.vault / folder).mkdir(exist_ok=True)
    world.card(title, f"watch: {folder}", column="scheduled")
    world.until(lambda: f"[[{title}]] watches" in now(world))


def test_a_clip_is_heard_with_no_sweep_and_the_live_view_follows(world):
    world.configure(watchdog={"heartbeat_every": "60s", "heartbeat_cold": "5m"})
    world.script("default", "sereno block 'How long?'")
    world.up()
    watching(world)
    (world.vault / "Clippings/Site").mkdir()
    (world.vault / "Clippings/Site/An article.md").write_text("Text.")
    world.until(lambda: "[[Sum - An article]] asks: How long?" in now(world), 20)


def test_an_import_of_500_makes_one_push_and_no_copy(world, phone):
    world.configure(notifier={"urls": [phone.url]}, dispatcher={"settle": "2s"})
    world.up()
    watching(world)
    for number in range(500):
        (world.vault / f"Clippings/{number}.md").write_text(f"Text {number}.")
    assert "500 new notes are waiting" in phone.hears("Sum (needs an answer")["message"]
    world.sereno("answer", "Sum", "skip them")
    (world.vault / "Clippings/Next.md").write_text("Text.")
    world.wait("Sum - Next", "done")
    assert (world.launches(), len(phone.pushes)) == (["Sum - Next"], 1)


def test_killing_the_services_again_and_again_makes_each_copy_once(world):
    world.script("default", "sereno nothing fine")
    world.configure(dispatcher={"max_attempts": 20})
    world.up()
    watching(world)
    for number in range(12):
        (world.vault / f"Clippings/{number}.md").write_text(f"Text {number}.")
        time.sleep(0.05 * number)  # so that each kill meets another step
        world.kill(("watcher", "dispatcher")[number % 2], signal.SIGKILL)
    world.until(lambda: len(world.titles("done")) >= 12, 120)
    assert world.titles("done") + world.titles("pending") == sorted(f"Sum - {number}" for number in range(12))


def test_home_assistants_switch_and_the_bus_pause_and_resume(world, owned, subscribe):
    world.configure(broker={"home_assistant": True, "accept_commands": True})
    world.up()
    heard, home_assistant = subscribe(world), owned(Subscriber(world.sereno("bus").stdout, root=""))
    switch = until(lambda: home_assistant.state.get("homeassistant/device/sereno_test/config"))["components"]["pause"]

    def shows(state):
        health = home_assistant.state.get(switch["state_topic"])
        return health and jinja2.Template(switch["value_template"]).render(value_json=health) == switch[state]

    def flick(payload):
        assert heard.ask(switch["command_topic"].rpartition("/")[2], json.loads(switch[payload]))["status"] == "ok"

    flick("payload_on")
    until(lambda: shows("state_on"))
    world.card("Card")
    world.until(lambda: "[[Card]] — the board is paused." in now(world))
    flick("payload_off")
    until(lambda: shows("state_off"))
    world.wait("Card", "done")
    assert "is no time" in heard.ask("pause", {"until": "soon"})["error"]
    assert heard.ask("pause", {"until": "2099-01-01"})["status"] == "ok"
    until(lambda: (heard.state["health"]["paused_until"] or "").startswith("2099-01-01"))
    assert heard.ask("resume", {})["status"] == "ok"
    until(lambda: shows("state_off"))


@pytest.mark.parametrize("is_running", [True, False])
def test_a_pause_withdraws_the_message_of_a_dead_machine(world, ntfy, is_running):
    server = ntfy()
    world.configure(notifier={"urls": [server.url()]}, watchdog={"dead_after": "24h"})
    world.card("Nightly", "schedule: daily 01:00", column="scheduled")
    world.up()
    world.until(server.delayed)
    if not is_running:
        world.until((world.home / "delayed-push.json").exists)
        world.close()
    world.sereno("pause")
    world.until(lambda: not server.delayed())


def test_an_archived_card_has_an_event_of_its_own(world, subscribe):
    world.configure(dispatcher={"archive_after": "30d"})
    world.card("Old", column="done", age=40 * DAY)
    world.run("broker", "watcher")
    heard = subscribe(world)
    until(lambda: "board" in heard.state)
    world.run("dispatcher")
    assert until(lambda: heard.events("Old")) == ["archived"]


@pytest.mark.parametrize(("language", "board", "draft"), [("en", "Board", "draft"), ("es", "Tablero", "borrador")])
def test_the_recipes_are_off_until_unticked_and_then_have_no_fault(newcomer, language, board, draft):
    newcomer.sereno("init", newcomer.vault, "--language", language)
    assert 'archive_after = "30d"' in (newcomer.home / "config.toml").read_text()
    assert [card["draft"] for card in newcomer.json("list")] == [True] * 5
    assert newcomer.json("check") == []
    config = newcomer.home / "config.toml"
    before, mark, research = config.read_text().partition("# [runners.research]")
    config.write_text(before + (mark + research).replace("# ", ""))
    (newcomer.vault / "Clippings").mkdir()
    for note in (newcomer.vault / board).glob("*/*.md"):
        note.write_text(note.read_text().replace(f"{draft}: true", f"{draft}: false"))
    assert newcomer.json("check") == []
    assert len(yaml.safe_load((newcomer.vault / board / f"{board}.base").read_text())["views"]) == 5


def test_the_clipping_recipe_runs_as_it_is(newcomer):
    world = newcomer
    world.sereno("init", world.vault)
    config = world.home / "config.toml"
    runner = f'[runners.claude]\nkind = "command"\ncommand = ["sh", "{world.scripts}/agent.sh"]\n'
    config.write_text(config.read_text().replace('# settle = "30s"', 'settle = "0s"') + runner)
    (world.vault / "Clippings").mkdir()
    world.script("default", FINISH)
    world.up()
    world.edit("Sum up each clipping", "draft: true", "draft: false")
    world.until(lambda: "[[Sum up each clipping]] watches" in now(world))
    (world.vault / "Clippings/Bees.md").write_text("Text.")
    assert world.wait("Sum up each clipping - Bees", "done").inputs == ("[[Clippings/Bees]]",)


def test_init_adds_what_an_older_board_lacks_and_replaces_nobodys_words(newcomer):
    world = newcomer
    if not (earlier := release.install(release.FORMAT_1, world.root / "release")):
        pytest.skip("it needs the repository's history")
    subprocess.run([earlier, "init", world.vault], env=world.env, check=True, capture_output=True)
    world.save(world.board / "How this board works.md", "My own guide.")
    world.card("Weekly review")
    world.sereno("init", world.vault)
    assert "name: Cost" in (world.board / "Board.base").read_text()
    assert (world.board / "How this board works.md").read_text() == "My own guide."
    assert ("Daily digest" in world.titles("scheduled"), "Weekly review" in world.titles("scheduled")) == (True, False)
    assert (world.board / "Pause.md").exists()
    assert "\narchive_after" not in (world.home / "config.toml").read_text()
    assert world.json("check") == []


def test_a_name_that_is_not_utf8_does_not_leave_the_watcher_deaf(world):
    world.configure(watchdog={"heartbeat_every": "60s", "heartbeat_cold": "5m"})
    world.up()
    watching(world)
    (world.vault / os.fsdecode(b"Clippings/caf\xe9.md")).write_text("Text.")
    world.until(lambda: "does not exist" in now(world), 20)
    world.card("Card")
    world.until(lambda: world.launches("Card"), 20)


def test_a_recipe_has_a_profile_on_a_board_with_profiles_of_its_own(newcomer):
    newcomer.profile("mine", "runner: claude")
    newcomer.folder("pending").mkdir()
    newcomer.sereno("init", newcomer.vault, "--yes")
    newcomer.edit("Weekly review", "draft: true", "draft: false")
    assert newcomer.json("check") == []
