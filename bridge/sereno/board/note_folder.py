"""A folder of the board whose notes go by their names: the profiles, or the contracts."""

import os
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Signature, signature_of
from sereno.board.folders import Board, notes_under
from sereno.errors import Flaw, Flawed
from sereno.notes import files, near_misses
from sereno.notes.fields import Fields
from sereno.text.catalogue import flaws
from sereno.text.escape import printable
from sereno.text.vocabulary import Folder, Term, fold
lazy from sereno.notes import whole


class NamedNote(Struct, frozen=True):
    name: str
    path: str
    text: str = ""
    flaw: Flaw | None = None


class NoteFolder[N: NamedNote, Key: Term]:
    """Reads a note again only when its file has changed."""

    def __init__(
        self, board: Board, role: Folder, shape: type[N], keys: type[Key], fill: Callable[[N, Fields[Key]], N]
    ) -> None:
        self.board, self.role, self.shape, self.keys, self.fill = board, role, shape, keys, fill
        self._parsed: dict[str, tuple[Signature, N]] = {}

    def by_name(self) -> dict[str, N]:
        found: dict[str, N] = {}
        for folder in self.board.folders_of(self.role):
            for file in notes_under(self.board.absolute(folder)):
                with suppress(FileNotFoundError):
                    note = self._read(file)
                    if twin := found.get(fold(note.name)):
                        note = replace(note, flaw=Flaw(0, flaws.NAME_TAKEN(path=twin.path)))
                    found[fold(note.name)] = note
        return found

    def _read(self, file: str) -> N:
        signature = signature_of(os.lstat(file))
        if (known := self._parsed.get(file)) and known[0] == signature:
            return known[1]
        path = printable(file.removeprefix(self.board.vault + "/"))
        bare = self.shape(path.rpartition("/")[2][:-3], path)
        try:
            text = files.read_text(file, files.MAX_BYTES)
            note = whole.read(text)
            filled = self.fill(replace(bare, text=note.content), Fields(note.entries, self.keys))
        except (OSError, Flawed) as error:
            return replace(bare, flaw=files.unreadable(error))
        filled = replace(filled, flaw=near_misses.in_body(text, self.keys) or filled.flaw)
        self._parsed[file] = signature, filled
        return filled
