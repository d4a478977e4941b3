"""A set of cards that can be looked up in each way that the board's rules need."""

from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter
from typing import Protocol

from sereno.board.card import Card
from sereno.text.vocabulary import Column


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


def _grouped(cards: Collection[Card], field: str) -> dict[str, tuple[Card, ...]]:
    """Nearly every card is alone in its group, so all are first taken to be, which needs no loop in Python."""
    values = list(map(attrgetter(field), cards))
    groups: dict[str, tuple[Card, ...]] = dict(zip(values, zip(cards), strict=True))
    if len(groups) < len(cards):
        for value, card in zip(reversed(values), reversed(list(cards)), strict=True):
            if groups[value][0] is not card:
                groups[value] = (card, *groups[value])
    return groups


class CardTable:
    """Cards in memory."""

    def __init__(self, cards: Collection[Card] = ()) -> None:
        self._by_path = {card.path: card for card in cards}
        self._by_key, self._by_name = _grouped(cards, "key"), _grouped(cards, "name")
        self._by_column: dict[Column, dict[str, Card]] = {}  # for those columns that have been asked for
        self._by_schedule: dict[str, dict[str, Card]] = {}
        for card in cards:
            if "--" in card.id or (card.state and card.state.suffix):
                self._add_origins(card)

    def __len__(self) -> int:
        return len(self._by_path)

    def __iter__(self) -> Iterator[Card]:
        return iter(self._by_path.values())

    def __contains__(self, path: str) -> bool:
        return path in self._by_path

    def add(self, card: Card) -> None:
        self._by_path[card.path] = self._by_column.get(card.column, {})[card.path] = card
        self._by_key[card.key] = (*self.with_key(card.key), card)
        self._by_name[card.name] = (*self.named(card.name), card)
        self._add_origins(card)

    def _add_origins(self, card: Card) -> None:
        if card.former:
            self._by_name[card.former] = (*self.named(card.former), card)
        if origin := card.copy_of:
            self._by_schedule.setdefault(origin[0], {})[card.path] = card

    def remove(self, card: Card) -> None:
        del self._by_path[card.path]
        self._by_column.get(card.column, {}).pop(card.path, None)
        for table, key in ((self._by_key, card.key), (self._by_name, card.name), (self._by_name, card.former)):
            if others := tuple(each for each in table.pop(key, ()) if each.path != card.path):
                table[key] = others
        if origin := card.copy_of:
            del self._by_schedule[origin[0]][card.path]

    def get(self, path: str) -> Card | None:
        return self._by_path.get(path)

    def in_column(self, column: Column) -> list[Card]:
        if column not in self._by_column:
            self._by_column[column] = {card.path: card for card in self if card.column is column}
        return list(self._by_column[column].values())

    def with_key(self, key: str) -> tuple[Card, ...]:
        return self._by_key.get(key, ())

    def named(self, name: str) -> tuple[Card, ...]:
        return self._by_name.get(name, ())

    def copies(self, schedule_key: str) -> Iterable[Card]:
        return sorted(self._by_schedule.get(schedule_key, {}).values(), key=lambda copy: copy.id, reverse=True)

    def changed_between(self, start: float, end: float) -> Iterable[Card]:
        return [card for card in self if start <= card.last_change <= end]
