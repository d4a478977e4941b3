"""Cuts a schedule's tokens into phrases. Each token belongs to one, or the schedule is refused by that word."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from sereno.schedule import clock
from sereno.schedule.clock import Clock
from sereno.schedule.lexicon import DAY_TOKENS, MONTH_TOKENS, tokens
from sereno.schedule.timetable import WORKING_DAYS, Cycle, Days, Unit, Unreadable
from sereno.text.catalogue import schedule_errors
from sereno.text.times import YEARS


class Phrase(Struct, frozen=True):
    """What some words say. Most fill one of these."""

    days: tuple[Days, ...] = ()
    clocks: tuple[Clock, ...] = ()
    cycle: Cycle | None = None
    months: tuple[int, ...] = ()
    quarterly: bool = False
    step: float = 0.0
    past_the_hour: int = 0
    hours: tuple[int, int] | None = None  # the span in which a step counts
    day_part: str = ""
    not_on: tuple[int, ...] = ()
    not_in: tuple[int, ...] = ()
    count: int = 0
    start: float | None = None
    end: float | None = None
    joined: bool = False  # "and" or a comma comes before it
    has_every: bool = False


_DAY, _MONTH = f"(?:{'|'.join(DAY_TOKENS)}) ", f"(?:{'|'.join(MONTH_TOKENS)}) "
_DAYS = f"(?:weekend |weekday |(?:from |of )?{_DAY}(?:to |until ){_DAY}|{_DAY})"
_MONTHS = f"(?:(?:from |of )?{_MONTH}(?:to |until ){_MONTH}|(?:of )?{_MONTH})"
_ORDINALS = r"(?:#-?\d+ |second )(?:(?:and )+(?:on )?(?:#-?\d+ |second ))*"
_NUMBERS = r"\d\d? (?:(?:and )+(?:on )?\d\d? (?![ap]m |h ))*"
_CLOCK, _AT = clock.PATTERN, "(?:(?:to )?at )"
_SMALL_UNIT = "(?:h|m|s|days) "
_SECONDS = {"s": 1, "second": 1, "m": 60, "minute": 60, "h": 3600, "hour": 3600, "days": 86400}
_UNITS = "(day|week|month|year)"

Reader = Callable[[re.Match[str]], Phrase]
_READERS: list[tuple[str, Reader]] = []
_compiled = cache(re.compile)  # when first tried: all of them would slow each command's start


def _phrase(pattern: str) -> Callable[[Reader], Reader]:
    """The patterns are tried in the order in which they stand here. Of two on one function, the lower is first."""

    def register(reader: Reader) -> Reader:
        _READERS.append((pattern, reader))
        return reader

    return register


def read(words: str) -> list[Phrase]:
    found = tokens(words)
    text, position = "".join(f"{token.text} " for token in found), 0
    phrases: list[Phrase] = []
    while position < len(text):
        start = len(text) - len(re.sub("^(?:and )+", "", text[position:])) if phrases else position
        tried = ((_compiled(pattern).match(text, start), reader) for pattern, reader in _READERS)
        match, reader = next((each for each in tried if each[0]), (None, None))
        if match is None or reader is None:
            stuck = found[min(text.count(" ", 0, start), len(found) - 1)]
            raise Unreadable(schedule_errors.OUT_OF_PLACE(word=stuck.typed))
        phrases.append(replace(reader(match), joined=start > position, has_every=match[0].startswith("every")))
        position = match.end()
    return phrases


@_phrase(r"(?:(starting|from|of) (?:on |from )?|until (?:on )?)(\d{4}-\d\d-\d\d) ")
def _bound(match: re.Match[str]) -> Phrase:
    try:
        day = datetime.fromisoformat(match[2])
    except ValueError:
        raise Unreadable(schedule_errors.NEVER) from None
    if day.year not in YEARS:
        raise Unreadable(schedule_errors.NEVER)
    return (
        Phrase(start=day.timestamp())
        if match[1]
        else Phrase(end=day.replace(hour=23, minute=59, second=59).timestamp())
    )


@_phrase(f"(?:starting |from |until )(?:on |from |in )?(?:#?\\d\\d? (?:of )?)?{_MONTH}(?!to |until )")
def _bound_without_a_year(_: re.Match[str]) -> Phrase:
    raise Unreadable(schedule_errors.NEEDS_WHOLE_DATE)


@_phrase(r"(\d\d?) times ")
def _count(match: re.Match[str]) -> Phrase:
    return Phrase(count=int(match[1]) or -1)


@_phrase(f"(?:on )?(every )?({_ORDINALS})({_DAY}(?:(?:and )+{_DAY})*|weekday )(of (?:every )?month )?")
def _nth_weekday(match: re.Match[str]) -> Phrase:
    places = _ordinals(match[2])
    if match[1] and places == (2,) and not re.search("month|quarter|" + _MONTH, match.string):
        raise Unreadable(schedule_errors.EVERY_SECOND)
    if not all(place in range(1, 24 if match[3] == "weekday " else 6) or place == -1 for place in places):
        raise Unreadable(schedule_errors.NEVER)
    if match[3] == "weekday ":
        return Phrase((Days(WORKING_DAYS, places=places),))
    return Phrase((Days(nth_weekdays=tuple((place, day) for place in places for day in _weekdays(match[3]))),))


@_phrase(f"every (?:other |second ){_UNITS} (?!of )|every #([2-9]) {_UNITS} (?!of )")
def _every_other(match: re.Match[str]) -> Phrase:
    return Phrase(cycle=Cycle(Unit(match[1] or match[3]), int(match[2] or 2)))


@_phrase(f"(?:every |on )?other ({_DAY}(?:(?:and )+{_DAY})*|weekend )|biweekly (?:on |every )?({_DAY})(?!and {_DAY})")
def _every_other_weekday(match: re.Match[str]) -> Phrase:
    return Phrase((Days(_weekdays(match[1] or match[2])),), cycle=Cycle(Unit.WEEK, 2))


@_phrase(
    rf"(?:of )?every (?:(?:1 )?{_UNITS} |(\d{{1,3}}) {_UNITS}s (?!(?:and )?[\d.]+ (?:h|m|s) (?:and |$)))"
    "|of (week|month|year) "
)
def _cycle(match: re.Match[str]) -> Phrase:
    if not 1 <= int(match[2] or 1) <= 366:
        raise Unreadable(schedule_errors.BAD_STEP)
    return Phrase(cycle=Cycle(Unit(match[1] or match[3] or match[4]), int(match[2] or 1)))


@_phrase("(?:of every |of |every )quarter ")
def _quarter(_: re.Match[str]) -> Phrase:
    return Phrase(quarterly=True)


@_phrase(
    rf"every (?:(other )?(?:1 )?(hour|minute|second) |([\d.]+ {_SMALL_UNIT}(?:(?:and )?[\d.]+ {_SMALL_UNIT})*))"
    r"(?:at (?::(\d\d) |minute (\d\d?) |(\d\d?) (?:m )?past (?:hour )?))?"
)
def _step(match: re.Match[str]) -> Phrase:
    amounts = re.findall(r"([\d.]+) (\w+)", match[3]) if match[3] else [(2 if match[1] else 1, match[2])]
    sizes = [_SECONDS[unit] for _, unit in amounts]
    step, past = (
        round(sum(float(number) * _SECONDS[unit] for number, unit in amounts), 6),
        int(match[4] or match[5] or match[6] or 0),
    )
    if sizes != sorted(set(sizes), reverse=True) or not step or past > 59 or (past and step % 3600):
        raise Unreadable(schedule_errors.BAD_STEP)
    return Phrase(step=step, past_the_hour=past * 60)


@_phrase(f"except (?:on |in )?((?:{_DAYS}|{_MONTHS})(?:(?:and )*(?:{_DAYS}|{_MONTHS}))*)")
def _except(match: re.Match[str]) -> Phrase:
    return Phrase(not_on=_weekdays(match[1]), not_in=_months(match[1]))


@_phrase(f"(?:on )?(?:every )?(?:on )?(?:in )?({_DAYS}(?:(?:and )*(?:on )?{_DAYS})*)")
def _days_of_the_week(match: re.Match[str]) -> Phrase:
    return Phrase((Days(_weekdays(match[1])),))


@_phrase(rf"(?:on |every )?({_MONTH})(?:({_ORDINALS})(?!{_DAY})|({_NUMBERS})(?![ap]m |h |times ))")
def _month_and_date(match: re.Match[str]) -> Phrase:
    return Phrase((Days(dates=_dates(match[2] or match[3]), months=_months(match[1])),))


@_phrase(
    rf"(?:on )?(?:every )?(?:days? )?({_ORDINALS})(?:days? )?"
    rf"|(?:on )?(?:every )?days? ({_NUMBERS})(?![ap]m |h )|on ({_NUMBERS})(?![ap]m |h )"
    rf"|(?:every )?({_NUMBERS})(?=of (?:every )?month |(?:of )?{_MONTH})"
)
def _days_of_the_month(match: re.Match[str]) -> Phrase:
    if re.search("#-1|second", match[0]) and not re.search(f"day |month|quarter|{_MONTH}", match.string):
        raise Unreadable(schedule_errors.UNCLEAR_DAYS)  # as "last night"
    return Phrase((Days(dates=_dates(next(filter(None, match.groups())))),))


@_phrase(f"(?:in |of |every )?({_MONTHS}(?:(?:and )+{_MONTHS}(?!#|\\d\\d? (?![ap]m )))*)")
def _in_months(match: re.Match[str]) -> Phrase:
    return Phrase(months=_months(match[1]))


@_phrase(
    f"(?:between {_AT}?({_CLOCK})and |(?:from |of |starting )?(?:at )?({_CLOCK})(?:to |until )(?!at ))"
    f"(?:at )?({_CLOCK})"
)
@_phrase(f"(?:from |of )(?:at )?()({_CLOCK})(?:to |until |(?=at ))(?:at )?({_CLOCK})")
def _span_of_hours(match: re.Match[str]) -> Phrase:
    return Phrase(hours=clock.span(Clock.read(match[1] or match[2]), Clock.read(match[3])))


@_phrase(f"(?:starting |from ){_AT}?({_CLOCK})")
def _starting_at(match: re.Match[str]) -> Phrase:
    return Phrase(hours=(Clock.read(match[1]).seconds(), -1))


@_phrase(f"(every |in |at |of )?({'|'.join(part for part in clock.DAY_PARTS if part not in ('am', 'pm'))}) ")
def _day_part(match: re.Match[str]) -> Phrase:
    return Phrase(day_part=match[2], cycle=Cycle() if match[1] == "every " else None)


@_phrase(f"(?:{_AT}|every (?=\\d+(?::\\d\\d)? [ap]m |(?:0?[5-9]|[12]\\d):))?{_CLOCK}(?:(?:and )*{_AT}?{_CLOCK})*")
def _times(match: re.Match[str]) -> Phrase:
    clocks = tuple(_clocks(match))
    return Phrase(clocks=clocks, cycle=Cycle() if match[0].startswith("every") else None)


def _clocks(match: re.Match[str]) -> Iterator[Clock]:
    """A bare number is a time after "at", in a list of such, or if the schedule has no other."""
    items = list(re.finditer(f"((?:and )*)({_AT}?)({_CLOCK})", match[0].removeprefix("every ")))
    clocks = [Clock.read(item[3]) for item in items]
    in_a_list = match.string[: match.start()].endswith("and ") and re.search(r"#\d", match.string)  # of dates, perhaps
    alone = not (in_a_list or re.search(r"\d[:.h]\d| [ap]m |at \d", match.string))
    ends_the_list = not re.match(f"(?:on |every )?(?:{_DAY}|#|week).*(?:at |:\\d|[ap]m )", match.string[match.end() :])
    for place, (item, each) in enumerate(zip(items, clocks, strict=True)):
        follows_bare = place > 0 and bool(item[1]) and clocks[place - 1].is_bare
        runs_into_next = place + 1 < len(items) and not items[place + 1][1]
        if each.is_bare and (
            runs_into_next or not (item[2] or (follows_bare and ends_the_list) or (alone and not place))
        ):
            raise Unreadable(schedule_errors.OUT_OF_PLACE(word=each.typed))
        may_be_minutes = follows_bare and not item[2] and each.typed.isdigit() and each.hour % 5 == 0
        if may_be_minutes and len(items) == 2 and "to at" in match[0]:
            raise Unreadable(schedule_errors.UNCLEAR_TIME(time=each.typed))  # "a las 9 y 15" may be 09:15
        yield each


def _ordinals(text: str) -> tuple[int, ...]:
    return tuple(sorted({int(number) for number in re.findall(r"-?\d+", text.replace("second", "2"))}))


def _dates(text: str) -> tuple[int, ...]:
    dates = _ordinals(text)
    if not all(date == -1 or 1 <= date <= 31 for date in dates):
        raise Unreadable(schedule_errors.NEVER)
    return dates


def _weekdays(text: str) -> tuple[int, ...]:
    return _among(text.replace("weekend", "sat sun").replace("weekday", "mon to fri"), DAY_TOKENS)


def _months(text: str) -> tuple[int, ...]:
    return tuple(number + 1 for number in _among(text, MONTH_TOKENS))


def _among(text: str, names: list[str]) -> tuple[int, ...]:
    """The places in `names` that the text lists. A range may go round the end, as "fri to mon"."""
    name, found = "|".join(names), set[int]()
    for first, last in re.findall(rf"\b({name})\b(?: (?:to|until) ({name})\b)?", text):
        start = names.index(first)
        found |= {(start + step) % len(names) for step in range((names.index(last or first) - start) % len(names) + 1)}
    return tuple(sorted(found))
