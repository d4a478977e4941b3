"""A shared TLS broker, and a sentinel that outlives the board's machine."""

import os
import shutil
import subprocess
import sys

import pytest

from harness.shared_broker import PASSWORD, SharedBroker, certificate
from harness.subscriber import Subscriber
from harness.world import MOSQUITTO, World, until

pytestmark = pytest.mark.skipif(not (MOSQUITTO and shutil.which("openssl")), reason="it needs Mosquitto and openssl")

FAR, NEAR = "10.77.0.1", "10.77.0.2"
SINK = """
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.send_response(200)
        self.end_headers()
HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
"""


def test_a_wrong_password_or_certificate_is_a_clear_error_with_no_secret(world, owned):
    broker = owned(SharedBroker(world.root / "broker"))
    world.configure(broker=broker.settings("board") | {"url": broker.url("board", "Wr0ng-password")})
    error = world.refusal("tail")
    assert "refused the login" in error
    world.up()
    world.until(lambda: "refused the login" in world.output())
    assert "Wr0ng" not in error + world.output() + world.sereno("doctor", ok=False).stdout
    world.sereno("down")
    world.configure(broker={"url": broker.url("board"), "ca_file": certificate(world.root, "other", "127.0.0.1")})
    error = world.refusal("tail")
    assert "untrusted certificate" in error
    assert PASSWORD not in error


def test_the_acl_lets_a_reader_look_and_only_a_requester_ask(world, owned):
    broker = owned(SharedBroker(world.root / "broker"))
    world.configure(broker=broker.settings("board") | {"accept_commands": True})
    world.up()
    reader, requester = (
        owned(Subscriber(broker.url(user), ca_file=broker.ca_file)).ready() for user in ("reader", "requester")
    )
    until(lambda: "board" in reader.state)
    reader.publish("request/add", {"title": "From the reader"})
    assert requester.ask("add", {"title": "From the requester"})["status"] == "ok"
    until(lambda: "done" in reader.events("From the requester"))
    assert world.launches() == ["From the requester"]


@pytest.fixture
def two_machines():
    """Two network namespaces with one cable between them, and nothing else."""
    ip, near, far = shutil.which("ip"), f"sereno-near-{os.getpid()}", f"sereno-far-{os.getpid()}"
    if not ip or subprocess.run([ip, "netns", "add", near], capture_output=True).returncode:
        pytest.skip("it needs iproute2, and the right to make network namespaces")

    def run(*words):
        subprocess.run([ip, *words], check=True)

    try:
        run("netns", "add", far)
        run("-n", near, "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", far)
        for namespace, address in ((near, NEAR), (far, FAR)):
            run("-n", namespace, "address", "add", f"{address}/24", "dev", "cable")
            for device in ("lo", "cable"):
                run("-n", namespace, "link", "set", device, "up")
        yield (
            [ip, "netns", "exec", near],
            [ip, "netns", "exec", far],
            lambda state: run("-n", near, "link", "set", "cable", state),
        )
    finally:
        for namespace in (near, far):
            subprocess.run([ip, "netns", "delete", namespace])


def test_a_sentinel_tells_of_a_cut_link_while_the_board_works_on(world, owned, two_machines):
    near, far, set_link = two_machines
    broker, beats = (
        owned(SharedBroker(world.root / "broker", FAR, far)),
        {"heartbeat_every": "0.5s", "heartbeat_cold": "6s"},
    )
    sentinel = owned(World(world.root / "sentinel", furnished=False))
    phone = {"urls": ["json://127.0.0.1:8000"], "group_for": "1s"}
    sentinel.configure(name="test", broker=broker.settings("sentinel"), watchdog=beats, notifier=phone)
    pushes = sentinel.root / "pushes"
    with open(pushes, "w") as output:
        sentinel.started.append(
            subprocess.Popen([*far, sys.executable, "-c", SINK], stdout=output, stderr=subprocess.DEVNULL)
        )
    world.configure(broker=broker.settings("board"), watchdog=beats)
    world.up(prefix=near)
    sentinel.up(prefix=far)
    assert set(sentinel.json("status")["services"]) == {"watchdog", "notifier"}

    set_link("down")
    sentinel.until(lambda: "no heartbeat" in pushes.read_text())
    world.card("Meanwhile")
    world.wait("Meanwhile", "done")
    set_link("up")
    sentinel.until(lambda: "working again" in pushes.read_text(), 60)
    assert len(pushes.read_text().splitlines()) == 2
    assert sentinel.alerts() == []
