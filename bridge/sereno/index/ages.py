"""How long each card has been in its column, which its file cannot say: edits and syncs reset its times."""

from msgspec import Struct

from sereno.board.card import Card
from sereno.home.folder import Home
from sereno.index.scan import Change, Index
from sereno.text.vocabulary import BLOCKING, CLOSING, Column, Mark

FILE = "ages.json"


class Stay(Struct, frozen=True, array_like=True, gc=False):
    since: float
    claims: int
    was_blocked: bool


class _Saved(Struct):
    began: float  # the first start: what was in `done` by then is history
    saved: float
    stays: dict[str, Stay]


class Ages:
    """Covers the open cards, and those that have reached `done` and not been judged yet."""

    def __init__(self, home: Home, index: Index, now: float) -> None:
        self.home, self.index = home, index
        saved = home.load(FILE, _Saved)
        self.unsaved = saved is None
        saved = saved or _Saved(now, now, {})
        self.began = saved.began
        self._stays: dict[str, Stay] = {}
        left = {path.rpartition("/")[2][:-3] for path in saved.stays if not index.get(path)}
        for card in index:
            stay = saved.stays.get(card.path)
            if stay and stay.claims == card.claims and card.column is not Column.DONE:
                self._stays[card.path] = stay if stay.was_blocked == card.blocked else _kept(stay, card)
            elif not card.closed:
                moved_meanwhile = card.title in left and card.touched >= saved.saved - 1
                self._follow(card, _first_met(card, now), arrived=stay is not None or moved_meanwhile)

    def follow(self, changes: list[Change], now: float) -> None:
        before = [self._stays.pop(change.old.path, None) if change.old else None for change in changes]
        self.unsaved |= bool(changes)
        for change, stay in zip(changes, before, strict=True):
            if change.new:
                self._follow(change.new, _next(stay, change.old, change.new, now), arrived=stay is not None)

    def _follow(self, card: Card, stay: Stay, *, arrived: bool) -> None:
        if card.column is Column.DONE:
            held = card.mark is Mark.CLAIMED or (card.agent and (card.claimed or 0) >= int(self.began))
            if card.mark in CLOSING or not (arrived or held):
                return
        self._stays[card.path] = stay
        self.unsaved = True

    def since(self, card: Card) -> float:
        stay = self._stays.get(card.path)
        return stay.since if stay else card.last_change

    def was_blocked(self, card: Card) -> bool:
        """Whether somebody has unticked `blocked` since Sereno last wrote to the card."""
        if card.blocked or card.mark in CLOSING:
            return False
        return card.mark in BLOCKING or self._stays[card.path].was_blocked

    def is_unjudged(self, card: Card) -> bool:
        return card.column is Column.DONE and card.path in self._stays

    def unjudged(self) -> list[Card]:
        return [card for path in self._stays if path not in self.index.open and (card := self.index.done.get(path))]

    def save(self, now: float) -> None:
        if self.unsaved:
            self.home.save(FILE, _Saved(self.began, now, self._stays))
            self.unsaved = False


def _first_met(card: Card, now: float) -> Stay:
    newest = card.to_the_second(max(card.claimed or 0, card.logged_at))
    return Stay(min(now, newest or card.modified), card.claims, card.blocked)


def _next(stay: Stay | None, old: Card | None, new: Card, now: float) -> Stay:
    if old is None:
        return _first_met(new, now)
    if stay is None or old.column is not new.column or new.claims > stay.claims:
        return _kept(Stay(now, new.claims, bool(stay and stay.was_blocked)), new)
    if stay.since == old.modified and now - stay.since < 2:  # met halfway through being saved or copied
        return _first_met(new, now)
    return _kept(stay, new)


def _kept(stay: Stay, card: Card) -> Stay:
    """A block is remembered until unblocking has reset `attempts`."""
    undecided = bool(card.flaw or not card.digest or card.attempts) and card.mark is not Mark.UNBLOCKED
    return Stay(stay.since, stay.claims, card.blocked or (stay.was_blocked and undecided))
