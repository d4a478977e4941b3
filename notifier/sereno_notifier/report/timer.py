"""When the morning report is due. Another process writes it: it reads the whole board, which may be large or hang."""

import math
import subprocess
from contextlib import suppress
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct

from sereno.home import spawn
from sereno.home.alerts import Alert, Kind
from sereno.home.spawn import Program
from sereno.service.loop import ServiceContext
from sereno.text import times
from sereno.text.catalogue import pushes
from sereno.text.times import DAY, Now

FILE = "report.json"
_TRY_AGAIN = 60.0
_TIMEOUT = 300.0


class Reported(Struct, frozen=True):
    until: float
    push: Alert | None = None


def last_and_next(clock: str, now: float) -> tuple[float, float]:
    hour, minute, second = times.time_of_day(clock)
    today = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=second, microsecond=0, fold=0)
    last = today - timedelta(days=today.timestamp() > now)
    return last.timestamp(), (last + timedelta(days=1)).timestamp()


class ReportTimer:
    def __init__(self, context: ServiceContext) -> None:
        self.context = context
        self.clock = "" if context.config.is_sentinel else context.config.notifier.report_at
        self.reported = context.home.load(FILE, Reported) or Reported(context.clock())
        self.writer: subprocess.Popen[bytes] | None = None
        self.failure: Alert | None = None
        self._unsaved = not context.home.has(FILE)
        self._tried = -math.inf

    @property
    def pushes(self) -> list[Alert]:
        return list(filter(None, (self.failure, self.reported.push if self.context.config.notifier.urls else None)))

    def step(self, now: Now) -> float:
        if not self.clock:
            return math.inf
        last, following = last_and_next(self.clock, now.wall)
        if self.writer and self.writer.poll() is None and now.awake - self._tried < _TIMEOUT:
            return 0.2
        if self.writer:
            self._collect(self.writer, last)
        if self._unsaved:
            with suppress(OSError):  # it is remembered all the same, so no second note is written
                self.context.home.save(FILE, self.reported, durable=True)
                self._unsaved = False
        if self.reported.until >= last:
            return following - now.wall
        if now.awake - self._tried < _TRY_AGAIN:
            return _TRY_AGAIN
        start = max(self.reported.until, now.wall - 7 * DAY) if self.reported.push else now.wall - DAY
        command = spawn.python(Program.REPORT, str(start), str(now.wall))
        self.writer = subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd="/", env=spawn.environment(self.context.home)
        )
        self._tried = now.awake
        return 0.2

    def _collect(self, writer: subprocess.Popen[bytes], due: float) -> None:
        """It prints its record, or else why it failed."""
        writer.kill()
        printed, self.writer = writer.communicate()[0], None
        if writer.returncode == 0:
            self.reported, self.failure, self._unsaved = msgspec.json.decode(printed, type=Reported), None, True
        else:
            message = self.context.words(
                pushes.REPORT_FAILED(cause=printed.decode(errors="replace") or pushes.SEE_THE_LOG)
            )
            title = Kind.REPORT.spelled(self.context.config.language)
            self.failure = Alert("invalid-report", Kind.INVALID, title, message, due)

    def close(self) -> None:
        if self.writer:
            self.writer.kill()
            self.writer.communicate()
        self.writer = None
