"""Writes in the history what happens to a card."""

import time

from msgspec.structs import replace

from sereno.board.card import Card, key_of, new_id, read_body
from sereno.board.change_phase import Happening, change_phase
from sereno.board.phases import FINISHED, Phase, phase_of
from sereno.board.transitions import Event
from sereno.home.history import RunRecord
from sereno.home.runs import Job
from sereno.workspace.workspace import Workspace


def new_record(card: Card, job: Job, first_write: float) -> RunRecord:
    """`card` is as it was before the claim."""
    return RunRecord(
        job.run,
        key_of(job.card),
        card.title,
        card.name,
        job.digest,
        card.fingerprint,
        job.serial,
        job.claims,
        job.claimed,
        first_write,
        job.agent,
        job.runner,
    )


def save_record(workspace: Workspace, record: RunRecord, card: Card) -> None:
    workspace.history.save(record, read_body(workspace.config.vault, card).instructions)


def ended(workspace: Workspace, record: RunRecord, happening: Happening, phase: Phase, serial: int) -> RunRecord:
    """The record, as an event leaves it that takes its card to `phase`."""
    return replace(
        record,
        serial=serial,
        last_write=time.time(),
        ended=workspace.writer.clock(),
        outcome=happening.event.value,
        closed=phase in FINISHED,
        detail=workspace.writer.tidy(happening.detail),
    )


def change_without_run(workspace: Workspace, card: Card, happening: Happening, phase: Phase | None = None) -> Card:
    """For a card that no run of Sereno's has. It ends an outside agent's claim.

    A close is remembered, and so is whatever gives a card its id: after either, an older copy may come back.
    """
    is_retried = happening.event is Event.RETURNED and phase_of(card) in FINISHED  # so it is the card itself
    is_behind = not is_retried and workspace.history.is_ahead_of(card.key, card.serial)
    is_old_copy = happening.event is Event.RUN_AGAIN or is_behind
    latest = workspace.history.latest(card.key) if card.id and not is_old_copy else None
    happening = replace(happening, as_new_card=is_old_copy, after_serial=latest.serial if latest else 0)
    changed = change_phase(workspace.writer, card, happening, phase)
    record = latest if latest and latest.ended is None and not latest.runner else None
    if record is None and (changed.closed or changed.id != card.id):
        now = workspace.writer.clock()
        agent = card.agent if happening.event in (Event.DONE, Event.NOTHING) else ""
        job = Job(run=new_id(), card=changed.id, path=card.path, agent=agent, claimed=now, digest=card.digest)
        record = replace(new_record(card, job, changed.touched), claims=changed.claims)
    if record:
        record = ended(workspace, record, happening, phase_of(changed), changed.serial)
        save_record(workspace, replace(record, summary=changed.said), changed)
    return changed
