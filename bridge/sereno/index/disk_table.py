"""Cards in a temporary database, so that a service's memory does not grow with `done`.

The file is private to the process and has no name. It is rebuilt from the board at each start.
"""

import sqlite3
from collections.abc import Iterable, Iterator

import msgspec

from sereno.board.card import Card

_SCHEMA = """
pragma journal_mode = off;
pragma cache_size = -128;
create table cards (path primary key, key, name, former, schedule, id, changed, card);
create index by_key on cards (key);
create index by_name on cards (name);
create index by_former on cards (former) where former is not null;
create index by_schedule on cards (schedule, id) where schedule is not null;
create index by_change on cards (changed);
"""
_decode = msgspec.msgpack.Decoder(Card).decode


class DiskTable:
    def __init__(self, cards: Iterable[Card]) -> None:
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._count = 0
        for card in cards:
            self.add(card)

    def __del__(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Card]:
        return self._where("true")

    def add(self, card: Card) -> None:
        schedule = card.copy_of[0] if card.copy_of else None
        keys = card.path, card.key, card.name, card.former or None, schedule, card.id, card.last_change
        self._change("insert into cards values (?, ?, ?, ?, ?, ?, ?, ?)", *keys, msgspec.msgpack.encode(card))
        self._count += 1

    def remove(self, card: Card) -> None:
        self._change("delete from cards where path = ?", card.path)
        self._count -= 1

    def get(self, path: str) -> Card | None:
        return next(self._where("path = ?", path), None)

    def with_key(self, key: str) -> tuple[Card, ...]:
        return tuple(self._where("key = ?", key))

    def named(self, name: str) -> tuple[Card, ...]:
        return tuple(self._where("name = ? or former = ?", name, name))

    def copies(self, schedule_key: str) -> Iterable[Card]:
        return self._where("schedule = ? order by id desc", schedule_key)

    def changed_between(self, start: float, end: float) -> Iterable[Card]:
        return self._where("changed between ? and ?", start, end)

    def _where(self, condition: str, *values: str | float) -> Iterator[Card]:
        try:
            rows = self._database.execute(f"select card from cards where {condition}", values)
        except UnicodeEncodeError:  # no card has such a name
            return iter(())
        return (_decode(card) for (card,) in rows)

    def _change(self, statement: str, *values: object) -> None:
        try:
            self._database.execute(statement, values)
        except sqlite3.Error as error:  # with no journal it may now be wrong, and a new process rebuilds it
            raise SystemExit(f"Error: the temporary folder cannot be written ({error}). Free some space.") from None
