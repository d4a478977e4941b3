"""A schedule means what was typed, or is refused by name."""

import re
import time
from calendar import monthrange
from datetime import date, datetime, timedelta

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sereno.schedule.parse import parse_schedule
from sereno.schedule.timetable import Unreadable

START = datetime(2030, 1, 3, 12)  # a Thursday


def slots(words, count):
    timetable = parse_schedule(words).counted_from(START.timestamp() + 1)
    return [datetime.fromtimestamp(slot) for slot in timetable.upcoming(START.timestamp(), count)]


@pytest.fixture(autouse=True, scope="module")
def _without_clock_changes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("every 7 days starting 2030-02-04", "02-04 00:00, 02-11 00:00, 02-18 00:00"),
        ("run every 2 days starting 2030-02-04", "02-04 00:00, 02-06 00:00, 02-08 00:00"),
        ("every 2 days at 09:00", "01-04 09:00, 01-06 09:00, 01-08 09:00"),
        ("el día 1 a las 09:00", "02-01 09:00, 03-01 09:00, 04-01 09:00"),
        ("cada día 5 a las 9", "01-05 09:00, 02-05 09:00, 03-05 09:00"),
        ("every 6h on weekends", "01-05 00:00, 01-05 06:00, 01-05 12:00"),
        ("mon 09:00, fri 17:00", "01-04 17:00, 01-07 09:00, 01-11 17:00"),
        ("every friday night at 11pm", "01-04 23:00, 01-11 23:00, 01-18 23:00"),
        ("every night at 11", "01-03 23:00, 01-04 23:00, 01-05 23:00"),
        ("first monday 09:00", "01-07 09:00, 02-04 09:00, 03-04 09:00"),
        ("last day of month 18:00", "01-31 18:00, 02-28 18:00, 03-31 18:00"),
        ("last business day of the month", "01-31 09:00, 02-28 09:00, 03-29 09:00"),
        ("every 2 weeks on friday 17:00", "01-04 17:00, 01-18 17:00, 02-01 17:00"),
        ("every other friday 17:00 starting 2030-01-11", "01-11 17:00, 01-25 17:00, 02-08 17:00"),
        ("every 1h30m", "01-03 13:30, 01-03 15:00, 01-03 16:30"),
        ("every 9am", "01-04 09:00, 01-05 09:00, 01-06 09:00"),
        ("todos los lunes a las 8 de la tarde", "01-07 20:00, 01-14 20:00, 01-21 20:00"),
        ("todos los días de la semana a las 9 y 30", "01-04 09:30, 01-05 09:30, 01-06 09:30"),
        ("every morning at 8 and evening at 6", "01-03 18:00, 01-04 08:00, 01-04 18:00"),
        ("0 9 ? * 5-sun", "01-04 09:00, 01-05 09:00, 01-06 09:00"),
        ("el once de cada mes", "01-11 09:00, 02-11 09:00, 03-11 09:00"),
        ("daily at 9am on the hour", "01-04 09:00, 01-05 09:00, 01-06 09:00"),
        ("lunes alternos, a las 9", "01-07 09:00, 01-21 09:00, 02-04 09:00"),
        ("daily at half past six in the evening", "01-03 18:30, 01-04 18:30, 01-05 18:30"),
        ("Sunday evening", "01-06 18:00, 01-13 18:00, 01-20 18:00"),
        ("every 4h from 9 to 5 on weekdays", "01-03 13:00, 01-03 17:00, 01-04 09:00"),
        ("daily 9am until 2030-01-05", "01-04 09:00, 01-05 09:00"),
        ("RRULE:FREQ=MONTHLY;BYDAY=-1FR;BYHOUR=8;BYMINUTE=30", "01-25 08:30, 02-22 08:30, 03-29 08:30"),
        ("DTSTART:20300101T070000 RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=3", "01-15 07:00, 01-29 07:00"),
    ],
)
def test_it_is_read(words, expected):
    assert ", ".join(f"{slot:%m-%d %H:%M}" for slot in slots(words, 3)) == expected


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("weekly 09:00", "which day of the week"),
        ("laborables de 9 a 17", "not how often"),
        ("*/90 * * * *", "every 90m"),
        ("every mondya at 9", "monday"),
        ("daily 09:00 UTC", "zone"),
        ("mon 9am, fri", "no time of day"),
        ("daily at 2 and 5pm", "2"),
        ("twice a day at 9am", "2"),
        ("cada día 5", "days"),
        ("last day of the week 5pm", "day of the week"),
        ("daily 9am from march", "whole date"),
        ("every monday and every other friday at 9", "days"),
        ("every 6 months on jan 1 at 9", "days"),
        ("diario a las 7 y 10 de la mañana", "10"),
        ("0 9 * * ? *", "five fields"),
        ("domingos a medianoche", "midnight"),
        ("once on friday", "once"),
        ("last night", "days"),
        ("mar 15", "days"),
        ("monthly on the 1st and 18", "18"),
        ("weekdays evening and weekends", "no time of day"),
        ("FREQ=WEEKLY;BYHOUR=9", "BYDAY"),
        ("daily 9am " * 40, "300"),
    ],
)
def test_it_is_refused_by_name(words, named):
    with pytest.raises(Unreadable, match=re.escape(named)):
        parse_schedule(words)


