"""What the dispatcher must remember across a restart, and what the others need to say why a card waits."""

from msgspec import Struct

from sereno.home.folder import Home
from sereno.home.runs import RunnerFault
from sereno.text import times
from sereno.text.escape import short_hash

FILE = "ledger.json"


def try_now(runner: str) -> str:
    """The file that asks the dispatcher to try a paused runner at once."""
    return f"try-now/{short_hash(runner)}"


class Pause(Struct, frozen=True):
    """After `until`, one run at a time tries the runner; the first that works ends the pause."""

    trouble: RunnerFault
    detail: str
    since: float
    until: float
    strikes: int = 1
    slow: bool = False  # the trouble took long to show, so a run that lasts proves nothing


class Ledger(Struct):
    day: str = ""
    spent: dict[str, float] = {}  # by run: its cap while it lives, then its cost
    pauses: dict[str, Pause] = {}  # by runner
    errors: dict[str, str] = {}  # by path: what went wrong when the dispatcher last tried the card
    timetables: dict[str, str] = {}  # by schedule: what it said when last seen

    @classmethod
    def load(cls, home: Home) -> "Ledger":
        return home.load(FILE, cls) or cls()

    def today(self, now: float) -> dict[str, float]:
        return self.spent if self.day == times.day(now) else {}
