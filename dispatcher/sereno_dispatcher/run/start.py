"""Takes a ready card and starts its run, in an order that a kill between any two steps can be recovered from."""

import os
import time
from collections.abc import Iterator

from msgspec.structs import replace

from sereno.board import pause_note
from sereno.board.card import Card, key_of, new_id, read_body
from sereno.board.change_phase import Happening, plan
from sereno.board.profiles import Profile, Rerun
from sereno.board.transitions import Event
from sereno.config import programs
from sereno.config.kinds import KINDS
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.history import RunRecord
from sereno.home.runs import Cause, Exit, Job, Run
from sereno.notes import files, header
from sereno.notes.fields import Fields
from sereno.operations.claim import new_job
from sereno.rules.conversations import to_continue
from sereno.rules.fallback import in_effect
from sereno.system import disk
from sereno.system.machine import boot_id
from sereno.text.catalogue import log_lines
from sereno.text.message import Message
from sereno.text.vocabulary import Column, Field
from sereno.workspace import dispatch_lock, remember
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.keeper.fork_client import ForkServer, Launch
from sereno_dispatcher.run import prompt
from sereno_dispatcher.run.environment import environment
from sereno_dispatcher.runners.door_programs import provide_sereno


def start_run(card: Card, state: BoardState, fork_server: ForkServer) -> Run | None:
    """None if the card, one that it comes after, or the pause note is no longer as it was read."""
    workspace, writer = state.workspace, state.workspace.writer
    own = workspace.profiles.route(card)
    profile = in_effect(own, state)
    with writer.locked():
        if not all(map(writer.is_current, [card, *state.dependencies.cards_before(card)])):
            return None
        if pause_note.read(workspace.board).ends > state.now:
            return None
        job = job_for(workspace, card, profile, dispatch_lock.run_prefix(workspace.home) + new_id())
        previous = state.dependencies.previous_copy(card) if card.copy_of else None
        job = replace(
            job,
            previous_copy=previous.claimed or previous.slot if previous else 0.0,
            stands_in_for="" if profile is own else own.runner,
            conversation=to_continue(card, profile.runner, workspace.history),
        )
        briefing = prompt.build(card, profile, state)  # under the lock, by when an answer is in the history too
        remarks = list(map(writer.line, _remarks(job)))
        claim = plan(writer, card, Happening(Event.STARTED, remarks=remarks, job=job), state.phase(card))
        writer.rehearse(card, claim.edit)
        run = runs.record(workspace.home, key_of(job.card), job)
        with disk.opened(run.path(runs.LOCK), os.O_RDWR | os.O_CREAT) as lock:
            disk.lock(lock, 1)
            instructions = read_body(workspace.config.vault, card).instructions
            run.save(runs.INSTRUCTIONS, instructions)
            workspace.history.save(first_record(card, run), instructions)
            card = writer.move(card, Column.RUNNING)
            if card.digest != job.digest or card.blocked or card.draft:  # saved in the instant of the move
                return run
            card = writer.write(card, claim.edit)
            try:
                order = _order(workspace, profile, run)
            except SerenoError as error:
                run.save(runs.EXIT, Exit(cause=Cause.UNSTARTABLE, last_words=error.text))
                return run
            run.write(runs.PROMPT, workspace.redact(prompt.with_card(briefing, card, workspace)).encode())
            fork_server.start(order, lock)
    return run


def _remarks(job: Job) -> Iterator[Message]:
    if job.stands_in_for:
        yield log_lines.ON_FALLBACK(runner=job.stands_in_for, fallback=job.runner)
    if job.conversation:
        yield log_lines.CONTINUES


def job_for(workspace: Workspace, card: Card, profile: Profile, run: str) -> Job:
    runner, limits = workspace.profiles.runner(profile), workspace.config.dispatcher
    earlier = workspace.history.last_round(card.key) if card.id else []
    return replace(
        new_job(workspace, card, profile.name, run),
        runner=profile.runner,
        kind=runner.kind,
        ask_before_rerun=profile.rerun is Rerun.ASK if profile.rerun else runner.reaches_outside,
        cost_cap=workspace.profiles.cost_cap(profile),
        timeout=profile.timeout or limits.timeout,
        grace=limits.grace,
        foreign_keys=foreign_keys(workspace, card),
        boot=boot_id(),
        awake=time.monotonic(),
        earlier_work=workspace.history.work_since_last_close(card.key) if card.id else (),
        earlier_runs=tuple(run.id for run in earlier if not any(each.closed for each in earlier)),
        recorded=runner.record,
        only_in_vault=runner.works_only_in_vault,
    )


def first_record(card: Card, run: Run) -> RunRecord:
    """A model's run reserves its cap against the day's budget."""
    record = remember.new_record(card, run.job, run.began())
    return replace(record, charged=run.job.cost_cap) if KINDS[run.job.kind].is_model else record


def foreign_keys(workspace: Workspace, card: Card) -> tuple[str, ...]:
    """The fields on the card that are not Sereno's."""
    parsed = header.read(files.read_text(workspace.board.absolute(card.path)))
    return tuple(entry.key for entry in Fields(parsed.entries, Field).others)


def _order(workspace: Workspace, profile: Profile, run: Run) -> Launch:
    runner, vault = workspace.profiles.runner(profile), workspace.config.vault
    provide_sereno(workspace.home)
    programs.find(runner, workspace.home, vault)
    variables = environment(workspace, runner, run.job, run.root)
    variables |= {"SERENO_MODEL": profile.model} if profile.model else {}
    cap, secrets = workspace.profiles.cost_limit(profile), workspace.redact.secrets
    return Launch(run.root, workspace.home.root, workspace.config, profile.model, cap, variables, secrets)
