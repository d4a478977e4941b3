"""Text that looks as if it should hold a card, in a place where it would not. Such a card never runs."""

import re
from collections.abc import Iterable

from sereno.errors import Flaw
from sereno.notes import body, header
from sereno.notes.header import Entry
from sereno.text.catalogue import flaws
from sereno.text.vocabulary import Answer, Field, Term, squash

_SUSPECT = re.compile(r"(?im)^[^\w\n]*(?:[-—–]{3}|[—–]|<{7}|(?:blocked|bloquead|draft|borrador)\w*\W{0,3}:)")
_PROPERTY = re.compile(r"[\W_]{0,8}(\w[\w -]{0,30}?)[*_\"' ]*::?(.*)")
_DASHES = re.compile(r"[\s\ufeff\u200b]*(?:-{2,}|-*[—–][-—–]*|\+\+\+)\s*")


def in_header(others: Iterable[Entry]) -> Flaw | None:
    for entry in others:
        key = squash(entry.key)
        words = [entry.value] if isinstance(entry.value, str) else entry.value or ()
        if key in ("kanbanplugin", "excalidrawplugin"):
            return Flaw(entry.line, flaws.PLUGIN_FILE)
        says_so = key in ("status", "state", "estado") and any(map(_holds, words))
        if says_so or (Answer.YES in map(Answer.read, words) and (_holds(key) or _misspelt(key))):
            return Flaw(entry.line, flaws.SEEMS_TO_HOLD(key=entry.key))
    return None


def _holds(word: str) -> bool:
    return bool(re.fullmatch(r"blocked|cancell?ed|paused|(?:on)?hold|(?:bloquead|cancelad|pausad)[ao]", squash(word)))


def _misspelt(key: str) -> bool:
    if not key.startswith(("b", "d", "is")):  # `locked` is a word of its own
        return False
    from difflib import get_close_matches

    return bool(get_close_matches(key[:20], ("blocked", "bloqueada", "draft", "borrador"), cutoff=0.8))


def in_body(text: str, fields: type[Term] = Field) -> Flaw | None:
    source, start = header.split(text) or (None, int(text.startswith("\ufeff")))
    misplaced = flaws.HEADER_NOT_FIRST if source is None else flaws.PROPERTIES_IN_BODY
    if not _SUSPECT.search(text[start:]):
        return None
    if re.match(r"---[ \t]*\r(?!\n)", text[start:]):
        return Flaw(1, flaws.BARE_CARRIAGE_RETURNS)
    fence = merge = stray = 0
    first = text.count("\n", 0, start) + 1
    for number, (_, line, is_code) in enumerate(body.rows(text, start), first):
        if is_code or not line.strip():
            continue
        if line.startswith("<<<<<<< "):
            merge = number
        elif merge and line.startswith(">>>>>>> "):
            return Flaw(merge, flaws.MERGE_MARKERS)
        elif _DASHES.fullmatch(line[:200]):
            if stray:
                return Flaw(fence, misplaced)
            fence = number
        elif found := _PROPERTY.match(line):
            field = fields.read(found[1])
            stray = stray or (number if fence and field not in (None, Field.TAGS) else 0)
            if field in (Field.BLOCKED, Field.DRAFT) and Answer.read(found[2][:40].strip("*_] ")) is Answer.YES:
                return Flaw(fence or number, misplaced)
        elif not line.lstrip().startswith("- "):
            fence = stray = 0
    return None
