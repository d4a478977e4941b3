"""A trigger's `watch`: which notes of the vault it means."""

import glob
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct

from sereno.board.folders import Board
from sereno.config.trust import is_within
from sereno.errors import SerenoError
from sereno.home.watched import Trigger
from sereno.notes.links import target
from sereno.text.catalogue import triggers as words
from sereno.text.escape import clipped
from sereno.text.vocabulary import fold

_LONGEST, _MOST_PATTERNS, _MOST_WILDCARDS = 300, 20, 6
_ATTACHMENT = r"(?i)\*.*\.(?!md$)[a-z0-9]{2,6}$"


class BadWatch(SerenoError):
    """Why a `watch` can mean no note."""


class Watch(Struct, frozen=True):
    folders: tuple[str, ...]  # from the vault's root, as typed: every note that it means lies below one of them
    pattern: re.Pattern[str]

    def matches(self, path: str) -> bool:
        return self.pattern.match(fold(path)) is not None


@lru_cache(512)
def parse_watch(typed: tuple[str, ...], vault: str, board: str) -> Watch:
    """Raises BadWatch. Only `*` and `?` are wildcards, since brackets are common in the names of folders."""
    if len(typed) > _MOST_PATTERNS:
        raise BadWatch(words.TOO_MANY_PATTERNS(limit=_MOST_PATTERNS))
    folders, patterns = [], []
    for names in (_names(each, vault, board) for each in typed):
        is_note = bool(names) and names[-1].lower().endswith(".md")
        folders.append("/".join(takewhile(lambda name: not {*name} & {*"*?"}, names[:-1] if is_note else names)))
        whole = fold("/".join(names)).replace("[", "[[]")
        # `Inbox/*` means the notes there, and `Inbox*` all that such folders hold.
        globs = [whole] if is_note or names[-1:] == ["*"] else [f"{whole}/**".lstrip("/")]
        globs += [f"{whole}.md"] if whole.endswith(("*", "?")) else []
        patterns += [glob.translate(each, recursive=True, include_hidden=True) for each in globs]
    return Watch(tuple(dict.fromkeys(folders)), re.compile("|".join(patterns)))


def usable(triggers: Mapping[str, Trigger], board: Board) -> dict[str, tuple[Trigger, Watch]]:
    """By key. One into whose folder the board has been moved is left out, and has an alert."""
    found = {}
    for key, trigger in triggers.items():
        with suppress(BadWatch):
            found[key] = trigger, parse_watch(trigger.watch, board.vault, board.name)
    return found


def _names(typed: str, vault: str, board: str) -> list[str]:
    path, shown = target(typed).strip("\"'").replace("\\", "/"), clipped(typed, 80)
    names = [name.strip() for name in (path + "/").removeprefix(vault + "/").split("/")]
    names = [name for name in names if name not in ("", ".")]
    if len(path) > _LONGEST or len(re.findall(r"\*+", path)) > _MOST_WILDCARDS:
        raise BadWatch(words.TOO_INTRICATE(length=_LONGEST, wildcards=_MOST_WILDCARDS))
    if "{{" in path:
        raise BadWatch(words.HAS_PLACEHOLDER(watch=shown))
    if path.startswith("~/") or any(name.startswith(".") for name in names) or not path.isprintable():
        raise BadWatch(words.OUT_OF_SIGHT(watch=shown))
    if is_within(fold("/".join(names)), fold(board)):
        raise BadWatch(words.THE_BOARD(watch=shown))
    if names and re.search(_ATTACHMENT, names[-1]):
        raise BadWatch(words.NOT_NOTES(watch=shown))
    return names
