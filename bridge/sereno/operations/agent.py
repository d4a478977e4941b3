"""How an agent speaks: `log`, `done`, `nothing` and `block`. Inside a run, it is the keeper that calls these."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.change_phase import Asking, Happening, change_phase, speaker
from sereno.board.phases import IN_RUN, phase_of
from sereno.board.transitions import CLOSING, Event, step_for
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.questions import LONGEST_OPTION, MAX_OPTIONS, Asks
from sereno.home.runs import Cause, Run, Stop, Verdict
from sereno.notes.edit import Edit, Setting
from sereno.notes.links import Vault, is_url, target
from sereno.rules import gate
from sereno.rules.edits import was_edited
from sereno.text.catalogue import log_lines, refusals
from sereno.text.escape import one_line
from sereno.text.message import Text
from sereno.text.vocabulary import Column, Field, Result, fold
from sereno.workspace.find_card import card_held_by, find_card
from sereno.workspace.remember import change_without_run
from sereno.workspace.workspace import Workspace


def current_run(workspace: Workspace) -> Run | None:
    """The run that this process keeps, if any."""
    name = os.environ.get("SERENO_RUN")
    run = runs.live_run(workspace.home, name) if name else None
    if name and (run is None or run.has(runs.EXIT)):
        raise SerenoError("This run is over, and no longer holds its card. Stop working.")
    return run


def log(workspace: Workspace, reference: str | None, text: str) -> Card:
    with _holding(workspace, reference) as (card, run):
        line = workspace.writer.line(_required(text, "text"), _who(workspace, card))
        card = workspace.writer.write(card, Edit(lines=[line]))
        if run:
            run.save(runs.MILESTONE, line.text)
        return card


def done(workspace: Workspace, reference: str | None, outputs: Sequence[str], say: str = "") -> Card:
    named = tuple(dict.fromkeys(_output(workspace, output) for output in outputs if output.strip()))
    if workspace.recorder and not all(is_url(target(each)) or workspace.vault.resolve(each) for each in named):
        workspace.recorder.note_what_is_gone()
    with _holding(workspace, reference) as (card, run):
        _check_may_close(card, run, workspace.vault)
        if refusal := gate.refusal(replace(card, outputs=named), Result.DONE, run, workspace):
            raise SerenoError(workspace.words(refusals.REFUSED(cause=refusal)))
        return _record(workspace, card, run, Verdict(Result.DONE, "", named, workspace.writer.tidy(say)), one_line(say))


def nothing(workspace: Workspace, reference: str | None, reason: str) -> Card:
    reason = workspace.writer.tidy(_required(reason, "reason"))
    with _holding(workspace, reference) as (card, run):
        _check_may_close(card, run, workspace.vault)
        if refusal := gate.refusal(replace(card, reason=reason), Result.NOTHING, run, workspace):
            verdict = Verdict(None, workspace.writer.tidy(refusal), asks=Asks.STUCK)
            _record(workspace, card, run, verdict, log_lines.NOTHING(detail=reason))
            raise SerenoError(workspace.words(refusals.REFUSED_AND_BLOCKED(cause=refusal)))
        return _record(workspace, card, run, Verdict(Result.NOTHING, reason))


def block(workspace: Workspace, reference: str | None, reason: str, options: Sequence[str] = ()) -> Card:
    reason, offered = workspace.writer.tidy(_required(reason, "reason")), _options(workspace, options)
    with _holding(workspace, reference) as (card, run):
        if offered and (card.column is Column.SCHEDULED or (run and reference)):
            raise SerenoError(f"'{card.title}' is running, or is a schedule. Block it without options.")
        if reference and card.id:  # whoever stops an approved card has had second thoughts
            workspace.history.approvals.delete(card.key)
        if run and reference:  # the owner's block is no verdict: it stops the agent
            line = workspace.writer.line(reason, log_lines.USER.worded(workspace.language))
            return workspace.writer.write(card, Edit({Field.BLOCKED: True, Field.REASON: reason}, [line]))
        return _record(workspace, card, run, Verdict(None, reason, options=offered))


def reclaimed(workspace: Workspace, card: Card, run: Run) -> Card:
    """The card with its run's claim on it again, if an older copy has been saved over it."""
    if card.run == run.job.run and phase_of(card) in IN_RUN:
        return card
    return change_phase(workspace.writer, card, Happening(Event.OVERWRITTEN, job=run.job))


