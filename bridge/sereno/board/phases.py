"""Every phase that a card can be in, and which it is in now. `transitions` says what each event does in each."""

from enum import StrEnum

from sereno.text.vocabulary import Column, Result
lazy from sereno.board.card import Card


class Phase(StrEnum):
    SCHEDULED = "scheduled"  # it makes copies of itself
    WAITING = "waiting"  # for an agent, or for whatever `sereno list` names
    RETRYING = "retrying"  # its last run failed
    DEFERRED = "deferred"  # its runs keep asking to be tried later, while other cards' runs work
    REOPENED = "reopened"  # it had closed, and is back in pending
    BLOCKED = "blocked"
    EXHAUSTED = "exhausted"  # blocked, with its attempts spent
    ANSWERED = "answered"  # its owner has unticked `blocked`
    WITHDRAWN = "withdrawn"  # its owner has set `result: cancelled`
    RUNNING = "running"  # a run of Sereno's has it, wherever it has been dragged
    ASKING = "asking"  # likewise, and the agent has blocked it but is still exiting
    CLAIMED = "claimed"  # an agent that Sereno did not launch has it
    PARKED = "parked"  # in progress, with no agent: it is left to its owner
    ARRIVED = "arrived"  # somebody has moved it to done, and it has not met the gate yet
    CLOSED = "closed"
    CANCELLED = "cancelled"


READY = frozenset({Phase.WAITING, Phase.RETRYING, Phase.DEFERRED, Phase.REOPENED})
STOPPED = frozenset({Phase.BLOCKED, Phase.EXHAUSTED})
IN_RUN = frozenset({Phase.RUNNING, Phase.ASKING})
FINISHED = frozenset({Phase.CLOSED, Phase.CANCELLED})


def phase_of(card: Card, *, dragged: bool = False) -> Phase:
    """From its column, its fields and the phase that Sereno last recorded on it. Never from its log, or from a time.

    `dragged` says that it was seen to cross into or out of done, which matters only if nothing is recorded.
    """
    recorded = card.state.phase if card.state else None
    if recorded in IN_RUN:
        return recorded
    match card.column:
        case Column.SCHEDULED:
            return Phase.SCHEDULED
        case Column.RUNNING:
            return Phase.CLAIMED if card.agent and not card.recorded_as_closed else Phase.PARKED
        case Column.DONE if recorded:
            return recorded if card.recorded_as_closed else Phase.ARRIVED
        case Column.DONE:
            return Phase.ARRIVED if dragged else Phase.CANCELLED if card.result is Result.CANCELLED else Phase.CLOSED
    return _in_pending(card, recorded, dragged)


def _in_pending(card: Card, recorded: Phase | None, dragged: bool) -> Phase:
    was_cancelled = recorded is Phase.CANCELLED if recorded else dragged
    if card.result is Result.CANCELLED and not was_cancelled:
        return Phase.WITHDRAWN
    if card.blocked:
        return Phase.EXHAUSTED if recorded is Phase.EXHAUSTED else Phase.BLOCKED
    if recorded in STOPPED:
        return Phase.ANSWERED
    if recorded in FINISHED or (recorded is None and card.result):
        return Phase.REOPENED
    if recorded is Phase.DEFERRED or (recorded is Phase.RETRYING and card.attempts):
        return recorded
    return Phase.WAITING


def is_spent(attempts: int, max_attempts: int) -> bool:
    return attempts >= max_attempts
