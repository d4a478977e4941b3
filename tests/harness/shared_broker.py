"""Mosquitto with the shipped TLS configuration and ACL, with only its paths and its address changed."""

import socket
import subprocess
from pathlib import Path

from harness.world import MOSQUITTO, until

SHIPPED = Path(__file__).parents[2] / "mosquitto"
PASSWORD = "Pa55word-of-the-test"


def certificate(folder, name, host):
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    command += ["-subj", "/CN=broker", "-addext", f"subjectAltName=IP:{host}", "-days", "2"]
    subprocess.run(
        [*command, "-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"], check=True, capture_output=True
    )
    return str(folder / f"{name}.crt")


class SharedBroker:
    def __init__(self, folder, host="127.0.0.1", prefix=()):
        folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.host, self.port = host, free.getsockname()[1]
        self.ca_file = certificate(folder, "server", host)
        (folder / "shared.acl").write_text((SHIPPED / "shared.acl").read_text())
        (folder / "passwords").write_text(
            "".join(f"{user}:{PASSWORD}\n" for user in ("board", "sentinel", "reader", "requester"))
        )
        subprocess.run(["mosquitto_passwd", "-U", folder / "passwords"], check=True, capture_output=True)
        settings = (SHIPPED / "shared.conf").read_text().replace("/etc/mosquitto/sereno", str(folder))
        (folder / "conf").write_text(settings.replace("listener 8883", f"listener {self.port} {host}") + "user root\n")
        with open(folder / "log", "w") as log:
            self.process = subprocess.Popen([*prefix, MOSQUITTO, "-c", folder / "conf"], stderr=log)
        until(lambda: " running" in (folder / "log").read_text(), explain=(folder / "log").read_text)

    def url(self, user, password=PASSWORD):
        return f"mqtts://{user}:{password}@{self.host}:{self.port}"

    def settings(self, user):
        return {"url": self.url(user), "ca_file": self.ca_file}

    def close(self):
        self.process.kill()
        self.process.wait()
