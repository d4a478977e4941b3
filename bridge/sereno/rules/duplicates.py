"""Copies that sync tools and people leave behind, which must not run as if they were new work."""

import math
import re

from sereno.board.card import Card
from sereno.text.times import DAY
from sereno.text.vocabulary import Column
from sereno.workspace.state import BoardState

_CONFLICT = re.compile(r"\.sync-conflict-\d{8}|\(.*(?:conflicted copy|copia en conflicto|case conflict)")


def trouble(card: Card, state: BoardState) -> str | None:
    """Why this card is held as a copy, and how to release it."""
    say, index = state.workspace.language.pick, state.index
    if "conflict" in card.name and _CONFLICT.search(card.name):
        return say(
            "it is a sync conflict copy. Merge it into the original and delete it; or, to run it, rename it.",
            "es una copia en conflicto. Pásala a la original y bórrala; o, para ejecutarla, renómbrala.",
        )
    for twin in index.with_key(card.key):
        if twin.path != card.path and not _is_original(card, twin):
            return say(
                f"it has the same id as {twin.path}. Delete this copy; or, to run it as a new card, delete its `id`.",
                f"tiene el mismo id que {twin.path}. Borra esta copia; o, para ejecutarla como nueva, borra su `id`.",
            )
    for twin in index.named(card.name):
        if twin.path == card.path:
            continue
        if twin.column is not Column.DONE and twin.name == card.name:
            return say(
                f"it has the same name as {twin.path}. Delete or rename one of them.",
                f"se llama igual que {twin.path}. Borra o renombra una de las dos.",
            )
        # Measured from the copy's arrival and not from now, or it would start running a day later.
        recent = twin.column is not Column.DONE or card.touched - twin.changed_state < DAY
        meanwhile = (twin.claimed or math.inf) <= card.touched < twin.changed_state and twin.own_write
        if not card.id and twin.claims and recent and (twin.digest == card.digest or meanwhile):
            return say(
                f"it may be a copy of {twin.path}, which has just run. Delete it; or, to run it again, rename it.",
                f"puede ser copia de {twin.path}, ya ejecutada. Bórrala; o, para ejecutarla, renómbrala.",
            )
    return None


def _is_original(card: Card, twin: Card) -> bool:
    """A schedule keeps firing beside a stray copy of itself, which is the one that is held."""
    return card.column is Column.SCHEDULED and (bool(_CONFLICT.search(twin.name)) or twin.column is not card.column)
