"""Every card on the board, kept in step with the disk. A card is read again when its signature changes."""

import errno
import heapq
import os
import re
import threading
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from sereno.board import card as cards
from sereno.board.card import Card, signature_of
from sereno.board.folders import Board, is_note
from sereno.errors import BoardUnavailable, Flaw, explain
from sereno.home.folder import Home
from sereno.index import cache
from sereno.index.table import Cards, CardTable
from sereno.system import disk
from sereno.text.catalogue import flaws, troubles
from sereno.text.escape import printable
from sereno.text.vocabulary import Column, fold
lazy from sereno.index.disk_table import DiskTable

MAX_DONE_IN_MEMORY = 500
_DATALESS = 0x40000000  # macOS: the file's content is in the cloud, and reading it would block
_EVICTED, _BAD_NAME = Flaw(0, flaws.EVICTED), Flaw(0, flaws.NAME_NOT_UTF8)


class Change(Struct, frozen=True, gc=False):
    """One card before and after. None stands for not being there."""

    old: Card | None
    new: Card | None


class Index:
    def __init__(self, board: Board, home: Home) -> None:
        self.board, self.home = board, home
        self.open = CardTable()
        self.done: Cards = CardTable()
        self.unsaved = 0
        self._done_sum: int | None = None  # of its paths and signatures, once it is on disk

    def __iter__(self) -> Iterator[Card]:
        return chain(self.open, self.done)

    def get(self, path: str) -> Card | None:
        return self.open.get(path) or self.done.get(path)

    def with_key(self, key: str) -> tuple[Card, ...]:
        return self.open.with_key(key) + self.done.with_key(key)

    def named(self, name: str) -> tuple[Card, ...]:
        return self.open.named(name) + self.done.named(name)

    def copies(self, schedule_key: str) -> Iterator[Card]:
        """A schedule's copies, newest first."""
        both = self.open.copies(schedule_key), self.done.copies(schedule_key)
        return heapq.merge(*both, key=lambda copy: copy.id, reverse=True)

    def in_column(self, column: Column) -> list[Card]:
        return list(self.done) if column is Column.DONE else self.open.in_column(column)

    def load(self) -> None:
        """Read the whole board, taking from the cache each card whose file has not changed."""
        cached = cache.read(self.board, self.home)
        open_cards: dict[str, Card] = {}
        done_cards: dict[str, Card] = {}
        for folder, column in self.board.columns().items():
            found = done_cards if column is Column.DONE else open_cards
            for path, status in self._files(folder):
                card = cached.get(path)
                if card is None or card.signature != signature_of(status):
                    card = self._met(path, column, status, card)
                    self.unsaved += card is not None
                if card is not None:
                    found.setdefault(card.path, card)
        self.open, self.done = CardTable(open_cards.values()), CardTable(done_cards.values())
        self.save()

    def save(self) -> None:
        """Write the cache, once enough has changed that reading those cards again would be felt."""
        if self.unsaved > 50:
            cache.write(self.board, self.home, self)
            self.unsaved = 0

    def sweep(self) -> list[Change]:
        if self._done_sum is None and len(self.done) > MAX_DONE_IN_MEMORY:
            self._done_sum = sum(hash((card.path, card.signature)) for card in self.done)
            self.done = DiskTable(self.done)
        differences = self._differences()
        if None in differences.values():  # it may have moved into a folder already listed
            differences = self._differences()
        self._check_twins(differences, but_for=[path for path, card in differences.items() if card is None])
        return self._commit(differences)

    def look(self, paths: Iterable[str]) -> list[Change]:
        """Read only these paths, unless a card has gone and it takes a sweep to learn where."""
        differences: dict[str, Card | None] = {}
        for path in paths:
            self._check(path, differences)
        for path in [path for path, card in differences.items() if card is None]:
            for folder in self.board.columns():
                self._check(f"{folder}/{self.board.within_column(path)}", differences)
        self._check_twins(differences)
        if self._differs_only_by_case(differences) or any(each.new is None for each in self._paired(differences)):
            return self.sweep()
        return self._commit(differences)

    def _differs_only_by_case(self, differences: dict[str, Card | None]) -> bool:
        """On a disk that ignores case, a renamed file still answers to its old name. Only a listing tells the truth."""
        arrived = [card for path, card in differences.items() if card and not self.get(path)]
        paths = {twin.path for card in arrived for twin in (card, *self.named(card.name))}
        return len(set(map(fold, paths))) < len(paths)

    def _check_twins(self, differences: dict[str, Card | None], but_for: Iterable[str] = ()) -> None:
        """A card met in a new place may only have been seen twice, on its way there."""
        gone = set(but_for)
        for card in [card for path, card in differences.items() if card and not self.get(path)]:
            for path in {twin.path for twin in (*self.with_key(card.key), *self.named(card.name))} - gone:
                self._check(path, differences)

    def _check(self, path: str, differences: dict[str, Card | None]) -> None:
        column = self.board.column_of(path)
        if column is None:
            return
        known = self.get(path)
        try:
            file = self.board.absolute(path)
            card = None if os.path.isdir(file) else self._current(path, column, os.lstat(file), known)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
                raise
            card = None
        if card is known:
            differences.pop(path, None)
        else:
            differences[path] = card

    def _current(self, path: str, column: Column, status: os.stat_result, known: Card | None) -> Card:
        if getattr(status, "st_flags", 0) & _DATALESS:
            card = cards.blank(path, column, (status.st_ino, -1, *signature_of(status)[2:]), _EVICTED)
            if known is None or known.flaw != _EVICTED:  # reading it is what brings it back
                threading.Thread(target=cards.load, args=(self.board.vault, path, column), daemon=True).start()
        elif known and known.signature == signature_of(status):
            return known
        else:
            card = cards.load(self.board.vault, path, column)
        if known and not card.id and (card.flaw or card.size == 0):  # unreadable, but the same card
            card = replace(card, id=known.id, key=known.key, state=known.state if card.flaw else None)
        return known if known and known == card else card

    def _differences(self) -> dict[str, Card | None]:
        columns = self.board.columns()
        if not columns and (self.open or self.done):
            raise BoardUnavailable(troubles.BOARD_WITHOUT_COLUMNS(path=self.board.root))
        closed: dict[str, Column] = {folder: column for folder, column in columns.items() if column is Column.DONE}
        differences = self._compare(self.open, {folder: columns[folder] for folder in columns.keys() - closed})
        # One sum says that nothing in done has changed, without a query for each card.
        files = (each for folder in closed for each in self._files(folder) if is_note(each[0].rpartition("/")[2]))
        if self._done_sum is None or self._done_sum != sum(
            hash((path, signature_of(status))) for path, status in files
        ):
            differences |= self._compare(self.done, closed)
        return differences

    def _compare(self, known: Cards, columns: dict[str, Column]) -> dict[str, Card | None]:
        differences: dict[str, Card | None] = {}
        seen, still_there = set(), 0
        for folder, column in columns.items():
            for path, status in self._files(folder):
                before = known.get(path)
                card = (
                    before
                    if before and before.signature == signature_of(status)
                    else self._met(path, column, status, before)
                )
                if card and card.path not in seen:
                    seen.add(card.path)
                    before = before or known.get(card.path)
                    still_there += before is not None
                    if card is not before and card != before:
                        differences[card.path] = card
        gone = [card.path for card in known if card.path not in seen] if still_there < len(known) else []
        return differences | dict.fromkeys(gone)

    def _files(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        try:
            for path, entry in disk.files_under(self.board.absolute(folder), folder + "/"):
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                yield path, status
        except OSError as error:
            raise BoardUnavailable(explain(error)) from None

    def _met(self, path: str, column: Column, status: os.stat_result, known: Card | None) -> Card | None:
        """The card that a file stands for, if any."""
        folder, _, name = path.rpartition("/")
        if placeholder := re.fullmatch(r"\.(.+\.md)\.icloud", name):
            path, flaw = f"{folder}/{placeholder[1]}", _EVICTED
        elif not is_note(name):
            return None
        elif (readable := printable(path)) != path:
            path, flaw = readable, _BAD_NAME
        else:
            try:
                return self._current(path, column, status, known)
            except FileNotFoundError:
                return None
        card = cards.blank(path, column, signature_of(status), flaw)
        before = self.get(path) or card
        return replace(card, id=before.id, key=before.key)

    def _paired(self, differences: dict[str, Card | None]) -> list[Change]:
        """The system reports no moves, so tell which card that went is which that came."""
        gone = {path: old for path, card in differences.items() if card is None and (old := self.get(path))}
        clues = {clue: path for path, card in gone.items() for clue in _clues(card)}
        changes = []
        for path, card in differences.items():
            if card is None:
                continue
            old = self.get(path)
            if old is None:
                old = next((gone.pop(clues[clue]) for clue in _clues(card) if clues.get(clue) in gone), None)
            changes.append(Change(old, card))
        return changes + [Change(card, None) for card in gone.values()]

    def _commit(self, differences: dict[str, Card | None]) -> list[Change]:
        changes = self._paired(differences)
        for card in filter(None, (change.old for change in changes)):
            self._table(card, -1).remove(card)
        for card in filter(None, (change.new for change in changes)):
            self._table(card, +1).add(card)
        self.unsaved += len(changes)
        return changes

    def _table(self, card: Card, sign: int) -> Cards:
        """The table for a card that is about to be added (+1) or removed (-1). It also updates the sum of done."""
        if card.column is Column.DONE and self._done_sum is not None:
            self._done_sum += sign * hash((card.path, card.signature))
        return self.done if card.column is Column.DONE else self.open


def _clues(card: Card) -> tuple[object, ...]:
    """Its id; the file itself, which a rename leaves as it is; its name, since writing the id makes a new file."""
    return ("id", card.key), card.version, card.former or card.name, card.name
