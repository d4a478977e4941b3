"""Two files that stand for one card, as sync tools and people leave them. Neither may run as if it were alone."""

import re
from collections.abc import Callable

from sereno.board.card import Card
from sereno.index.scan import Index
from sereno.text.catalogue import waits
from sereno.text.message import Message
from sereno.text.vocabulary import Column

# How sync tools name the copy that they make. These are nobody's own words.
_MARKED = (
    r"\.sync-conflict-\d{8}|_conflict-\d{8}-\d{6}|\(.*(?:conflicted copy|copia en conflicto|case conflict|sfconflict)"
    r"|\((?:# edit conflict|conflicto?) \d{4}-\d\d-\d\d[ t]\d\d"
)
# These could be, so they count only beside a card whose name they extend.
_SUFFIX = (
    r" ?[(\[](?:conflict(?:ed|o)?|konflikt|conflit)(?:[ _-][^()]*\d[^()]*)?[)\]]$"
    r"|\.dup\d*$|[._]conflict(?:ed)?(?:\d*|[._-].*\d.*)$|-conflict-[\d_-]{8,}$"
)


def is_conflict_copy(card: Card, index: Index) -> bool:
    return is_conflict_name(card.name, index.named)


def is_conflict_name(name: str, is_taken: Callable[[str], object]) -> bool:
    """For a folded name, without its ".md"."""
    if "nfl" not in name and ".dup" not in name:
        return False
    suffix = re.search(_SUFFIX, name)
    return bool(re.search(_MARKED, name) or (suffix and is_taken(name[: suffix.start()].removesuffix(".md"))))


def clash(card: Card, index: Index) -> Message | None:
    """With any card that has its id, or with an open one that has its name."""
    for twin in index.with_key(card.key):
        if twin.path != card.path and not _is_original(card, twin, index):
            return waits.SAME_ID(path=twin.path)
    for twin in index.open.named(card.name):
        if twin.path != card.path and twin.name == card.name:
            return waits.SAME_NAME(path=twin.path)
    return None


def _is_original(card: Card, twin: Card, index: Index) -> bool:
    """A schedule keeps firing beside a stray copy of itself, which is the one that is held."""
    return card.column is Column.SCHEDULED and (is_conflict_copy(twin, index) or twin.column is not card.column)
