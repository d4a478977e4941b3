"""The day's log, which every service appends to and `up` shows as it grows."""

import logging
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


def open_log(home: Home, name: str, redact: Callable[[str], str] = str, *, echo: bool = False) -> logging.Logger:
    """A log for one process. With `echo`, its lines also go to the terminal."""
    log = logging.Logger(name)
    for handler in (_DailyFile(home), *([logging.StreamHandler(sys.stdout)] if echo else [])):
        handler.setFormatter(_Redacted(redact))
        log.addHandler(handler)
    logging.raiseExceptions = False  # a full disk or a closed terminal must not stop the alert about it
    return log


class _Redacted(logging.Formatter):
    """One line for each record, and its traceback indented below it."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self.redact = redact

    def format(self, record: logging.LogRecord) -> str:
        head = f"{self.formatTime(record, '%H:%M:%S')} {record.name:<10} {one_line(self.redact(record.getMessage()))}"
        trace = self.redact(self.formatException(record.exc_info)) if record.exc_info else ""
        return "\n".join([head, *(f"    | {one_line(line)}" for line in trace.splitlines())])


class _DailyFile(logging.Handler):
    """Opens the file for each record, since several processes share it and the day changes under them."""

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.home = home

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            if not os.path.isdir(self.home.path("logs")):
                self.home.make("logs")
            with open(todays_file(self.home), "a", encoding="utf-8") as file:
                file.write(self.format(record) + "\n")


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
