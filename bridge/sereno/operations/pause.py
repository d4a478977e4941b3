"""`pause` and `resume`, for the command, the bus and the pause note alike. The note is the truth."""

import math
import re
import time
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from sereno.board import pause_note
from sereno.board.pause_note import PauseField, PauseNote
from sereno.errors import Flawed, SerenoError
from sereno.home.history import BoardPause
from sereno.notes.fields import moment_in
from sereno.text import times
from sereno.text.catalogue import names
from sereno.text.escape import clipped
from sereno.text.vocabulary import WEEKDAYS, unaccented
from sereno.workspace.workspace import Workspace

_KEPT = 100  # pauses


def pause(workspace: Workspace, until: str = "") -> float | None:
    """Returns when it ends, unless that takes a `resume`."""
    end = _end_of_pause(until.strip(), workspace.writer.clock()) if until.strip() else None
    _ask_for(workspace, ticked=True, until=end)
    return end


def resume(workspace: Workspace) -> bool:
    """Returns whether the board was paused."""
    was_paused = pause_note.read(workspace.board).ends > workspace.writer.clock()
    if was_paused:
        _ask_for(workspace, ticked=False, until=None)
    return was_paused


def blank_note(workspace: Workspace) -> str:
    paused, until = (field.spelled(workspace.language) for field in PauseField)
    return f"---\n{paused}: false\n{until}:\n---\n{workspace.words(names.PAUSE_NOTE_TEXT)}\n"


def follow_note(workspace: Workspace, note: PauseNote, now: float) -> None:
    """Remember when each pause began and ended, and clear the fields of one that is over."""
    records = workspace.history.board_pauses
    known = records.all()
    key, current = next(((key, each) for key, each in known.items() if each.ended is None), ("", None))
    same = [each for each in known.values() if note.until and each.until == note.until and not note.flaw]
    is_as_before = current in same or any(each.ended == note.until for each in same)
    # Whoever unticks the box means to resume, though `until` is still to come.
    is_unticked = bool(is_as_before and current and current.ticked and not note.ticked)
    # Sync or git may have saved the note again since its time was up.
    end = (note.until or 0.0) if is_as_before else note.ends
    if end > now and not is_unticked:
        age = max(0.0, time.time() - note.arrived) if note.arrived else 0.0
        record = replace(current or BoardPause(now - age), until=None if end == math.inf else end, ticked=note.ticked)
        if record != current:
            records.put(key or str(now), record)
            records.keep_latest(_KEPT)
        return
    has_run_out = end <= now and (is_as_before or note.saved < end)
    if current:
        records.put(key, replace(current, ended=end if has_run_out else min(now, current.until or now)))
    elif has_run_out:  # all of it passed while Sereno was stopped
        records.put(str(note.saved), BoardPause(note.saved, end))
    if has_run_out or is_unticked:
        with workspace.writer.locked():
            if pause_note.read(workspace.board) == note:
                _write(workspace, note, ticked=False, until=None)


def _ask_for(workspace: Workspace, *, ticked: bool, until: float | None) -> None:
    with workspace.writer.locked():
        note = pause_note.read(workspace.board)
        follow_note(workspace, note, workspace.writer.clock())
        _write(workspace, note, ticked=ticked, until=until)
        if (note := pause_note.read(workspace.board)).flaw:
            raise SerenoError(note.flaw.in_note(note.path))
        follow_note(workspace, note, workspace.writer.clock())
    for service in ("dispatcher", "watchdog"):
        workspace.home.ring(service)


def _write(workspace: Workspace, note: PauseNote, *, ticked: bool, until: float | None) -> None:
    def filled(text: str) -> str:
        return pause_note.with_fields(text, workspace.language, ticked=ticked, until=until)

    try:
        workspace.writer.rewrite(note.path, filled)
    except FileNotFoundError:
        workspace.writer.create(note.path, filled(blank_note(workspace)))
    except Flawed as error:
        raise SerenoError(error.flaw.in_note(note.path)) from None


def _end_of_pause(typed: str, now: float) -> float:
    words = re.sub(r"^(?:until|till|for|hasta(?: el| las?)?|durante) ", "", " ".join(unaccented(typed).split()))
    for reading in (_next_day_and_time, _after_a_while, _date):
        with suppress(ValueError, OverflowError):
            if (end := reading(words, now)) <= now:
                raise SerenoError(f"{times.minute(end)} has passed. Give a time that is still to come.")
            return float(math.ceil(end))
    raise SerenoError(
        f"'{clipped(typed, 60)}' is no time. Give a date such as 2027-03-01, a time such as 18:00 or monday 09:00, "
        "or a length such as 3d."
    )


def _next_day_and_time(words: str, now: float) -> float:
    """As in "18:00", "monday" and "tomorrow at 9am"."""
    day, _, rest = words.partition(" ")
    weekday = next((number for number, spellings in enumerate(WEEKDAYS) if day in spellings), None)
    is_tomorrow = day in ("tomorrow", "manana")
    if weekday is None and not is_tomorrow and not re.search(r":|\d ?[ap]\.? ?m\.?$", words):  # "2h" is a length
        raise ValueError(words)
    clock = words if weekday is None and not is_tomorrow else re.sub(r"^(?:at|a las?) ", "", rest) or "0"
    hour, minute, second = times.time_of_day(clock)
    today = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=second, microsecond=0)
    coming = (today + timedelta(days) for days in range(is_tomorrow, 8))
    return next(each.timestamp() for each in coming if each.timestamp() > now and weekday in (None, each.weekday()))


def _after_a_while(words: str, now: float) -> float:
    in_days = re.sub(r"^(\d{1,3}) ?(?:w|weeks?|semanas?)$", lambda found: f"{7 * int(found[1])}d", words)
    if (length := times.duration(in_days)) > 3650 * times.DAY:
        raise ValueError(words)
    return now + length


def _date(words: str, _now: float) -> float:
    return moment_in(words)
