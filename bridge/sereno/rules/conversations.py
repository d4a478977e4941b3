"""Whether a card's next run continues its agent's conversation."""

from sereno.board.card import Card
from sereno.board.transitions import Event
from sereno.home.history import History
from sereno.home.runs import Conversation


def to_continue(card: Card, runner: str, history: History) -> Conversation | None:
    """After an answer, or a follow-up typed on a closed card. A run that reached no model does not come between."""
    known = history.conversations.get(card.key) if card.id and not card.copy_of else None
    if known is None or known.runner != runner:
        return None
    worked = [run for run in history.runs_of(card.key) if run.agent and not (run.fault and run.charged is None)]
    if not worked or worked[-1].id != known.run:
        return None
    last = worked[-1]
    is_followed_up = last.outcome in (Event.DONE, Event.NOTHING) and last.digest != card.digest
    return known if is_followed_up or last.outcome in (Event.BLOCKED, Event.UNBLOCKED) else None
