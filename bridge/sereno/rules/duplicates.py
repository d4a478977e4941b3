"""Two files that stand for one card, as sync tools and people leave them. Neither may run as if it were alone."""

import re

from sereno.board.card import Card
from sereno.index.scan import Index
from sereno.text.catalogue import waits
from sereno.text.message import Message
from sereno.text.vocabulary import Column

_CONFLICT = re.compile(r"\.sync-conflict-\d{8}|\(.*(?:conflicted copy|copia en conflicto|case conflict)")


def is_conflict_copy(card: Card) -> bool:
    return "conflict" in card.name and bool(_CONFLICT.search(card.name))


def clash(card: Card, index: Index) -> Message | None:
    """With any card that has its id, or with an open one that has its name."""
    for twin in index.with_key(card.key):
        if twin.path != card.path and not _is_original(card, twin):
            return waits.SAME_ID(path=twin.path)
    for twin in index.open.named(card.name):
        if twin.path != card.path and twin.name == card.name:
            return waits.SAME_NAME(path=twin.path)
    return None


def _is_original(card: Card, twin: Card) -> bool:
    """A schedule keeps firing beside a stray copy of itself, which is the one that is held."""
    return card.column is Column.SCHEDULED and (is_conflict_copy(twin) or twin.column is not card.column)
