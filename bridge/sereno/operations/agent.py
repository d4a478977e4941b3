"""How an agent speaks: `log`, `done`, `nothing` and `block`. None of them needs a service or the broker."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from sereno.board import transitions
from sereno.board.card import Card
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.folder import inside_run
from sereno.home.runs import Cause, Ending, Run, Stop, Verdict
from sereno.notes.edit import Edit, Setting
from sereno.notes.links import is_url, target
from sereno.rules import gate
from sereno.text.escape import one_line
from sereno.text.vocabulary import Column, Field, Mark, Result
from sereno.workspace.find_card import card_held_by, find_card
from sereno.workspace.workspace import Workspace


def current_run(workspace: Workspace) -> Run | None:
    """The run that this process belongs to, if any."""
    name = os.environ.get("SERENO_RUN")
    run = runs.live_run(workspace.home, name) if name else None
    if name and (run is None or run.has(runs.EXIT)):
        raise SerenoError("This run is over, and no longer holds its card. Stop working.")
    return run


def log(workspace: Workspace, reference: str | None, text: str) -> Card:
    with _holding(workspace, reference) as (card, _):
        return workspace.writer.write(
            card, Edit(lines=[workspace.writer.line(_required(text, "text"), _who(workspace, card))])
        )


def done(workspace: Workspace, reference: str | None, outputs: Sequence[str], say: str = "") -> Card:
    named = tuple(dict.fromkeys(_output(workspace, output) for output in outputs if output.strip()))
    with _holding(workspace, reference) as (card, run):
        _check_open(card, run, closing=True)
        if refusal := gate.refusal(replace(card, outputs=named), Result.DONE, workspace):
            raise SerenoError(f"Not closed: {refusal}")
        return _record(workspace, card, run, Verdict(Result.DONE, "", named, workspace.writer.tidy(say)), one_line(say))


def nothing(workspace: Workspace, reference: str | None, reason: str) -> Card:
    reason = workspace.writer.tidy(_required(reason, "reason"))
    with _holding(workspace, reference) as (card, run):
        _check_open(card, run, closing=True)
        if refusal := gate.refusal(replace(card, reason=reason), Result.NOTHING, workspace):
            claim = workspace.language.pick("nothing to do: ", "nada que hacer: ") + reason
            _record(workspace, card, run, Verdict(None, workspace.writer.tidy(refusal)), claim)
            raise SerenoError(f"Not closed, and the card is now blocked: {refusal}")
        return _record(workspace, card, run, Verdict(Result.NOTHING, reason))


def block(workspace: Workspace, reference: str | None, reason: str) -> Card:
    reason = workspace.writer.tidy(_required(reason, "reason"))
    with _holding(workspace, reference) as (card, run):
        _check_open(card, run, closing=False)
        return _record(workspace, card, run, Verdict(None, reason), reason if reference else "")


@contextmanager
def _holding(workspace: Workspace, reference: str | None) -> Iterator[tuple[Card, Run | None]]:
    """The card, read under the board's lock, and the run that holds it."""
    run = current_run(workspace)
    if run and reference:
        raise SerenoError("Inside a run, --card is refused: these commands act on the run's own card.")
    if not run and not reference:
        raise SerenoError("Which card? Outside a run, name it with --card TITLE or --card ID.")
    found = find_card(workspace, reference) if reference else None
    with workspace.writer.locked():
        card = card_held_by(workspace, run) if run else found and workspace.writer.reread(found)
        if card is None:
            raise SerenoError("The card has been moved or deleted, so this run no longer holds it. Stop working.")
        if card.flaw:
            raise SerenoError(f"{card.path}, {card.flaw.told(workspace.language)}")
        if run and card.run != run.job.run:
            card = transitions.stamp_again(workspace.writer, card, run.job)
        yield card, run or runs.live_run(workspace.home, card.run)


def _check_open(card: Card, run: Run | None, *, closing: bool) -> None:
    if card.column is Column.DONE:
        raise SerenoError(f"'{card.title}' is already in done. Open it again with `sereno retry`.")
    if closing and card.column is Column.SCHEDULED:
        raise SerenoError(f"'{card.title}' is a schedule, which never closes. Name one of its copies.")
    if not (run and closing):
        return
    verdict, stop = run.load(runs.VERDICT, Verdict), run.load(runs.STOP, Stop)
    by_owner = card.blocked and (verdict is None or verdict.result is not None)
    if by_owner or card.result is Result.CANCELLED or (stop and stop.cause is Cause.MOVED):
        raise SerenoError("The owner has blocked, cancelled or moved this card. Stop working.")
    if card.digest != run.job.digest and verdict is None:
        raise SerenoError("The card's instructions have changed since this run began. Stop working.")


def fields_of(verdict: Verdict, card: Card) -> dict[Field, Setting]:
    fields: dict[Field, Setting] = {Field.RESULT: verdict.result, Field.REASON: verdict.reason}
    if verdict.outputs:
        fields[Field.OUTPUTS] = verdict.outputs
    if card.blocked != (verdict.result is None):
        fields[Field.BLOCKED] = verdict.result is None
    return fields


def _record(workspace: Workspace, card: Card, run: Run | None, verdict: Verdict, words: str = "") -> Card:
    """In a run the verdict is only written down: the card moves once the run is dead."""
    writer = workspace.writer
    lines = [writer.line(words, _who(workspace, card))] if words else []
    if card.reason and card.reason != verdict.reason and verdict.result is not None:
        lines.insert(0, writer.line(transitions.reason_was(writer, card)))
    if run:
        card = writer.write(card, Edit(fields_of(verdict, card), lines))
        if verdict.result or inside_run():  # the owner's block is no verdict: it stops the agent
            run.save(runs.VERDICT, verdict)
        return card
    mark = {Result.DONE: Mark.DONE, Result.NOTHING: Mark.NOTHING, None: Mark.BLOCKED}[verdict.result]
    detail = verdict.reason or workspace.vault.shown(verdict.outputs)
    card = transitions.release(
        writer, card, mark, detail, fields_of(verdict, card), lines if verdict.result or words != detail else []
    )
    runs.finish_outside(workspace.home, card.key, Ending(mark, detail))
    return card


def _who(workspace: Workspace, card: Card) -> str:
    holder = card.agent if card.column is Column.RUNNING else ""
    return transitions.speaker(holder or workspace.language.pick("user", "usuario"))


def _required(text: str, what: str) -> str:
    if not one_line(text):
        raise SerenoError(f"The {what} is empty. Say it in one line.")
    return text


def _output(workspace: Workspace, output: str) -> str:
    """As given; but a URL keeps no secret, and a path from the caller's folder starts at the vault's root."""
    output = one_line(output)
    if is_url(target(output)):
        safe = workspace.redact(output)
        return safe if is_url(target(safe)) else f"{target(output).partition(':')[0]}://{safe}"
    if not os.path.isabs(output) and os.path.exists(output) and not os.path.exists(workspace.board.absolute(output)):
        return os.path.abspath(output).removeprefix(workspace.config.vault + "/")
    return output
