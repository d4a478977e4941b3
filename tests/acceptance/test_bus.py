"""The bus as somebody else's tool sees it."""

import json
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import pytest

from harness.subscriber import Subscriber
from harness.world import until
from sereno.text.times import HOUR

ASYNCAPI = Path(__file__).parents[2] / "docs/asyncapi.json"


@pytest.fixture(autouse=True)
def _on_each_broker(world, engine):
    world.configure(broker={"engine": engine})


def test_a_late_subscriber_gets_every_open_card(world, engine, subscribe):
    count = 10_000 if engine == "mosquitto" else 2_000
    for number in range(count):
        (world.folder("pending") / f"Card {number}.md").write_text("Do it.\n")
    world.run("broker", "watcher")
    early = subscribe(world, "cards/+")
    world.until(lambda: len(early.state) == count, 90)
    late = subscribe(world, "cards/+")
    world.until(lambda: len(late.state) == count, 90)


@pytest.mark.parametrize("victim", ["broker", "watcher"])
def test_the_retained_topics_converge_to_the_disk(world, subscribe, victim):
    for title in ("Stays", "Moves", "Goes"):
        world.card(title, f"id: {title.lower()}")
    running = world.run("broker", "watcher")
    first = subscribe(world)
    world.until(lambda: len(first.under("cards/")) == 3)
    running[victim].kill()
    running[victim].wait()
    until(lambda: not first.client.is_connected() or first.state["services/watcher"]["state"] == "offline")
    world.drag("Moves", "done")
    world.path("Goes").unlink()
    world.card("Comes", "id: comes")
    world.start("run", victim)
    world.until(lambda: first.client.is_connected())
    late = subscribe(world)
    expected = {"cards/stays": "pending", "cards/moves": "done", "cards/comes": "pending"}
    world.until(lambda: {topic: card["column"] for topic, card in late.under("cards/").items()} == expected)
    world.until(
        lambda: late.state.get("board", {}).get("counts") == {"scheduled": 0, "pending": 2, "running": 0, "done": 1}
    )


def test_a_move_is_one_event_and_stamping_an_id_is_another(world, subscribe):
    world.run("broker", "watcher")
    heard = subscribe(world)
    until(lambda: "board" in heard.state)
    world.card("Card")
    until(lambda: heard.events("Card"))
    world.drag("Card", "running")
    until(lambda: len(heard.events("Card")) > 1)
    world.sereno("log", "--card", "Card", "hello")
    until(lambda: list(heard.under("cards/")) == [f"cards/{world.read('Card').id}"])
    assert heard.events("Card") == ["created", "moved", "changed", "logged"]
    assert heard.payloads("events/moved")[0]["data"]["from"] == "pending"


def test_a_client_with_no_password_gets_nothing(world, owned):
    world.card("Card")
    world.run("broker", "watcher")
    port = urlsplit(world.sereno("bus").stdout.strip()).port
    world.until((world.home / "beats/broker.json").exists)
    for login in ("", "sereno:guess@"):
        stranger = owned(Subscriber(f"mqtt://{login}127.0.0.1:{port}"))
        ended = []
        stranger.client.on_disconnect = lambda *_, ended=ended: ended.append(True)
        until(lambda ended=ended: ended)
        assert stranger.messages == []
        assert not stranger.subscribed


def test_a_forged_event_launches_nothing(world, subscribe):
    world.save(world.vault / "Outside.md", "Do it.\n")
    world.card("Draft", "draft: true")
    world.up()
    forger = subscribe(world)
    for path in (
        "Outside.md",
        "Board/pending/../../Outside.md",
        "Board/pending/Draft.md",
        "Board/pending/\0.md",
        "Board/pending/" + "x" * 5000 + ".md",
    ):
        forger.client.publish(
            "sereno/test/events/created", json.dumps({"data": {"title": "x", "path": path, "column": "pending"}}), 1
        )
    forger.publish("events/created", b"0")
    world.card("Real")
    world.wait("Real", "done")
    assert world.launches() == ["Real"]
    assert "pass failed" not in world.journal()


def test_a_subscriber_that_never_reads_holds_up_nobody(world, subscribe):
    world.run("broker", "watcher")
    heard = subscribe(world, "cards/+")
    url = urlsplit(world.sereno("bus").stdout.strip())

    def packet(kind, *fields):
        body = b"".join(
            field if isinstance(field, bytes) else len(field).to_bytes(2) + field.encode() for field in fields
        )
        return bytes([kind, len(body)]) + body

    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect((url.hostname, url.port))
        deaf.sendall(packet(0x10, "MQTT", b"\x04\xc2\x00\x00", "deaf", url.username, url.password))
        assert deaf.recv(4)[3] == 0
        deaf.sendall(packet(0x82, b"\x00\x01", "#", b"\x01"))
        for number in range(800):
            world.card(f"Card {number}", f"reason: {'x' * 3000}")
        world.until(lambda: len(heard.state) == 800, 90)


def test_requests_are_refused_until_they_are_switched_on(world, subscribe):
    world.up()
    answer = subscribe(world).ask("add", {"title": "Hello", "transaction": "t1"})
    assert (answer["status"], answer["transaction"]) == ("error", "t1")
    assert "accept_commands" in answer["error"]
    assert world.json("list", "--all") == []


