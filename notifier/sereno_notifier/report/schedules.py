"""What the schedules of a report owed, and whether they made it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

from sereno.board.card import Card, read_body
from sereno.operations.overview import Overview
from sereno.rules.slots import standing
from sereno.text import times
from sereno.text.catalogue import log_lines
from sereno.text.catalogue import report as words
from sereno.text.message import Text, joined
from sereno.text.vocabulary import Column
from sereno.workspace.state import BoardState


def of_schedules(overview: Overview, start: float) -> Iterator[Text]:
    """One that has never been in use, or that needs its owner, is not among them."""
    state, on_time = overview.state, []
    for schedule in sorted(state.index.in_column(Column.SCHEDULED), key=lambda card: card.title):
        name = overview.name(schedule.title, schedule.path)
        slots, copies = _owed_and_made(schedule, state, start)
        if copies < slots:
            short = (
                words.MADE_NO_COPY(name=name) if slots == 1 else words.FELL_SHORT(name=name, copies=copies, slots=slots)
            )
            yield joined([short, *map(overview.ended, _remarks(schedule, state, start))])
        elif schedule.draft and schedule.id:
            yield words.IS_OFF(name=name)
        elif slots:
            on_time.append(name)
    for record in state.schedules.values():
        if record.removed and record.removed >= start:
            yield words.SCHEDULE_REMOVED(title=record.title, time=times.near(record.removed, state.now))
    if on_time:
        yield words.ON_TIME(names=", ".join(on_time))


def _owed_and_made(schedule: Card, state: BoardState, start: float) -> tuple[int, int]:
    """It owed nothing before it was first seen, and owes nothing while it or the board is paused."""
    every = list(state.dependencies.copies(schedule.key))
    began = min(every[-1].slot - 1 if every else math.inf, schedule.last_run or state.now)
    end = (schedule.last_run or 0.0) if schedule.draft or schedule.blocked else state.now
    with suppress(ValueError):
        timetable = standing(schedule, None, state.now).timetable
        slots = islice(
            takewhile(end.__ge__, timetable.after(max(start, began, (schedule.not_before or 0) - 1))), 100_000
        )
        return sum(not state.was_paused(slot) for slot in slots), sum(copy.slot > start for copy in every)
    return 0, 0


def _remarks(schedule: Card, state: BoardState, start: float) -> list[str]:
    """What its log says of the slots that it passed over."""
    log = read_body(state.workspace.config.vault, schedule).log
    kinds = (log_lines.SLOTS_MISSED, log_lines.SLOTS_SKIPPED)
    openings = tuple(text.partition("{")[0] for kind in kinds for text in (kind.english, kind.spanish))
    lines = [line.text for line in log if line.at >= start - 60 and line.text.startswith(openings)][-3:]
    return [line[:1].upper() + line[1:] for line in lines]
