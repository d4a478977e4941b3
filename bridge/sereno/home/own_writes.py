"""A pipe through which Sereno's processes tell the watcher what they have written, sooner than the system would.

What is lost here is heard of a moment later, though steps that follow quickly may then be seen as one.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import Thread

from sereno.home.folder import Home

_PIPE = "locks/written"


def tell(home: Home, paths: Iterable[str]) -> None:
    """It never waits, whether the watcher is dead or frozen."""
    with suppress(OSError), open(os.open(home.path(_PIPE), os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as pipe:
        pipe.write(b"".join(os.fsencode(path) + b"\0" for path in paths))


class Listener:
    def __init__(self, home: Home, hear: Callable[[set[str]], None]) -> None:
        self.home, self.hear = home, hear
        self._own_end: int | None = None  # which keeps the pipe from ending

    def ensure(self) -> None:
        """Start listening; or start again, if the home has been emptied."""
        if self._own_end is None or not self.home.has(_PIPE):
            self.close()
            with suppress(OSError):
                self.home.delete(_PIPE)
                os.mkfifo(self.home.path(_PIPE), 0o600)
                self._own_end = os.open(self.home.path(_PIPE), os.O_RDWR)
                Thread(target=self._read, args=[os.open(self.home.path(_PIPE), os.O_RDONLY)], daemon=True).start()

    def close(self) -> None:
        if self._own_end is not None:
            os.close(self._own_end)
        self._own_end = None

    def _read(self, pipe: int) -> None:
        while data := os.read(pipe, 65536):
            self.hear(set(map(os.fsdecode, data.split(b"\0")[:-1])))
        os.close(pipe)
