"""`Pause.md`, whose two fields pause the whole board."""

import math

from msgspec import Struct

from sereno.board.folders import Board
from sereno.errors import Flaw, Flawed
from sereno.notes import files, header, near_misses
from sereno.notes.fields import Fields
from sereno.text import times
from sereno.text.vocabulary import BoardNote, Language, Term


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


def read(board: Board) -> PauseNote:
    path = board.note(BoardNote.PAUSE)
    try:
        data, status = files.read_bytes(board.absolute(path))
        text = files.decode(data)
        values = Fields(header.read(text).entries, PauseField)
    except FileNotFoundError:
        return PauseNote(path)
    except (OSError, Flawed) as error:
        return PauseNote(path, flaw=files.unreadable(error))
    ticked, until = values.flag(PauseField.PAUSED), values.moment(PauseField.UNTIL)
    flaw = values.flaw or near_misses.in_body(text, PauseField)
    return PauseNote(path, ticked, until, min(status.st_mtime, status.st_ctime), status.st_ctime, flaw)


def with_fields(text: str, language: Language, *, ticked: bool, until: float | None) -> str:
    """Every other byte stays."""
    parsed = header.read(text)
    entries = Fields(parsed.entries, PauseField).entries
    wanted = {PauseField.PAUSED: str(ticked).lower(), PauseField.UNTIL: times.iso(until) if until else ""}
    keys = {field: entries[field].key if field in entries else field.spelled(language) for field in wanted}
    return header.splice(text, parsed, {keys[field]: value for field, value in wanted.items()})
