"""The whole chain, from a saved card to the phone."""

import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.world import FINISH, HANG, until
from sereno.text.times import HOUR


def test_a_night_on_each_broker(world, phone, engine, subscribe):
    world.configure(broker={"engine": engine}, notifier={"urls": [phone.url]})
    world.card("Forgotten", column="running", age=24.5 * HOUR)
    up = world.up()
    services = world.json("status")["services"]
    assert len({each["pid"] for each in services.values()}) == 5
    heard = subscribe(world)

    world.card("Good", script=f'sereno log "half way"; {FINISH}')
    world.card(
        "Unsure", script=f'grep -q "the first" "$SERENO_CARD_PATH" || exec sereno block "which draft?"\n{FINISH}'
    )
    world.card("Crashing", script="echo no such feed >&2; exit 3")
    world.card("Broken", header="reason: a: b")

    good = world.wait("Good", "done", result="done", agent="worker")
    assert good.claimed
    assert good.outputs == (f"[[out-{good.id}.md]]",)
    assert "worker: half way" in world.text("Good")
    assert phone.hears("Unsure (needs an answer")
    assert "obsidian://open?vault=Vault&file=Unsure" in phone.hears("which draft?")["message"]
    assert "no such feed" in phone.hears("Crashing (failed")["message"]
    assert phone.hears("Forgotten (stuck, 24 h)")
    assert "line 2" in phone.hears("Broken (needs a look")["message"]
    assert len(world.launches("Crashing")) == 2

    world.edit("Unsure", "Do it.", "Do it. Take the first.")
    world.edit("Unsure", "blocked: true", "blocked: false")
    world.wait("Unsure", "done", reason="", attempts=0)
    assert "Take the first." in world.prompt("Unsure")
    until(lambda: "done" in heard.events("Unsure"))
    assert {"created", "moved", "claimed", "logged", "done"} <= set(heard.events("Good"))
    assert {"blocked", "unblocked"} <= set(heard.events("Unsure"))
    assert "exhausted" in heard.events("Crashing")
    assert "invalid" in heard.events("Broken")
    assert not heard.payloads("events/deleted")
    assert all(len(phone.about(f"{title} (")) == 1 for title in ("Unsure", "Crashing", "Forgotten", "Broken"))

    world.sereno("down")
    assert up.wait(10) == 0
    assert world.processes() == []
    assert "Good · worker: half way" in world.output()
    world.sereno("status", ok=False)


@pytest.mark.skipif(not shutil.which("mosquitto_sub"), reason="Mosquitto's clients are not installed")
def test_mosquitto_sub_sees_a_card_through(world, engine):
    world.configure(broker={"engine": engine})
    world.up()
    url = world.sereno("bus").stdout.strip()
    with open(world.root / "heard", "w") as heard:
        world.started.append(subprocess.Popen(["mosquitto_sub", "-v", "-L", f"{url}/sereno/test/#"], stdout=heard))
    until(lambda: "sereno/test/board" in (world.root / "heard").read_text())
    world.card("Good")
    until(lambda: "sereno/test/events/done" in (world.root / "heard").read_text())


def test_eight_racers_give_each_of_forty_cards_one_owner(world):
    for number in range(40):
        world.card(f"Card {number}")

    def race(name):
        won = []
        while (claim := world.sereno("claim", "--agent", name, ok=None)).returncode == 0:
            won.append((claim.stdout.strip().rpartition("/")[2][:-3], name))
        return won

    with ThreadPoolExecutor(8) as pool:
        claims = [claim for won in pool.map(race, [f"racer{n}" for n in range(8)]) for claim in won]
    assert sorted(title for title, _ in claims) == world.titles("running")
    assert len(claims) == 40
    assert all((world.read(title).agent, world.read(title).claims) == (name, 1) for title, name in claims)


def test_each_mistake_at_start_gets_a_short_error_with_its_fix(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        world.configure(broker={"port": taken.getsockname()[1]})
        assert "is in use" in world.refusal("up")
    world.configure(broker={"port": 0}, notifier={"urls": ["nonesuch://Secret0Token0123456"]})
    error = world.refusal("up")
    assert "entry 1 of `notifier.urls`" in error
    assert "Secret0" not in error
    world.configure(notifier={"urls": []})
    world.up()
    assert "already running" in world.refusal("up")
    assert "already running" in world.refusal("run", "dispatcher")
    world.sereno("down")
    world.vault.rename(world.root / "elsewhere")
    assert "is not there" in world.refusal("up")
    world.configure(dispatcher={"concurency": 3})
    assert "Did you mean 'concurrency'" in world.refusal("up")


def test_ctrl_c_hands_a_running_card_back_without_an_attempt(world):
    world.card("Long", script=HANG)
    up = world.up()
    world.working("Long")
    up.send_signal(signal.SIGINT)
    assert up.wait(30) == 0
    assert world.processes() == []
    world.wait("Long", "pending", attempts=0, blocked=False, agent="")
    assert "Sereno was stopped" in world.text("Long")


def test_with_no_broker_and_no_watcher_cards_still_run_and_alerts_still_go(world, phone):
    world.configure(notifier={"urls": [phone.url]})
    world.run("dispatcher", "watchdog", "notifier")
    world.card("Good")
    world.card("Unsure", script="sereno block 'which one?'")
    world.wait("Good", "done")
    assert phone.hears("which one?")


def test_the_demo_plays_its_night(newcomer):
    output = newcomer.sereno("demo").stdout
    assert all(f" ({state}" in output for state in ("needs an answer", "failed", "stuck", "needs a look"))
    assert "owner: The long one" in output
    assert "Inbox holds: Call the plumber, Idea for a talk, Trains to Porto" in output
    assert "result: done" in output
    assert not newcomer.home.exists()
