"""One home dispatches a board. A note in the board names it, since sync carries notes and not locks."""

import os

from sereno import header, inert, note
from sereno.desk import Desk
from sereno.errors import Flawed, SerenoError
from sereno.home import Home
from sereno.inert import short_hash
from sereno.machine import machine_id

NOTE = "Sereno home.md"


def identity(home: Home) -> str:
    """Derived, not stored, so that a home that has lost its files still knows its board."""
    return "h" + short_hash(f"{machine_id()} {home.root}")


def run_prefix(home: Home) -> str:
    """Begins the name of each run, so that a card says whether its run was started here."""
    return identity(home)[:5]


def _named(desk: Desk) -> dict[str, object] | None:
    try:
        return {e.key.lower(): e.value for e in header.read(note.read_text(f"{desk.board.root}/{NOTE}")).entries}
    except FileNotFoundError:
        return None
    except Flawed:
        return {}


def check(desk: Desk) -> None:
    """Raise if the board names another home."""
    named = _named(desk)
    if named is not None and named.get("home") != identity(desk.home):
        where = f"{named.get('folder', '?')} @ {named.get('machine', '?')}"
        raise SerenoError(
            desk.language.pick(
                f"Another home dispatches this board ({where}). Stop it, then run `sereno up --take-over` here.",
                f"Otro equipo despacha este tablero ({where}). Páralo, y ejecuta aquí `sereno up --take-over`.",
            )
        )


def hold(desk: Desk, *, take_over: bool = False) -> None:
    """Name this home in the board if none is named, and raise if another is."""
    if take_over or _named(desk) is None:
        with desk.scribe.locked():
            if _named(desk) is None:
                desk.scribe.create(f"{desk.board.name}/{NOTE}", _text(desk))
            elif take_over:
                desk.scribe.rewrite(f"{desk.board.name}/{NOTE}", lambda _: _text(desk))
    check(desk)


def _text(desk: Desk) -> str:
    purpose = desk.language.pick(
        "Only this home runs the board's cards, so that a synced copy of the vault runs nothing twice.\n"
        "To move the board to another machine, stop this one and run `sereno up --take-over` there.",
        "Solo este equipo ejecuta las tarjetas, para que una copia sincronizada del vault no repita nada.\n"
        "Para llevar el tablero a otro equipo, para este y ejecuta allí `sereno up --take-over`.",
    )
    fields = {"home": identity(desk.home), "machine": os.uname().nodename, "folder": desk.home.root}
    return "---\n" + "".join(f"{key}: {inert.scalar(text)}\n" for key, text in fields.items()) + f"---\n{purpose}\n"
