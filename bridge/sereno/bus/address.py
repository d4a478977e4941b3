"""Where the broker is: at the config's URL, or on the port that the home remembers for its own."""

import os
import socket
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from sereno.config.redaction import PrivateBroker
from sereno.config.schema import Config
from sereno.home.folder import Home
from sereno.system import disk

LOOPBACK = "127.0.0.1"
USER = "sereno"


class Address(Struct, frozen=True):
    host: str
    port: int
    user: str
    password: str
    tls: bool = False
    ca_file: str = ""

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    __repr__ = __str__


def url(home: Home, config: Config) -> str:
    if config.broker.url:
        return config.broker.url
    private = _private(home)
    return f"mqtt://{USER}:{private.password}@{LOOPBACK}:{config.broker.port or private.port}"


def of(home: Home, config: Config) -> Address:
    parts = urlsplit(url(home, config))
    tls = parts.scheme == "mqtts"
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    return Address(
        parts.hostname or "", parts.port or (8883 if tls else 1883), user, password, tls, config.broker.ca_file
    )


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def _private(home: Home) -> PrivateBroker:
    with disk.opened(home.root) as folder:
        disk.lock(folder, 5)  # services that start together must agree
        private = home.load("broker.json", PrivateBroker)
        if private is None:
            # Below the range that the system hands to outgoing connections, which could take it later.
            ports = (20_000 + int.from_bytes(os.urandom(2)) % 12_000 for _ in range(200))
            private = PrivateBroker(next(filter(is_free, ports), 20_000), os.urandom(18).hex())
            home.save("broker.json", private, durable=True)
    return private
