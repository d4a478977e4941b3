"""Follows the topic to which ntfy's buttons post. Anybody who knows it may post there too."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
import requests
from msgspec import Struct

from sereno.errors import SerenoError
from sereno.service.loop import ServiceContext
from sereno.text.catalogue import pushes
from sereno.text.times import HOUR
from sereno_notifier.push import offers
from sereno_notifier.push.endpoints import Ntfy

_TIMEOUTS = 10, 100  # to connect; and for the next line, since a keepalive comes every 45 s


class Line(Struct, frozen=True):
    event: str
    id: str = ""
    message: str = ""
    time: float = 0.0
    expires: float = 0.0


def follow(server: Ntfy, since: str, timeouts: tuple[float, float] = _TIMEOUTS) -> Iterator[Line]:
    """What the server has kept, and then what comes."""
    with requests.get(
        f"{server.address}/json",
        {"since": since},
        headers=server.login,
        verify=server.verify,
        stream=True,
        timeout=timeouts,
    ) as response:
        response.raise_for_status()
        with suppress(requests.RequestException):  # it was reached, and has broken off
            for line in response.iter_lines(None):
                with suppress(msgspec.DecodeError):
                    yield msgspec.json.decode(line, type=Line)
    raise SerenoError(pushes.BROKEN_OFF(service="ntfy"))


class NtfyReplies:
    service = "ntfy"

    def __init__(self, context: ServiceContext, server: Ntfy) -> None:
        self.context, self.server = context, server
        self.kept_for = 12 * HOUR  # until a message says otherwise
        self._since = "all"

    def listen(self) -> Iterator[None]:
        for line in follow(self.server, self._since):
            if line.event == "message":  # the ids of the other events are unknown to the server
                offers.tapped(self.context.home, line.message, line.id, self.context.clock())
                self._since = line.id
                self.kept_for = line.expires - line.time if line.expires else self.kept_for
            yield
