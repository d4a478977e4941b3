"""`Pause.md`, whose two fields pause the whole board."""

import math
import os
import re
import time
from contextlib import suppress
lazy from difflib import get_close_matches

from msgspec import Struct

from sereno.board.folders import Board
from sereno.errors import Flaw, Flawed
from sereno.notes import files, header
from sereno.notes.fields import Fields, moment_in
from sereno.text import times
from sereno.text.catalogue import flaws
from sereno.text.times import DAY
from sereno.text.vocabulary import Answer, BoardNote, Language, Term, squash


class PauseField(Term):
    PAUSED = "paused", "paused", "en_pausa", "pause", "pausa", "pausada"
    UNTIL = "until", "hasta"


class PauseNote(Struct, frozen=True):
    path: str
    ticked: bool = False
    until: float | None = None
    saved: float = 0.0
    arrived: float = 0.0  # on this machine, which sync may make much later
    flaw: Flaw | None = None

    @property
    def ends(self) -> float:
        """When the pause that it asks for ends, or 0. A note that cannot be read may be asking for one."""
        is_ticked_anew = self.ticked and (self.until is None or self.until < self.saved)
        return math.inf if self.flaw or is_ticked_anew else self.until or 0.0


def read(board: Board, path: str = "") -> PauseNote:
    path = path or board.note(BoardNote.PAUSE)
    try:
        data, status = files.read_bytes(board.absolute(path))
        text = files.decode(data)
        values = Fields(header.read(text).entries, PauseField)
    except FileNotFoundError:
        return PauseNote(path)
    except (OSError, Flawed) as error:
        return PauseNote(path, flaw=files.unreadable(error))
    ticked, until = values.flag(PauseField.PAUSED), values.moment(PauseField.UNTIL)
    flaw = values.flaw or _slip(text, values)
    return PauseNote(path, ticked, until, min(status.st_mtime, status.st_ctime), status.st_ctime, flaw)


def _slip(text: str, values: Fields[PauseField]) -> Flaw | None:
    """Somebody who meant to pause has misspelt a field, or typed it below the header."""
    paused, until = ([*map(squash, field.spellings)] for field in PauseField)
    for entry in (each for each in values.others if isinstance(each.value, str) and each.value):
        key = squash(entry.key)[:40]
        means_until = re.search("until|hasta|^till$", key) or get_close_matches(key, until, cutoff=0.8)
        if means_until or (_is_yes(entry.value) and ("paus" in key or get_close_matches(key, paused, cutoff=0.8))):
            return Flaw(entry.line, flaws.SEEMS_TO_PAUSE(key=entry.key))
    for found in re.compile(r"(?m)^\W{0,4}(\w+)\W{0,3}:[^\w\n]{0,9}(\w[\w-]*)").finditer(text, header.read(text).body):
        field = PauseField.read(found[1])
        if (field is PauseField.UNTIL and not _has_passed(found[2])) or (field and _is_yes(found[2])):
            return Flaw(text.count("\n", 0, found.start(1)) + 1, flaws.HEADER_NOT_FIRST)
    return None


def _has_passed(word: str) -> bool:
    with suppress(ValueError):
        return moment_in(word) < time.time() - DAY
    return False


def _is_yes(value: object) -> bool:
    return Answer.read(str(value)) is Answer.YES


def conflict_copy(board: Board, now: float) -> str | None:
    """The path of a sync tool's copy of the note that asks for a pause."""
    names = (name for name in os.listdir(board.root) if re.fullmatch(r"(?i)paus.*conflic.*\.md", name))
    return next((path for name in names if read(board, path := f"{board.name}/{name}").ends > now), None)


def with_fields(text: str, language: Language, *, ticked: bool, until: float | None) -> str:
    """Every other byte stays."""
    parsed = header.read(text)
    entries = Fields(parsed.entries, PauseField).entries
    wanted = {PauseField.PAUSED: str(ticked).lower(), PauseField.UNTIL: times.iso(until) if until else ""}
    keys = {field: entries[field].key if field in entries else field.spelled(language) for field in wanted}
    return header.splice(text, parsed, {keys[field]: value for field, value in wanted.items()})
