"""`answer`: for the command, the bus, the phone and a ticked box alike."""

import time

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.change_phase import Happening
from sereno.board.phases import Phase, phase_of
from sereno.board.transitions import Event
from sereno.board.writer import MAX_LINE
from sereno.errors import SerenoError
from sereno.home import runs, undo_requests
from sereno.home.history import Answered, OldCopy
from sereno.home.questions import CHOICES, Asks, Choice, Question
from sereno.home.undo_requests import UndoRequest
from sereno.notes.body import LogLine
from sereno.notes.edit import Edit
from sereno.rules import approval
from sereno.rules.questions import asked_by, question_of
from sereno.text.catalogue import answers, changes, log_lines
from sereno.text.escape import clipped, one_line
from sereno.text.message import Message
from sereno.text.vocabulary import Column, Field, Result
from sereno.workspace.find_card import find_card
from sereno.workspace.remember import change_without_run
from sereno.workspace.workspace import Workspace

_EVENTS = {Choice.REJECT: Event.CANCELLED, Choice.CANCEL: Event.CANCELLED, Choice.CLOSE: Event.MANUAL}
_OF_OLD_COPY = {Choice.RUN_AGAIN: Event.RUN_AGAIN, Choice.CLOSE: Event.CANCELLED}
_RECEIPTS = {
    Choice.APPROVE: answers.APPROVED,
    Choice.REJECT: answers.CANCELLED,
    Choice.CANCEL: answers.CANCELLED,
    Choice.RETRY: answers.QUEUED,
    Choice.RUN_AGAIN: answers.QUEUED,
    Choice.CLOSE: answers.CLOSED,
}


class Given(Struct, frozen=True):
    """An answer, as it came."""

    text: str
    how: Message
    question: str = ""  # the id of the one that it answers. Without it, whichever the card asks now.
    options: tuple[str, ...] = ()  # as they were offered, if that was not on the card


class Receipt(Struct, frozen=True):
    card: Card
    text: Message  # what came of the answer


def answer(workspace: Workspace, reference: str, given: Given) -> Receipt:
    """Raises, and changes nothing, if the card does not ask that question or the answer does not fit it."""
    text = _checked(given.text)
    found = find_card(workspace, reference)
    if (run := workspace.history.run(given.question)) and run.card == found.key:
        Question(Asks.UNDO, run.id, run.card).meaning(text)
        return _undo(workspace, found, run.id)
    with workspace.writer.locked():
        card = workspace.writer.reread(found)
        if card.flaw:
            raise SerenoError(card.flaw.in_note(card.path))
        question = question_of(card, old_copy(workspace, card), runs.live_run(workspace.home, card.run))
        if question is None or given.question not in ("", question.id):
            raise SerenoError(answers.TOO_LATE if given.question else answers.ASKS_NOTHING(title=card.title))
        meaning = replace(question, options=given.options or question.options).meaning(text)
        return _take(workspace, card, question, meaning, given)


def answer_on_card(workspace: Workspace, card: Card, phase: Phase) -> Card:
    """For a card whose owner has ticked a box, or has unticked `blocked`."""
    if not card.ticked:
        return change_without_run(workspace, card, Happening(Event.UNBLOCKED, log_lines.BY_HAND), phase)
    question, box = asked_by(card), card.ticked[0]
    meaning = box.label if question.options else question.meaning(f"#{box.number}")
    return _take(workspace, card, question, meaning, Given(box.label, answers.BY_BOX)).card


def old_copy(workspace: Workspace, card: Card) -> OldCopy | None:
    """Only a card with no id, or one that is behind its history, costs a reading of the whole board."""
    if card.id and not workspace.history.is_ahead_of(card.key, card.serial):
        return None
    from sereno.rules.readiness import came_back
    from sereno.workspace.state import BoardState

    lent = workspace.index
    try:
        return came_back(card, BoardState(workspace, time.time()))
    finally:
        workspace.index = lent


def _checked(text: str) -> str:
    if len(text) > MAX_LINE:
        raise SerenoError(answers.TOO_LONG(limit=MAX_LINE))
    if not one_line(text):
        raise SerenoError(answers.EMPTY)
    return one_line(text)


def _take(workspace: Workspace, card: Card, question: Question, meaning: Choice | str, given: Given) -> Receipt:
    writer, choice = workspace.writer, meaning if isinstance(meaning, Choice) else None
    line = writer.line(choice.spelled(workspace.language) if choice else meaning, workspace.words(answers.OWNER))
    receipt = _RECEIPTS[choice] if choice else answers.GOES_ON(answer=clipped(line.text, 200).rstrip("."))
    if question.asks is Asks.APPROVAL and choice is not Choice.REJECT:
        receipt = _approve(workspace, card, question, given) if choice else answers.ASKS_AGAIN
    if phase_of(card) is Phase.ASKING and question.asks is not Asks.CAME_BACK:
        changed = _while_exiting(workspace, card, choice, line)
    else:
        changed = _move_on(workspace, card, question, meaning, given.how, line)
    if choice is None and question.asks in (Asks.QUESTION, Asks.STUCK):
        workspace.history.answers.put(changed.key, Answered(card.reason, line.text, changed.serial))
    return Receipt(changed, receipt)


def _move_on(
    workspace: Workspace, card: Card, question: Question, meaning: Choice | str, how: Message, line: LogLine
) -> Card:
    events = _OF_OLD_COPY if question.asks is Asks.CAME_BACK else _EVENTS
    event = events.get(meaning, Event.UNBLOCKED) if isinstance(meaning, Choice) else Event.UNBLOCKED
    if event is Event.UNBLOCKED and card.column is Column.RUNNING:
        card = change_without_run(workspace, card, Happening(Event.RETURNED, how))
    if event is Event.CANCELLED:  # it moves before it is written, and a crash in between would leave it as done
        workspace.writer.write(card, Edit({Field.RESULT: Result.CANCELLED}))
    happening = Happening(event, how, remarks=[line], chosen=_box_of(card, question, meaning))
    return change_without_run(workspace, card, happening)


def _approve(workspace: Workspace, card: Card, question: Question, given: Given) -> Message:
    """Whoever answers a push has seen the instructions as they were. On the card, they are seen as they are."""
    asked, orders = workspace.history.approvals.get(card.key), approval.orders_of(card)
    if asked is None or asked.question != question.id or (given.question and asked.orders != orders):
        return answers.CHANGED_SINCE
    workspace.history.approvals.put(card.key, replace(asked, orders=orders, granted_at=card.serial))
    return answers.APPROVED


def _box_of(card: Card, question: Question, meaning: Choice | str) -> int:
    if isinstance(meaning, Choice):
        return CHOICES[question.asks].index(meaning) + 1
    return next((box.number for box in card.boxes if question.options and box.label == meaning), 0)


def _while_exiting(workspace: Workspace, card: Card, choice: Choice | None, line: LogLine) -> Card:
    """Its run still holds the card, and acts on these fields when it has ended."""
    edit = Edit({Field.RESULT: Result.CANCELLED} if choice is Choice.CANCEL else {Field.BLOCKED: False}, [line])
    return workspace.writer.write(card, edit)


def _undo(workspace: Workspace, card: Card, run: str) -> Receipt:
    tally = workspace.history.tallies.get(run)
    request = UndoRequest(
        undo_requests.new_id(), card.key, card.title, (run,), changes.BY_BUTTON, True, note=tally.note if tally else ""
    )
    workspace.home.save(request.file, request, durable=True)
    workspace.home.ring("dispatcher")
    return Receipt(card, answers.UNDOING)