# A model of a schedule is which dates it takes and at which times, with its words in each language.

WEEKDAYS = [
    pair.split()
    for pair in re.split(
        ", ",
        "monday lunes, tuesday martes, wednesday miércoles, thursday jueves, friday viernes, saturday sábado, "
        "sunday domingo",
    )
]
NTH = {1: ("first", "primer"), 2: ("second", "segundo"), 3: ("third", "tercer"), -1: ("last", "último")}
MONTHS = {3: ("march", "marzo"), 7: ("july", "julio"), 11: ("november", "noviembre")}


def listed(items, conjunction):
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def length_of_month(day):
    return monthrange(day.year, day.month)[1]


@st.composite
def days(draw):
    day, other = draw(st.lists(st.integers(0, 6), min_size=2, max_size=2, unique=True))
    some = sorted(draw(st.sets(st.integers(0, 6), min_size=1, max_size=4)))
    number, nth, month = draw(st.integers(4, 20)), draw(st.sampled_from(list(NTH))), draw(st.sampled_from(list(MONTHS)))
    (english, spanish), span = WEEKDAYS[day], [(day + step) % 7 for step in range((other - day) % 7 + 1)]

    def is_nth(each):
        place = (each.day + 6) // 7 if nth > 0 else -((length_of_month(each) - each.day) // 7 + 1)
        return (each.weekday(), place) == (day, nth)

    choices = [
        (lambda _: True, "every day", "todos los días"),
        (lambda each: each.weekday() < 5, "on weekdays", "entre semana"),
        (lambda each: each.weekday() > 4, "weekends", "los fines de semana"),
        (lambda each: each.weekday() != day, f"daily except {english}", f"a diario salvo el {spanish}"),
        (
            lambda each: each.weekday() in some,
            "every " + listed([WEEKDAYS[each][0] for each in some], "and"),
            "cada " + listed([WEEKDAYS[each][1] for each in some], "y"),
        ),
        (
            lambda each: each.weekday() in span,
            f"{english} to {WEEKDAYS[other][0]}",
            f"de {spanish} a {WEEKDAYS[other][1]}",
        ),
        (lambda each: each.day == number, f"monthly on the {number}th", f"el día {number} de cada mes"),
        (lambda each: each.day == length_of_month(each), "the last day of the month", "el último día del mes"),
        (is_nth, f"the {NTH[nth][0]} {english} of the month", f"el {NTH[nth][1]} {spanish} de cada mes"),
        (
            lambda each: (each.month, each.day) == (month, number),
            f"every year on {MONTHS[month][0]} {number}th",
            f"cada año el {number} de {MONTHS[month][1]}",
        ),
    ]
    return draw(st.sampled_from(choices))


