"""The diff and the three-way merge of a file's versions, for those that are text.

Both match lines by patience, since difflib can take minutes over a long note whose lines repeat.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from merge3 import Merge3
from patiencediff import PatienceSequenceMatcher, unified_diff

from sereno.changes.change import Change
from sereno.notes import files
from sereno.store import contents
from sereno.store.database import Store
from sereno.store.steps import Version

MAX_TEXT = 2 * 1024 * 1024
_MATCHER: Any = PatienceSequenceMatcher  # the two libraries describe its type differently
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"


def text_of(store: Store, version: Version | None) -> bytes | None:
    """Empty for no file. None if it is no text, is too large or was not saved."""
    if version is None:
        return b""
    data = None if version.is_link else contents.read_small(store, version.content, MAX_TEXT)
    return None if data is None or b"\0" in data else data


def is_emptied(store: Store, change: Change) -> bool:
    def is_blank(version: Version) -> bool:
        data = contents.read_small(store, version.content, files.MAX_BLANK)
        return data is not None and files.is_blank(data)

    new = change.edits[-1][1] if change.edits else None
    return bool(change.old and new and is_blank(new) and not is_blank(change.old))


def diff(store: Store, change: Change) -> list[str] | None:
    """The lines of a unified diff, with no heading and no control character. None if it is not text."""
    lines: list[str] = []
    for before, after in change.edits:
        old, new = text_of(store, before), text_of(store, after)
        if old is None or new is None:
            return None
        lines += _unified(old, new)
    return lines


def is_related(old: bytes, new: bytes) -> bool:
    """Whether `new` could be `old` after some edits: it still has a quarter of the pieces sampled from it."""
    pieces = [old[start : start + 8] for start in range(0, len(old), max(4, len(old) // 100))]
    return 4 * sum(piece in new for piece in pieces) >= len(pieces)


def merged(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """With both sides' changes to `base`, or None if they conflict."""
    # A last line that lacks its end must not count as changed by what is typed below it.
    ending = b"\r\n" if b"\r\n" in ours else b"\n"
    sides = [_lines(side + ending if side and not side.endswith(b"\n") else side) for side in (base, ours, theirs)]
    lines: list[bytes] = []
    for group in Merge3(sides[0], sides[1], sides[2], sequence_matcher=_MATCHER).merge_groups():
        settled = _around(*map(list, group[1:])) if group[0] == "conflict" else group[1]
        if settled is None:
            return None
        lines += settled
    text = b"".join(lines)
    last = next((side for side, its in ((ours, sides[1]), (theirs, sides[2])) if lines[-1:] == its[-1:]), b"")
    return text.removesuffix(ending) if last and not last.endswith(b"\n") else text


def _around(base: list[bytes], ours: list[bytes], theirs: list[bytes]) -> list[bytes] | None:
    """Lines that we only added next to their change are no conflict, though the library takes them for one."""
    whole, part = b"\n" + b"".join(ours), b"\n" + b"".join(base)
    if not base or part not in whole:
        return None
    start = whole.count(b"\n", 0, whole.index(part))
    return ours[:start] + theirs + ours[start + len(base) :]


def _unified(old: bytes, new: bytes) -> Iterator[str]:
    before, after = ([line.decode(errors="replace") for line in _lines(side)] for side in (old, new))
    for line in islice(unified_diff(before, after, n=2, sequencematcher=_MATCHER), 2, None):
        yield re.sub(_CONTROL, "\ufffd", line.rstrip("\r\n"))


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)
