"""When a schedule's slots come. cronsim and dateutil know the calendar."""

import heapq
import math
import time
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo
from enum import Enum
from functools import lru_cache
from itertools import count, islice

from cronsim import CronSim
from dateutil import rrule
from msgspec import Struct
from msgspec.structs import replace
lazy import tzlocal

from sereno.text.catalogue import schedule_errors
from sereno.text.message import Message
from sereno.text.times import DAY, HOUR

WORKING_DAYS = (0, 1, 2, 3, 4)

_HORIZON = 30  # years: the calendar has repeated itself by then


class Unreadable(ValueError):
    """Why a text is not a schedule."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


class Days(Struct, frozen=True):
    """The dates that meet all of these. Monday is 0, and a negative number counts from the month's end."""

    weekdays: tuple[int, ...] = ()
    nth_weekdays: tuple[tuple[int, int], ...] = ()  # as (1, 0) for the first Monday
    dates: tuple[int, ...] = ()
    months: tuple[int, ...] = ()
    places: tuple[int, ...] = ()  # keeps only these of each month's, as -1 for the last working day

    def starting(self, first: date) -> Iterator[date]:
        weekdays = [rrule.weekday(day) for day in self.weekdays] + [rrule.weekday(d, n) for n, d in self.nth_weekdays]
        found = rrule.rrule(
            rrule.MONTHLY,
            datetime(first.year, first.month, 1),
            bymonth=self.months or None,
            bymonthday=self.dates or None,
            byweekday=weekdays or (None if self.dates else range(7)),
            bysetpos=self.places or None,
        )
        return (day.date() for day in found if day.date() >= first)

    @property
    def ever_come(self) -> bool:
        """Asked of the last years that a date can hold, where dateutil's search for the impossible soon ends."""
        return any(self.starting(date(9999 - _HORIZON, 1, 1)))


class Part(Struct, frozen=True):
    days: Days
    times: tuple[int, ...]  # in seconds since midnight, in order


class Unit(Enum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


class Cycle(Struct, frozen=True):
    """Only one day, week, month or year in every `length` counts."""

    unit: Unit = Unit.DAY
    length: int = 1
    anchor: date | None = None  # a day in one that does
    week_start: int = 0

    def includes(self, day: date) -> bool:
        return self.anchor is None or (self._number(day) - self._number(self.anchor)) % self.length == 0

    def _number(self, day: date) -> int:
        if self.unit is Unit.DAY:
            return day.toordinal()
        if self.unit is Unit.WEEK:
            return (day.toordinal() - 1 - self.week_start) // 7
        return day.year if self.unit is Unit.YEAR else day.year * 12 + day.month


class Timetable(Struct, frozen=True):
    """Its slots come from just one of `parts`, `cron` and `period`."""

    parts: tuple[Part, ...] = ()
    cron: str = ""
    period: int = 0  # in seconds, counted from 1970
    cycle: Cycle = Cycle()
    start: float = -math.inf
    end: float = math.inf

    @classmethod
    def every(cls, seconds: float) -> Timetable:
        if not 1 <= seconds <= 366 * DAY or seconds % 1:
            raise Unreadable(schedule_errors.BAD_STEP)
        if seconds == HOUR or seconds % HOUR or DAY % seconds:
            return cls(cron="0 * * * *") if seconds == HOUR else cls(period=int(seconds))
        return cls((Part(Days(), tuple(range(0, int(DAY), int(seconds)))),))  # from local midnight

    @property
    def follows_the_zone(self) -> bool:
        """False for an interval, and for whatever else comes round at least every other hour."""
        if self.cron:
            return self.cron.split()[-4] not in ("*", "*/2")
        return any(len({moment // 7200 for moment in part.times}) < 12 for part in self.parts)

    def counted_from(self, moment: float) -> Timetable:
        """With a cycle such as "every other week" tied to the first slot that is not before `moment`."""
        if self.cycle.length == 1 or self.cycle.anchor:
            return self
        first = self.next(self.start - 1 if self.start > -math.inf else moment - 1)
        return replace(self, cycle=replace(self.cycle, anchor=date.fromtimestamp(first))) if first < math.inf else self

    def after(self, moment: float) -> Iterator[float]:
        """The slots later than `moment`. A daily time comes once on both clock-change nights."""
        moment = max(moment, self.start - 1)
        for slot in self._candidates(moment):
            if slot > self.end:
                return
            if slot > moment:
                yield (moment := slot)

    def next(self, moment: float) -> float:
        return next(iter(self.upcoming(moment, 1)), math.inf)

    def upcoming(self, moment: float, number: int) -> tuple[float, ...]:
        return _upcoming(self, moment, number, time.tzname, time.timezone)

    def latest(self, since: float, now: float) -> float:
        """The last slot up to `now`, given that there is one after `since`."""
        reach = 1.0
        while self.next(start := max(since, now - reach)) > now and start > since:
            reach *= 8
        slots = self.after(start)
        last = next(slots)
        while (slot := next(slots, now + 1)) <= now:
            last = slot
        return last

    def _candidates(self, moment: float) -> Iterator[float]:
        if self.period:
            return map(float, count((int(moment) // self.period + 1) * self.period, self.period))
        if self.cron:
            start = datetime.fromtimestamp(moment, _zone(time.tzname, time.timezone))
            return map(datetime.timestamp, CronSim(self.cron, start))
        return heapq.merge(*(self._slots_of(part, datetime.fromtimestamp(moment)) for part in self.parts))

    def _slots_of(self, part: Part, start: datetime) -> Iterator[float]:
        earliest, last_seen = start - timedelta(hours=2), start.year  # a clock change moves a time by less
        for day in part.days.starting(earliest.date()):
            if self.cycle.includes(day):
                midnight, last_seen = datetime(day.year, day.month, day.day), day.year
                passed = (earliest - midnight).total_seconds()
                yield from sorted((midnight + timedelta(seconds=at)).timestamp() for at in part.times if at >= passed)
            elif day.year > last_seen + _HORIZON:
                return


@lru_cache(1024)
def _upcoming(timetable: Timetable, moment: float, number: int, *_zone: object) -> tuple[float, ...]:
    """Every pass asks again for the same slots."""
    return tuple(islice(timetable.after(moment), number))


@lru_cache(4)
def _zone(*_this_process: object) -> tzinfo:
    tzlocal.reload_localzone()
    return tzlocal.get_localzone()