def test_every_request_is_answered_and_acts_once(world, subscribe):
    world.configure(broker={"accept_commands": True})
    watcher = world.run("broker", "watcher")["watcher"]
    tool = subscribe(world)
    until(lambda: "board" in tool.state)
    request = {"title": "Hello", "body": "Say hello.", "profile": "worker", "transaction": 7}
    added = tool.ask("add", request)
    assert (added["status"], added["transaction"], added["data"]["title"]) == ("ok", 7, "Hello")
    assert tool.ask("add", request) == added
    assert tool.ask("block", {"card": added["data"]["id"], "reason": "wait"})["data"]["blocked"]
    assert not tool.ask("retry", {"card": "Hello"})["data"]["blocked"]
    for verb, bad in (
        ("add", b"not json"),
        ("add", b"\xff\xfe"),
        ("add", b"[" * 60_000),
        ("add", {"title": 3}),
        ("add", {"title": "Big", "body": "x" * 70_000}),
        ("add", {"title": "Typo", "profile": "wroker"}),
        ("retry", {"card": "No such card"}),
        ("explode", {}),
    ):
        assert tool.ask(verb, bad)["status"] == "error"
    assert "retained" in tool.ask("add", {"title": "Sticky"}, retain=True)["error"]

    watcher.kill()
    until(lambda: tool.state["services/watcher"]["state"] == "offline")
    answers = len(tool.payloads("response/add"))
    world.start("run", "watcher")
    until(lambda: len(tool.payloads("response/add")) > answers)
    assert tool.ask("add", request) == added
    assert world.titles("pending") == ["Hello"]


def test_real_traffic_keeps_to_the_asyncapi_document(world, subscribe):
    world.configure(broker={"accept_commands": True})
    world.up()
    heard = subscribe(world)
    world.card("Good", "not_before: 2020-01-01\ninputs: Board")
    world.card("Crashing", script="exit 1")
    world.card("Broken", "a: b: c")
    world.card("Old", column="running", body="The body is private.", age=30 * HOUR)
    world.wait("Crashing", "pending", blocked=True)
    until(lambda: heard.payloads("events/exhausted"))
    heard.ask("retry", {"card": "Crashing", "transaction": "a"})
    heard.ask("retry", b"?")
    world.path("Old").unlink()
    document = json.loads(ASYNCAPI.read_text())
    kinds = set(document["components"]["schemas"]["EventType"]["enum"]) - {"archived"}  # which takes days
    world.until(lambda: {event["type"] for event in heard.payloads("events/")} == kinds and heard.under("alerts/"))

    for schema in document["components"]["schemas"].values():
        schema.setdefault("additionalProperties", False)
    used = set()
    for topic, payload, _ in heard.messages[:]:
        if payload is not None:
            [(name, channel)] = [
                (name, channel)
                for name, channel in document["channels"].items()
                if re.fullmatch(re.sub(r"{\w+}", "[^/]+", channel["address"]), f"sereno/test/{topic}")
            ]
            schema = channel["messages"][name]["payload"] | {"components": document["components"]}
            jsonschema.Draft202012Validator(schema).validate(payload)
            used.add(name)
    assert used == {name for name, operation in document["operations"].items() if operation["action"] == "send"}
    assert "private" not in str(heard.messages)


def test_tail_follows_and_filters(world):
    world.up()
    tail = world.start("tail", "--json", "--type", "done", "--card", "second", "--count", 1)
    until(lambda: "Listening" in world.output())
    world.card("First")
    world.wait("First", "done")
    world.card("Second")
    assert tail.wait(30) == 0
    [event] = [json.loads(line) for line in world.output().splitlines() if line.startswith("{")]
    assert (event["specversion"], event["type"], event["data"]["title"]) == ("1.0", "done", "Second")


def test_home_assistant_finds_sensors_that_real_topics_feed(world, owned):
    world.configure(broker={"home_assistant": True})
    world.card("Unsure", "blocked: true")
    world.up()
    home_assistant = owned(Subscriber(world.sereno("bus").stdout, root=""))
    device = until(lambda: home_assistant.state.get("homeassistant/device/sereno_test/config"))
    until(
        lambda: (
            home_assistant.state.get("sereno/test/health", {}).get("problem")
            and "sereno/test/board" in home_assistant.state
        )
    )
    readings = {}
    for name, component in device["components"].items():
        readings[name] = home_assistant.state[component["state_topic"]]
        for member in re.search(r"value_json\.([\w.]+)", component["value_template"])[1].split("."):
            readings[name] = readings[name][member]
    assert readings == {
        "scheduled": 0,
        "pending": 1,
        "running": 0,
        "done": 0,
        "blocked": 1,
        "pause": False,
        "cost_today": 0,
        "problem": True,
    }
    assert len({component["unique_id"] for component in device["components"].values()}) == 8


def test_an_undo_request_takes_a_run_back(world, subscribe):
    world.configure(broker={"accept_commands": True})
    for name in "ab":
        world.save(world.vault / f"{name}.md", name)
    world.up()
    world.card("Card", script="rm a.md b.md; sereno done a.md")
    world.wait("Card", "done")
    tool = subscribe(world, "response/+")
    assert "Nothing was undone" in tool.ask("undo", {"card": "Card", "paths": ["c.md"]})["error"]
    assert tool.ask("undo", {"card": "Card", "paths": ["a.md"]})["status"] == "ok"
    assert [path.name for path in world.vault.glob("*.md")] == ["a.md"]
    [note] = world.folder("changes").iterdir()
    world.save(note, note.read_text().replace("undo: false", "undo: true"))
    world.until((world.vault / "b.md").exists)
