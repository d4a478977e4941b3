"""One table says what each event does in each phase: the next phase, the column, the fields and the log line."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

from sereno.board.phases import FINISHED, IN_RUN, READY, STOPPED, Phase
from sereno.errors import SerenoError
from sereno.notes.edit import Setting
from sereno.text.catalogue import log_lines, refusals
from sereno.text.message import Message
from sereno.text.vocabulary import Column, Field, Result


class Event(StrEnum):
    """Those that can end a run are also its outcome, in the history and in `sereno show`."""

    STARTED = "started"  # the dispatcher takes the card
    CLAIMED = "claimed"  # an outside agent does
    OVERWRITTEN = "overwritten"  # an older copy is saved over it during its run
    ASKED = "asked"  # its agent blocks it, and is still alive
    ASKS_FIRST = "asks first"  # it is ready, but for its owner's approval
    REPORTED = "reported"  # its agent says that it is done, and is still alive
    DONE = "done"
    NOTHING = "nothing"
    MANUAL = "manual"  # its owner closes it
    CANCELLED = "cancelled"
    BLOCKED = "blocked"
    TICKED = "ticked"  # its owner has ticked `blocked`
    EXHAUSTED = "exhausted"
    FAILED = "failed"
    DEFERRED = "deferred"
    RETURNED = "returned"  # it goes back to the queue, and spends no attempt
    UNBLOCKED = "unblocked"
    RUN_AGAIN = "run again"  # it had come back, and its owner wants it run all the same


class Step(Struct, frozen=True):
    phase: Phase
    column: Column | None  # None leaves it where it is
    fields: Mapping[Field, Setting]  # those that the event alone decides
    line: Message | None


_Fields = dict[Field, Setting]
_TAKEN: _Fields = {Field.RESULT: None, Field.OUTPUTS: None, Field.REASON: None}
_LET_GO: _Fields = {Field.AGENT: None, Field.CLAIMED: None, Field.RESULT: None}
_QUEUED: _Fields = _LET_GO | {Field.REASON: None}
_STOPPED: _Fields = _LET_GO | {Field.BLOCKED: True}
_FRESH: _Fields = {Field.ATTEMPTS: 0, Field.REASON: None, Field.BLOCKED: False}

_SCHEDULE = frozenset({Phase.SCHEDULED})
_REOPENED = frozenset({Phase.REOPENED})
_ARRIVED = frozenset({Phase.ARRIVED})
_ASKING = frozenset({Phase.ASKING})
_PENDING = READY | STOPPED | {Phase.ANSWERED, Phase.WITHDRAWN}
_OUTSIDE = frozenset({Phase.CLAIMED, Phase.PARKED})
_OPEN = _PENDING | IN_RUN | _OUTSIDE | _ARRIVED
_WITHOUT_RUN = _SCHEDULE | _PENDING | _OUTSIDE | _ARRIVED | FINISHED

_Row = dict[frozenset[Phase], Step | Message]  # a message is the refusal


def _claim(phase: Phase, line: Message) -> _Row:
    return {
        READY - _REOPENED: Step(phase, Column.RUNNING, _TAKEN, line),
        _REOPENED: Step(phase, Column.RUNNING, _TAKEN | {Field.ATTEMPTS: 0}, line),
        (_WITHOUT_RUN - READY) | IN_RUN: refusals.IS_NOT_READY,
    }


def _close(phase: Phase, result: Result, line: Message) -> _Row:
    return {
        _OPEN: Step(phase, Column.DONE, {Field.RESULT: result, Field.BLOCKED: False}, line),
        _SCHEDULE: refusals.IS_A_SCHEDULE,
        FINISHED: refusals.IS_CLOSED,
    }


def _in_run(step: Step) -> _Row:
    return {IN_RUN: step, _WITHOUT_RUN: refusals.HAS_NO_RUN}


_ROWS: dict[Event, _Row] = {
    Event.STARTED: _claim(Phase.RUNNING, log_lines.STARTED),
    Event.CLAIMED: _claim(Phase.CLAIMED, log_lines.CLAIMED),
    Event.OVERWRITTEN: {_WITHOUT_RUN | IN_RUN: Step(Phase.RUNNING, None, {}, log_lines.STARTED)},
    Event.ASKED: _in_run(Step(Phase.ASKING, None, {Field.RESULT: None, Field.BLOCKED: True}, None)),
    Event.REPORTED: _in_run(Step(Phase.RUNNING, None, {Field.BLOCKED: False}, None)),
    Event.DONE: _close(Phase.CLOSED, Result.DONE, log_lines.DONE),
    Event.NOTHING: _close(Phase.CLOSED, Result.NOTHING, log_lines.NOTHING),
    Event.CANCELLED: _close(Phase.CANCELLED, Result.CANCELLED, log_lines.CANCELLED),
    Event.MANUAL: {
        _ARRIVED | STOPPED: Step(
            Phase.CLOSED, Column.DONE, {Field.RESULT: Result.MANUAL, Field.BLOCKED: False}, log_lines.CLOSED_BY_HAND
        ),
        (_WITHOUT_RUN - _ARRIVED - STOPPED) | IN_RUN: refusals.IS_NOT_IN_DONE,
    },
    Event.BLOCKED: {
        _OPEN: Step(Phase.BLOCKED, Column.PENDING, _STOPPED, log_lines.BLOCKED),
        _SCHEDULE: Step(Phase.SCHEDULED, None, {Field.BLOCKED: True}, log_lines.BLOCKED),
        FINISHED: refusals.IS_CLOSED,
    },
    Event.ASKS_FIRST: {
        READY: Step(Phase.BLOCKED, None, _STOPPED, log_lines.ASKS_FIRST),
        (_WITHOUT_RUN - READY) | IN_RUN: refusals.IS_NOT_READY,
    },
    Event.TICKED: {
        STOPPED: Step(Phase.BLOCKED, None, {}, None),
        (_WITHOUT_RUN - STOPPED) | IN_RUN: refusals.IS_NOT_BLOCKED,
    },
    Event.EXHAUSTED: {
        READY | IN_RUN: Step(Phase.EXHAUSTED, Column.PENDING, _STOPPED, log_lines.EXHAUSTED),
        _WITHOUT_RUN - READY: refusals.IS_NOT_READY,
    },
    Event.FAILED: _in_run(Step(Phase.RETRYING, Column.PENDING, _QUEUED, log_lines.FAILED)),
    Event.DEFERRED: _in_run(Step(Phase.DEFERRED, Column.PENDING, _QUEUED, log_lines.RETURNED)),
    Event.RETURNED: {
        IN_RUN | _OUTSIDE | _ARRIVED | FINISHED: Step(Phase.WAITING, Column.PENDING, _QUEUED, log_lines.RETURNED),
        _SCHEDULE | _PENDING: refusals.HAS_NO_RUN,
    },
    Event.UNBLOCKED: {
        _PENDING: Step(Phase.WAITING, None, _FRESH | {Field.RESULT: None}, log_lines.UNBLOCKED),
        _ASKING: Step(Phase.WAITING, Column.PENDING, _LET_GO | _FRESH, log_lines.UNBLOCKED),
        _SCHEDULE: Step(Phase.SCHEDULED, None, _FRESH, log_lines.UNBLOCKED),
        (IN_RUN - _ASKING) | _OUTSIDE | _ARRIVED | FINISHED: refusals.IS_NOT_BLOCKED,
    },
    Event.RUN_AGAIN: {
        _OPEN: Step(Phase.WAITING, Column.PENDING, _LET_GO | _FRESH, log_lines.RUN_AGAIN),
        _SCHEDULE: refusals.IS_A_SCHEDULE,
        FINISHED: refusals.IS_CLOSED,
    },
}

TABLE: dict[tuple[Phase, Event], Step | Message] = {
    (phase, event): answer for event, row in _ROWS.items() for phases, answer in row.items() for phase in phases
}

CLOSING = {Result.DONE: Event.DONE, Result.NOTHING: Event.NOTHING}


def step_for(phase: Phase, event: Event, title: str) -> Step:
    """Raises if the event cannot happen in this phase."""
    answer = TABLE[phase, event]
    if isinstance(answer, Message):
        raise SerenoError(answer(title=title))
    return answer
