"""Says how a schedule was understood, in plain words."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from sereno.schedule import cron
from sereno.schedule.timetable import Days, Part, Timetable, Unit
from sereno.text import times
from sereno.text.catalogue import schedule_words as words
from sereno.text.message import Message, Text, joined
from sereno.text.vocabulary import MONTHS, WEEKDAYS

_NTH = {1: words.FIRST, 2: words.SECOND, 3: words.THIRD, 4: words.FOURTH, 5: words.FIFTH, -1: words.LAST}
_CYCLES = {
    Unit.DAY: words.EVERY_N_DAYS,
    Unit.WEEK: words.EVERY_N_WEEKS,
    Unit.MONTH: words.EVERY_N_MONTHS,
    Unit.YEAR: words.EVERY_N_YEARS,
}
_ACCENTS = {"miercoles": "miércoles", "sabado": "sábado"}


@lru_cache(256)
def describe(timetable: Timetable) -> Message:
    cycle, parts = timetable.cycle, cron.as_parts(timetable.cron) if timetable.cron else timetable.parts
    if timetable.period:
        text = words.EVERY(span=_span(timetable.period))
    elif cycle.unit is Unit.DAY and cycle.length > 1 and [part.days for part in parts] == [Days()]:
        text = joined([words.DAYS_APART(count=cycle.length), _times(parts[0].times)])
    else:
        text = joined(map(_part, parts), "; ")
        text = _CYCLES[cycle.unit](slots=text, count=cycle.length) if cycle.length > 1 else text
    if timetable.start > -math.inf:
        text = words.STARTING(slots=text, day=times.day(timetable.start))
    return words.UNTIL(slots=text, day=times.day(timetable.end)) if timetable.end < math.inf else text


def listed(items: Sequence[Text]) -> Text:
    return words.AND(first=joined(items[:-1], ", "), last=items[-1]) if len(items) > 1 else items[0]


def _part(part: Part) -> Message:
    days = _days(part.days)
    steps = _times(part.times).english == words.EVERY_BETWEEN.english
    if part.days.months:
        return joined(
            [words.IN_MONTHS(days=days, months=_names(MONTHS, [n - 1 for n in part.days.months])), _times(part.times)],
            ", ",
        )
    return joined([days, _times(part.times)], ", " if steps else " ")


def _days(days: Days) -> Text:
    by_week: list[Text] = [words.EVERY_WEEKDAY(days=_names(WEEKDAYS, days.weekdays))] if days.weekdays else []
    by_week += [words.ON_NTH(nth=_nth(place), day=_names(WEEKDAYS, [day])) for place, day in days.nth_weekdays]
    counted = [str(date) for date in days.dates if date > 0]
    by_date: list[Text] = [words.ON_DATES(days=listed(counted))] if counted else []
    by_date += [
        words.ON_LAST_DAY if date == -1 else words.ON_DAY_FROM_END(day=-date) for date in days.dates if date < 0
    ]
    text = listed(by_date or by_week or [words.EVERY_DAY])
    text = words.IF_ALSO(days=text, other=listed(by_week)) if by_date and by_week else text
    return words.ON_NTH_OF_THESE(nth=listed(list(map(_nth, days.places))), days=text) if days.places else text


def _nth(place: int) -> Message:
    return _NTH.get(place) or words.NUMBERED(number=place)


def _names(table: list[tuple[str, ...]], numbers: Sequence[int]) -> Text:
    names = [Message(table[number][0].title(), _ACCENTS.get(table[number][1], table[number][1])) for number in numbers]
    in_a_row = len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1
    return words.RANGE(first=names[0], last=names[-1]) if in_a_row else listed(names)


def _times(moments: Sequence[int]) -> Message:
    gaps, first, last = {b - a for a, b in pairwise(moments)}, _clock(moments[0]), _clock(moments[-1])
    if len(moments) > 4 and len(gaps) == 1:
        return words.EVERY_BETWEEN(span=_span(gaps.pop()), first=first, last=last)
    if len(moments) > 12:
        return words.TIMES_A_DAY(count=len(moments), first=first, last=last)
    return words.AT(times=listed(list(map(_clock, moments))))


def _clock(moment: int) -> str:
    return f"{moment // 3600:02}:{moment // 60 % 60:02}" + (f":{moment % 60:02}" if moment % 60 else "")


def _span(seconds: int) -> str:
    amounts = (seconds // 86400, "d"), (seconds // 3600 % 24, "h"), (seconds // 60 % 60, "min"), (seconds % 60, "s")
    return " ".join(f"{amount} {unit}" for amount, unit in amounts if amount)
