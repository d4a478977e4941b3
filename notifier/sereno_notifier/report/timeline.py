"""The night as a Mermaid Gantt chart that can be read on a phone."""

import unicodedata
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate

from msgspec import Struct

from sereno.text.escape import one_line
from sereno.text.times import HOUR

MAX_BARS = 40

_WIDEST_LABEL = 26  # in letters: it must fit on one side of a bar
_THINNEST = 1 / 60  # of the chart
_TICKS = (
    (60, "1minute"),
    (300, "5minute"),
    (900, "15minute"),
    (HOUR, "1hour"),
    (3 * HOUR, "3hour"),
    (6 * HOUR, "6hour"),
)
_OPENING = """\
```mermaid
%%{init: {"gantt": {"leftPadding": 20, "rightPadding": 20, "fontSize": 12}}}%%
gantt
    dateFormat YYYY-MM-DD HH:mm:ss
    todayMarker off
"""


class Bar(Struct, frozen=True):
    label: str
    start: float
    end: float
    mark: str = ""
    style: str = ""  # Mermaid's `crit`, `active` or `done`


def chart(bars: Sequence[Bar]) -> str:
    length = max(max(bar.end for bar in bars) - min(bar.start for bar in bars), 120)
    interval = next((name for seconds, name in _TICKS if length / seconds <= 6), "1day")
    lines = [f"axisFormat {'%m-%d' if interval == '1day' else '%H:%M'}", f"tickInterval {interval}"]
    for bar in sorted(bars, key=lambda each: each.start):
        start, seconds = datetime.fromtimestamp(bar.start), max(bar.end - bar.start, length * _THINNEST)
        facts = [bar.style, f"{start:%Y-%m-%d %H:%M:%S}", f"{seconds:.0f}s"]
        lines.append(f"{_label(f'{bar.mark} {bar.label}')} :{', '.join(filter(None, facts))}")
    return _OPENING + "".join(f"    {line}\n" for line in lines) + "```\n"


def _label(text: str) -> str:
    """Punctuation goes as entities. The space of no width keeps a first word such as `title` from being a keyword."""
    text = " ".join(one_line(text).split())
    widths = accumulate(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
    fitting = sum(width <= _WIDEST_LABEL for width in widths)
    if fitting < len(text):  # the copies of a trigger differ only at their ends
        text = f"{text[: fitting // 2].rstrip()}…{text[len(text) - fitting // 2 + 1 :].lstrip()}"
    return "\u200b" + "".join(each if _is_plain(each) else f"#{ord(each)};" for each in text)


def _is_plain(letter: str) -> bool:
    return letter in " .-" or letter.isalnum() or ord(letter) > 0x2000
