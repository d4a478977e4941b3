"""A schedule's `schedule`: cron, or words in either language."""

import heapq
import re
import time
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from itertools import count

from cronsim import CronSim, CronSimError
from msgspec import Struct

from sereno.text import times
from sereno.text.times import DAY, HOUR
from sereno.text.vocabulary import unaccented

_DAYS = (
    "sunday domingos",
    "monday lunes",
    "tuesday martes",
    "wednesday miercoles",
    "thursday jueves",
    "friday viernes",
    "saturday sabados",
)
_GROUPS = {
    "daily nightly day days night diario diaria diariamente dia dias noche noches": range(7),
    "weekday weekdays workday workdays laborable laborables": range(1, 6),
    "weekend weekends finde findes": (0, 6),
}
_PHRASES = {
    r"(?:dias? )?entre semana|dias? (?:laborables?|habiles?)": "weekdays",
    r"fin(?:es)? de semana": "weekends",
    r"\bnoon\b|\bmediodia\b": "12:00",
    r"\bmidnight\b|\bmedianoche\b": "00:00",
    r"(?<=[a-z]) ?(?:-|–| to | a ) ?(?=(?!las?\b)[a-z])": "-",
    r"\b(?:every|each|cada|todos|todas|los|las?|el|at|on|a|and|y|de|weekly|semanal)\b(?!\.)|[,;&]": " ",
}
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


class Timetable(Struct, frozen=True):
    crons: tuple[str, ...] = ()
    period: int = 0  # for an interval that cron cannot say

    @property
    def follows_the_zone(self) -> bool:
        """False for an interval, and for whatever comes round in every hour."""
        return any(cron.split()[-4] != "*" for cron in self.crons)

    def after(self, moment: float) -> Iterator[float]:
        """The slots later than `moment`. A daily time comes once on both clock-change nights."""
        if self.period:
            yield from map(float, count((int(moment) // self.period + 1) * self.period, self.period))
        start = datetime.fromtimestamp(moment, _zone(time.tzname, time.timezone))
        for slot in heapq.merge(*(map(datetime.timestamp, CronSim(cron, start)) for cron in self.crons)):
            if slot > moment:
                yield (moment := slot)

    def next(self, moment: float) -> float:
        return next(self.after(moment), float("inf"))

    def latest(self, since: float, now: float) -> float:
        """The last slot up to `now`, given that there is one after `since`."""
        reach = 1.0
        while self.next(start := max(since, now - reach)) > now:
            reach *= 8
        slots = self.after(start)
        last = next(slots)
        while (slot := next(slots, now + 1)) <= now:
            last = slot
        return last


@lru_cache(4)
def _zone(*_this_process: object) -> tzinfo:
    import tzlocal

    tzlocal.reload_localzone()
    return tzlocal.get_localzone()


@lru_cache(1024)
def parse_schedule(text: str) -> Timetable:
    """Raises ValueError for what it cannot read, and for what would never come round."""
    words = " ".join(unaccented(text[:300]).strip("“”‘’`. ").split())
    words = _SHORTHANDS.get(words, words)
    if len(text) > 300:
        raise ValueError(text)
    if re.fullmatch(r"[\d*][\d*,/-]*(?: [\d*][\d*,/-]*)(?: [a-z\d*,/#-]+){3,4}", words, re.ASCII):
        return _checked(words)
    if interval := re.fullmatch(r"(?:every|cada) ([\d.,]*) ?([a-z]+)", words):
        return _every(times.duration(f"{interval[1] or 1}{interval[2]}"))
    for phrase, meaning in _PHRASES.items():
        words = re.sub(phrase, meaning, words)
    clocks = [times.time_of_day(found[0]) for found in re.finditer(times.TIME_OF_DAY, words)]
    days = {day for word in re.sub(times.TIME_OF_DAY, " ", words).split() for day in _days(word)}
    if not clocks or any(second for _, _, second in clocks) or not (days or ":" in words):
        raise ValueError(text)
    weekdays = ",".join(map(str, sorted(days))) or "*"
    return Timetable(tuple(f"{minute} {hour} * * {weekdays}" for hour, minute, _ in clocks))


def _checked(cron: str) -> Timetable:
    try:
        next(CronSim(cron, datetime(2024, 1, 1)))
    except (CronSimError, StopIteration):
        raise ValueError(cron) from None
    return Timetable((cron,))


def _every(seconds: float) -> Timetable:
    if not 1 <= seconds <= 366 * DAY or seconds % 1:
        raise ValueError(seconds)
    if seconds % HOUR == 0 and DAY % seconds == 0:  # from local midnight
        return Timetable(
            (f"0 {'*' if seconds == HOUR else ','.join(map(str, range(0, 24, int(seconds // HOUR))))} * * *",)
        )
    return Timetable(period=int(seconds))


def _days(word: str) -> list[int]:
    for names, days in _GROUPS.items():
        if word in names.split():
            return list(days)
    first, dash, last = word.partition("-")
    start, end = _day(first), _day(last if dash else first)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    stem = word.rstrip(".")
    for number, names in enumerate(_DAYS):
        if len(stem) >= 3 and any(f"{name}s".startswith(stem) for name in names.split()):
            return number
    raise ValueError(word)
