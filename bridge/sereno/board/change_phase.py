"""Takes a card through one step of the table: its fields and its log line in one swap, and its move."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from sereno.board import state_field
from sereno.board.card import NOT_AGENTS, Card, new_id
from sereno.board.phases import FINISHED, IN_RUN, STOPPED, Phase, phase_of
from sereno.board.state_field import State
from sereno.board.transitions import Event, Step, step_for
from sereno.board.writer import BoardWriter
from sereno.home.questions import Asks, Question
from sereno.home.runs import Job
from sereno.notes import options
from sereno.notes.body import LogLine
from sereno.notes.edit import Edit, Setting
from sereno.text.catalogue import log_lines
from sereno.text.message import Text, joined
from sereno.text.vocabulary import Column, Field

_CLAIMS = (Event.STARTED, Event.CLAIMED, Event.OVERWRITTEN)


class Asking(Struct, frozen=True):
    """What a card asks, if the event stops it."""

    asks: Asks = Asks.STUCK
    options: tuple[str, ...] = ()
    id: str = field(default_factory=lambda: os.urandom(3).hex())
    shown_slot: int = 0


class Happening(Struct, frozen=True):
    """An event, with its particulars."""

    event: Event
    detail: Text = ""  # for its log line; and the reason, if it blocks the card
    fields: Mapping[Field, Setting] = {}  # beyond those of the table
    remarks: Sequence[LogLine] = ()  # logged before its own line
    job: Job | None = None  # the claim that it makes, or the run that goes on through it
    at: float | None = None  # if it did not happen just now
    deferred_since: float = 0.0
    after_serial: int = 0  # the history has seen it get this far, whatever its field says
    as_new_card: bool = False  # it is an old copy, and parts from its original with an id of its own
    asking: Asking = field(default_factory=Asking)
    is_answer: bool = False  # its remarks are its owner's answer
    chosen: int = 0  # the box that answers the question which it ends


class Plan(Struct, frozen=True):
    edit: Edit
    column: Column
    state: State


def change_phase(writer: BoardWriter, card: Card, happening: Happening, phase: Phase | None = None) -> Card:
    """Raises if the table refuses it. Give `phase` if more is known of the card than its own text."""
    return carry_out(writer, card, plan(writer, card, happening, phase))


def plan(writer: BoardWriter, card: Card, happening: Happening, phase: Phase | None = None) -> Plan:
    event, job, phase = happening.event, happening.job, phase or phase_of(card)
    step = step_for(phase, event, card.title)
    card_id = job.card if job else new_id() if happening.as_new_card else card.id or new_id()
    wanted: dict[Field, Setting] = {Field.ID: card_id}
    if job and event in _CLAIMS:
        wanted |= {Field.AGENT: job.agent, Field.CLAIMED: job.claimed}
    wanted |= step.fields
    if step.fields.get(Field.BLOCKED) and happening.detail:
        wanted[Field.REASON] = writer.tidy(happening.detail)
    wanted |= happening.fields
    fields = {name: value for name, value in wanted.items() if (value or None) != (getattr(card, name) or None)}
    state = _next_state(card, step, happening, writer.clock())
    edit = Edit(
        {**fields, Field.SERENO: state_field.written(state, card_id)},
        _lines(writer, card, step, happening, fields),
        remove=[Field.RUN_AGAIN] if event in (Event.RUN_AGAIN, Event.STARTED, Event.CLAIMED) else [],
        at_end=phase in (Phase.REOPENED, Phase.ANSWERED) and step.line is not None,  # below what its owner has typed
        boxes=_boxes(writer, happening.asking) if state.question and step.line else (),
        settles=(card.question_id, happening.chosen) if card.boxes else None,
    )
    stays = step.column is None or (card.column is Column.SCHEDULED and step.column is Column.PENDING)
    return Plan(edit, card.column if stays else step.column or card.column, state)


def carry_out(writer: BoardWriter, card: Card, planned: Plan) -> Card:
    """Edit and move, in the order that a crash in between cannot turn into a second run."""
    with writer.locked():
        # A run finishes its card's move after a crash. Without one, a card that is left in done meets the gate.
        if card.column is Column.RUNNING and (planned.column is not Column.DONE or phase_of(card) in IN_RUN):
            return move_on(writer, writer.write(card, planned.edit), planned.column)
        return _note_suffix(writer, card, writer.write(writer.move(card, planned.column), planned.edit))


def move_on(writer: BoardWriter, card: Card, column: Column) -> Card:
    """The move alone, for a card whose phase is already written."""
    return _note_suffix(writer, card, writer.move(card, column))


def column_of(phase: Phase) -> Column:
    """Where a card belongs once a run has left it in this phase."""
    return Column.DONE if phase in FINISHED else Column.PENDING


def speaker(name: str) -> str:
    """A name as it signs a log line. No agent signs as Sereno, or as the owner."""
    name = " ".join(name.replace(":", " ").split())[:60].strip("-*[]—–· ") or "agent"
    return f"{name} (agent)" if name.casefold() in NOT_AGENTS else name


def _next_state(card: Card, step: Step, happening: Happening, now: float) -> State:
    before, job, asking = card.state or State(step.phase), happening.job, happening.asking
    if happening.as_new_card:
        before = State(step.phase)
    is_stopped = step.phase in (*STOPPED, Phase.ASKING) and happening.event is not Event.TICKED
    asks = is_stopped or asking.asks is Asks.NOTES
    kept = State(
        step.phase,
        suffix=before.suffix,
        shown_slot=asking.shown_slot or card.shown_slot,
        question=asking.asks + asking.id if asks else "",
    )
    if job:
        run = job.run if step.phase in IN_RUN else ""
        at, deferred_since = int(job.claimed), int(job.deferred_since)
        return replace(kept, serial=job.serial, claims=job.claims, at=at, deferred_since=deferred_since, run=run)
    return replace(
        kept,
        serial=max(card.serial, happening.after_serial) + 1,
        claims=before.claims,
        at=int(happening.at or now),
        deferred_since=int(happening.deferred_since),
        run=before.run,
        closed_claim=card.claim_mark if step.phase in FINISHED else "",
    )


def _boxes(writer: BoardWriter, asking: Asking) -> list[str]:
    question = Question(asking.asks, asking.id, "", asking.options)
    return options.written(asking.id, question.labels(writer.language)) if question.has_boxes else []


def _lines(
    writer: BoardWriter, card: Card, step: Step, happening: Happening, fields: Mapping[Field, Setting]
) -> list[LogLine]:
    """Whatever the step erases from the header goes into the log."""
    event, job, detail = happening.event, happening.job, happening.detail
    told: list[Text] = []
    loses_reason = Field.REASON in fields and card.reason and card.reason not in writer.tidy(detail)
    is_answered = happening.is_answer and card.question_id  # just under its question
    reason_was = log_lines.REASON_WAS(reason=card.reason) if loses_reason and not is_answered else ""
    if event is Event.UNBLOCKED:
        reset = log_lines.ATTEMPTS_RESET(count=card.attempts) if card.attempts else ""
        detail = joined([detail, reset, reason_was], "; ")
    elif event is Event.OVERWRITTEN:
        told.append(log_lines.OVERWRITTEN)
    elif event in _CLAIMS:
        told.append(_cleared(card, fields))
    else:
        told.append(reason_was)
    if step.line:
        told.append(step.line(detail=detail, agent=speaker(job.agent) if job else "", run=job.run if job else ""))
    return [*happening.remarks, *(writer.line(text) for text in told if text)]


def _cleared(card: Card, fields: Mapping[Field, Setting]) -> Text:
    old = {Field.RESULT: card.result, Field.OUTPUTS: ", ".join(card.outputs), Field.REASON: card.reason}
    old |= {Field.AGENT: card.agent} if card.state is None else {}
    lost = [log_lines.FIELD(name=name, value=value) for name, value in old.items() if value and name in fields]
    return log_lines.CLEARED(fields=joined(lost, "; ")) if lost else ""


def _note_suffix(writer: BoardWriter, before: Card, moved: Card) -> Card:
    if moved.title == before.title or moved.state is None:
        return moved
    state = replace(moved.state, suffix=int(moved.title.rpartition(" ")[2]))
    line = writer.line(log_lines.RENAMED(title=before.title))
    return writer.write(moved, Edit({Field.SERENO: state_field.written(state, moved.id)}, [line]))
