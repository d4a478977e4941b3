"""The day's log, which every service appends to and `up` shows as it grows."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from sereno.home.folder import Home
from sereno.text import times
from sereno.text.escape import one_line


def todays_file(home: Home) -> str:
    return home.path(f"logs/{times.day(time.time())}.log")


class Journal:
    def __init__(self, home: Home, writer: str, redact: Callable[[str], str] = str, *, echo: bool = False) -> None:
        self.home, self.writer, self.redact, self.echo = home, writer, redact, echo

    def __call__(self, text: str) -> None:
        line = f"{time.strftime('%H:%M:%S')} {self.writer:<10} {one_line(self.redact(text))}\n"
        with suppress(OSError):  # a full disk is alerted elsewhere, and must not stop that
            if self.echo:
                sys.stdout.write(line)
                sys.stdout.flush()
        with suppress(OSError):
            if not os.path.isdir(self.home.path("logs")):
                self.home.make("logs")
            with open(todays_file(self.home), "a", encoding="utf-8") as file:
                file.write(line)


class Follower:
    """Reads the lines added from now on, across midnight."""

    def __init__(self, home: Home) -> None:
        self.home, self.file = home, todays_file(home)
        self.position = self._size()

    def _size(self) -> int:
        try:
            return os.stat(self.file).st_size
        except OSError:
            return 0

    def lines(self) -> Iterator[str]:
        size = self._size()
        self.position = min(self.position, size)
        if size > self.position:
            with open(self.file, "rb") as file:
                file.seek(self.position)
                whole, newline, _ = file.read().rpartition(b"\n")
            self.position += len(whole) + len(newline)
            yield from whole.decode(errors="replace").splitlines()
        if self.file != (today := todays_file(self.home)):
            self.file, self.position = today, 0
