"""When the morning report is due. Another process writes it: it reads the whole board, which may be large or hang."""

import math
import subprocess
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec import Struct

from sereno import launch, times
from sereno.alerts import Alert
from sereno.service import Post
from sereno.times import DAY, Now

FILE = "report.json"
_TRY_AGAIN = 60.0
_PATIENCE = 300.0


class Reported(Struct, frozen=True):
    until: float
    push: Alert | None = None


def last_and_next(clock: str, now: float) -> tuple[float, float]:
    hour, minute, second = times.time_of_day(clock)
    today = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=second, microsecond=0, fold=0)
    last = today - timedelta(days=today.timestamp() > now)
    return last.timestamp(), (last + timedelta(days=1)).timestamp()


class Morning:
    def __init__(self, post: Post) -> None:
        self.post = post
        self.clock = "" if post.config.is_sentinel else post.config.notifier.report_at
        self.reported = post.home.load(FILE, Reported) or Reported(post.clock())
        self.writer: subprocess.Popen[bytes] | None = None
        self._tried = -math.inf

    @property
    def pushes(self) -> list[Alert]:
        return [self.reported.push] if self.reported.push and self.post.config.notifier.urls else []

    def step(self, now: Now) -> float:
        if not self.clock:
            return math.inf
        if not self.post.home.has(FILE):
            with suppress(OSError):
                self.post.home.save(FILE, self.reported)
        if self.writer and self.writer.poll() is None and now.awake - self._tried < _PATIENCE:
            return 0.2
        if self.writer:
            self.close()
            self.reported = self.post.home.load(FILE, Reported) or self.reported
        last, following = last_and_next(self.clock, now.wall)
        if self.reported.until >= last:
            return following - now.wall
        if now.awake - self._tried < _TRY_AGAIN:
            return _TRY_AGAIN
        start = max(min(self.reported.until, now.wall - DAY), now.wall - 7 * DAY)
        command = launch.python("sereno_notifier.report", str(start), str(now.wall))
        self.writer, self._tried = subprocess.Popen(command, cwd="/", env=launch.environment(self.post.home)), now.awake
        return 0.2

    def close(self) -> None:
        if self.writer:
            self.writer.kill()
            self.writer.wait()
        self.writer = None
