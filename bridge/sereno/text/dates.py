"""Dates in words, in English or Spanish. dateutil reads them; this keeps it from guessing."""

import re
from collections.abc import Iterable
from datetime import datetime

from dateutil import parser

from sereno.text.times import AmbiguousDate, time_of_day
from sereno.text.vocabulary import MONTHS, WEEKDAYS, unaccented

_CLOCK = r"(?:^|[ t,])(\d{1,2}(?:[:h]\d\d(?::\d\d)?(?: ?[ap]\.? ?m\.?)?| ?[ap]\.? ?m\.?|h)|(?<=\d{4} )[\d.]{1,5})$"


_WEEKDAYS = [tuple(name for name in names if name != "mar") for names in WEEKDAYS]  # that is March
_WORDS = {
    "JUMP": [" ", ".", ",", "-", "/", "st", "nd", "rd", "th"],
    "MONTHS": MONTHS,
    "WEEKDAYS": _WEEKDAYS,
    **{unused: [] for unused in ("UTCZONE", "PERTAIN", "HMS", "AMPM")},
}
_Bilingual = type("_Bilingual", (parser.parserinfo,), _WORDS)  # which is how dateutil is given other words


def read_date(text: str) -> datetime:
    """Raises ValueError unless the text gives a year in full, a month and a day."""
    words = " ".join(re.sub(r"\b(?:de|del|of|at|the|el|a las?)\b|,", " ", unaccented(text[:80])).split())
    clock = re.search(_CLOCK, words) if len(re.findall(r"\w+", words)) > 3 or ":" in words else None
    date = words[: clock.start()] if clock else words
    numbers = re.findall(r"\d+", date)
    if len(text) > 80 or [len(number) for number in numbers if len(number) > 2] != [4] or len(numbers) > 3:
        raise ValueError(text)
    year_first = len(numbers[0]) == 4
    readings = {_read(date, day_first and not year_first, year) for day_first in (False, True) for year in (2000, 2004)}
    if len(readings) > 1:
        raise AmbiguousDate(text, max(readings).timestamp()) if len(numbers) == 3 else ValueError(text)
    hour, minute, second = time_of_day(clock[1] if clock else "0")
    when = readings.pop()
    if when.hour or when.minute or when.tzinfo:  # a stray number, which dateutil takes for a time
        raise ValueError(text)
    if any(_has(names, date) for day, names in enumerate(_WEEKDAYS) if day != when.weekday()):
        raise ValueError(text)
    return when.replace(hour=hour, minute=minute, second=second)


def _has(names: Iterable[str], text: str) -> bool:
    return not set(names).isdisjoint(re.findall(r"[a-z]+", text))


def _read(date: str, day_first: bool, year: int) -> datetime:
    """What the text leaves out is filled in differently for each `year`, so that the readings differ."""
    filler = datetime(year, 1, 1) if year == 2000 else datetime(year, 3, 15)
    try:
        return parser.parse(date, _Bilingual(), default=filler, dayfirst=day_first, ignoretz=True)
    except OverflowError:
        raise ValueError(date) from None
