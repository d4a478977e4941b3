"""The dispatcher's end of the fork server. It loads nothing that only a keeper needs."""

import socket

import msgspec
from msgspec import Struct

from sereno.config.schema import Config
from sereno.home import forks
from sereno.home.spawn import Program


class Launch(Struct, frozen=True):
    """What a keeper is told. It holds secrets, so it never goes to disk."""

    folder: str
    home: str
    config: Config
    model: str
    cost_limit: float
    environment: dict[str, str]
    secrets: list[str]


class ForkServer:
    """The process ends when this end closes, and its keepers carry on."""

    def __init__(self) -> None:
        self._line: socket.socket | None = None
        self._process: forks.Process | None = None

    def ensure(self) -> socket.socket:
        if self._line is None or self._process is None or self._process.poll() is not None:
            self.close()
            self._line, far_end = socket.socketpair()
            self._line.settimeout(10)
            with far_end:
                self._process = forks.start(Program.FORK_SERVER, streams={0: far_end.fileno(), 2: 2})
        return self._line

    def start(self, order: Launch, lock: int) -> None:
        """The run's lock travels with the order, so there is no instant in which nobody holds it."""
        message = msgspec.msgpack.encode(order)
        try:
            line = self.ensure()
            socket.send_fds(line, [len(message).to_bytes(4)], [lock])
            line.sendall(message)
        except OSError:  # it has just died: the lock falls free, and the card is handed back
            self.close()

    def close(self) -> None:
        if self._line and self._process:
            self._line.close()
            self._process.kill()
            self._process.wait()
        self._line = self._process = None
