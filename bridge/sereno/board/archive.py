"""The archive: old closed cards, in a folder for each month. Nothing lists or reads it until a card is asked for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from sereno.board import card as cards
from sereno.board.card import Card, key_of, signature_of
from sereno.board.folders import Board, is_note
from sereno.home.history import History
from sereno.notes.links import note_name, target
from sereno.system import disk
from sereno.text.vocabulary import Column, Folder, fold

_REMEMBERED = 2000  # searches


class Archive:
    def __init__(self, board: Board, history: History) -> None:
        self.board, self.history = board, history
        self._months: dict[str, int] = {}  # each with its mtime, when the searches were made
        self._found: dict[str, list[str]] = {}
        self._cards: dict[str, Card] = {}
        self._is_checked = False

    def refresh(self) -> None:
        self._is_checked = False

    def covers(self, path: str) -> bool:
        return self.board.role_of(path) is Folder.ARCHIVE

    def has(self, key: str) -> bool:
        """Whether Sereno has put that card there, and it still is."""
        path = self.history.archived.get(key)
        return path is not None and os.path.lexists(self.board.absolute(path))

    def find(self, reference: str) -> Card | None:
        """By path, id or name. Of several with one name, that of the latest month."""
        wanted = target(reference)
        exact = wanted if self.covers(wanted) else self.history.archived.get(key_of(wanted))
        likely = (f"{month}/{wanted}.md" for month in sorted(self._checked_months(), reverse=True))
        if card := next(filter(None, map(self._read, chain([exact or ""], likely))), None):
            return card
        named = filter(None, map(self._read, self.files_named(f"{note_name(reference)}.md")))
        return max(named, key=lambda card: card.last_change, default=None)

    def files_named(self, name: str) -> list[str]:
        """By folded name. A search lists the whole archive, so its answer stands until a month's folder changes."""
        months = self._checked_months()
        if name not in self._found:
            folders = self.board.folders_of(Folder.ARCHIVE) if months else []
            files = (each for folder in folders for each in disk.files_under(self.board.absolute(folder), folder + "/"))
            self._found[name] = [path for path, entry in files if fold(entry.name) == name]
        return self._found[name]

    def _checked_months(self) -> dict[str, int]:
        if not self._is_checked:
            months, self._is_checked = dict(self._folders()), True
            if months != self._months or len(self._found) + len(self._cards) > _REMEMBERED:
                self._months, self._found, self._cards = months, {}, {}
        return self._months

    def _folders(self) -> Iterator[tuple[str, int]]:
        for folder in self.board.folders_of(Folder.ARCHIVE):
            with suppress(FileNotFoundError), os.scandir(self.board.absolute(folder)) as entries:
                yield folder, os.stat(self.board.absolute(folder)).st_mtime_ns
                yield from ((f"{folder}/{each.name}", each.stat().st_mtime_ns) for each in entries if each.is_dir())

    def _read(self, path: str) -> Card | None:
        """An archived card counts as one in done."""
        if not is_note(path.rpartition("/")[2]) or "/." in path or "\0" in path:
            return None
        with suppress(OSError):
            known = self._cards.get(path)
            if known is None or known.signature != signature_of(os.lstat(self.board.absolute(path))):
                self._cards[path] = cards.load(self.board.vault, path, Column.DONE)
            return self._cards[path]
        return None
