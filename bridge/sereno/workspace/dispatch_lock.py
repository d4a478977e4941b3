"""One home dispatches a board. A note in the board names it, since sync carries notes and not locks."""

import os

from sereno.errors import Flawed, SerenoError
from sereno.home.folder import Home
from sereno.notes import header
from sereno.notes.fields import read_text
from sereno.system.machine import machine_id
from sereno.text import escape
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
        return {e.key.lower(): e.value for e in header.read(read_text(f"{workspace.board.root}/{NOTE}")).entries}
    except FileNotFoundError:
        return None
    except Flawed:
        return {}


def check(workspace: Workspace) -> None:
    """Raise if the board names another home."""
    named = _named(workspace)
    if named is not None and named.get("home") != identity(workspace.home):
        where = f"{named.get('folder', '?')} @ {named.get('machine', '?')}"
        raise SerenoError(
            workspace.language.pick(
                f"Another home dispatches this board ({where}). Stop it, then run `sereno up --take-over` here.",
                f"Otro equipo despacha este tablero ({where}). Páralo, y ejecuta aquí `sereno up --take-over`.",
            )
        )


def hold(workspace: Workspace, *, take_over: bool = False) -> None:
    """Name this home in the board if none is named, and raise if another is."""
    if take_over or _named(workspace) is None:
        with workspace.writer.locked():
            if _named(workspace) is None:
                workspace.writer.create(f"{workspace.board.name}/{NOTE}", _text(workspace))
            elif take_over:
                workspace.writer.rewrite(f"{workspace.board.name}/{NOTE}", lambda _: _text(workspace))
    check(workspace)


def _text(workspace: Workspace) -> str:
    purpose = workspace.language.pick(
        "Only this home runs the board's cards, so that a synced copy of the vault runs nothing twice.\n"
        "To move the board to another machine, stop this one and run `sereno up --take-over` there.",
        "Solo este equipo ejecuta las tarjetas, para que una copia sincronizada del vault no repita nada.\n"
        "Para llevar el tablero a otro equipo, para este y ejecuta allí `sereno up --take-over`.",
    )
    fields = {"home": identity(workspace.home), "machine": os.uname().nodename, "folder": workspace.home.root}
    return "---\n" + "".join(f"{key}: {escape.scalar(text)}\n" for key, text in fields.items()) + f"---\n{purpose}\n"
