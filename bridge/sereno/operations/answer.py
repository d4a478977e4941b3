"""`answer`: for the command, the bus, the phone and a ticked box alike."""

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.change_phase import Happening
from sereno.board.phases import Phase, phase_of
from sereno.board.transitions import Event
from sereno.board.writer import MAX_LINE
from sereno.errors import SerenoError
from sereno.home import runs, undo_requests
from sereno.home.history import Answered
from sereno.home.questions import Asks, Choice, Question
from sereno.home.undo_requests import UndoRequest
from sereno.home.watched import Watched
from sereno.notes.body import LogLine
from sereno.notes.edit import Edit
from sereno.operations.old_copy import old_copy
from sereno.rules import approval
from sereno.rules.questions import asked_by, question_of
from sereno.text.catalogue import answers, changes, log_lines, triggers
from sereno.text.escape import clipped, one_line
from sereno.text.message import Message, joined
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
        return _undo(workspace, found, run.id, text)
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


def _checked(text: str) -> str:
    if len(text) > MAX_LINE:
        raise SerenoError(answers.TOO_LONG(limit=MAX_LINE))
    if not one_line(text):
        raise SerenoError(answers.EMPTY)
    return one_line(text)


def _take(workspace: Workspace, card: Card, question: Question, meaning: Choice | str, given: Given) -> Receipt:
    if question.asks is Asks.NOTES:
        return _about_notes(workspace, card, question, meaning, given)
    said = meaning.spelled(workspace.language) if isinstance(meaning, Choice) else meaning
    line = workspace.writer.line(said, workspace.words(answers.OWNER))
    if question.asks is Asks.APPROVAL and meaning is Choice.APPROVE:
        receipt = _approve(workspace, card, question, given)
    else:
        receipt = _receipt(question, meaning, line.text)
    lines = [line, workspace.writer.line(receipt)] if receipt == answers.CHANGED_SINCE else [line]
    if phase_of(card) is Phase.ASKING and question.asks is not Asks.CAME_BACK:
        changed = _while_exiting(workspace, card, meaning, line)
    else:
        happening = Happening(_event(question, meaning), given.how, remarks=lines, is_answer=True)
        changed = _change(workspace, card, replace(happening, chosen=_box_of(card, question, meaning)))
    if not isinstance(meaning, Choice) and question.asks in (Asks.QUESTION, Asks.STUCK):
        workspace.history.answers.put(changed.key, Answered(card.reason, line.text, changed.serial, changed.claims))
    return Receipt(changed, receipt)


def _about_notes(workspace: Workspace, card: Card, question: Question, meaning: Choice | str, given: Given) -> Receipt:
    """The answer goes in a line of Sereno's, since the owner's lines on a schedule are put to every copy's agent."""
    Watched(workspace.history).take_answer(card.key, agreed=meaning is Choice.RUN)
    detail, box = joined([meaning, given.how], ", "), _box_of(card, question, meaning)
    changed = _change(workspace, card, Happening(Event.UNBLOCKED, detail, is_answer=True, chosen=box))
    return Receipt(changed, triggers.WILL_RUN if meaning is Choice.RUN else triggers.SKIPPED)


def _receipt(question: Question, meaning: Choice | str, said: str) -> Message:
    if isinstance(meaning, Choice):
        return _RECEIPTS[meaning]
    is_approval = question.asks is Asks.APPROVAL
    return answers.ASKS_AGAIN if is_approval else answers.GOES_ON(answer=clipped(said, 200).rstrip("."))


def _event(question: Question, meaning: Choice | str) -> Event:
    events = _OF_OLD_COPY if question.asks is Asks.CAME_BACK else _EVENTS
    return events.get(meaning, Event.UNBLOCKED) if isinstance(meaning, Choice) else Event.UNBLOCKED


def _change(workspace: Workspace, card: Card, happening: Happening) -> Card:
    if happening.event is Event.CANCELLED:  # it moves before it is written, and a crash in between would leave it done
        workspace.writer.write(card, Edit({Field.RESULT: Result.CANCELLED}))
        happening = replace(happening, fields={Field.REASON: None})
    elif happening.event is Event.UNBLOCKED and card.column is Column.RUNNING:
        card = change_without_run(workspace, card, Happening(Event.RETURNED, happening.detail))
    return change_without_run(workspace, card, happening)


def _approve(workspace: Workspace, card: Card, question: Question, given: Given) -> Message:
    """A push was sent about the instructions as they were. On the card, they are seen as they are."""
    asked, orders = workspace.history.approvals.get(card.key), approval.orders_of(card)
    if asked is None or asked.question != question.id or (given.question and asked.orders != orders):
        return answers.CHANGED_SINCE
    workspace.history.approvals.put(card.key, replace(asked, orders=orders, granted_at=card.serial))
    return answers.APPROVED


def _box_of(card: Card, question: Question, meaning: Choice | str) -> int:
    if question.options:
        return next((box.number for box in card.boxes if box.label == meaning and type(meaning) is str), 0)
    return next((number for number, choice in enumerate(question.choices, 1) if choice is meaning), 0)


def _while_exiting(workspace: Workspace, card: Card, meaning: Choice | str, line: LogLine) -> Card:
    """Its run still holds the card, and acts on these fields when it has ended."""
    edit = Edit({Field.RESULT: Result.CANCELLED} if meaning is Choice.CANCEL else {Field.BLOCKED: False}, [line])
    return workspace.writer.write(card, edit)


def _undo(workspace: Workspace, card: Card, run: str, text: str) -> Receipt:
    Question(Asks.UNDO, run, card.key).meaning(text)  # which refuses anything but Undo
    tally = workspace.history.tallies.get(run)
    request = UndoRequest(
        undo_requests.new_id(), card.key, card.title, (run,), changes.BY_BUTTON, True, note=tally.note if tally else ""
    )
    undo_requests.leave(workspace.home, request)
    workspace.home.ring("dispatcher")
    return Receipt(card, answers.UNDOING)
