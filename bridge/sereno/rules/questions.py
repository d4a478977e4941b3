"""Which question a card is asking now. The watchdog offers it, and an answer is held against it."""

from sereno.board.card import Card
from sereno.board.phases import IN_RUN, Phase, phase_of
from sereno.home import runs
from sereno.home.history import OldCopy
from sereno.home.questions import Asks, Question
from sereno.home.runs import Run, Verdict
from sereno.rules.came_back import answer_on
from sereno.text.escape import short_hash
from sereno.text.vocabulary import Column, Result

_BY_LETTER = {asks.value: asks for asks in Asks}


def question_of(card: Card, old_copy: OldCopy | None, run: Run | None) -> Question | None:
    """None once it has been answered on the card itself, though the dispatcher may not have acted on that yet."""
    if old_copy:
        return None if answer_on(card, old_copy) else _of_old_copy(card, old_copy)
    if not card.blocked or card.result is Result.CANCELLED or len(card.ticked) == 1 or card.column is Column.DONE:
        return None
    phase = phase_of(card)
    if phase is Phase.ASKING and run:  # its boxes are written when the run has ended
        verdict = run.load(runs.VERDICT, Verdict)
        return _question(card, verdict.options) if verdict else None
    return None if phase in IN_RUN else asked_by(card)


def asked_by(card: Card) -> Question:
    """For a card that is blocked, or was until a moment ago."""
    return _question(card, tuple(box.label for box in card.boxes))


def _question(card: Card, options: tuple[str, ...]) -> Question:
    reference, recorded = (
        card.key if card.id else card.path,
        _BY_LETTER.get(card.state.question[:1] if card.state else ""),
    )
    if recorded:
        return Question(recorded, card.question_id, reference, options if recorded is Asks.QUESTION else ())
    in_words = card.reason and phase_of(card) is not Phase.EXHAUSTED
    asks = Asks.SCHEDULE if card.column is Column.SCHEDULED else Asks.QUESTION if in_words else Asks.STUCK
    return Question(asks, short_hash(f"{card.name} {card.claims}"), reference)


def _of_old_copy(card: Card, old_copy: OldCopy) -> Question:
    return Question(Asks.CAME_BACK, short_hash(f"{card.path} {old_copy.at}"), card.path)