def fields_of(verdict: Verdict) -> dict[Field, Setting]:
    outputs: dict[Field, Setting] = {Field.OUTPUTS: verdict.outputs} if verdict.outputs else {}
    return {Field.RESULT: verdict.result, Field.REASON: verdict.reason, **outputs}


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
            raise SerenoError(card.flaw.in_note(card.path))
        if run:
            yield reclaimed(workspace, card, run), run
        else:
            yield card, runs.live_run(workspace.home, card.run) if phase_of(card) in IN_RUN else None


def _check_may_close(card: Card, run: Run | None, vault: Vault) -> None:
    step_for(phase_of(card), Event.DONE, card.title)
    if run is None:
        return
    verdict, stop = run.load(runs.VERDICT, Verdict), run.load(runs.STOP, Stop)
    by_owner = card.blocked and (verdict is None or verdict.result is not None)
    if by_owner or card.result is Result.CANCELLED or (stop and stop.cause is Cause.MOVED):
        raise SerenoError("The owner has blocked, cancelled or moved this card. Stop working.")
    if verdict is None and was_edited(card, run, vault):
        raise SerenoError("The card's instructions have changed since this run began. Stop working.")


def _record(workspace: Workspace, card: Card, run: Run | None, verdict: Verdict, words: Text = "") -> Card:
    """In a run the verdict is only written down: the card moves once the run is dead."""
    remarks = [workspace.writer.line(words, _who(workspace, card))] if words else []
    asking = Asking(verdict.asks, verdict.options)
    if run is None:
        event = CLOSING[verdict.result] if verdict.result else Event.BLOCKED
        detail = verdict.reason or workspace.vault.shown(verdict.outputs)
        return change_without_run(workspace, card, Happening(event, detail, fields_of(verdict), remarks, asking=asking))
    event = Event.REPORTED if verdict.result else Event.ASKED
    happening = Happening(event, verdict.reason, fields_of(verdict), remarks, run.job, asking=asking)
    card = change_phase(workspace.writer, card, happening)
    run.save(runs.VERDICT, verdict)
    return card


def _who(workspace: Workspace, card: Card) -> str:
    holder = card.agent if card.column is Column.RUNNING else ""
    return speaker(holder or log_lines.USER.worded(workspace.language))


def _required(text: str, what: str) -> str:
    if not one_line(text):
        raise SerenoError(f"The {what} is empty. Say it in one line.")
    return text


def _options(workspace: Workspace, options: Sequence[str]) -> tuple[str, ...]:
    if len(options) > MAX_OPTIONS:
        raise SerenoError(f"A question has {MAX_OPTIONS} options at most. The owner can always answer in other words.")
    if any(len(option) > LONGEST_OPTION for option in options):
        raise SerenoError(f"An option has {LONGEST_OPTION} characters at most. Put the details in the reason.")
    offered = tuple(workspace.writer.tidy(_required(option, "option")) for option in options)
    if len(set(map(fold, offered))) < len(offered):
        raise SerenoError("Two of the options are the same. Give each its own words.")
    return offered


def _output(workspace: Workspace, output: str) -> str:
    """A file in the vault becomes a link, which Obsidian keeps true. A URL keeps no secret."""
    output = one_line(output)
    output = workspace.vault.from_obsidian_url(output) or output
    if is_url(target(output)):
        safe = workspace.redact(output)
        return safe if is_url(target(safe)) else f"{target(output).partition(':')[0]}://{safe}"
    if not os.path.isabs(output) and os.path.exists(output) and not os.path.exists(workspace.board.absolute(output)):
        output = os.path.abspath(output).removeprefix(workspace.config.vault + "/")
    return workspace.vault.linked(output)
