"""Two real Syncthing devices that share a folder over loopback, with their default timings."""

import json
import socket
import subprocess
from contextlib import suppress
from urllib.request import Request, urlopen

from harness.world import until

_OFF = "globalAnnounceEnabled localAnnounceEnabled relaysEnabled natEnabled crashReportingEnabled startBrowser"
_CONFIG = """\
<configuration version="36">
  <folder id="vault" path="{folder}" type="sendreceive" fsWatcherEnabled="true" fsWatcherDelayS="10">{shared}</folder>
  {devices}
  <gui enabled="true"><address>127.0.0.1:{gui}</address><apikey>key</apikey></gui>
  <options>
    <listenAddress>tcp://127.0.0.1:{port}</listenAddress>{off}
    <urAccepted>-1</urAccepted><autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <reconnectionIntervalS>5</reconnectionIntervalS>
  </options>
</configuration>
"""


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Device:
    def __init__(self, program, home, folder):
        self.program, self.home, self.folder = program, home, folder
        self.port, self.gui, self.env = _free_port(), _free_port(), {"HOME": str(home)}
        self.run("generate", "--no-default-folder")
        self.id = self.run("--device-id").strip()

    def run(self, *words):
        command = [self.program, *words, "--home", self.home]
        return subprocess.run(command, env=self.env, check=True, capture_output=True, text=True).stdout

    def start(self, both):
        (self.folder / ".stfolder").mkdir(parents=True)
        devices = (f'<device id="{each.id}"><address>tcp://127.0.0.1:{each.port}</address></device>' for each in both)
        shared = "".join(f'<device id="{each.id}"/>' for each in both)
        off = "".join(f"<{option}>false</{option}>" for option in _OFF.split())
        text = _CONFIG.format(**vars(self), shared=shared, devices="".join(devices), off=off)
        (self.home / "config.xml").write_text(text)
        with open(self.home / "log", "w") as log:
            command = [self.program, "serve", "--no-restart", "--no-browser", "--home", self.home]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)

    def ask(self, path, method="GET"):
        request = Request(f"http://127.0.0.1:{self.gui}/rest/{path}", headers={"X-API-Key": "key"}, method=method)
        with urlopen(request) as response:
            return json.loads(response.read() or "null")

    def is_connected(self):
        with suppress(OSError):
            return any(each["connected"] for each in self.ask("system/connections")["connections"].values())
        return False


class Pair:
    def __init__(self, program, root, near_folder, far_folder):
        self.near, self.far = Device(program, root / "near", near_folder), Device(program, root / "far", far_folder)
        for device in (self.near, self.far):
            device.start([self.near, self.far])
        until(self.far.is_connected, 60, (self.far.home / "log").read_text)

    def send_now(self):
        """The far device's watcher may miss a file in a folder that it has only just made."""
        self.far.ask("db/scan?folder=vault", "POST")

    def set_online(self, online):
        self.far.ask(f"system/{'resume' if online else 'pause'}?device={self.near.id}", "POST")

    def close(self):
        for device in (self.near, self.far):
            device.process.terminate()
            device.process.wait()
