"""The errors that a person is meant to read."""

import errno
import sys
from collections.abc import Iterable
lazy from difflib import get_close_matches

from msgspec import Struct

from sereno.text.catalogue import flaws, troubles
from sereno.text.message import Message, Text

_SYSTEM_ERRORS: dict[int | None, Message] = {
    errno.ENOSPC: troubles.DISK_FULL,
    errno.EACCES: troubles.NOT_PERMITTED,
    errno.ENOENT: troubles.NOT_THERE,
    errno.EROFS: troubles.READ_ONLY,
    errno.ENOTDIR: troubles.NOT_A_FOLDER,
    errno.EEXIST: troubles.ALREADY_THERE,
    errno.EHOSTUNREACH: troubles.NO_ROUTE,
    errno.ECONNREFUSED: troubles.CONNECTION_REFUSED,
}


class SerenoError(Exception):
    """A cause and its fix, in a line or two. A plain string is for an error that only a command can meet."""

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.text = text


class BoardUnavailable(SerenoError):
    """The board as a whole is out of reach, which never means that its cards are gone."""


class HistoryUnavailable(SerenoError):
    """The history cannot be read or written, which is no card's fault."""


class StoreUnavailable(SerenoError):
    """The saved copy of the vault cannot be read or written."""


class Flaw(Struct, frozen=True, array_like=True):
    """Why a note cannot be used. Line 0 stands for the whole file."""

    line: int
    cause: Message

    @property
    def message(self) -> Message:
        return flaws.AT_LINE(line=self.line, cause=self.cause) if self.line else self.cause

    def in_note(self, path: str) -> Message:
        return flaws.IN_NOTE(path=path, cause=self.message)


class Flawed(SerenoError):
    def __init__(self, line: int, cause: Message) -> None:
        self.flaw = Flaw(line, cause)
        super().__init__(self.flaw.message)


def did_you_mean(name: str, known: Iterable[str]) -> Text:
    """A sentence that offers the nearest known name, to append to an error; or nothing."""
    spelled = {each.casefold(): each for each in known}
    for near in get_close_matches(name.casefold(), spelled, n=1):
        return flaws.DID_YOU_MEAN(name=spelled[near])
    return ""


def cause_of(error: OSError) -> Text:
    """What the system said, without the file's name."""
    if error.errno == errno.EHOSTUNREACH and sys.platform == "darwin":  # which is all that a launchd agent is told
        return troubles.LOCAL_NETWORK
    return _SYSTEM_ERRORS.get(error.errno) or error.strerror or str(error)


def explain(error: BaseException) -> Text:
    if isinstance(error, SerenoError):
        return error.text
    if isinstance(error, OSError) and error.strerror:
        return troubles.IN_FILE(path=error.filename, cause=cause_of(error)) if error.filename else cause_of(error)
    return f"{type(error).__name__}: {error}"
