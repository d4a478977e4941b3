"""Text that looks as if it should hold a card, in a place where it would not. Such a card never runs."""

import re
from collections.abc import Iterable

from sereno.errors import Flaw
from sereno.notes import body
from sereno.notes.header import MERGE_MARKERS, Entry, Header
from sereno.text.vocabulary import Answer, Field, Term, squash

_SUSPECT = re.compile(r"(?im)^[^\w\n]*(?:[-—–]{3}|[—–]|<{7}|(?:blocked|bloquead|draft|borrador)\w*\W{0,3}:)")
_PROPERTY = re.compile(r"[\W_]{0,8}(\w[\w -]{0,30}?)[*_\"' ]*::?(.*)")
_DASHES = re.compile(r"[\s\ufeff\u200b]*(?:-{2,}|-*[—–][-—–]*|\+\+\+)\s*")


def in_header(others: Iterable[Entry]) -> Flaw | None:
    for entry in others:
        key = squash(entry.key)
        words = [entry.value] if isinstance(entry.value, str) else entry.value or ()
        if key in ("kanbanplugin", "excalidrawplugin"):
            return Flaw(entry.line, "it is a plugin's file. Move it out.", "es de un plugin. Sácala de la columna.")
        says_so = key in ("status", "state", "estado") and any(map(_holds, words))
        if says_so or (Answer.YES in map(Answer.read, words) and (_holds(key) or _misspelt(key))):
            return Flaw(
                entry.line,
                f"`{entry.key}` looks as if it holds this card. Use `blocked` or `draft` for that, or delete it.",
                f"`{entry.key}` parece retener esta tarjeta. Usa `bloqueada` o `borrador`, o bórrala.",
            )
    return None


def _holds(word: str) -> bool:
    return bool(re.fullmatch(r"blocked|cancell?ed|paused|(?:on)?hold|(?:bloquead|cancelad|pausad)[ao]", squash(word)))


def _misspelt(key: str) -> bool:
    if not key.startswith(("b", "d", "is")):  # `locked` is a word of its own
        return False
    from difflib import get_close_matches

    return bool(get_close_matches(key[:20], ("blocked", "bloqueada", "draft", "borrador"), cutoff=0.8))


def in_body(text: str, header: Header, fields: type[Term] = Field) -> Flaw | None:
    if not _SUSPECT.search(text[header.body :]):
        return None
    if re.match(r"---[ \t]*\r(?!\n)", text[header.body :]):
        return Flaw(
            1,
            "its lines end in a bare carriage return. Save it with LF or CRLF line endings.",
            "sus líneas terminan en un retorno de carro suelto. Guárdala con finales LF o CRLF.",
        )
    fence = merge = stray = 0
    first = text.count("\n", 0, header.body) + 1
    for number, (_, line, is_code) in enumerate(body.rows(text, header.body), first):
        if is_code or not line.strip():
            continue
        if line.startswith("<<<<<<< "):
            merge = number
        elif merge and line.startswith(">>>>>>> "):
            return Flaw(merge, *MERGE_MARKERS)
        elif _DASHES.fullmatch(line[:200]):
            if stray:
                return _misplaced(fence, header)
            fence = number
        elif found := _PROPERTY.match(line):
            field = fields.read(found[1])
            stray = stray or (number if fence and field not in (None, Field.TAGS) else 0)
            if field in (Field.BLOCKED, Field.DRAFT) and Answer.read(found[2][:40].strip("*_] ")) is Answer.YES:
                return _misplaced(fence or number, header)
        elif not line.lstrip().startswith("- "):
            fence = stray = 0
    return None


def _misplaced(line: int, header: Header) -> Flaw:
    if header.fenced:
        return Flaw(
            line,
            "there are properties outside the header. Move them into it, or put them in a code block.",
            "hay propiedades fuera de la cabecera. Pásalas a ella, o ponlas en un bloque de código.",
        )
    return Flaw(
        line,
        "the header must start on line 1, between two lines of exactly ---. Move it there.",
        "la cabecera debe empezar en la línea 1, entre dos líneas con solo ---. Muévela allí.",
    )
