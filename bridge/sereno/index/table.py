"""A set of cards that can be looked up in each way that the board's rules need."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from sereno.board.card import Card


class Cards(Protocol):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Card]: ...

    def add(self, card: Card) -> None: ...

    def remove(self, card: Card) -> None: ...

    def get(self, path: str) -> Card | None: ...

    def with_key(self, key: str) -> tuple[Card, ...]: ...

    def named(self, name: str) -> tuple[Card, ...]:
        """By folded name, be it the card's present one or the one that a suffix replaced."""

    def copies(self, schedule_key: str) -> Iterable[Card]:
        """A schedule's copies, newest first."""

    def changed_between(self, start: float, end: float) -> Iterable[Card]: ...


class CardTable:
    """Cards in memory."""

    def __init__(self) -> None:
        self._by_path: dict[str, Card] = {}
        self._by_key: dict[str, tuple[Card, ...]] = {}
        self._by_name: dict[str, tuple[Card, ...]] = {}
        self._by_schedule: dict[str, dict[str, Card]] = {}

    def __len__(self) -> int:
        return len(self._by_path)

    def __iter__(self) -> Iterator[Card]:
        return iter(self._by_path.values())

    def __contains__(self, path: str) -> bool:
        return path in self._by_path

    def add(self, card: Card) -> None:
        self._by_path[card.path] = card
        alone = (card,)  # most are, and then both tables share this
        if (others := self._by_key.setdefault(card.key, alone)) is not alone:
            self._by_key[card.key] = others + alone
        if (others := self._by_name.setdefault(card.name, alone)) is not alone:
            self._by_name[card.name] = others + alone
        if card.state and card.state.suffix and card.former:
            self._by_name[card.former] = self.named(card.former) + alone
        if "--" in card.id and (origin := card.copy_of):
            self._by_schedule.setdefault(origin[0], {})[card.path] = card

    def remove(self, card: Card) -> None:
        del self._by_path[card.path]
        for table, key in ((self._by_key, card.key), (self._by_name, card.name), (self._by_name, card.former)):
            if others := tuple(each for each in table.pop(key, ()) if each.path != card.path):
                table[key] = others
        if origin := card.copy_of:
            del self._by_schedule[origin[0]][card.path]

    def get(self, path: str) -> Card | None:
        return self._by_path.get(path)

    def with_key(self, key: str) -> tuple[Card, ...]:
        return self._by_key.get(key, ())

    def named(self, name: str) -> tuple[Card, ...]:
        return self._by_name.get(name, ())

    def copies(self, schedule_key: str) -> Iterable[Card]:
        return sorted(self._by_schedule.get(schedule_key, {}).values(), key=lambda copy: copy.id, reverse=True)

    def changed_between(self, start: float, end: float) -> Iterable[Card]:
        return [card for card in self if start <= card.last_change <= end]
