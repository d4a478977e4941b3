"""A schedule as a calendar's RRULE. A day that the standard would take from a missing DTSTART is asked for."""

import math
import re
from datetime import UTC, datetime
from itertools import islice

from msgspec.structs import replace

from sereno.schedule.clock import USUAL_HOURS
from sereno.schedule.timetable import Cycle, Days, Part, Timetable, Unit, Unreadable
from sereno.text.catalogue import schedule_errors
from sereno.text.times import YEARS

_WEEKDAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
_UNITS = {"daily": Unit.DAY, "weekly": Unit.WEEK, "monthly": Unit.MONTH, "yearly": Unit.YEAR}
_SECONDS = {"hourly": 3600, "minutely": 60, "secondly": 1}
_RANGES = {
    "interval": (1, 366),
    "count": (1, 1000),
    "bymonth": (1, 12),
    "bymonthday": (-31, 31),
    "bysetpos": (-31, 31),
    "byhour": (0, 23),
    "byminute": (0, 59),
    "bysecond": (0, 59),
}


class _Rule:
    """The parts of a rule, each checked as it is asked for."""

    def __init__(self, words: str) -> None:
        if "tzid" in words:
            raise Unreadable(schedule_errors.TIME_ZONE)
        self.parts: dict[str, str] = {}
        for part in filter(None, re.split(r"[; ]|rrule:", words.replace(";value=date", "").replace(", ", ","))):
            name, _, value = re.sub(r"^dtstart:", "dtstart=", part).partition("=")
            if name in self.parts or not value or name not in (*_RANGES, "freq", "dtstart", "until", "byday", "wkst"):
                raise Unreadable(schedule_errors.BAD_RULE(part=part.upper()))
            self.parts[name] = value

    def wrong(self, name: str) -> Unreadable:
        return Unreadable(schedule_errors.BAD_RULE(part=f"{name}={self.parts.get(name, '')}".upper()))

    def numbers(self, name: str) -> tuple[int, ...]:
        texts, (least, most) = self.parts[name].split(",") if name in self.parts else [], _RANGES[name]
        if not all(re.fullmatch(r"[+-]?[0-9]{1,4}", text) and least <= int(text) <= most for text in texts):
            raise self.wrong(name)
        found = tuple(sorted(set(map(int, texts))))
        if (least < 0 and 0 in found) or (name in ("interval", "count") and len(found) > 1):
            raise self.wrong(name)
        return found

    def weekdays(self) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
        plain, nth = set(), set()
        for text in self.parts["byday"].split(",") if "byday" in self.parts else ():
            if not (found := re.fullmatch(rf"([+-]?[1-5])?({'|'.join(_WEEKDAYS)})", text)):
                raise self.wrong("byday")
            day = _WEEKDAYS.index(found[2])
            nth.add((int(found[1]), day)) if found[1] else plain.add(day)
        if plain and nth:
            raise self.wrong("byday")
        return tuple(sorted(plain)), tuple(sorted(nth))

    def moment(self, name: str) -> datetime | None:
        if name not in self.parts:
            return None
        text = self.parts[name]
        try:
            when = datetime.strptime(text.removesuffix("z"), "%Y%m%dt%H%M%S" if "t" in text else "%Y%m%d")
        except ValueError:
            raise self.wrong(name) from None
        if when.year not in YEARS:
            raise self.wrong(name)
        local = datetime.fromtimestamp(when.replace(tzinfo=UTC).timestamp()) if text.endswith("z") else when
        if name == "dtstart" and local != when:  # some task tools mark a local time so, and a calendar means UTC
            raise Unreadable(schedule_errors.TIME_ZONE)
        return local if "t" in text or name == "dtstart" else local.replace(hour=23, minute=59, second=59)


