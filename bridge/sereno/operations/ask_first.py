"""Has a card with `ask_first` ask for its owner's approval, and keeps track of the work that it has shown."""

from sereno.board.card import Card
from sereno.board.change_phase import Asking, Happening
from sereno.board.transitions import Event
from sereno.home.questions import Asks
from sereno.rules import approval
from sereno.workspace.remember import change_without_run
from sereno.workspace.state import BoardState


def ask_first(card: Card, state: BoardState) -> Card:
    """If a crash comes before the history has the request, an approval finds none, and the card asks again."""
    earlier = state.dependencies.cards_before(card)
    asking = Asking(Asks.APPROVAL, shown_slot=max((each.slot for each in earlier), default=0))
    happening = Happening(Event.ASKS_FIRST, approval.wording(card, state), asking=asking)
    asked = change_without_run(state.workspace, card, happening, state.phase(card))
    state.history.approvals.put(asked.key, approval.request(card, state, asking.id))
    return asked


def note_overwrites(state: BoardState) -> None:
    """As a run ends. One that fails names no output, and any later save hides when the file was written."""
    records = state.history.overwriters
    for work in (
        work for card in state.index.open if card.shown_slot for work in state.dependencies.cards_before(card)
    ):
        if keys := approval.writing_over(work, state):
            records.put(work.key, tuple(sorted({*keys, *(records.get(work.key) or ())})))
