"""Whether one card has come back, for an operation that has not read the board."""

import time

from sereno.board.card import Card
from sereno.home.history import OldCopy
from sereno.workspace.workspace import Workspace
lazy from sereno.rules.readiness import came_back
lazy from sereno.workspace.state import BoardState


def old_copy(workspace: Workspace, card: Card) -> OldCopy | None:
    """Only a card with no id, or one that is behind its history, costs a reading of the whole board."""
    if card.id and not workspace.history.is_ahead_of(card.key, card.serial):
        return None
    lent = workspace.index
    try:
        return came_back(card, BoardState(workspace, time.time()))
    finally:
        workspace.index = lent
