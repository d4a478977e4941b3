"""Takes a ready card and starts its run, in an order that a kill between any two steps can be recovered from."""

import os

from sereno import disk, moves, owner, programs, runs
from sereno.card import Card, key_of, new_id
from sereno.errors import SerenoError
from sereno.machine import boot_id
from sereno.profiles import Profile, Rerun
from sereno.runs import Cause, Exit, Job, Run
from sereno.survey import Survey
from sereno.vocabulary import Column
from sereno_dispatcher import prompt, runners
from sereno_dispatcher.bookkeeping import Books
from sereno_dispatcher.forker import Forker
from sereno_dispatcher.keeper import Launch


def job_for(card: Card, profile: Profile, survey: Survey, run: str) -> Job:
    desk, runner, limits = survey.desk, survey.desk.shelves.runner(profile), survey.desk.config.dispatcher
    return Job(
        run=run,
        card=card.id or new_id(),
        path=desk.scribe.destination(card, Column.RUNNING),
        agent=profile.name,
        claimed=desk.scribe.clock(),
        digest=card.digest,
        runner=profile.runner,
        kind=runner.kind,
        ask_before_rerun=profile.rerun is Rerun.ASK if profile.rerun else runner.reaches_outside,
        cost_cap=desk.shelves.cost_cap(profile),
        timeout=profile.timeout or limits.timeout,
        grace=limits.grace,
        foreign_keys=moves.foreign_keys(desk.scribe, card),
        boot=boot_id(),
    )


def start(card: Card, survey: Survey, books: Books, forker: Forker) -> Run | None:
    """None if the card, or one that it comes after, is no longer as it was read."""
    desk, scribe = survey.desk, survey.desk.scribe
    profile = desk.shelves.route(card)
    briefing = prompt.build(card, profile, survey)
    with scribe.locked():
        needed = [need.card for need in survey.dependencies.of(card) if need.card]
        if not all(map(scribe.is_current, [card, *needed])):
            return None
        job = job_for(card, profile, survey, owner.run_prefix(desk.home) + new_id())
        scribe.rehearse(card, moves.stamping(scribe, card, job))
        run = runs.record(desk.home, key_of(job.card), job)
        with disk.opened(run.path(runs.LOCK), os.O_RDWR | os.O_CREAT) as lock:
            disk.lock(lock, 1)
            if job.kind != "command":
                books.reserve(job, survey.now)
            card = scribe.move(card, Column.RUNNING)
            if card.digest != job.digest or card.blocked or card.draft:  # saved in the instant of the move
                return run
            card = moves.stamp(scribe, card, job)
            try:
                order = _order(survey, profile, run)
            except SerenoError as error:
                run.save(runs.EXIT, Exit(cause=Cause.UNSTARTABLE, last_words=str(error)))
                return run
            run.write(runs.PROMPT, desk.redact(prompt.with_card(briefing, card, survey)).encode())
            forker.start(order, lock)
    return run


def _order(survey: Survey, profile: Profile, run: Run) -> Launch:
    desk = survey.desk
    runners.provide_sereno(desk)
    runner = desk.shelves.runner(profile)
    programs.find(desk, runner)
    environment = runners.environment(desk, runner, run)
    return Launch(run.root, runners.command(desk, profile, run), environment, desk.config.vault, desk.redact.secrets)
