"""The changes of state that a card can go through: the fields that each sets, and the line that it logs."""

from collections.abc import Mapping, Sequence

from sereno.board.card import Card
from sereno.board.writer import BoardWriter
from sereno.home.runs import Job
from sereno.notes import header
from sereno.notes.body import SERENO, LogLine
from sereno.notes.edit import Edit, Setting
from sereno.notes.fields import Fields, read_text
from sereno.text.vocabulary import BLOCKING, CLOSING, Column, Field, Mark


def speaker(name: str) -> str:
    """A name as it signs a log line. No agent signs as Sereno, whose lines are the card's memory."""
    name = " ".join(name.replace(":", " ").split())[:60].strip("-*[]—–· ") or "agent"
    return f"{name} (agent)" if name.casefold() == SERENO else name


def stamp(writer: BoardWriter, card: Card, job: Job, remark: str = "") -> Card:
    return writer.write(card, stamping(writer, card, job, remark))


def stamping(writer: BoardWriter, card: Card, job: Job, remark: str = "") -> Edit:
    """Says who holds the card. What an earlier run left goes into the log before it is cleared."""
    say = writer.language.pick
    result = card.result.spelled(writer.language) if card.result else ""
    old = {Field.RESULT: result, Field.OUTPUTS: ", ".join(card.outputs), Field.REASON: card.reason}
    old |= {Field.AGENT: card.agent} if card.mark is None and not remark else {}
    left = {field: text for field, text in old.items() if text and not card.blocked}
    lines = [writer.line(remark)] if remark else []
    if left:
        values = "; ".join(f"{field.spelled(writer.language)}: {text}" for field, text in left.items())
        lines.append(writer.line(say("cleared from before: ", "se borra lo anterior: ") + values))
    run = say(f" (run {job.run})", f" (ejecución {job.run})") if job.runner else ""
    lines.append(writer.line(say("claimed by ", "reclamada por ") + speaker(job.agent) + run))
    fields: dict[Field, Setting] = {Field.ID: job.card} if card.id != job.card else {}
    fields |= {**dict.fromkeys(left), Field.AGENT: job.agent, Field.CLAIMED: job.claimed}
    if card.mark in CLOSING and card.attempts:
        fields[Field.ATTEMPTS] = 0
    return Edit(fields, lines)


def stamp_again(writer: BoardWriter, card: Card, job: Job) -> Card:
    remark = writer.language.pick(
        "an older copy was saved over this card during its run",
        "se ha guardado encima una copia antigua durante la ejecución",
    )
    return stamp(writer, card, job, remark)


def release(
    writer: BoardWriter,
    card: Card,
    mark: Mark,
    detail: str,
    fields: Mapping[Field, Setting] = {},
    lines: Sequence[LogLine] = (),
) -> Card:
    """Close the card or hand it back, as the mark says. For a blocking mark, `detail` is the reason."""
    changes: dict[Field, Setting]
    if mark in CLOSING:
        changes = {Field.RESULT: CLOSING[mark]} | ({Field.BLOCKED: False} if card.blocked else {})
    else:
        changes = {Field.AGENT: None, Field.CLAIMED: None, Field.RESULT: None}
    if mark in BLOCKING:
        changes |= ({} if card.blocked else {Field.BLOCKED: True}) | {Field.REASON: writer.tidy(detail)}
    elif mark not in CLOSING and card.reason:
        changes[Field.REASON] = None
    if Field.REASON in changes and card.reason and card.reason not in detail:
        lines = [*lines, writer.line(reason_was(writer, card))]
    edit = Edit({**changes, **fields}, [*lines, writer.mark(mark, detail)])
    return writer.shift(card, destination(card, mark), edit)


def destination(card: Card, mark: Mark) -> Column:
    if mark in CLOSING:
        return Column.DONE
    return Column.SCHEDULED if card.column is Column.SCHEDULED else Column.PENDING


def unblock(writer: BoardWriter, card: Card, how: str) -> Card:
    say = writer.language.pick
    details = [how]
    if card.attempts:
        details.append(say(f"attempts go from {card.attempts} back to 0", f"los intentos pasan de {card.attempts} a 0"))
    if card.reason:
        details.append(reason_was(writer, card))
    fields: dict[Field, Setting] = {Field.ATTEMPTS: 0, Field.REASON: None}
    fields |= {Field.BLOCKED: False} if card.blocked else {}
    return writer.write(card, Edit(fields, [writer.mark(Mark.UNBLOCKED, "; ".join(details))]))


def reason_was(writer: BoardWriter, card: Card) -> str:
    return writer.language.pick("the reason was: ", "el motivo era: ") + card.reason


def foreign_keys(writer: BoardWriter, card: Card) -> tuple[str, ...]:
    """The fields on the card that are not Sereno's."""
    parsed = header.read(read_text(writer.board.absolute(card.path)))
    return tuple(entry.key for entry in Fields(parsed, Field).others)
