"""Stops Sereno from writing to one card without end, whatever the fault that would make it."""

from sereno.board.card import Card
from sereno.errors import SerenoError
from sereno.text.catalogue import troubles
from sereno.text.times import HOUR

_LIMITS = ((40, 60.0), (150, HOUR))  # writes, within that many seconds


class WriteLimit:
    """A write that spends an attempt or fires a slot is progress, and starts the count again."""

    def __init__(self) -> None:
        self._writes: dict[str, list[float]] = {}  # by key, the least recently written first
        self._stopped: dict[str, tuple[str, str]] = {}  # by key: its digest and its name when the writing stopped

    def check(self, card: Card) -> None:
        """Raises for a card that is stopped. It stays so until its instructions or its name change."""
        if self._stopped.get(card.key) == (card.digest, card.name):
            raise SerenoError(troubles.WRITE_LOOP)

    def count(self, before: Card, after: Card, now: float) -> None:
        writes = self._writes.pop(after.key, [])[-_LIMITS[-1][0] :]
        progress = after.attempts > before.attempts or (after.last_run or 0) > (before.last_run or 0)
        if self._stopped.pop(after.key, None) or progress:
            writes.clear()
        writes.append(now)
        self._writes[after.key] = writes
        if any(len(writes) >= most and 0 <= now - writes[-most] < seconds for most, seconds in _LIMITS):
            self._stopped[after.key] = after.digest, after.name
        while len(self._writes) > 1000:
            del self._writes[next(iter(self._writes))]
