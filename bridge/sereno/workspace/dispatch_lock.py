"""One home dispatches a board. A note in the board names it, since sync carries notes and not locks."""

import os

from sereno.errors import Flawed, SerenoError
from sereno.home.folder import Home
from sereno.notes import files, whole
from sereno.system.machine import machine_id
from sereno.text.catalogue import names, troubles
from sereno.text.escape import short_hash
from sereno.workspace.workspace import Workspace

NOTE = "Sereno home.md"


def identity(home: Home) -> str:
    """Derived, not stored, so that a home that has lost its files still knows its board."""
    return "h" + short_hash(f"{machine_id()} {home.root}")


def run_prefix(home: Home) -> str:
    """Begins the name of each run, so that a card says whether its run was started here."""
    return identity(home)[:5]


def _named(workspace: Workspace) -> dict[str, object] | None:
    try:
        note = whole.read(files.read_text(f"{workspace.board.root}/{NOTE}"))
        return {entry.key.lower(): entry.value for entry in note.entries}
    except FileNotFoundError:
        return None
    except Flawed:
        return {}


def other_home(workspace: Workspace) -> str | None:
    """Where the home is that the board names, unless it is this one."""
    named = _named(workspace)
    if named is None or named.get("home") == identity(workspace.home):
        return None
    return f"{named.get('folder', '?')} @ {named.get('machine', '?')}"


def check(workspace: Workspace) -> None:
    if where := other_home(workspace):
        raise SerenoError(troubles.OTHER_HOME(where=where))


def acquire(workspace: Workspace, *, take_over: bool = False) -> None:
    """Name this home in the board if none is named, and raise if another is."""
    if take_over or _named(workspace) is None:
        with workspace.writer.locked():
            if _named(workspace) is None:
                workspace.writer.create(f"{workspace.board.name}/{NOTE}", _text(workspace))
            elif take_over:
                workspace.writer.rewrite(f"{workspace.board.name}/{NOTE}", lambda _: _text(workspace))
    check(workspace)


def _text(workspace: Workspace) -> str:
    fields = {"home": identity(workspace.home), "machine": os.uname().nodename, "folder": workspace.home.root}
    return whole.compose(fields, workspace.words(names.HOME_NOTE_TEXT))
