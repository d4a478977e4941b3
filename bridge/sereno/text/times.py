"""Moments and durations. In memory both are seconds; on a card, moments are local time."""

import re
import time
from collections.abc import Iterable
from datetime import datetime, tzinfo
from functools import lru_cache

from msgspec import Struct

from sereno.text.vocabulary import unaccented
lazy from sereno.text.dates import read_date

HOUR = 3600.0
DAY = 24 * HOUR
YEARS = range(1971, 3000)  # a date outside these is a slip
WIDEST_ZONE_GAP = 26 * HOUR  # a local time further ahead than this was not written in another zone

Span = tuple[float, float]  # its start and its end

_UNITS = {
    unit: seconds
    for seconds, units in (
        (0.001, "ms"),
        (1.0, "s sec secs second seconds seg segundo segundos"),
        (60.0, "m min mins minute minutes minuto minutos"),
        (HOUR, "h hr hrs hour hours hora horas"),
        (DAY, "d day days dia dias"),
    )
    for unit in units.split()
}
TIME_OF_DAY = r"(\d{1,2})(?:[:.h](\d\d)(?::(\d\d))?)? ?(?:([ap])\.? ?m\.?|h)?"


class Now(Struct, frozen=True):
    """Both clocks. `awake` stands still while the machine sleeps, and is shared by its processes."""

    wall: float
    awake: float

    @classmethod
    def read(cls) -> Now:
        return cls(time.time(), time.monotonic())

    def slept_since(self, earlier: Now) -> float:
        """The wall clock gains on the awake one by just as long as the machine slept. A few seconds are no sleep."""
        gain = (self.wall - earlier.wall) - (self.awake - earlier.awake)
        return gain if earlier.wall and gain > 5 else 0.0


class AmbiguousDate(ValueError):
    """Its day and its month could be either way round."""

    def __init__(self, text: str, latest: float | None = None) -> None:
        super().__init__(text)
        self.latest = latest  # of its readings


def duration(text: str) -> float:
    words = unaccented(text).strip().replace(",", ".")
    part = r"(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9}) ?([a-z]+) ?"
    if words == "0":
        return 0.0
    parts = re.findall(part, words) if re.fullmatch(f"(?:{part}){{1,4}}", words) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(text)
    return sum(float(number) * _UNITS[unit] for number, unit in parts)


def time_of_day(text: str) -> tuple[int, int, int]:
    found = re.fullmatch(TIME_OF_DAY, text.strip().lower())
    if not found:
        raise ValueError(text)
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if hour > (12 if found[4] else 23) or minute > 59 or second > 59:
        raise ValueError(text)
    if found[4]:
        hour = hour % 12 + (12 if found[4] == "p" else 0)
    return hour, minute, second


def moment(text: str) -> float:
    """A date, with or without a time, as people and programs spell it."""
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        when = read_date(text)
    if when.year not in YEARS:
        raise ValueError(text)
    return when.timestamp()


def iso(at: float) -> str:
    """As Obsidian writes it. Only the hour that a clock change repeats needs an offset."""
    local = datetime.fromtimestamp(int(at))
    return (local.astimezone() if local.fold else local).isoformat()


def minute(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def near(at: float, now: float) -> str:
    """With its date only if that is not today's."""
    return minute(at).removeprefix(day(now) + " ")


def start_of_month(at: float) -> float:
    return midnight(at, days=1 - datetime.fromtimestamp(at).day)


def as_logged(at: float) -> float:
    """What a log line of that moment reads back as: its minute, and in a repeated hour the first of the two."""
    return datetime.fromtimestamp(at).replace(second=0, microsecond=0, fold=0).timestamp()


def day(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at))


def midnight(at: float, days: int = 0) -> float:
    """The start of the local day, or of one that many days later."""
    return datetime.fromordinal(datetime.fromtimestamp(at).toordinal() + days).timestamp()


def zoned(at: float) -> datetime:
    """For JSON, where a reader may be in another zone."""
    second = int(at)
    return datetime.fromtimestamp(second, _offset(second // 900, time.tzname))


@lru_cache(4096)
def _offset(quarter_hour: int, _zone: tuple[str, str]) -> tzinfo | None:
    return datetime.fromtimestamp(quarter_hour * 900).astimezone().tzinfo


def span(seconds: float) -> str:
    """A length of time that reads the same in both languages. Hours run from one to 99."""
    for limit, size, unit in ((60, 1, "s"), (HOUR, 60, "min"), (100 * HOUR, HOUR, "h")):
        if seconds < limit:
            return f"{max(0, int(seconds // size))} {unit}"
    return f"{int(seconds // DAY)} d"


def covered(spans: Iterable[Span], start: float, end: float) -> float:
    """How much of the time from `start` to `end` lies in any of the spans, which may overlap."""
    total = 0.0
    for first, last in sorted(spans):
        total += max(0.0, min(last, end) - max(first, start))
        start = max(start, last)
    return total


def is_far_ahead(moment: float, now: float) -> bool:
    """Only a wrong clock, or a slip of the hand, writes such a time."""
    return moment > now + WIDEST_ZONE_GAP
