"""Reads a `schedule` with every word accounted for, or refuses it by name."""

import re
import time
from functools import lru_cache

from sereno.schedule import clauses, cron, phrases, recurrence_rule
from sereno.schedule.timetable import Timetable, Unreadable
from sereno.text.catalogue import schedule_errors
from sereno.text.vocabulary import unaccented

MAX_LENGTH = 300


def parse_schedule(text: str) -> Timetable:
    """Raises Unreadable for what could be read in two ways or in none, and for what would never come round."""
    return _parse(text, time.tzname)


@lru_cache(1024)
def _parse(text: str, _zone: object) -> Timetable:
    if len(text) > MAX_LENGTH:
        raise Unreadable(schedule_errors.TOO_LONG(count=MAX_LENGTH))
    words = " ".join(unaccented(text).split()).strip("“”‘’`\"'.! ")
    if not words:
        raise Unreadable(schedule_errors.EMPTY)
    if re.search(r"\b(?:freq=|rrule:|dtstart)", words):
        timetable = recurrence_rule.read(words)
    elif cron.looks_like(words):
        timetable = cron.read(words)
    else:
        timetable = clauses.assemble(phrases.read(words), text.strip())
    if not all(part.days.ever_come for part in timetable.parts):
        raise Unreadable(schedule_errors.NEVER)
    return timetable
