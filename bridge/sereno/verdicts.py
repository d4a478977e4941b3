"""How an agent speaks: `log`, `done`, `nothing` and `block`. None of them needs a service or the broker."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from sereno import finder, gate, moves, runs
from sereno.card import Card
from sereno.desk import Desk
from sereno.edit import Edit, Setting
from sereno.errors import SerenoError
from sereno.home import inside_run
from sereno.inert import one_line
from sereno.links import is_url, target
from sereno.runs import Cause, Ending, Run, Stop, Verdict
from sereno.vocabulary import Column, Field, Mark, Result


def current_run(desk: Desk) -> Run | None:
    """The run that this process belongs to, if any."""
    name = os.environ.get("SERENO_RUN")
    run = runs.live_run(desk.home, name) if name else None
    if name and (run is None or run.has(runs.EXIT)):
        raise SerenoError("This run is over, and no longer holds its card. Stop working.")
    return run


def log(desk: Desk, reference: str | None, text: str) -> Card:
    with _holding(desk, reference) as (card, _):
        return desk.scribe.write(card, Edit(lines=[desk.scribe.line(_required(text, "text"), _who(desk, card))]))


def done(desk: Desk, reference: str | None, outputs: Sequence[str], say: str = "") -> Card:
    named = tuple(dict.fromkeys(_output(desk, output) for output in outputs if output.strip()))
    with _holding(desk, reference) as (card, run):
        _check_open(card, run, closing=True)
        if refusal := gate.refusal(replace(card, outputs=named), Result.DONE, desk):
            raise SerenoError(f"Not closed: {refusal}")
        return _record(desk, card, run, Verdict(Result.DONE, "", named, desk.scribe.tidy(say)), one_line(say))


def nothing(desk: Desk, reference: str | None, reason: str) -> Card:
    reason = desk.scribe.tidy(_required(reason, "reason"))
    with _holding(desk, reference) as (card, run):
        _check_open(card, run, closing=True)
        if refusal := gate.refusal(replace(card, reason=reason), Result.NOTHING, desk):
            claim = desk.language.pick("nothing to do: ", "nada que hacer: ") + reason
            _record(desk, card, run, Verdict(None, desk.scribe.tidy(refusal)), claim)
            raise SerenoError(f"Not closed, and the card is now blocked: {refusal}")
        return _record(desk, card, run, Verdict(Result.NOTHING, reason))


def block(desk: Desk, reference: str | None, reason: str) -> Card:
    reason = desk.scribe.tidy(_required(reason, "reason"))
    with _holding(desk, reference) as (card, run):
        _check_open(card, run, closing=False)
        return _record(desk, card, run, Verdict(None, reason), reason if reference else "")


@contextmanager
def _holding(desk: Desk, reference: str | None) -> Iterator[tuple[Card, Run | None]]:
    """The card, read under the board's lock, and the run that holds it."""
    run = current_run(desk)
    if run and reference:
        raise SerenoError("Inside a run, --card is refused: these commands act on the run's own card.")
    if not run and not reference:
        raise SerenoError("Which card? Outside a run, name it with --card TITLE or --card ID.")
    found = finder.find(desk, reference) if reference else None
    with desk.scribe.locked():
        card = finder.held_by(desk, run) if run else found and desk.scribe.reread(found)
        if card is None:
            raise SerenoError("The card has been moved or deleted, so this run no longer holds it. Stop working.")
        if card.flaw:
            raise SerenoError(f"{card.path}, {card.flaw.told(desk.language)}")
        if run and card.run != run.job.run:
            card = moves.stamp_again(desk.scribe, card, run.job)
        yield card, run or runs.live_run(desk.home, card.run)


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


def _record(desk: Desk, card: Card, run: Run | None, verdict: Verdict, words: str = "") -> Card:
    """In a run the verdict is only written down: the card moves once the run is dead."""
    scribe = desk.scribe
    lines = [scribe.line(words, _who(desk, card))] if words else []
    if card.reason and card.reason != verdict.reason and verdict.result is not None:
        lines.insert(0, scribe.line(moves.reason_was(scribe, card)))
    if run:
        card = scribe.write(card, Edit(fields_of(verdict, card), lines))
        if verdict.result or inside_run():  # the owner's block is no verdict: it stops the agent
            run.save(runs.VERDICT, verdict)
        return card
    mark = {Result.DONE: Mark.DONE, Result.NOTHING: Mark.NOTHING, None: Mark.BLOCKED}[verdict.result]
    detail = verdict.reason or desk.vault.shown(verdict.outputs)
    card = moves.release(
        scribe, card, mark, detail, fields_of(verdict, card), lines if verdict.result or words != detail else []
    )
    runs.finish_outside(desk.home, card.key, Ending(mark, detail))
    return card


def _who(desk: Desk, card: Card) -> str:
    holder = card.agent if card.column is Column.RUNNING else ""
    return moves.speaker(holder or desk.language.pick("user", "usuario"))


def _required(text: str, what: str) -> str:
    if not one_line(text):
        raise SerenoError(f"The {what} is empty. Say it in one line.")
    return text


def _output(desk: Desk, output: str) -> str:
    """As given; but a URL keeps no secret, and a path from the caller's folder starts at the vault's root."""
    output = one_line(output)
    if is_url(target(output)):
        safe = desk.redact(output)
        return safe if is_url(target(safe)) else f"{target(output).partition(':')[0]}://{safe}"
    if not os.path.isabs(output) and os.path.exists(output) and not os.path.exists(desk.board.absolute(output)):
        return os.path.abspath(output).removeprefix(desk.config.vault + "/")
    return output
