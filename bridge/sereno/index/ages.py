"""How long each card has been in its column, which its file cannot say: edits and syncs reset its times."""

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Card
from sereno.home.history import History, Records
from sereno.index.scan import Change, Index
from sereno.text.vocabulary import Column


class Stay(Struct, frozen=True, array_like=True, gc=False):
    since: float
    claims: int
    appeared: float = 0.0  # on the board, by the file system's clock
    from_done: bool = False


class SavedAges(Struct):
    began: float  # the first start: what was in `done` by then is history
    saved: float
    stays: dict[str, Stay]


def saved_ages(history: History) -> Records[SavedAges]:
    """There is one, under the key ""."""
    return Records(history, "ages", SavedAges)


class Ages:
    """Covers the open cards, and those that have reached `done` and have not closed yet."""

    def __init__(self, history: History, index: Index, now: float) -> None:
        self.history, self.index = history, index
        known = saved_ages(history).get("")
        saved = known or SavedAges(now, now, {})
        self.began, self.unsaved = saved.began, known is None
        self._was_saved = known is not None
        self._stays: dict[str, Stay] = {}
        self._ahead: dict[float, float] = {}
        left = {path.rpartition("/")[2][:-3] for path in saved.stays if not index.get(path)}
        for card in index.open:
            stay = saved.stays.get(card.path)
            self._stays[card.path] = stay if stay and stay.claims == card.claims else self._first_stay(card, now)
            self.unsaved |= self._stays[card.path] is not stay
        for card in index.done:
            if card.state:
                is_unclosed = not card.recorded_as_closed
            else:
                seen = card.path in saved.stays or (card.title in left and card.touched >= saved.saved - 1)
                is_unclosed = bool(seen or card.agent) and self._was_open(card, seen=seen)
            if is_unclosed:
                self._stays[card.path], self.unsaved = self._first_stay(card, now), True

    def _first_stay(self, card: Card, now: float) -> Stay:
        """On a board that is known, a card that is not came no sooner than its file was last touched."""
        return Stay(min(now, max(card.last_change, card.touched if self._was_saved else 0)), card.claims, card.touched)

    def follow(self, changes: list[Change], now: float) -> None:
        before = [self._stays.pop(change.old.path, None) if change.old else None for change in changes]
        self.unsaved |= bool(changes)
        for change, stay in zip(changes, before, strict=True):
            if card := change.new:
                was_open = stay is not None or (card.column is Column.DONE and self._was_open(card, seen=False))
                self._follow(card, _next(stay, change.old, card, now), was_open=was_open)

    def _follow(self, card: Card, stay: Stay, *, was_open: bool) -> None:
        if card.column is not Column.DONE or (not card.closed and (card.state or was_open)):
            self._stays[card.path] = stay
            self.unsaved = True

    def _was_open(self, card: Card, *, seen: bool) -> bool:
        """For a card that is met in done. An outside agent may have taken it there unseen, since the first start."""
        worked_unseen = card.agent and not card.has_state_field and (card.claimed or 0) >= int(self.began)
        if card.state or not (seen or worked_unseen):
            return False
        latest = self.history.latest(card.key)
        return not (latest and latest.closed)

    def since(self, card: Card) -> float:
        stay = self._stays.get(card.path)
        return stay.since if stay else card.last_change

    def appeared(self, card: Card) -> float:
        stay = self._stays.get(card.path)
        return stay.appeared if stay else card.touched

    def was_dragged(self, card: Card) -> bool:
        """Into done, and it has not closed since; or out of it."""
        stay = self._stays.get(card.path)
        return stay is not None and (card.column is Column.DONE or stay.from_done)

    def unclosed_in_done(self) -> list[Card]:
        return [card for path in self._stays if path not in self.index.open and (card := self.index.done.get(path))]

    def no_later_than(self, moment: float, now: float) -> float:
        """A moment that lies ahead, since the clock has been set back, counts from when that was first noticed."""
        return self._ahead.get(moment, moment) if moment <= now else min(now, self._ahead.setdefault(moment, now))

    def save(self, now: float) -> None:
        records = saved_ages(self.history)
        if self._was_saved and not records.has(""):  # the history is lost, and with it which cards have been judged
            self.began, self.unsaved = now, True
        if self.unsaved:
            records.put("", SavedAges(self.began, now, self._stays))
            self.unsaved, self._was_saved = False, True


def _next(stay: Stay | None, old: Card | None, new: Card, now: float) -> Stay:
    if old is None or stay is None:
        return Stay(now, new.claims, new.touched, from_done=old is not None and old.column is Column.DONE)
    if old.id and not new.id:  # another file has taken its place
        stay = replace(stay, appeared=new.touched)
    if old.column is not new.column or new.claims > stay.claims:
        return Stay(now, new.claims, stay.appeared, stay.from_done)
    return stay
