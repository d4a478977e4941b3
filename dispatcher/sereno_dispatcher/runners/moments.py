"""A transcript as a person reads it: what the agent said, which tools it used, and what went wrong."""

from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct

from sereno.text.escape import clipped, one_line


class Doing(Enum):
    SAYS = auto()
    CALLS = auto()
    FAILS = auto()
    PRINTS = auto()  # a line that is no event


class Moment(Struct, frozen=True):
    doing: Doing
    text: str


def call(tool: str, given: Mapping[str, object]) -> Moment:
    """With the arguments as words. The text that it wrote into a note is left to `sereno changes`."""
    shown = (value for name, value in given.items() if name not in ("content", "old_string", "new_string", "edits"))
    values = (", ".join(map(str, each)) if isinstance(each, list) else each for each in shown)
    about = " · ".join(clipped(one_line(each), 400) for each in values if isinstance(each, str) and each)
    return Moment(Doing.CALLS, f"{tool}: {about}" if about else tool)
