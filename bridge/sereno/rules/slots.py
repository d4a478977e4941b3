"""Where a schedule stands: its timetable, and the moment after which its slots are still owed."""

import math
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Card
from sereno.home.history import ScheduleRecord
from sereno.schedule.describe import describe, listed
from sereno.schedule.parse import parse_schedule
from sereno.schedule.timetable import Timetable
from sereno.text import times
from sereno.text.catalogue import waits
from sereno.text.message import Message
from sereno.text.times import WIDEST_ZONE_GAP, is_far_ahead


class Standing(Struct, frozen=True):
    timetable: Timetable
    owed_after: float

    @property
    def next_slot(self) -> float:
        return self.timetable.next(self.owed_after)

    def in_words(self) -> Message:
        """How the schedule was understood, and its next three slots."""
        slots = [times.minute(slot) for slot in self.timetable.upcoming(self.owed_after, 3)]
        meaning = describe(self.timetable)
        if len(slots) > 1:
            return waits.NEXT_SLOTS(time=slots[0], others=listed(slots[1:]), meaning=meaning)
        return waits.LAST_SLOT(time=slots[0], meaning=meaning) if slots else waits.NO_MORE_SLOTS(meaning=meaning)


def standing(schedule: Card, known: ScheduleRecord | None, now: float) -> Standing:
    """Raises Unreadable. `last_run` is a local time, which git can roll back and a change of zone shifts; the history
    has the instant."""
    timetable, last = parse_schedule(schedule.schedule), schedule.last_run or now
    fired = known.last_slot if known and schedule.last_run and not is_far_ahead(known.last_slot, now) else 0.0
    moved_west = fired and last > now and last - fired <= WIDEST_ZONE_GAP
    owed_after = fired if moved_west and not timetable.follows_the_zone else max(last, fired)
    earliest = schedule.not_before or -math.inf
    # A cycle goes by the local date, so it counts from the card's own time unless that has been rolled back.
    counted_from = max(fired if fired - last > WIDEST_ZONE_GAP else last, earliest)
    if known and known.cycle == cycle_of(timetable) and timetable.start == -math.inf:  # an edit does not shift it
        timetable = replace(timetable, cycle=replace(timetable.cycle, anchor=date.fromordinal(known.cycle_day)))
    return Standing(timetable.counted_from(counted_from), max(owed_after, earliest - 1))


def cycle_of(timetable: Timetable) -> tuple[str, int]:
    return timetable.cycle.unit.value, timetable.cycle.length
