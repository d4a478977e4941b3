"""A real ntfy server on loopback, with one user; and the phone that is subscribed to it."""

import json
import socket
import subprocess
from contextlib import suppress
from urllib.request import urlopen

from harness.world import until

_CONFIG = """\
listen-http: "127.0.0.1:{port}"
auth-file: "{folder}/users.db"
cache-file: "{folder}/cache.db"
auth-default-access: deny-all
auth-access: ["*:alerts:read-only"]  # for the phone below, since each check of a password takes a tenth of a second
visitor-request-limit-burst: {burst}
visitor-request-limit-replenish: 1h
visitor-message-daily-limit: 100000
"""
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Ntfy:
    def __init__(self, program, folder, burst=100_000, takes_taps=True):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        folder.mkdir()
        self.program, self.config, self.address = program, folder / "server.yml", f"http://127.0.0.1:{self.port}"
        self.config.write_text(_CONFIG.format(port=self.port, folder=folder, burst=burst))
        self.start()
        self.manage("user", "add", "--role=admin", "me")
        if takes_taps:
            self.manage("access", "everyone", "alerts-replies", "write-only")

    def start(self):
        self.process = subprocess.Popen([self.program, "serve", "--config", self.config], env={}, **_QUIET)
        until(self._listens)

    def manage(self, command, *arguments):
        line = [self.program, command, "--config", self.config, *arguments]
        subprocess.run(line, env={"NTFY_PASSWORD": "right"}, check=True, **_QUIET)

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def url(self, password="right"):
        return f"ntfy://me:{password}@127.0.0.1:{self.port}/alerts?mode=private"

    def events(self, query=""):
        with urlopen(f"{self.address}/alerts/json?poll=1{query}") as response:
            return list(map(json.loads, response))

    def messages(self):
        return [each for each in self.events() if each["event"] == "message"]

    def delayed(self):
        delivered = self.events()
        return [each for each in self.events("&scheduled=1") if each not in delivered and each["event"] == "message"]

    def about(self, text):
        return [each for each in self.messages() if text in f"{each.get('title')}\n{each['message']}"]

    def hears(self, text, count=1, seconds=30):
        return until(lambda: self.about(text)[count - 1 :], seconds, lambda: f"{text!r} is not in {self.messages()}")[0]

    def tap(self, message, label):
        """As the app does: with nothing but what the button holds."""
        [button] = [each for each in message["actions"] if each["label"].startswith(label)]
        self.post(button["body"], button["url"])

    def post(self, text, url=None):
        urlopen(url or f"{self.address}/alerts-replies", text.encode()).close()

    def close(self):
        self.process.terminate()
        self.process.wait()


def labels(message):
    return [button["label"] for button in message.get("actions", ())]
