"""A note's body: its instructions, and the section of dated lines that Sereno adds to."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from sereno.notes import options
from sereno.notes.header import newline
from sereno.text import escape, times
from sereno.text.times import YEARS
from sereno.text.vocabulary import Language, Section

SERENO = "sereno"

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})([^`]*)$")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_ITEM = re.compile(r"[ \t]*(?:[-*+][ \t]|\d{4}-\d\d-\d\d)")
_DATED = re.compile(r"[-*+ \t\[]*(\d{4}-\d\d-\d\d)(?:[ T](\d\d?:\d\d)(?::\d\d)?)?[-*\]—–·: ]*(?:([^:]{1,80}): )?(.*)")


class LogLine(Struct, frozen=True):
    at: float
    who: str
    text: str

    def written(self) -> str:
        return f"- {times.minute(self.at)} {escape.markdown(f'{self.who}: {self.text}')}"


class Body(Struct, frozen=True):
    instructions: str
    log: list[LogLine]
    end: int | None  # of the section's last line that is not blank


class _Part(Enum):
    """What a line of the body is."""

    OUTSIDE = auto()  # the section
    HEADING = auto()
    ENTRY = auto()  # a list item that starts with a date, or its continuation
    BULLET = auto()  # any other list item
    PARAGRAPH = auto()


def rows(text: str, start: int) -> Iterator[tuple[int, str, bool]]:
    """Each line's position, its text, and whether it is code. A fence that never closes opens nothing."""
    lines = text[start:].split("\n")
    code = [False] * len(lines)
    if "```" in text or "~~~" in text:
        opened, marker = 0, ""
        for number, line in enumerate(lines):
            if not (fence := _FENCE.match(line)):
                continue
            if not marker:
                opened, marker = number, fence[1]
            elif fence[1].startswith(marker) and not fence[2].strip():
                code[opened : number + 1] = [True] * (number + 1 - opened)
                marker = ""
    for line, is_code in zip(lines, code, strict=True):
        yield start, line.removesuffix("\r"), is_code
        start += len(line) + 1


def _parts(text: str, start: int, section: Section) -> Iterator[tuple[int, str, _Part]]:
    level, part = 0, _Part.OUTSIDE
    for position, line, is_code in rows(text, start):
        heading = None if is_code else _HEADING.match(line)
        listed = level and not is_code
        if heading and Section.read(heading[2][:40].strip("#:* \t")) is section:
            level, part = len(heading[1]), _Part.HEADING
        elif listed and _ITEM.match(line):
            part = _Part.ENTRY if _DATED.match(line) else _Part.BULLET
        elif not (listed and part in (_Part.ENTRY, _Part.BULLET) and line[:1] in " \t" and line.strip()):
            level = 0 if heading and len(heading[1]) <= level else level
            part = _Part.PARAGRAPH if level else _Part.OUTSIDE
        yield position, line, part


def read(text: str, start: int, section: Section = Section.LOG) -> Body:
    """Within the section only list items belong to it: a paragraph typed there is an instruction."""
    instructions, log, end = [], [], None
    for position, line, part in _parts(text, start, section):
        if part is _Part.OUTSIDE or part is _Part.PARAGRAPH:
            instructions.append(line)
        elif part is _Part.ENTRY and (dated := _DATED.match(line)) and (at := _moment(dated[1], dated[2])):
            log.append(LogLine(at, escape.unescape(dated[3] or ""), escape.unescape(dated[4])))
        if part is not _Part.OUTSIDE and line.strip():
            end = position + len(line)
    return Body("\n".join(instructions).strip("\n"), log, end)


def without_log(text: str, start: int, kept_entries: int) -> str:
    """The body without the log's heading and Sereno's lines. Bullets stay, and the last few dated lines of others."""
    lines = [(line, part) for _, line, part in _parts(text, start, Section.LOG) if part is not _Part.HEADING]
    dated = {
        n: found[3] for n, (line, part) in enumerate(lines) if part is _Part.ENTRY and (found := _DATED.match(line))
    }
    dropped = dated.keys() - [number for number, who in dated.items() if who != SERENO][-kept_entries:]
    for number, (line, _) in enumerate(lines):
        if number - 1 in dropped and options.is_option(line):
            dropped.add(number)
    return "\n".join(line for number, (line, _) in enumerate(lines) if number not in dropped).strip("\n")


def split_off_oldest(text: str, start: int, size: int) -> tuple[str, str]:
    """The note without about `size` characters of its first dated log lines, and those lines."""
    kept = [text[:start]]
    taken: list[str] = []
    for position, line, part in _parts(text, start, Section.LOG):
        whole = text[position : text.find("\n", position) + 1 or len(text)]
        if part is _Part.ENTRY and (size > 0 or (taken and line[:1] in " \t" and not _DATED.match(line))):
            taken.append(whole)
            size -= len(whole)
        else:
            kept.append(whole)
    return "".join(kept), "".join(taken)


@lru_cache(1024)
def _moment(date: str, clock: str | None) -> float | None:
    try:
        when = datetime.fromisoformat(f"{date}T{(clock or '0:00').zfill(5)}")
    except ValueError:
        return None
    return when.timestamp() if when.year in YEARS else None


def append(
    text: str,
    start: int,
    lines: Sequence[str],
    language: Language,
    section: Section = Section.LOG,
    *,
    replaces: str = "",
    at_end: bool = False,
) -> str:
    """Add list items below all that the section holds, making it at the end of the note if need be."""
    eol, end = newline(text), read(text, start, section).end
    if end is None or (at_end and text[end:].strip()):
        gap = "" if text.endswith(eol * 2) or not text else eol if text.endswith("\n") else eol * 2
        return text + gap + eol.join([f"## {section.spelled(language)}", "", *lines, ""])
    last, rest = text[text.rfind("\n", 0, end) + 1 : end], text[end:] or eol
    if last == replaces:
        return text[: end - len(last)] + eol.join(lines) + rest
    gap = eol if _ITEM.match(last) or _HEADING.match(last) else eol * 2
    return text[:end] + gap + eol.join(lines) + rest
