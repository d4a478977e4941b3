"""Turns a schedule's slots into copies: one per slot, one to catch up, and a log line for each that it passes over."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import groupby, islice, takewhile

from msgspec.structs import replace

from sereno.board.card import Card
from sereno.home.history import ScheduleRecord
from sereno.home.watched import Arrival
from sereno.notes.body import LogLine
from sereno.notes.edit import Edit
from sereno.rules.slots import cycle_of, standing
from sereno.rules.waits import Hold, Wait
from sereno.schedule.describe import describe
from sereno.schedule.parse import parse_schedule
from sereno.text import escape, times
from sereno.text.catalogue import log_lines, triggers
from sereno.text.message import Message
from sereno.text.times import is_far_ahead
from sereno.text.vocabulary import Column, Field, fold
from sereno.workspace.state import BoardState
from sereno_dispatcher.schedules.copy import text_of_copy
lazy from sereno_dispatcher.schedules.triggers import Firing

MAX_BLOCKED = 3
_MAX_COUNTED = 10_000


def tend(schedule: Card, hold: Hold | None, state: BoardState) -> None:
    """For a settled schedule. One that is new, changed or just resumed starts with its next slot."""
    wait, known = hold.wait if hold else None, state.schedules.get(schedule.key)
    record = known or ScheduleRecord(schedule.title, schedule.path, schedule.schedule)
    if wait is Wait.BLOCKED and schedule.question_id:  # its slot waits for the answer
        return
    if wait is Wait.UNFINISHED and not (
        known or schedule.id or schedule.last_run
    ):  # it has never been in use, and so cannot be missed
        return
    if wait in (Wait.UNFINISHED, Wait.BLOCKED) or (schedule.watch and not schedule.schedule and schedule.id):
        record = replace(record, words="")
    elif wait not in (None, Wait.EARLY):
        return
    else:
        if schedule.last_run is None or record.words != schedule.schedule or _was_misread(schedule, record, state):
            schedule, record = _start_afresh(schedule, record, state)
        else:
            if known is None or not schedule.id:
                schedule = state.workspace.writer.write(schedule, Edit(lines=[_understood(schedule, record, state)]))
            if hold is None:
                record = _fire(schedule, record, state)
                cycle = cycle_of(parse_schedule(schedule.schedule))
                record = replace(record, cycle=cycle, cycle_day=date.fromtimestamp(record.last_slot).toordinal())
        record = replace(record, understood=True)
    record = replace(record, title=schedule.title, path=schedule.path, removed=None)
    if record != known:
        state.history.schedules.put(schedule.key, record)


def _start_afresh(schedule: Card, record: ScheduleRecord, state: BoardState) -> tuple[Card, ScheduleRecord]:
    just_saved = 0 <= state.now - state.settles_at(schedule) < 2
    fired = 0 if is_far_ahead(record.last_slot, state.now) else record.last_slot
    start = float(int(max(schedule.last_run or 0, fired, schedule.modified if just_saved else state.now)))
    record = ScheduleRecord(
        schedule.title, schedule.path, schedule.schedule, start, cycle=record.cycle, cycle_day=record.cycle_day
    )
    line = _understood(replace(schedule, last_run=start), record, state)
    return state.workspace.writer.write(schedule, Edit({Field.LAST_RUN: start}, [line])), record


def _was_misread(schedule: Card, record: ScheduleRecord, state: BoardState) -> bool:
    """By an earlier release: its last copy was made for what is no slot of its words."""
    last = None if record.understood else next(state.dependencies.copies(schedule.key), None)
    return last is not None and parse_schedule(schedule.schedule).next(last.slot - 1) != last.slot


def _understood(schedule: Card, record: ScheduleRecord, state: BoardState) -> LogLine:
    timetable = standing(schedule, record, state.now).timetable
    slots = timetable.upcoming(max(state.now, (schedule.not_before or 0) - 1), 3)
    line = log_lines.UNDERSTOOD(meaning=describe(timetable), slots=", ".join(map(times.minute, slots)) or "—")
    return state.workspace.writer.line(line)


def note_removals(state: BoardState) -> None:
    """So that the next report can tell of a schedule that has gone. One whose header is broken is still at its path."""
    for key, record in state.history.schedules.all().items():
        is_there = any(card.column is Column.SCHEDULED for card in state.index.with_key(key))
        other = state.index.open.get(record.path)
        if is_there or (other and other.flaw):
            if record.removed:
                state.history.schedules.put(key, replace(record, removed=None))
        elif other or (record.removed and state.now - record.removed > 30 * times.DAY):
            state.history.schedules.delete(key)
        elif record.removed is None:
            state.history.schedules.put(key, replace(record, removed=state.now))


def _fire(schedule: Card, record: ScheduleRecord, state: BoardState) -> ScheduleRecord:
    """The copy comes first and `last_run` second. After a crash in between, the copy is found and not made again."""
    writer, stands = state.workspace.writer, standing(schedule, record, state.now)
    slots, since = stands.timetable, stands.owed_after
    slot = slots.latest(since, state.now)
    recent = takewhile(lambda copy: copy.slot >= int(since), state.dependencies.copies(schedule.key))
    still_open = (copy for copy in state.index.open.copies(schedule.key) if not is_far_ahead(copy.slot, state.now))
    copies = {copy.slot: copy for copy in (*still_open, *recent)}
    since = max([since, *(made for made in copies if made < slot)])
    earlier = islice(takewhile(lambda each: each <= slot, slots.after(since)), _MAX_COUNTED)
    passed = [each for each in earlier if each < slot or state.was_paused(slot)]
    lines = [writer.line(text) for text in _passed_over(passed, state)]
    replaces, after, name = "", ScheduleRecord(record.title, record.path, record.words, slot), _name(schedule, slot)
    same_slot = (each.slot in (0, slot) for each in state.index.named(fold(name)))
    if max(copies, default=0) < slot and not any(same_slot) and not state.was_paused(slot):
        why = _reason_to_skip(list(copies.values()), state) or _already_served(schedule, slot, state)
        why = why or _work_was_paused(schedule, slot, state)
        arrivals = Firing(schedule, state).for_slot() if schedule.watch and not why else []
        if arrivals is None:
            return record
        if why := why or (triggers.NOTHING_NEW if schedule.watch and not arrivals else None):
            in_a_row = record.skipped and not passed and record.skip_cause in ("", why.english)
            count, first = (record.skipped + 1, record.first_skipped) if in_a_row else (1, slot)
            lines.append(writer.line(log_lines.SLOTS_SKIPPED(count=count, slots=_span(first, slot), cause=why)))
            replaces, line = record.skip_line if in_a_row else "", lines[-1].written()
            after = replace(after, skipped=count, first_skipped=first, skip_line=line, skip_cause=why.english)
        else:
            _make_copy(schedule, name, slot, arrivals, state)
    writer.write(schedule, Edit({Field.LAST_RUN: slot}, lines, replaces=replaces))
    return after


def _make_copy(schedule: Card, name: str, slot: float, arrivals: list[Arrival], state: BoardState) -> None:
    workspace, origin = state.workspace, log_lines.MADE_FROM(title=schedule.title, time=times.minute(slot))
    if arrivals:
        Firing(schedule, state).make_copy(name, int(slot), slot, origin, arrivals)
    else:
        text = text_of_copy(workspace, schedule, slot, day=slot, origin=origin)
        workspace.writer.create(f"{workspace.board.folder(Column.PENDING)}/{name}.md", text)


def _passed_over(slots: list[float], state: BoardState) -> Iterator[Message]:
    for was_paused, group in groupby(slots, key=state.was_paused):
        moments = list(group)
        count, span = len(moments), _span(moments[0], moments[-1])
        skipped = log_lines.SLOTS_SKIPPED(count=count, slots=span, cause=log_lines.BOARD_WAS_PAUSED)
        yield skipped if was_paused else log_lines.SLOTS_MISSED(count=count, slots=span)


def _name(schedule: Card, slot: float) -> str:
    clock = time.strftime("%Y-%m-%d %H%M%S" if slot % 60 else "%Y-%m-%d %H%M", time.localtime(slot))
    return f"{escape.file_name(schedule.title)} {clock}"


def _span(first: float, last: float) -> str:
    return times.minute(first) + (f" → {times.minute(last)}" if last > first else "")


def _reason_to_skip(copies: list[Card], state: BoardState) -> Message | None:
    unfinished = [copy for copy in copies if not state.is_finished(copy)]
    if waiting := next((copy for copy in unfinished if not copy.blocked), None):
        return log_lines.COPY_UNFINISHED(title=waiting.title)
    return log_lines.COPIES_BLOCKED(count=len(unfinished)) if len(unfinished) >= MAX_BLOCKED else None


def _already_served(schedule: Card, slot: float, state: BoardState) -> Message | None:
    """After a bad night a late copy takes the next night's work. Another copy would run a night late for ever."""
    last = next(state.dependencies.copies(schedule.key), None)
    if last is None or not state.is_finished(last):
        return None
    for need in state.dependencies.of(schedule):
        if need.card and need.schedule and last.slot < need.card.slot <= (last.shown_slot or last.claimed or 0):
            with suppress(ValueError):
                following = standing(need.schedule, None, state.now).timetable.next(need.card.slot)
                if slot - need.card.slot < following - slot:  # the work that it used was meant for this slot
                    return log_lines.WORK_USED(title=last.title, work=need.card.title)
    return None


def _work_was_paused(schedule: Card, slot: float, state: BoardState) -> Message | None:
    """A pause has ended in the middle of a chain. This copy would wait for the next night's work."""
    last = next(state.dependencies.copies(schedule.key), None)
    for need in state.dependencies.of(schedule) if state.paused_spans else ():
        is_used_up = need.card is None or (last is not None and need.card.slot <= last.slot)
        if need.schedule and need.schedule.schedule and is_used_up:
            with suppress(ValueError):
                timetable = standing(need.schedule, None, state.now).timetable
                start, end = state.paused_spans[-1]
                if timetable.next(start - 1) < end <= slot < timetable.next(end - 1):
                    return log_lines.WORK_WAS_PAUSED(title=need.schedule.title)
    return None
