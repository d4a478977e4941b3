"""A real ntfy server on loopback, with one user."""

import json
import socket
import subprocess
from base64 import b64encode
from contextlib import suppress
from urllib.request import Request, urlopen

from harness.world import until

_CONFIG = """\
listen-http: "127.0.0.1:{port}"
auth-file: "{folder}/users.db"
cache-file: "{folder}/cache.db"
auth-default-access: deny-all
visitor-request-limit-burst: {burst}
visitor-request-limit-replenish: 1h
"""


class Ntfy:
    def __init__(self, program, folder, burst=1000):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        folder.mkdir()
        (config := folder / "server.yml").write_text(_CONFIG.format(port=self.port, folder=folder, burst=burst))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([program, "serve", "--config", config], env={}, **quiet)
        until(self._listens)
        command = [program, "user", "--config", config, "add", "--role=admin", "me"]
        subprocess.run(command, env={"NTFY_PASSWORD": "right"}, check=True, **quiet)

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def url(self, password="right"):
        return f"ntfy://me:{password}@127.0.0.1:{self.port}/alerts?mode=private"

    def messages(self):
        login = {"Authorization": f"Basic {b64encode(b'me:right').decode()}"}
        with urlopen(Request(f"http://127.0.0.1:{self.port}/alerts/json?poll=1", headers=login)) as response:
            return list(map(json.loads, response))

    def close(self):
        self.process.terminate()
        self.process.wait()
