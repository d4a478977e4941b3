"""Answers what people, and agents that Sereno did not launch, do to cards that no run holds."""

from sereno.board import transitions
from sereno.board.card import Card
from sereno.home import runs
from sereno.home.runs import Ending
from sereno.rules import gate
from sereno.rules.readiness import Hold, Wait, settles_at
from sereno.text.vocabulary import Mark, Result
from sereno.workspace.state import BoardState
from sereno_dispatcher.run.outcome import Outcome, asked_result, closing, refused

OWED = (Wait.CANCELLED, Wait.UNBLOCKED, Wait.EXHAUSTED, Wait.DOOMED)


def answer(card: Card, hold: Hold, state: BoardState) -> None:
    """For a pending card that waits for one of `OWED`."""
    writer, by_hand = state.workspace.writer, state.workspace.language.pick("by hand", "a mano")
    if hold.wait is Wait.UNBLOCKED:
        transitions.unblock(writer, card, by_hand)
    elif hold.wait is Wait.CANCELLED:
        transitions.release(writer, card, Mark.CANCELLED, by_hand)
    else:
        transitions.release(writer, card, Mark.EXHAUSTED if hold.wait is Wait.EXHAUSTED else Mark.BLOCKED, hold.text)


def judged_at(card: Card, state: BoardState) -> float:
    """An agent may move its card first and fill it in just after."""
    moment = min(state.workspace.config.dispatcher.settle, 2.0) if _is_held(card) else 0.0
    return max(settles_at(card, state), state.ages.since(card) + moment)


def judge(card: Card, state: BoardState) -> None:
    """For a card that has turned up in `done`."""
    workspace = state.workspace
    if card.result is Result.CANCELLED:
        outcome = Outcome(Mark.CANCELLED, workspace.language.pick("by hand", "a mano"))
    elif _is_held(card):
        result = asked_result(card) or Result.DONE
        refusal = gate.refusal(card, result, workspace)
        blocked = refusal and Outcome(Mark.BLOCKED, refused(refusal, workspace.language))
        outcome = blocked or closing(card, result, workspace.vault)
    else:
        outcome = Outcome(Mark.MANUAL, "")
    transitions.release(workspace.writer, card, outcome.mark, outcome.detail)
    runs.finish_outside(workspace.home, card.key, Ending(outcome.mark, outcome.detail))


def _is_held(card: Card) -> bool:
    return bool(card.agent) and not card.blocked
