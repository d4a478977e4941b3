"""An undo that has been asked for. Its file stays until it is finished, so that any process can finish it."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from msgspec import Struct

from sereno.home import notices
from sereno.home.alerts import Alert, Kind, obsidian_link
from sereno.home.folder import Home
from sereno.system import disk
from sereno.text.message import Message

_FOLDER = "undo"


class UndoRequest(Struct, frozen=True):
    id: str
    card: str  # its key
    title: str
    runs: tuple[str, ...]
    how: Message  # it was asked for
    everything: bool = False  # that is not shared
    paths: tuple[bytes, ...] = ()  # as they were typed
    steps: tuple[int, ...] = ()  # whose boxes were ticked
    note: str = ""  # in which they were

    @property
    def file(self) -> str:
        return f"{_FOLDER}/{self.id}.json"


def new_id() -> str:
    return f"{time.time_ns():x}{os.urandom(4).hex()}"


def notify(home: Home, vault: str, request: UndoRequest, message: str) -> None:
    """For an owner who is at no terminal to read how it went."""
    link = obsidian_link(vault, request.note.removesuffix(".md") or request.title)
    notices.post(
        home, Alert(f"undo-{request.id}", Kind.RESULT, request.title, message, time.time(), "", link, once=True)
    )


def waiting(home: Home) -> list[UndoRequest]:
    """In the order in which they were asked for."""
    names = (name for name in home.names(_FOLDER) if name.endswith(".json"))
    return list(filter(None, (home.load(f"{_FOLDER}/{name}", UndoRequest) for name in names)))


@contextmanager
def taken(home: Home, request: UndoRequest, timeout: float = 0) -> Iterator[bool]:
    """Whether this process is now the one that carries it out."""
    with ExitStack() as stack:
        is_ours = False
        with suppress(FileNotFoundError):
            is_ours = disk.lock(stack.enter_context(disk.opened(home.path(request.file))), timeout)
        yield is_ours and home.has(request.file)


def leave(home: Home, request: UndoRequest) -> None:
    home.save(request.file, request, durable=True)
