"""The boxes of a changes note, as its owner ticks them. A box only points into the store; no path is read back."""

import re
from collections.abc import Mapping

from msgspec import Struct

from sereno.errors import Flawed
from sereno.notes import header, whole
from sereno.notes.fields import Fields
from sereno.text import escape
from sereno.text.vocabulary import Term

_BOX = re.compile(r"(?m)^[-*+] \[(?P<tick>.)\] (?P<label>[^\r\n]*?) \^c(?P<step>\d{1,15})(?=[^\r\n^]{0,20}\r?$)")
_OUTCOME = " — "


class NoteField(Term):
    CARD = "card", "tarjeta"
    RUN = "run", "ejecucion"
    UNDO = "undo", "deshacer"


class Ticks(Struct, frozen=True):
    run: str
    everything: bool
    steps: tuple[int, ...]


def ticks_in(note: str) -> Ticks | None:
    """None if it is no changes note. Raises Flawed if its header cannot be read."""
    values = Fields(whole.read(note).entries, NoteField)
    if not re.fullmatch(r"h[a-z0-9]{14}", run := values.text(NoteField.RUN)):
        return None
    everything = values.flag(NoteField.UNDO)
    if values.flaw:
        raise Flawed(values.flaw.line, values.flaw.cause)
    return Ticks(run, everything, tuple(int(box["step"]) for box in _BOX.finditer(note) if box["tick"] in "xX"))


def with_outcomes(note: str, outcomes: Mapping[int, tuple[bool, str]], *, untick: bool) -> str:
    """By step: whether its box is now ticked, and what to say beside it."""

    def told(box: re.Match[str]) -> str:
        if int(box["step"]) not in outcomes:
            return box[0]
        is_undone, outcome = outcomes[int(box["step"])]
        label = re.sub(rf"{_OUTCOME}\*\*.*", "", box["label"])
        return f"- [{'x' if is_undone else ' '}] {label}{_OUTCOME}**{escape.markdown(outcome)}** ^c{box['step']}"

    note = _BOX.sub(told, note)
    parsed = header.read(note)
    entry = Fields(parsed.entries, NoteField).entries.get(NoteField.UNDO)
    return header.splice(note, parsed, {entry.key: "false"}) if entry and untick else note
