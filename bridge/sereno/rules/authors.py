"""Who wrote a watched note: the trigger's own copy, an undo, or the copy of a trigger that this one feeds."""

from msgspec import Struct

from sereno.board.card import origin_of
from sereno.home import runs, undo_requests
from sereno.home.watched import BY_UNDO, Arrival, Consent, Note, Watched, Write
from sereno.workspace.state import BoardState

_CLOCK_TICK = 0.05  # by which a file's time can lag
_LONGEST_TRAIL = 40
# A new file that a command does not name may be the owner's. So many laps in a row are not.
_DOUBTFUL_LAPS = 5


class Link(Struct, frozen=True):
    trigger: str  # whose copy wrote the note
    is_certain: bool


class Authors:
    """For one trigger, at one moment."""

    def __init__(self, trigger: str, watched: Watched, state: BoardState) -> None:
        self.trigger, self.watched, self.state = trigger, watched, state
        self._trails: dict[tuple[str, int], list[Link]] = {}

    def is_own(self, arrival: Arrival, note: Note, *, counts_changes: bool) -> bool:
        """Whether all that is news in it is the work of this trigger's copies, or of an undo."""
        writes = self.watched.writes_to(arrival.path)
        own = [each for each in writes if each.is_certain and each.trigger in (self.trigger, BY_UNDO)]
        is_as_left = any(
            each.digest in (b"", note.digest) and each.ended + _CLOCK_TICK >= arrival.written for each in own
        )
        return any(_explains(each, arrival) for each in own) and (is_as_left or not counts_changes)

    def undecided_since(self) -> float | None:
        """Whose a later note is will be known only when a run or an undo that is under way has ended."""
        home, live = self.state.workspace.home, self.state.live
        if any(request.card not in live for request in undo_requests.waiting(home)):
            return 0.0
        at_work = (run for run in live.values() if not run.has(runs.BOOKED) and self._is_fed_by_this(run.job.card))
        return min((run.began() - _CLOCK_TICK for run in at_work), default=None)

    def circle(self, arrival: Arrival) -> list[str]:
        """If this trigger's own work led to the note: the keys of the triggers on the way, from this one on."""
        trail, laps, is_certain = self._trail(arrival, 0), 0, True
        for link in trail:
            is_certain, laps = is_certain and link.is_certain, laps + (link.trigger == self.trigger)
            if laps and (is_certain or laps >= _DOUBTFUL_LAPS):
                keys = [each.trigger for each in trail]
                return keys[keys.index(self.trigger) :: -1]
        return []

    def _is_fed_by_this(self, card_id: str) -> bool:
        origin = origin_of(card_id)
        keys = [origin[0], *(link.trigger for link in self._trail_of_copy(*origin, 0))] if origin else []
        return self.trigger in keys

    def _trail(self, arrival: Arrival, depth: int) -> list[Link]:
        """The copy that wrote the note, then the one that wrote that copy's note, and so on back to a person."""
        writes = (each for each in self.watched.writes_to(arrival.path) if _explains(each, arrival))
        author = max(writes, key=lambda each: (each.is_certain, each.trigger == self.trigger), default=None)
        if author is None or arrival.consent == Consent.GIVEN or depth > _LONGEST_TRAIL:
            return []
        return [Link(author.trigger, author.is_certain), *self._trail_of_copy(author.trigger, author.slot, depth + 1)]

    def _trail_of_copy(self, trigger: str, slot: int, depth: int) -> list[Link]:
        """Of a copy for several notes, the shortest: one note from a person is reason enough for it."""
        if (trigger, slot) not in self._trails:
            trails = []
            for arrival in self.watched.of_copy(trigger, slot):
                trails.append(self._trail(arrival, depth))
                if not trails[-1]:
                    break
            self._trails[trigger, slot] = min(trails, key=len, default=[])
        return self._trails[trigger, slot]


def _explains(write: Write, arrival: Arrival) -> bool:
    """A run that only edits a new note did not bring it."""
    is_during = write.began - _CLOCK_TICK <= arrival.written <= write.ended + _CLOCK_TICK
    return is_during and (write.is_new or not arrival.is_new)
