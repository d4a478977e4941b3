"""Puts a schedule's phrases together. A clause is days with their own times, as each half of "mon 9am, fri 5pm"."""

import math
import re
from collections.abc import Iterable

from msgspec.structs import replace

from sereno.schedule import clock
from sereno.schedule.phrases import Phrase
from sereno.schedule.timetable import Cycle, Days, Part, Timetable, Unit, Unreadable
from sereno.text.catalogue import schedule_errors
from sereno.text.times import DAY


def assemble(phrases: list[Phrase], typed: str) -> Timetable:
    start, end = _only(each.start for each in phrases), _only(each.end for each in phrases)
    clauses = [_Clause(group, typed) for group in _grouped([each for each in phrases if not (each.start or each.end)])]
    if not clauses:
        raise Unreadable(schedule_errors.EMPTY)
    first, *others = clauses
    if not others and (seconds := first.bare_interval()):
        timetable = Timetable.every(seconds)
        if start and timetable.period and not seconds % DAY:  # whole days count from the date that is given
            timetable = Timetable((Part(Days(), (0,)),), cycle=Cycle(Unit.DAY, int(seconds // DAY)))
    else:
        if not others:
            first.assume_a_time()
        _check_together(clauses)
        for before, clause in zip(clauses, others, strict=False):
            clause.inherit(before)
        parts = tuple(part for clause in clauses for part in clause.parts())
        _check_count(first, parts)
        timetable = Timetable(parts, cycle=first.cycle if first.cycle and first.cycle.length > 1 else Cycle())
    if start and end and end < start:
        raise Unreadable(schedule_errors.NEVER)
    return replace(timetable, start=start or -math.inf, end=end or math.inf)


def _grouped(phrases: list[Phrase]) -> list[list[Phrase]]:
    """A new clause begins where the days or the times come a second time, or after "and" once both are given."""
    groups: list[list[Phrase]] = []
    for phrase in phrases:
        group = groups[-1] if groups else []
        has_days, has_times = any(each.days for each in group), any(each.clocks or each.step for each in group)
        is_whole = has_times and (has_days or any(each.cycle or each.day_part or each.step for each in group))
        last = next((each for each in reversed(group) if each.days or each.clocks or each.step), Phrase())
        if phrase.clocks or phrase.step:
            begins = has_times and not (phrase.clocks and group[-1].clocks)
        elif phrase.days:
            begins = not last.days and has_times and (has_days or (phrase.joined and is_whole and not last.step))
        else:
            begins = bool(phrase.cycle or phrase.day_part) and phrase.joined and is_whole and not last.days
        if begins or not groups:
            groups.append([])
        groups[-1].append(phrase)
    return groups


def _only[T](values: Iterable[T | None]) -> T | None:
    """The one value that is given, if any is."""
    given = list(dict.fromkeys(filter(None, values)))
    if len(given) > 1:
        raise Unreadable(schedule_errors.UNCLEAR_DAYS)
    return given[0] if given else None


class _Clause:
    def __init__(self, phrases: list[Phrase], typed: str) -> None:
        self.phrases, self.typed = phrases, typed
        self.clocks = [each for phrase in phrases for each in phrase.clocks]
        self.step = _only(each.step for each in phrases) or 0.0
        self.hours = _only(each.hours for each in phrases)
        self.day_part = _only(each.day_part for each in phrases) or ""
        self.quarterly = any(each.quarterly for each in phrases)
        cycles = [each.cycle for each in phrases if each.cycle]
        self.cycle = _only(cycle for cycle in cycles if cycle != Cycle()) or (Cycle() if cycles else None)
        if self.step and not self.step % DAY and self.clocks and not self.cycle:  # as "every 24h at 9"
            self.step, self.cycle = 0.0, Cycle(Unit.DAY, int(self.step // DAY))
        self.days = self._days()
        self._check_cycle()

    def bare_interval(self) -> float:
        """The seconds of a schedule such as "every 90m" or "every 2 days", which says nothing else."""
        if len(self.phrases) > 1 or self.clocks or self.day_part or self.phrases[0].past_the_hour:
            return 0.0
        says_every = re.search(r"(?i)\b(?:every|cada|un d)", self.typed)  # "daily" alone is refused
        in_days = self.cycle and self.cycle.unit is Unit.DAY and says_every
        return self.cycle.length * DAY if self.cycle and in_days else self.step

    def assume_a_time(self) -> None:
        """Only for a schedule of one clause. Among several, the time of another might be meant."""
        says_when = self.days or (self.cycle and (self.day_part or any(each.not_on for each in self.phrases)))
        is_for_some = self.day_part and sum(bool(each.days) for each in self.phrases) > 1
        if says_when and not is_for_some and not (self.clocks or self.step or self.hours):
            hour = clock.USUAL_HOURS[self.day_part]
            self.clocks = [clock.Clock(f"{hour:02}:00", hour, 0, (), is_bare=False, is_24_hours=True)]

    def inherit(self, before: _Clause) -> None:
        """The days are named once in "weekdays in the morning at 8 and in the evening at 6"."""
        if not (self.days or self.cycle):
            self.days, self.cycle = before.days, before.cycle

    def parts(self) -> list[Part]:
        times = self._times()
        self._check_days(f"{times[0] // 3600:02}:{times[0] // 60 % 60:02}")
        return [Part(days, times) for days in self._narrowed(self.days or [Days()])]

    def _days(self) -> list[Days]:
        """Months bind to the days named before them; or, if they come first, to all."""
        days: list[Days] = []
        leading: tuple[int, ...] = ()
        for place, phrase in enumerate(self.phrases):
            if phrase.days and days and not phrase.joined:  # as "friday the 13th"
                raise Unreadable(schedule_errors.UNCLEAR_DAYS)
            days += phrase.days
            if phrase.months and (leading or (days and all(each.months for each in days))):
                raise Unreadable(schedule_errors.UNCLEAR_DAYS)
            if phrase.months and any(each.days for each in self.phrases[:place]):
                days = [each if each.months else replace(each, months=phrase.months) for each in days]
            elif phrase.months:
                leading = phrase.months
        if len({bool(each.months) for each in days}) > 1 or (leading and any(each.months for each in days)):
            raise Unreadable(schedule_errors.UNCLEAR_DAYS)
        if leading and not days and not (self.cycle or self.step):
            raise Unreadable(schedule_errors.NEEDS_DATE(time="09:00"))
        return [replace(each, months=leading) for each in days or [Days()]] if leading else days

    def _check_cycle(self) -> None:
        """Refuses "every monday and every other friday", and "every 6 months on january 1"."""
        if self.cycle and self.cycle.length > 1:
            of_days = [each for each in self.phrases if each.days]
            has_two_paces = len(of_days) > 1 and any(each.has_every or each.cycle for each in of_days)
            if has_two_paces or (self.cycle.unit is Unit.MONTH and any(each.months for each in self.days)):
                raise Unreadable(schedule_errors.UNCLEAR_DAYS)

    def _narrowed(self, days: list[Days]) -> list[Days]:
        not_on = {day for each in self.phrases for day in each.not_on}
        not_in = {month for each in self.phrases for month in each.not_in}
        narrowed = []
        for each in days:
            places = (*each.dates, *each.places, *(number for number, _ in each.nth_weekdays))
            from_the_end = all(place < 0 for place in places)
            if self.quarterly and not from_the_end and min(places) < 0:  # those lie in different months
                raise Unreadable(schedule_errors.UNCLEAR_DAYS)
            months = each.months or (range(3 if from_the_end else 1, 13, 3) if self.quarterly else range(1, 13))
            kept_months = tuple(month for month in months if month not in not_in)
            kept_days = tuple(day for day in each.weekdays or range(7) if day not in not_on)
            if not (kept_days and kept_months):
                raise Unreadable(schedule_errors.NEVER)
            if not_on and (each.nth_weekdays or each.places):
                raise Unreadable(schedule_errors.UNCLEAR_DAYS)
            weekdays = kept_days if len(kept_days) < 7 else ()
            narrowed.append(replace(each, weekdays=weekdays, months=kept_months if len(kept_months) < 12 else ()))
        return narrowed

    def _times(self) -> tuple[int, ...]:
        if self.step and (self.clocks or self.day_part):
            raise Unreadable(schedule_errors.STEP_AND_TIME)
        if self.step:
            return self._stepped()
        if self.hours and self.hours[1] >= 0:
            raise Unreadable(schedule_errors.NEEDS_STEP(words=self.typed))
        if self.hours and self.clocks:
            raise Unreadable(schedule_errors.STEP_AND_TIME)
        if not (self.clocks or self.hours):
            self._check_days("09:00")
            if count := _only(each.count for each in self.phrases):
                raise Unreadable(schedule_errors.WRONG_COUNT(count=max(count, 0), listed=0))
            raise Unreadable(schedule_errors.NEEDS_TIME(words=self.typed))
        if self.hours and self.day_part:
            raise Unreadable(schedule_errors.STEP_AND_TIME)
        times = (self.hours[0],) if self.hours else clock.listed(self.clocks, self.day_part)
        at_night = self.day_part == "night" or any("night" in each.parts for each in self.clocks)
        on_weekdays = any(each.weekdays or each.nth_weekdays for each in self.days)
        at_night |= on_weekdays and bool(re.search("(?i)midnight|medianoche", self.typed))  # its start, or its end?
        if at_night and self.days and times[0] < 6 * 3600:
            raise Unreadable(schedule_errors.PAST_MIDNIGHT)
        return times

    def _stepped(self) -> tuple[int, ...]:
        if self.step % 1 or not 1 <= self.step < DAY:
            raise Unreadable(schedule_errors.BAD_STEP)
        step, past = int(self.step), max(each.past_the_hour for each in self.phrases)
        start, end = self.hours or (0, -1)
        if (end < 0 and start >= step) or (past and start % 3600):  # it may or may not go on through midnight
            raise Unreadable(schedule_errors.STEP_AND_TIME)
        if end > DAY and self.days:
            raise Unreadable(schedule_errors.PAST_MIDNIGHT)
        last = int(DAY) - 1 if end < 0 else end - (end == DAY and bool(self.days))
        times = sorted({moment % int(DAY) for moment in range(start + past, last + 1, step)})
        if not times:
            raise Unreadable(schedule_errors.NEVER)
        return tuple(times)

    def _check_days(self, time: str) -> None:
        """That the days are said, and are of the kind that the cycle needs."""
        unit = Unit.MONTH if self.quarterly else self.cycle.unit if self.cycle else None
        by_month = [bool(each.dates or each.nth_weekdays or each.places) for each in self.days]
        by_week = [bool(each.weekdays and not each.places) for each in self.days]
        if unit is Unit.WEEK and not (by_week and all(by_week)):
            raise Unreadable(schedule_errors.NEEDS_WEEKDAY(time=time))
        if unit is Unit.MONTH and not (by_month and all(by_month)):
            raise Unreadable(schedule_errors.NEEDS_MONTH_DAY(time=time))
        if unit is Unit.YEAR and not (by_month and all(by_month) and all(each.months for each in self.days)):
            raise Unreadable(schedule_errors.NEEDS_DATE(time=time))
        if unit is Unit.DAY and self.cycle and (any(by_month) or (any(by_week) and self.cycle.length > 1)):
            raise Unreadable(schedule_errors.UNCLEAR_DAYS)
        if not (unit or self.days or self.step) and self.clocks and all(each.is_bare for each in self.clocks):
            raise Unreadable(schedule_errors.NEEDS_DAYS(time=time))


def _check_together(clauses: list[_Clause]) -> None:
    """What one clause says and another does not could be meant for both."""
    first, *others = clauses
    if others and not all(clause.days or clause.cycle or clause.day_part for clause in clauses):
        raise Unreadable(schedule_errors.UNCLEAR_DAYS)
    limited = {any(each.months for each in clause.days) or clause.quarterly for clause in clauses}
    excepted = others and any(each.not_on or each.not_in for each in clauses[-1].phrases)
    shared = first.cycle and first.cycle.length > 1
    restarts = any(each.has_every or each.cycle for clause in others for each in clause.phrases)
    of_one_day = any(each.days and each.cycle for each in first.phrases)
    later_cycle = any(clause.cycle and clause.cycle.length > 1 for clause in others)
    if len(limited) > 1 or excepted or later_cycle or (others and shared and (restarts or of_one_day)):
        raise Unreadable(schedule_errors.UNCLEAR_DAYS)
    if others and shared and first.cycle:
        for clause in others:
            clause.cycle = first.cycle


def _check_count(clause: _Clause, parts: tuple[Part, ...]) -> None:
    """A schedule that says "twice a week" must go on to name two."""
    if said := _only(each.count for each in clause.phrases):
        daily = not clause.cycle or clause.cycle.unit is Unit.DAY
        days = (len(p.days.places or p.days.dates or p.days.nth_weekdays or p.days.weekdays) or 7 for p in parts)
        months = (len(p.days.months) if clause.cycle and clause.cycle.unit is Unit.YEAR else 1 for p in parts)
        listed = sum(len(p.times) * (1 if daily else d * m) for p, d, m in zip(parts, days, months, strict=True))
        if listed != said:
            raise Unreadable(schedule_errors.WRONG_COUNT(count=max(said, 0), listed=listed))
