"""Answers what people, and agents that Sereno did not launch, do to cards that no run holds."""

from sereno import gate, moves, runs
from sereno.card import Card
from sereno.readiness import Hold, Wait, settles_at
from sereno.runs import Ending
from sereno.survey import Survey
from sereno.vocabulary import Mark, Result
from sereno_dispatcher import outcomes
from sereno_dispatcher.outcomes import Outcome

OWED = (Wait.CANCELLED, Wait.UNBLOCKED, Wait.EXHAUSTED, Wait.DOOMED)


def answer(card: Card, hold: Hold, survey: Survey) -> None:
    """For a pending card that waits for one of `OWED`."""
    scribe, by_hand = survey.desk.scribe, survey.desk.language.pick("by hand", "a mano")
    if hold.wait is Wait.UNBLOCKED:
        moves.unblock(scribe, card, by_hand)
    elif hold.wait is Wait.CANCELLED:
        moves.release(scribe, card, Mark.CANCELLED, by_hand)
    else:
        moves.release(scribe, card, Mark.EXHAUSTED if hold.wait is Wait.EXHAUSTED else Mark.BLOCKED, hold.text)


def judged_at(card: Card, survey: Survey) -> float:
    """An agent may move its card first and fill it in just after."""
    moment = min(survey.desk.config.dispatcher.settle, 2.0) if _is_held(card) else 0.0
    return max(settles_at(card, survey), survey.ages.since(card) + moment)


def judge(card: Card, survey: Survey) -> None:
    """For a card that has turned up in `done`."""
    desk = survey.desk
    if card.result is Result.CANCELLED:
        outcome = Outcome(Mark.CANCELLED, desk.language.pick("by hand", "a mano"))
    elif _is_held(card):
        result = outcomes.asked_result(card) or Result.DONE
        refusal = gate.refusal(card, result, desk)
        refused = refusal and Outcome(Mark.BLOCKED, outcomes.refused(refusal, desk.language))
        outcome = refused or outcomes.closing(card, result, desk.vault)
    else:
        outcome = Outcome(Mark.MANUAL, "")
    moves.release(desk.scribe, card, outcome.mark, outcome.detail)
    runs.finish_outside(desk.home, card.key, Ending(outcome.mark, outcome.detail))


def _is_held(card: Card) -> bool:
    return bool(card.agent) and not card.blocked
