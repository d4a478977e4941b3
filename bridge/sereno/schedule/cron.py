"""A schedule in cron's notation, with five fields, or six if the first is seconds."""

import re
from datetime import datetime

from cronsim import CronSim, CronSimError

from sereno.schedule.timetable import WORKING_DAYS, Days, Part, Timetable, Unreadable
from sereno.text.catalogue import schedule_errors

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_SIZES = ((7, "d"), (12, " months"), (31, " days"), (24, "h"), (60, "m"), (60, "s"))  # from the last field


def looks_like(words: str) -> bool:
    numbers = re.fullmatch(r"[\d,/-]+(?: [\d,/-]+){3}(?: \S+){1,2}", words)
    return words in _SHORTHANDS or "*" in words or bool(numbers)


def read(words: str) -> Timetable:
    expression = _SHORTHANDS.get(words, re.sub(r"^cron:? ", "", words))
    if len(expression.split()) == 5:  # with six, a ? marks a dialect whose fields stand in other places
        expression = expression.replace(" ?", " *")
    expression = re.sub(r"([1-6]|mon|tue|wed|thu|fri|sat)-sun\b", r"\1-7", expression)  # as other crons allow
    if not expression.isascii():
        raise Unreadable(schedule_errors.BAD_CRON)
    for field, (size, unit) in zip(reversed(expression.split()), _SIZES, strict=False):
        for step in map(int, re.findall(r"/(\d+)", field)):
            if step > size:
                raise Unreadable(schedule_errors.CRON_STEP(size=size, step=step, unit=unit))
    try:
        next(CronSim(expression, datetime(2024, 1, 1)))
    except StopIteration:
        raise Unreadable(schedule_errors.NEVER) from None
    except CronSimError, ValueError:
        raise Unreadable(schedule_errors.BAD_CRON) from None
    return Timetable(cron=expression)


def as_parts(expression: str) -> list[Part]:
    """What cronsim made of it, to be put in words. With both kinds of day given, cron takes either."""
    read = CronSim(expression, datetime(2024, 1, 1))
    hours, minutes, seconds = (sorted(map(int, each)) for each in (read.hours, read.minutes, read.seconds))
    times = tuple(hour * 3600 + minute * 60 + second for hour in hours for minute in minutes for second in seconds)
    months = tuple(sorted(read.months)) if len(read.months) < 12 else ()
    plain = {(day - 1) % 7 for day in read.weekdays if isinstance(day, int)}
    weekdays = tuple(sorted(plain)) if len(plain) < 7 else ()
    nth = tuple(sorted((max(day[1], -1), (day[0] - 1) % 7) for day in read.weekdays if isinstance(day, tuple)))
    numbered = sorted(max(day, -1) for day in read.days if day != CronSim.LAST_WEEKDAY)
    dates = tuple(numbered) if len(numbered) < 31 else ()
    last = [Part(Days(WORKING_DAYS, months=months, places=(-1,)), times)] if CronSim.LAST_WEEKDAY in read.days else []
    if last and not dates:
        return last
    if read.day_and:
        return [Part(Days(weekdays, nth, dates, months), times), *last]
    return [Part(Days(dates=dates, months=months), times), Part(Days(weekdays, nth, months=months), times), *last]
