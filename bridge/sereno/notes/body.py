"""A note's body: its instructions, and the section of dated lines that Sereno adds to."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from sereno.notes.header import newline
from sereno.text import escape, times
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
    last_item: tuple[int, int] | None  # the span of the section's last line, or of its heading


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


def read(text: str, start: int, section: Section = Section.LOG) -> Body:
    """Within the section only list items belong to it: a paragraph typed at the end is an instruction."""
    instructions, log = [], []
    last_item = None
    level, in_item = 0, False
    for position, line, is_code in rows(text, start):
        heading = None if is_code else _HEADING.match(line)
        if heading and Section.read(heading[2][:40].strip("#:* \t")) is section:
            level, in_item = len(heading[1]), False
        elif level and not is_code and (_ITEM.match(line) or (in_item and line[:1] in " \t" and line.strip())):
            in_item = True
            if (dated := _DATED.match(line)) and (at := _moment(dated[1], dated[2])):
                log.append(LogLine(at, escape.unescape(dated[3] or ""), escape.unescape(dated[4])))
        else:
            if heading and len(heading[1]) <= level:
                level = 0
            in_item = False
            instructions.append(line)
            continue
        last_item = position, position + len(line)
    return Body("\n".join(instructions).strip("\n"), log, last_item)


@lru_cache(1024)
def _moment(date: str, clock: str | None) -> float | None:
    try:
        when = datetime.fromisoformat(f"{date}T{(clock or '0:00').zfill(5)}")
    except ValueError:
        return None
    return when.timestamp() if 1971 <= when.year <= 2999 else None


def append(
    text: str,
    start: int,
    lines: Sequence[str],
    language: Language,
    section: Section = Section.LOG,
    *,
    replace_last: bool = False,
) -> str:
    """Add list items to the section, making it at the end of the note if need be."""
    eol = newline(text)
    last = read(text, start, section).last_item
    if last is None:
        gap = "" if text.endswith(eol * 2) or not text else eol if text.endswith("\n") else eol * 2
        return text + gap + eol.join([f"## {section.spelled(language)}", "", *lines, ""])
    begin, end = last
    rest = text[end:] or eol
    if re.match(r"\r?\n[ \t].*\S", rest):  # an indented instruction would become part of the new line
        rest = eol + rest
    if replace_last:
        return text[:begin] + eol.join(lines) + rest
    return text[:end] + eol + eol.join(lines) + rest
