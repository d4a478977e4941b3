"""A time of day as people say it, and which of the 24 hours they mean."""

import re
from collections.abc import Sequence

from msgspec import Struct

from sereno.schedule.timetable import Unreadable
from sereno.text.catalogue import schedule_errors

# The hours of the day that each word can mean.
DAY_PARTS = {
    "am": range(12),
    "pm": range(12, 24),
    "early": range(8),
    "morning": range(1, 12),
    "afternoon": range(12, 22),
    "evening": range(16, 24),
    "night": (*range(18, 24), *range(6)),
}
# The hour that stands in when a schedule names its days and no time.
USUAL_HOURS = {"": 9, "early": 5, "morning": 9, "afternoon": 15, "evening": 18, "night": 21}
# In tokens, each followed by a space. It has no groups, so that it can stand inside other patterns.
PATTERN = (
    r"(?:(?:\d{1,2}[:.]\d\d(?::00)? |\d{1,2}h\d\d |0\d{3} |(?<=at )[12]\d{3} |\d{1,2} )(?:h )?(?:\+-?\d\d )?"
    r"(?:[ap]m )?(?:(?:in |of |at )(?:early|morning|afternoon|evening|night) )?)"
)


class Clock(Struct, frozen=True):
    typed: str
    hour: int
    minutes: int  # may be negative, for "a quarter to"
    parts: tuple[str, ...]  # the words of `DAY_PARTS` that go with it
    is_bare: bool  # just a number, which is a time only where nothing else could be meant
    is_24_hours: bool

    @classmethod
    def read(cls, tokens: str) -> Clock:
        figure, *rest = tokens.split()
        digits = re.findall(r"\d\d?", figure) if len(figure) == 4 and figure.isdigit() else re.findall(r"\d+", figure)
        hour, minutes = int(digits[0]), int(digits[1]) if digits[1:] else 0
        shift = next((int(word[1:]) for word in rest if word[0] == "+"), 0)
        if hour > 23 or minutes > 59 or (shift and minutes) or (hour, shift) == (0, -15):
            raise Unreadable(schedule_errors.BAD_TIME(time=figure))
        parts = tuple(word for word in rest if word in DAY_PARTS)
        return cls(
            figure,
            hour,
            minutes + shift,
            parts,
            figure.isdigit() and len(figure) < 3 and not rest,
            figure[0] == "0" or hour > 12,
        )

    @property
    def is_open(self) -> bool:
        """Whether it could be before or after noon."""
        return not (self.parts or self.is_24_hours)

    def seconds(self, day_part: str = "") -> int:
        """Since midnight. Raises if the words that go with it contradict it."""
        parts = (*self.parts, day_part) if day_part else self.parts
        padded_pm = "pm" in parts and self.hour > 0
        hours = (
            [self.hour] if not parts or (self.is_24_hours and not padded_pm) else [self.hour % 12, self.hour % 12 + 12]
        )
        fitting = [hour for hour in hours if all(hour in DAY_PARTS[part] for part in parts)]
        if len(fitting) != 1:
            raise Unreadable(schedule_errors.UNCLEAR_TIME(time=self.typed))
        return (fitting[0] * 3600 + self.minutes * 60) % 86400


def listed(clocks: Sequence[Clock], day_part: str) -> tuple[int, ...]:
    """Several times, of which none may leave a doubt about another: "at 2 and 5pm", "at 9 and 5"."""
    moments = [clock.seconds(day_part) for clock in clocks]
    for place, clock in enumerate(clocks):
        later = zip(clocks[place + 1 :], moments[place + 1 :], strict=True)
        shares_a_pm = any(other.parts and moments[place] + 43200 < moment for other, moment in later)
        if clock.is_open and not day_part and (shares_a_pm or (place and moments[place] <= moments[place - 1])):
            raise Unreadable(schedule_errors.UNCLEAR_TIME(time=clock.typed))
    return tuple(sorted(set(moments)))


def span(first: Clock, last: Clock) -> tuple[int, int]:
    """From one time to another, in seconds since midnight. "9 to 5" ends at 17:00, and "22 to 6" on the next day."""
    start, end = first.seconds(), last.seconds()
    if first.is_open and last.parts and start + 43200 < end:
        raise Unreadable(schedule_errors.UNCLEAR_TIME(time=first.typed))
    if end <= start and last.is_open and start < end + 43200 and not (first.is_24_hours and first.hour > 12):
        end += 43200
    return start, end if end > start else end + 86400
