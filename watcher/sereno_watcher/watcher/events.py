"""What a change on disk means to a subscriber."""

from collections.abc import Iterator

from sereno.board.phases import Phase, phase_of
from sereno.bus.topics import EventType
from sereno.index.scan import Change
from sereno.text.vocabulary import Column


def types_of(change: Change, *, is_archived: bool) -> Iterator[EventType]:
    old, new = change.old, change.new
    if new is None:
        yield EventType.ARCHIVED if is_archived else EventType.DELETED
        return
    if old is None:
        yield EventType.CREATED
    elif old.path != new.path:
        yield EventType.MOVED
    if old and old.version != new.version:
        yield EventType.CHANGED
    if new.flaw:
        return
    claimed = new.claims > (old.claims if old else 0) or (phase_of(new) is Phase.CLAIMED and not (old and old.agent))
    if claimed and (old or new.column is not Column.DONE or new.own_write):
        yield EventType.CLAIMED
    if old and new.lines > old.lines:
        yield EventType.LOGGED
    was_blocked = bool(old and old.blocked and old.claims >= new.claims)
    if old and old.blocked and not (new.blocked and was_blocked):
        yield EventType.UNBLOCKED
    if new.blocked and not was_blocked and new.column is not Column.DONE:
        yield EventType.BLOCKED
        if new.state and new.state.phase is Phase.EXHAUSTED:  # it may be read between its write and its move
            yield EventType.EXHAUSTED
    if new.closed and not (old and old.closed and old.claims == new.claims):
        yield EventType.DONE
