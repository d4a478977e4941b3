"""Where a note holds code, in which a link is no link and an image no image."""

import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate

from msgspec import Struct
lazy from markdown_it import MarkdownIt

from sereno.errors import Flawed
from sereno.notes import header

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_SPAN = re.compile(
    r"(?s)\\."  # an escape, to be passed over
    r"|(?<!`)(?P<ticks>`++)(?P<code>.+?(?<!`)(?P=ticks)(?!`))?"
    r"|(?P<formula>\$\$.{1,5000}?\$\$|\$(?!\s)[^$\n]{1,500}+(?<!\s)\$(?!\d))"
)
_FOOTNOTE = re.compile(r"(?m)^\[\^[^\]]+\]:.*(?:\n(?:[ \t].*|\r?$))*")


class Code(Struct, frozen=True):
    start: int
    end: int
    language: str | None = None  # a fence's, which may be empty; None for an indented block, backticks or a formula


def body_start(text: str) -> int:
    try:
        return (header.split(text) or ("", 0))[1]
    except Flawed:
        return 0


def code_in(text: str) -> list[Code]:
    """In order."""
    start = body_start(text)
    if not re.search(r"[`$\t]|~~~|    ", text[start:]):
        return []
    starts = list(accumulate(map(len, _LINE.findall(text, start)), initial=start))
    found: list[Code] = []
    footnotes = [each.span() for each in _FOOTNOTE.finditer(text)]  # whose later paragraphs are indented
    for token in _parser().parse(text[start:].removeprefix("\ufeff")):
        first, last = (starts[min(line, len(starts) - 1)] for line in token.map or (0, 0))
        if token.type == "fence":
            found.append(Code(first, last, token.info.strip().lower()))
        elif token.type == "code_block" and not any(begins < first < ends for begins, ends in footnotes):
            found.append(Code(first, last))
        elif token.type == "inline":
            spans = _SPAN.finditer(text, first, last)
            found += [Code(*span.span()) for span in spans if span["code"] or span["formula"]]
    return sorted(set(found), key=lambda each: each.start)  # a table's row comes once for each cell


def templates_in(text: str) -> list[Code]:
    """Templater's `<% code %>`, which it runs wherever it stands. One that is never closed does not run."""
    return [Code(*each.span()) for each in re.finditer(r"(?s)<%.*?%>", text[: text.rfind("%>") + 2])]


def is_in(code: list[Code], position: int) -> bool:
    place = bisect_right(code, position, key=lambda each: each.start)
    return place > 0 and position < code[place - 1].end


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline")  # it gives no positions
