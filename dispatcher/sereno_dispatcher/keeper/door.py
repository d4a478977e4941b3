"""The keeper's side of the door. The agent can write in its folder, so nothing found there is trusted."""

import os
import re
import stat
from contextlib import suppress

from msgspec import Struct

from sereno.cli.door import ANSWER, BELL, KNOCK, MAX_REQUEST, REQUEST

_NO_LINK = os.O_NOFOLLOW | os.O_NONBLOCK


class Request(Struct, frozen=True):
    arguments: list[str]
    folder: str  # the caller's working one
    given: bytes  # its standard input


class Answer(Struct, frozen=True):
    code: int
    output: bytes = b""
    errors: bytes = b""


class Door:
    def __init__(self, folder: str) -> None:
        os.makedirs(folder, 0o700, exist_ok=True)
        self._folder = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        os.mkfifo(f"{folder}/{KNOCK}", 0o600)
        self.pipe = os.open(f"{folder}/{KNOCK}", os.O_RDWR | os.O_NONBLOCK)  # for writing too, so that it never ends
        self._rest = b""

    def knocks(self) -> list[str]:
        """The names of the requests that have come."""
        with suppress(BlockingIOError):
            *lines, rest = (self._rest + os.read(self.pipe, 65536)).split(b"\n")
            self._rest = rest[-100:]
            return [line.decode() for line in lines if re.fullmatch(rb"[0-9a-f]{16}", line)]
        return []

    def read(self, name: str) -> Request:
        """Raises OSError or ValueError."""
        with open(os.open(name + REQUEST, os.O_RDONLY | _NO_LINK, dir_fd=self._folder), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1 or status.st_size > MAX_REQUEST:
                raise ValueError(f"a request is a plain file of at most {MAX_REQUEST >> 20} MiB")
            count, folder, rest = file.read(MAX_REQUEST).split(b"\0", 2)
        *arguments, given = rest.split(b"\0", int(count))
        return Request(list(map(os.fsdecode, arguments)), os.fsdecode(folder), given)

    def answer(self, name: str, answer: Answer) -> None:
        """To a caller that may have gone."""
        with suppress(OSError):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(name + ANSWER, flags, 0o600, dir_fd=self._folder), "wb") as file:
                file.write(b"\0".join([b"%d" % answer.code, answer.output.replace(b"\0", b" "), answer.errors]))
        with (
            suppress(OSError),
            open(os.open(name + BELL, os.O_WRONLY | _NO_LINK, dir_fd=self._folder), "wb", 0) as bell,
        ):
            if stat.S_ISFIFO(os.fstat(bell.fileno()).st_mode):
                bell.write(b"!")

    def close(self) -> None:
        os.close(self.pipe)
