"""Where a note holds code, in which a link is no link and an image no image."""

import re
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from msgspec import Struct

from sereno.errors import Flawed
from sereno.notes import header

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_BACKTICKS = re.compile(r"(?s)\\.|(?<!`)(`++)(?:.+?(?<!`)\1(?!`))?")


class Code(Struct, frozen=True):
    start: int
    end: int
    language: str | None = None  # a fence's, which may be empty; None for an indented block or for backticks


def body_start(text: str) -> int:
    try:
        return (header.split(text) or ("", 0))[1]
    except Flawed:
        return 0


def code_in(text: str) -> list[Code]:
    """In order."""
    start = body_start(text)
    if not re.search(r"`|~~~|    |\t", text[start:]):
        return []
    starts = list(accumulate(map(len, _LINE.findall(text, start)), initial=start))
    found: list[Code] = []
    for token in _parser().parse(text[start:].removeprefix("\ufeff")):
        first, last = (starts[min(line, len(starts) - 1)] for line in token.map or (0, 0))
        if token.type == "fence":
            found.append(Code(first, last, token.info.strip().lower()))
        elif token.type == "code_block":
            found.append(Code(first, last))
        elif token.type == "inline":
            spans = _BACKTICKS.finditer(text, first, last)
            found += [Code(*span.span()) for span in spans if span[1] and span[0] != span[1]]
    return found


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": 100}).disable("inline")  # which would give no positions
