"""The pending cards in their turn, kept as they change, so that a pass need not sort them or judge a whole chain."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sereno.board.card import Card
from sereno.index.scan import Change
from sereno.rules.readiness import Turn, turn_of
from sereno.rules.waits import Hold, Wait
from sereno.text.vocabulary import Column
from sereno.workspace.state import BoardState


class Queue:
    """A card that can only go on waiting is left out, until it or the card before it changes, or the next `refill`."""

    def __init__(self) -> None:
        self._turns: list[Turn] = []
        self._by_path: dict[str, Turn] = {}
        self._behind: dict[str, set[str]] = defaultdict(set)  # by a card's name: the paths of those that wait for it

    def refill(self, state: BoardState) -> None:
        self._by_path = {card.path: turn_of(card, state) for card in state.index.in_column(Column.PENDING)}
        self._turns = sorted(self._by_path.values())
        self._behind.clear()

    def follow(self, changes: Iterable[Change], state: BoardState) -> None:
        for old, new in ((change.old, change.new) for change in changes):
            if old:
                self._remove(old.path)
            if new:
                self._add(new.path, state)
            is_still_awaited = old and new and new.column is not Column.DONE and new.name == old.name
            if old and not is_still_awaited:  # it is done, gone or renamed, so those behind it are judged again
                for path in self._behind.pop(old.name, ()):
                    self._add(path, state)

    def cards(self, state: BoardState) -> Iterator[Card]:
        """The queue may change meanwhile. No card is given twice."""
        place, given = 0, set()
        while place < len(self._turns):
            turn = self._turns[place]
            if (card := state.index.open.get(turn.path)) and turn.path not in given:
                given.add(turn.path)
                yield card
            place = bisect_right(self._turns, turn)

    def set_aside(self, card: Card, hold: Hold, state: BoardState) -> None:
        """Leave out a card that is blocked, early or behind an open one. The pass at its time refills the queue."""
        if hold.wait in (Wait.EARLY, Wait.BLOCKED):
            self._remove(card.path)
        elif hold.wait in (Wait.AFTER, Wait.AFTER_BLOCKED):
            needs = (need.card for need in state.dependencies.of(card) if need.schedule is None)
            if before := next((each for each in needs if each and each.column is not Column.DONE), None):
                self._remove(card.path)
                self._behind[before.name].add(card.path)

    def _add(self, path: str, state: BoardState) -> None:
        self._remove(path)
        if (card := state.index.open.get(path)) and card.column is Column.PENDING:
            self._by_path[path] = turn_of(card, state)
            insort(self._turns, self._by_path[path])

    def _remove(self, path: str) -> None:
        if turn := self._by_path.pop(path, None):
            del self._turns[bisect_right(self._turns, turn) - 1]