def read(words: str) -> Timetable:
    rule = _Rule(words)
    frequency, start, until = rule.parts.get("freq", ""), rule.moment("dtstart"), rule.moment("until")
    [interval] = rule.numbers("interval") or [1]
    if frequency in _SECONDS:
        timetable = _within_the_day(rule, _SECONDS[frequency], interval, start)
    elif frequency in _UNITS:
        if rule.parts.get("wkst", "mo") not in _WEEKDAYS:
            raise rule.wrong("wkst")
        cycle = Cycle(
            _UNITS[frequency], interval, start and start.date(), _WEEKDAYS.index(rule.parts.get("wkst", "mo"))
        )
        timetable = Timetable((Part(_days(rule, cycle.unit, start), _times(rule, start)),), cycle=cycle)
    else:
        raise rule.wrong("freq")
    timetable = replace(timetable, start=start.timestamp() if start else -math.inf)
    timetable = replace(timetable, end=until.timestamp() if until else math.inf)
    if "count" not in rule.parts:
        return timetable
    if start is None:
        raise Unreadable(schedule_errors.RULE_NEEDS(part="DTSTART"))
    if not all(part.days.ever_come for part in timetable.parts):
        raise Unreadable(schedule_errors.NEVER)
    return replace(timetable, end=max(islice(timetable.after(timetable.start - 1), *rule.numbers("count")), default=0))


def _days(rule: _Rule, unit: Unit, start: datetime | None) -> Days:
    (weekdays, nth), dates, months = rule.weekdays(), rule.numbers("bymonthday"), rule.numbers("bymonth")
    by_month = unit is Unit.MONTH or (unit is Unit.YEAR and len(months) == 1)
    if nth and not (by_month or (unit is Unit.YEAR and months)):
        raise rule.wrong("byday")
    if "bysetpos" in rule.parts and (not by_month or len(_times(rule, start)) > 1):
        raise rule.wrong("bysetpos")
    if unit is not Unit.DAY and not (weekdays or nth or dates):
        if start is None:
            raise Unreadable(schedule_errors.RULE_NEEDS(part="BYDAY" if unit is Unit.WEEK else "BYMONTHDAY"))
        weekdays, dates = ((start.weekday(),), ()) if unit is Unit.WEEK else ((), (start.day,))
        months = months or ((start.month,) if unit is Unit.YEAR else ())
    return Days(weekdays, nth, dates, months, rule.numbers("bysetpos"))


def _times(rule: _Rule, start: datetime | None) -> tuple[int, ...]:
    if "byhour" not in rule.parts and "t" not in rule.parts.get("dtstart", ""):
        if "byminute" in rule.parts or "bysecond" in rule.parts:
            raise Unreadable(schedule_errors.RULE_NEEDS(part="BYHOUR"))
        return (USUAL_HOURS[""] * 3600,)
    start = start or datetime.min
    hours, minutes = rule.numbers("byhour") or [start.hour], rule.numbers("byminute") or [start.minute]
    seconds = rule.numbers("bysecond") or [start.second]
    return tuple(hour * 3600 + minute * 60 + second for hour in hours for minute in minutes for second in seconds)


def _within_the_day(rule: _Rule, size: int, interval: int, start: datetime | None) -> Timetable:
    """Hourly or finer. Unless it is a bare interval, its step must divide the day, so that every day is alike."""
    if start is None and not any(name.startswith("by") for name in rule.parts):
        return Timetable.every(size * interval)
    if 86400 % (size * interval):
        raise rule.wrong("interval")
    first = start or datetime.min
    allowed = []
    for name, field_size, own in (
        ("byhour", 3600, first.hour),
        ("byminute", 60, first.minute),
        ("bysecond", 1, first.second),
    ):
        allowed.append(rule.numbers(name) or (range(24 if name == "byhour" else 60) if field_size >= size else [own]))
    offset = (first.hour * 3600 + first.minute * 60 + first.second) // size
    every = (
        hour * 3600 + minute * 60 + second for hour in allowed[0] for minute in allowed[1] for second in allowed[2]
    )
    times = tuple(moment for moment in every if (moment // size - offset) % interval == 0)
    if not times:
        raise Unreadable(schedule_errors.NEVER)
    return Timetable((Part(_days(rule, Unit.DAY, start), times),))
