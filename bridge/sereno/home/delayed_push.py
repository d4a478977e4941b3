"""The record of the delayed messages that tell of a dead machine, and how a deliberate stop withdraws them."""

import subprocess
import time

from msgspec import Struct

from sereno.home import spawn
from sereno.home.folder import Home
from sereno.home.spawn import Program
from sereno.text.times import DAY

FILE = "delayed-push.json"
TIMEOUT = 60.0
POSTPONE, WITHDRAW, CHECK = "postpone", "withdraw", "check"


class Delayed(Struct, frozen=True):
    """On one destination."""

    due: float = 0.0  # when it is next to be seen to
    fires_by: float = 0.0  # until then its server may hold one
    has_worked: bool = False
    problem: str = ""
    too_old: bool = False  # its server cannot replace a message
    failures: int = 0

    def due_in(self, now: float) -> float:
        """Never more than a day, unless the clock has been put back, and then at once."""
        return self.due - now if self.due - now <= DAY else 0.0


class DelayedPushes(Struct, frozen=True):
    by_url: dict[str, Delayed] = {}  # the URL is kept, to withdraw from a destination that has left the config
    setting: float | None = None  # `dead_after`, as it was in the config
    dead_after: float = 0.0
    withdrawals: tuple[float, ...] = ()  # within a day

    @classmethod
    def load(cls, home: Home) -> DelayedPushes:
        return home.load(FILE, cls) or cls()

    def armed(self, now: float) -> list[str]:
        return [url for url, each in self.by_url.items() if each.fires_by > now]


def start(home: Home, action: str, now: float) -> subprocess.Popen[bytes]:
    command = spawn.python(Program.DEAD_MACHINE, action, str(now))
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd="/", env=spawn.environment(home))


def withdraw(home: Home) -> str:
    """For when the notifier has stopped. Returns a warning if one will still arrive."""
    now = time.time()
    if DelayedPushes.load(home).armed(now):
        start(home, WITHDRAW, now).wait()
    record = DelayedPushes.load(home)
    causes = [record.by_url[url].problem or "it was not asked" for url in record.armed(now)]
    return f"ntfy will still say that this machine is silent: {causes[0]}. `sereno down` tries again." if causes else ""