@st.composite
def times(draw):
    minutes = sorted(draw(st.sets(st.integers(0, 287).map(lambda step: step * 5), min_size=1, max_size=3)))
    padded = [f"{each // 60:02}:{each % 60:02}" for each in minutes]
    twelve = [f"{(each // 60 - 1) % 12 + 1}:{each % 60:02}{'am' if each < 720 else 'pm'}" for each in minutes]
    step, first, hours = draw(st.integers(1, 4)), draw(st.integers(0, 9)), draw(st.integers(4, 13))
    span = f"{first:02}:00", f"{first + hours:02}:00"
    choices = [
        (minutes, f"at {listed(padded, 'and')}", f"a las {listed(padded, 'y')}"),
        (minutes, f"at {listed(twelve, 'and')}", f"a las {listed(twelve, 'y')}"),
        (
            range(first * 60, (first + hours) * 60 + 1, step * 60),
            f"every {step}h between {span[0]} and {span[1]}",
            f"cada {step} horas de {span[0]} a {span[1]}",
        ),
    ]
    return draw(st.sampled_from(choices))


def moments(takes, minutes):
    every_day = (START.date() + timedelta(days=number) for number in range(6 * 366))
    midnights = (datetime(day.year, day.month, day.day) for day in every_day if takes(day))
    return (at for midnight in midnights for each in minutes if (at := midnight + timedelta(minutes=each)) > START)


@st.composite
def schedules(draw):
    """The first five slots, and the words in English and in Spanish."""
    (takes, *day_words), (minutes, *time_words) = draw(days()), draw(times())
    kind = draw(st.sampled_from(["plain", "plain", "times first", "cycle", "two clauses"]))
    day, other = draw(st.lists(st.integers(0, 6), min_size=2, max_size=2, unique=True))
    expected = None
    if kind == "cycle":
        length, in_weeks = draw(st.integers(2, 5)), draw(st.booleans())
        first: date = next(moments(lambda each: not in_weeks or each.weekday() == day, minutes)).date()
        expected = moments(lambda each: (each - first).days % (length * (7 if in_weeks else 1)) == 0, minutes)
        weeks = [f"every {length} weeks on {WEEKDAYS[day][0]}", f"cada {length} semanas el {WEEKDAYS[day][1]}"]
        day_words = weeks if in_weeks else [f"every {length} days", f"cada {length} días"]
    elif kind == "two clauses":
        later, *later_words = draw(times())
        both = (moments(lambda each, d=d: each.weekday() == d, m) for d, m in ((day, minutes), (other, later)))
        expected = iter(sorted(next(each) for each in both for _ in range(5)))
        day_words = WEEKDAYS[day]
        time_words = [f"{time_words[n]}, {WEEKDAYS[other][n]} {later_words[n]}" for n in (0, 1)]
    expected = expected or moments(takes, minutes)
    pairs = (
        zip(time_words, day_words, strict=True) if kind == "times first" else zip(day_words, time_words, strict=True)
    )
    return [next(expected) for _ in range(5)], *map(" ".join, pairs)


@given(schedules())
def test_a_model_worded_in_either_language_gives_its_own_slots(schedule):
    expected, english, spanish = schedule
    assert slots(english, 5) == expected
    assert slots(spanish, 5) == expected


STRAYS = ["roughly", "please", "tomorrow", "or", "twice", "past", "until", "from", "casi", "mes", "utc"]


@given(schedules(), st.integers(1, 2), st.integers(0, 30), st.sampled_from(STRAYS) | st.integers(0, 99).map(str))
def test_a_stray_number_or_word_never_changes_the_slots_in_silence(schedule, language, place, stray):
    words = schedule[language].split()
    place %= len(words) + 1
    changed = " ".join([*words[:place], stray, *words[place:]])
    assume(not re.search(r"todos (los días )?\d", changed))  # there a number is no stray: "todos los días 5" is monthly
    try:
        found = slots(changed, 5)
    except Unreadable:
        return
    assert found == schedule[0], changed


def test_days_from_both_ends_of_a_quarter_are_refused():
    with pytest.raises(Unreadable):
        parse_schedule("first and last day of the quarter at 9")
