"""Takes a ready card and starts its run, in an order that a kill between any two steps can be recovered from."""

import os

from sereno.board import transitions
from sereno.board.card import Card, key_of, new_id
from sereno.board.profiles import Profile, Rerun
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.runs import Cause, Exit, Job, Run
from sereno.system import disk
from sereno.system.machine import boot_id
from sereno.text.vocabulary import Column
from sereno.workspace import dispatch_lock, programs
from sereno.workspace.state import BoardState
from sereno_dispatcher.accounts import Accounts
from sereno_dispatcher.keeper.fork_server import ForkServer
from sereno_dispatcher.keeper.keeper import Launch
from sereno_dispatcher.run import prompt
from sereno_dispatcher.runners.command import command_line, environment, provide_sereno


def job_for(card: Card, profile: Profile, state: BoardState, run: str) -> Job:
    workspace, runner, limits = (
        state.workspace,
        state.workspace.profiles.runner(profile),
        state.workspace.config.dispatcher,
    )
    return Job(
        run=run,
        card=card.id or new_id(),
        path=workspace.writer.destination(card, Column.RUNNING),
        agent=profile.name,
        claimed=workspace.writer.clock(),
        digest=card.digest,
        runner=profile.runner,
        kind=runner.kind,
        ask_before_rerun=profile.rerun is Rerun.ASK if profile.rerun else runner.reaches_outside,
        cost_cap=workspace.profiles.cost_cap(profile),
        timeout=profile.timeout or limits.timeout,
        grace=limits.grace,
        foreign_keys=transitions.foreign_keys(workspace.writer, card),
        boot=boot_id(),
    )


def start_run(card: Card, state: BoardState, accounts: Accounts, fork_server: ForkServer) -> Run | None:
    """None if the card, or one that it comes after, is no longer as it was read."""
    workspace, writer = state.workspace, state.workspace.writer
    profile = workspace.profiles.route(card)
    briefing = prompt.build(card, profile, state)
    with writer.locked():
        needed = [need.card for need in state.dependencies.of(card) if need.card]
        if not all(map(writer.is_current, [card, *needed])):
            return None
        job = job_for(card, profile, state, dispatch_lock.run_prefix(workspace.home) + new_id())
        writer.rehearse(card, transitions.stamping(writer, card, job))
        run = runs.record(workspace.home, key_of(job.card), job)
        with disk.opened(run.path(runs.LOCK), os.O_RDWR | os.O_CREAT) as lock:
            disk.lock(lock, 1)
            if job.kind != "command":
                accounts.reserve(job, state.now)
            card = writer.move(card, Column.RUNNING)
            if card.digest != job.digest or card.blocked or card.draft:  # saved in the instant of the move
                return run
            card = transitions.stamp(writer, card, job)
            try:
                order = _order(state, profile, run)
            except SerenoError as error:
                run.save(runs.EXIT, Exit(cause=Cause.UNSTARTABLE, last_words=str(error)))
                return run
            run.write(runs.PROMPT, workspace.redact(prompt.with_card(briefing, card, state)).encode())
            fork_server.start(order, lock)
    return run


def _order(state: BoardState, profile: Profile, run: Run) -> Launch:
    workspace = state.workspace
    provide_sereno(workspace)
    runner = workspace.profiles.runner(profile)
    programs.find(workspace, runner)
    variables = environment(workspace, runner, run)
    return Launch(
        run.root, command_line(workspace, profile, run), variables, workspace.config.vault, workspace.redact.secrets
    )
