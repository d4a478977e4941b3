"""Where a schedule stands: the moment after which its slots are still owed."""

from sereno.board.card import Card
from sereno.home.history import ScheduleRecord
from sereno.text.schedule import Timetable
from sereno.text.times import WIDEST_ZONE_GAP


def is_far_ahead(moment: float, now: float) -> bool:
    """Only a wrong clock, or a slip of the hand, writes such a `last_run`."""
    return moment > now + WIDEST_ZONE_GAP


def owed_after(schedule: Card, timetable: Timetable, known: ScheduleRecord | None, now: float) -> float:
    """`last_run` is a local time, which git can roll back and a change of zone shifts. The history has the instant."""
    last = schedule.last_run or now
    fired = known.last_slot if known and schedule.last_run and not is_far_ahead(known.last_slot, now) else 0.0
    moved_west = fired and last > now and last - fired <= WIDEST_ZONE_GAP
    last = fired if moved_west and not timetable.follows_the_zone else max(last, fired)
    return max(last, schedule.not_before or 0)
