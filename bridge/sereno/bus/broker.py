"""The private broker: Mosquitto if it is installed, else amqtt. Loopback only, behind a password."""

import base64
import hashlib
import os
import shutil
import sys
from pathlib import Path
from string import Template

from sereno.bus import address
from sereno.bus.address import Address
from sereno.config.load import load_config
from sereno.config.schema import Config
from sereno.errors import SerenoError, explain
from sereno.home.folder import Home
from sereno.home.spawn import SUPERVISED
lazy from sereno.bus import embedded_broker

_SBIN = "/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin"


def mosquitto(config: Config) -> str | None:
    """Mosquitto's program, if it is the engine to use."""
    if config.broker.engine == "embedded":
        return None
    program = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:{_SBIN}")
    if program is None and config.broker.engine == "mosquitto":
        raise SerenoError('Mosquitto is not installed. Install it, or set `broker.engine` to "auto".')
    return program


def check(home: Home, config: Config) -> None:
    """Raise if the broker could not start."""
    mosquitto(config)
    port = address.of(home, config).port
    if not address.is_free(port):
        raise SerenoError(
            f"Port {port} is in use by another program. Stop it, or set `port` under [broker] in {home.config_file}."
        )


def _configure(home: Home, where: Address) -> str:
    salt = os.urandom(12)
    digest = hashlib.pbkdf2_hmac("sha512", where.password.encode(), salt, 101)
    line = f"{where.user}:$7$101${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}\n"
    home.write("mosquitto/passwords", line.encode())
    here = Path(__file__).parents[1]
    in_wheel, in_checkout = here / "mosquitto/private.conf", here.parents[1] / "mosquitto/private.conf"
    template = Template((in_wheel if in_wheel.exists() else in_checkout).read_text())
    settings = template.substitute(port=where.port, passwords=home.path("mosquitto/passwords"))
    home.write("mosquitto/mosquitto.conf", settings.encode())
    return home.path("mosquitto/mosquitto.conf")


def main() -> None:
    home = Home.find()
    config = load_config(home, or_last_good=SUPERVISED in sys.argv)
    if config.broker.url:
        raise SerenoError("The config has a `broker.url`, so this home runs no broker of its own.")
    lock = home.occupy("broker")
    check(home, config)
    where = address.of(home, config)
    if program := mosquitto(config):
        os.set_inheritable(lock, True)  # Mosquitto itself holds the lock, with no Python beside it
        os.execv(program, [program, "-c", _configure(home, where)])
    embedded_broker.serve(where)


if __name__ == "__main__":
    try:
        main()
    except (SerenoError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
