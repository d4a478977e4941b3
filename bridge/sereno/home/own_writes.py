"""A pipe through which Sereno's processes tell the watcher what they have written, sooner than the system would.

It only saves time: whatever is lost here is heard of a moment later.
"""

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import Thread

from sereno.home.folder import Home

_PIPE = "locks/written"


def tell(home: Home, paths: Iterable[str]) -> None:
    """It never waits, whether the watcher is dead or frozen."""
    with suppress(OSError), open(os.open(home.path(_PIPE), os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as pipe:
        pipe.write(b"".join(os.fsencode(path) + b"\0" for path in paths))


def listen(home: Home, hear: Callable[[set[str]], None]) -> None:
    """For as long as the process lives."""

    def read(pipe: int) -> None:
        while True:
            hear(set(map(os.fsdecode, os.read(pipe, 65536).split(b"\0")[:-1])))

    with suppress(OSError):
        home.delete(_PIPE)
        os.mkfifo(home.path(_PIPE), stat.S_IRUSR | stat.S_IWUSR)
        Thread(target=read, args=[os.open(home.path(_PIPE), os.O_RDWR)], daemon=True).start()
