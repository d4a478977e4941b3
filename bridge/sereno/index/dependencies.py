"""Which cards a card's `after` means, and which chains of them are stuck."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import dropwhile, takewhile

from msgspec import Struct

from sereno.board.archive import Archive
from sereno.board.card import Card, key_of
from sereno.index.scan import Index
from sereno.notes.links import note_name, target
from sereno.text.times import is_far_ahead
from sereno.text.vocabulary import Column


class Dependency(Struct, frozen=True):
    link: str
    card: Card | None  # None if there is no such card, or the schedule has no copy to offer yet
    schedule: Card | None = None


class Dependencies:
    def __init__(self, index: Index, archive: Archive, now: float) -> None:
        self.index, self.archive, self.now = index, archive, now

    def copies(self, schedule_key: str) -> Iterator[Card]:
        """Newest first, without those that a wrong clock dated far ahead."""
        return dropwhile(lambda copy: is_far_ahead(copy.slot, self.now), self.index.copies(schedule_key))

    def of(self, card: Card) -> list[Dependency]:
        return [self._resolve(link, card) for link in card.after]

    def cards_before(self, card: Card) -> list[Card]:
        return [need.card for need in self.of(card) if need.card]

    def previous_copy(self, card: Card) -> Card | None:
        """The last copy of the same schedule that ran to its end."""
        return next((each for each in self._siblings(card) if each.id < card.id and _has_run(each)), None)

    def _resolve(self, link: str, card: Card) -> Dependency:
        found = self.index.named(note_name(link)) or self.index.with_key(key_of(target(link)))
        best = max(found, key=lambda c: (c is not card, c.column is not Column.DONE, c.last_change), default=None)
        if best is None or best.column is not Column.SCHEDULED:
            return Dependency(link, best or self.archive.find(link))
        if card.shown_slot:  # it stays with the work that it has shown for approval, however long the answer takes
            return Dependency(link, next((c for c in self.copies(best.key) if c.slot <= card.shown_slot), None), best)
        later = takewhile(lambda each: each.id > card.id, self._siblings(card))
        # Then the newer copies belong to those that came after it.
        overtaken = any(each.claims or each.claimed or each.shown_slot for each in later)
        newest = next((each for each in self.copies(best.key) if not overtaken or each.slot <= card.slot), None)
        return Dependency(link, None if newest and self._is_used(newest, card) else newest, best)

    def _siblings(self, card: Card) -> Iterator[Card]:
        return self.copies(card.copy_of[0]) if card.copy_of else iter(())

    def _is_used(self, work: Card, card: Card) -> bool:
        """By an earlier copy of the card's schedule. That waited for whatever had been claimed by then."""
        earlier = (each for each in self._siblings(card) if each.id < card.id)
        user = next((each for each in earlier if each.shown_slot or _has_run(each)), None)
        if user is None or work.column is not Column.DONE:
            return False
        return work.slot <= user.shown_slot if user.shown_slot else (work.claimed or work.slot) <= (user.claimed or 0)

    @cached_property
    def _dependents(self) -> dict[str, list[str]]:
        dependents = defaultdict(list)
        for card in self.index.open:
            for each in self.of(card) if card.after else ():
                needed = each.schedule if card.column is Column.SCHEDULED else each.card
                if needed and needed.column is not Column.DONE:
                    dependents[needed.path].append(card.path)
        return dependents

    @cached_property
    def circular(self) -> set[str]:
        """Paths of the cards in a cycle or behind one: those left when all that could ever run have run."""
        order: TopologicalSorter[str] = TopologicalSorter()
        for needed, paths in self._dependents.items():
            for path in paths:
                order.add(path, needed)
        with suppress(CycleError):  # it still hands out all that lies outside the cycles
            order.prepare()
        stuck = {path for paths in self._dependents.values() for path in paths}
        while free := order.get_ready():
            order.done(*free)
            stuck.difference_update(free)
        return stuck

    @cached_property
    def behind_blocked(self) -> set[str]:
        behind: set[str] = set()
        frontier = [path for path in self._dependents if (card := self.index.open.get(path)) and card.blocked]
        while frontier:
            fresh = set(self._dependents.get(frontier.pop(), ())) - behind
            behind |= fresh
            frontier += fresh
        return behind


def _has_run(copy: Card) -> bool:
    return copy.column is Column.DONE and bool(copy.claimed)
