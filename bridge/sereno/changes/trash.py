"""The vault's `.trash`, where nothing is ever overwritten. Paths are from the vault's root."""

import os
from contextlib import suppress
from itertools import count

from sereno.config.policy import TRASH
from sereno.errors import SerenoError
from sereno.system import disk
from sereno.text.catalogue import changes as words


class NoTrash(SerenoError):
    """`.trash` is a file or a symbolic link."""


def move_to_trash(vault: str, path: str) -> str:
    while True:
        with suppress(FileExistsError):
            disk.move_within(vault, path, place := free_place(vault, path))
            return place


def free_place(vault: str, path: str) -> str:
    """The same path below `.trash`, with a number wherever a name is taken."""
    if os.path.islink(f"{vault}/{TRASH}") or os.path.isfile(f"{vault}/{TRASH}"):
        raise NoTrash(words.NO_TRASH)
    place, names = TRASH, path.split("/")
    for depth, name in enumerate(names, 1):
        stem, suffix = os.path.splitext(name)
        for number in count(1):
            candidate = f"{place}/{name}" if number == 1 else f"{place}/{_shortened(stem, suffix)} {number}{suffix}"
            whole = f"{vault}/{candidate}"
            is_folder = depth < len(names) and os.path.isdir(whole) and not os.path.islink(whole)
            if is_folder or not os.path.lexists(whole):
                place = candidate
                break
    return place


def _shortened(stem: str, suffix: str) -> str:
    return stem if len(os.fsencode(stem + suffix)) < 245 else stem[:50]
