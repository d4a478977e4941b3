"""Every card on the board, kept in step with the disk. A card is read again when its stamp changes."""

import errno
import os
import re
import stat
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sereno import card as cards
from sereno.board import Board, is_note
from sereno.card import Card, stamp_of
from sereno.errors import BoardUnavailable, Flaw, explain
from sereno.home import Home
from sereno.vocabulary import Column

CACHE = "cache/cards"
_DATALESS = 0x40000000  # macOS: the file's content is in the cloud, and reading it would block
_EVICTED = Flaw(
    0,
    "it is in the cloud and not on this machine. Download it, and keep the board downloaded.",
    "está en la nube y no en este equipo. Descárgala, y mantén el tablero descargado.",
)
_BAD_NAME = Flaw(0, "its file name is not valid UTF-8. Rename it.", "su nombre no es UTF-8 válido. Renómbrala.")


class Change(Struct, frozen=True, gc=False):
    """One card before and after. None stands for not being there."""

    old: Card | None
    new: Card | None


class _Cache(Struct, array_like=True):
    made_by: str
    cards: list[Card]


class Index:
    def __init__(self, board: Board, home: Home) -> None:
        self.board, self.home = board, home
        self.cards: dict[str, Card] = {}
        self.open: dict[str, Card] = {}
        self.unsaved = 0
        self._by_key: dict[str, tuple[Card, ...]] = {}
        self._by_name: dict[str, tuple[Card, ...]] = {}
        self._by_schedule: dict[str, dict[str, Card]] = {}

    def with_key(self, key: str) -> tuple[Card, ...]:
        return self._by_key.get(key, ())

    def named(self, name: str) -> tuple[Card, ...]:
        """By folded name, be it the card's present one or the one that a suffix replaced."""
        return self._by_name.get(name, ())

    def copies(self, schedule_key: str) -> list[Card]:
        """A schedule's copies, oldest first."""
        return sorted(self._by_schedule.get(schedule_key, {}).values(), key=lambda copy: copy.id)

    def in_column(self, column: Column) -> list[Card]:
        source = self.cards if column is Column.DONE else self.open
        return [card for card in source.values() if card.column is column]

    def load(self) -> None:
        """Read the whole board, taking from the cache each card whose file has not changed."""
        cached = self._cached()
        found = self._scan(cached)
        self.unsaved = sum(cached.get(path) is not card for path, card in found.items())
        for card in found.values():
            self._add(card)
        self.save()

    def save(self) -> None:
        """Write the cache, once enough has changed that reading those cards again would be felt."""
        if self.unsaved <= 50 or "SERENO_RUN" in os.environ:  # an agent writes only in its run's folder
            return
        with suppress(OSError):  # it is only a cache
            self.home.write(CACHE, msgspec.msgpack.encode(_Cache(self._maker(), list(self.cards.values()))))
        self.unsaved = 0

    def sweep(self) -> list[Change]:
        found = self._scan(self.cards)
        if not found.keys() >= self.cards.keys():  # it may have moved into a folder already listed
            found = self._scan(self.cards | found)
        differences: dict[str, Card | None] = dict.fromkeys(self.cards.keys() - found.keys())
        differences.update((path, card) for path, card in found.items() if self.cards.get(path) is not card)
        self._check_twins(differences)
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
        if any(change.new is None for change in self._paired(differences)):
            return self.sweep()
        return self._commit(differences)

    def _check_twins(self, differences: dict[str, Card | None]) -> None:
        """A card met in a new place may only have been seen twice, on its way there."""
        for card in [card for path, card in differences.items() if card and path not in self.cards]:
            for twin in {*self.with_key(card.key), *self.named(card.name)}:
                self._check(twin.path, differences)

    def _check(self, path: str, differences: dict[str, Card | None]) -> None:
        column = self.board.column_of(path)
        if column is None:
            return
        known = self.cards.get(path)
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
            card = cards.blank(path, column, (status.st_ino, -1, *stamp_of(status)[2:]), _EVICTED)
            if known is None or known.flaw != _EVICTED:  # reading it is what brings it back
                threading.Thread(target=cards.load, args=(self.board.vault, path, column), daemon=True).start()
        elif known and known.stamp == stamp_of(status):
            return known
        else:
            card = cards.load(self.board.vault, path, column)
        if known and not card.id and (card.flaw or card.stamp[1] == 0):  # unreadable, but the same card
            card = replace(card, id=known.id, key=known.key)
        return known if known and known == card else card

    def _scan(self, known: dict[str, Card]) -> dict[str, Card]:
        found: dict[str, Card] = {}
        columns = self.board.columns()
        if not columns and self.cards:
            raise BoardUnavailable(
                self.board.language.pick(
                    f"The board {self.board.root} has lost all its columns. Check the disk and the sync.",
                    f"El tablero {self.board.root} ha perdido todas sus columnas. Revisa el disco y la sincronización.",
                )
            )
        for folder, column in columns.items():
            try:
                self._scan_folder(folder, column, known, found)
            except OSError as error:
                raise BoardUnavailable(explain(error)) from None
        return found

    def _scan_folder(self, folder: str, column: Column, known: dict[str, Card], found: dict[str, Card]) -> None:
        try:
            descriptor = os.open(self.board.absolute(folder), os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            return
        try:
            for name in os.listdir(descriptor):
                path = f"{folder}/{name}"
                try:
                    status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                    card = known.get(path)
                    if card and card.stamp == (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns):
                        found[card.path] = card
                    elif stat.S_ISDIR(status.st_mode):
                        if name[0] != ".":
                            self._scan_folder(path, column, known, found)
                    elif card := self._met(path, column, status, known):
                        found.setdefault(card.path, card)
                except FileNotFoundError:
                    continue
        finally:
            os.close(descriptor)

    def _met(self, path: str, column: Column, status: os.stat_result, known: dict[str, Card]) -> Card | None:
        folder, _, name = path.rpartition("/")
        if placeholder := re.fullmatch(r"\.(.+\.md)\.icloud", name):
            path, flaw = f"{folder}/{placeholder[1]}", _EVICTED
        elif not is_note(name):
            return None
        elif (readable := os.fsencode(path).decode(errors="replace")) != path:
            path, flaw = readable, _BAD_NAME
        else:
            return self._current(path, column, status, known.get(path))
        card = cards.blank(path, column, stamp_of(status), flaw)
        before = known.get(path, card)
        card = replace(card, id=before.id, key=before.key)
        return before if before == card else card

    def _paired(self, differences: dict[str, Card | None]) -> list[Change]:
        """The system reports no moves, so tell which card that went is which that came."""
        gone = {path: self.cards[path] for path, card in differences.items() if card is None}
        clues = {clue: path for path, card in gone.items() for clue in _clues(card)}
        changes = []
        for path, card in differences.items():
            if card is None:
                continue
            old = self.cards.get(path)
            if old is None:
                old = next((gone.pop(clues[clue]) for clue in _clues(card) if clues.get(clue) in gone), None)
            changes.append(Change(old, card))
        return changes + [Change(card, None) for card in gone.values()]

    def _commit(self, differences: dict[str, Card | None]) -> list[Change]:
        changes = self._paired(differences)
        for change in changes:
            if change.old:
                self._remove(change.old)
        for change in changes:
            if change.new:
                self._add(change.new)
        self.unsaved += len(changes)
        return changes

    def _add(self, card: Card) -> None:
        self.cards[card.path] = card
        if card.column is not Column.DONE:
            self.open[card.path] = card
        self._by_key[card.key] = (*self._by_key.get(card.key, ()), card)
        self._by_name[card.name] = (*self._by_name.get(card.name, ()), card)
        if card.former:
            self._by_name[card.former] = (*self._by_name.get(card.former, ()), card)
        if origin := card.copy_of:
            self._by_schedule.setdefault(origin[0], {})[card.path] = card

    def _remove(self, card: Card) -> None:
        del self.cards[card.path]
        self.open.pop(card.path, None)
        for table, key in ((self._by_key, card.key), (self._by_name, card.name), (self._by_name, card.former)):
            if others := tuple(each for each in table.pop(key, ()) if each is not card):
                table[key] = others
        if origin := card.copy_of:
            del self._by_schedule[origin[0]][card.path]

    def _maker(self) -> str:
        """Cards are parsed by this code, for this board, in this time zone."""
        return f"{self.board.root} {time.tzname} {time.timezone} {stamp_of(os.stat(cards.__file__))}"

    def _cached(self) -> dict[str, Card]:
        try:
            with open(self.home.path(CACHE), "rb") as file:
                cache = msgspec.msgpack.decode(file.read(), type=_Cache)
        except (OSError, ValueError):
            return {}
        return {card.path: card for card in cache.cards} if cache.made_by == self._maker() else {}


def _clues(card: Card) -> tuple[object, ...]:
    """Its id; the file itself, which a rename leaves as it is; its name, since stamping the id makes a new file."""
    return ("id", card.key), card.stamp[:3], card.former or card.name, card.name
