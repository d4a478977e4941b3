"""A question's options, as checkboxes under its line in the log. A block id ties each box to its question."""

import re
from collections.abc import Sequence

from msgspec import Struct

from sereno.text import escape

# Task plugins add the date to a box that is ticked, before the block id or after it.
_DATE = r"(?: {1,2}(?:✅ [\d-]{10}|\[completion:: [^\]\r\n]{1,40}\]|@(?:completed|done)\([^)\r\n]{1,40}\)))?"
_GAP = r"[ \t\xa0]"
_BOX = re.compile(
    rf"(?m)^(?P<bullet>{_GAP}*(?:[-*+]|\d{{1,3}}[.)]){_GAP})\[(?P<tick>.?)\]{_GAP}(?P<label>[^\r\n]*?)"
    rf"{_DATE}{_GAP}\^q(?P<question>[0-9a-f]{{6}})-(?P<number>[1-9]){_DATE}{_GAP}*(?=\r?$)"
)


class Box(Struct, frozen=True, array_like=True, gc=False):
    number: int
    label: str
    ticked: bool


def written(question: str, labels: Sequence[str]) -> list[str]:
    return [f"    - [ ] {escape.markdown(label)} ^q{question}-{number}" for number, label in enumerate(labels, 1)]


def read(text: str, question: str) -> tuple[Box, ...]:
    found = (box for box in _BOX.finditer(text) if box["question"] == question and box["label"].strip())
    boxes = (Box(int(box["number"]), escape.unescape(box["label"].strip()), box["tick"] in ("x", "X")) for box in found)
    return tuple({box.number: box for box in sorted(boxes, key=lambda box: (box.number, box.ticked))}.values())


def settled(text: str, question: str, chosen: int) -> str:
    """With the chosen box ticked and the others struck out, so that none is left to tick in vain."""

    def line(box: re.Match[str]) -> str:
        if box["question"] != question:
            return box[0]
        label = box["label"].strip()
        return box["bullet"] + (f"[x] {label}" if int(box["number"]) == chosen else f"~~{label}~~")

    return _BOX.sub(line, text)


def is_option(line: str) -> bool:
    """As `written` or `settled` leaves one."""
    return bool(_BOX.match(line) or re.match(rf"{_GAP}+[-*+]{_GAP}(?:\[x\]{_GAP}|~~.*~~$)", line))
