"""`ask_first`: what a card shows when it asks, and whether an approval still covers it."""

from collections.abc import Sequence

from sereno.board.card import Card
from sereno.home.history import Approval, History
from sereno.text.catalogue import answers
from sereno.text.escape import clipped, link, short_hash
from sereno.text.message import Message, joined
from sereno.workspace.state import BoardState


def orders_of(card: Card) -> str:
    return short_hash(repr((card.digest, card.profile, card.tags, card.inputs)))


def request(card: Card, earlier: Sequence[Card], question: str) -> Approval:
    outputs = (*(output for each in earlier for output in each.outputs), *card.inputs)
    return Approval(question, orders_of(card), _work_of(earlier), outputs)


def wording(card: Card, state: BoardState) -> Message:
    parts: list[Message | str] = []
    for each in state.dependencies.cards_before(card):
        title, outputs, summary = link(each.title), ", ".join(each.outputs), each.reason or state.summary(each)
        parts += [answers.MADE(title=title, outputs=outputs) if outputs else answers.MADE_NOTHING(title=title)]
        parts += [f"“{clipped(summary, 200)}”" if summary else ""]
    return answers.APPROVE_IT(
        work=joined([*parts, answers.WORKS_ON(inputs=", ".join(card.inputs)) if card.inputs else ""])
    )


def granted(card: Card, state: BoardState) -> Approval | None:
    """It covers the card's retries, and ends when the card closes or when what was approved has changed."""
    approval = _standing(card, state.history)
    is_same = approval and (approval.orders, approval.work) == (
        orders_of(card),
        _work_of(state.dependencies.cards_before(card)),
    )
    return approval if is_same else None


def _standing(card: Card, history: History) -> Approval | None:
    approval = history.approvals.get(card.key) if card.id else None
    if approval is None or approval.granted_at is None or history.has_closed_since(card.key, approval.granted_at):
        return None
    return approval


def _work_of(earlier: Sequence[Card]) -> str:
    return short_hash(repr([(each.key, each.claims, each.outputs) for each in earlier]))
