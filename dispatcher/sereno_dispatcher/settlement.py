"""Tells a card, the ledger and the run's record how a dead run ended. Any step may be repeated after a crash."""

import shutil
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from sereno import gate, moves, runs, times, verdicts
from sereno.card import Card
from sereno.desk import Desk
from sereno.edit import Setting
from sereno.inert import clipped
from sereno.links import is_url, target
from sereno.readiness import settles_at
from sereno.runs import Account, Cause, Ending, Exit, Run, Verdict
from sereno.survey import Survey
from sereno.vocabulary import Column, Field, Mark, Result
from sereno_dispatcher import outcomes
from sereno_dispatcher.bookkeeping import Books
from sereno_dispatcher.outcomes import Facts

_SET_ASIDE = "set-aside"  # its card was moved to pending by Sereno, and not by its owner


def settle(run: Run, exit: Exit, card: Card | None, survey: Survey, books: Books) -> None:
    desk, scribe, job = survey.desk, survey.desk.scribe, run.job
    account = run.load(runs.ACCOUNT, Account) or Account()
    if not run.has(runs.PARKED):
        _book(run, exit, account, survey, books)
        run.write(runs.PARKED, b"")
    with scribe.locked():
        card = card and scribe.reread(card)
        if exit.cause is Cause.UNLAUNCHED and (card is None or card.run != job.run):
            _undo_claim(run, card, desk)
        elif card is None:
            runs.finish(desk.home, run, Ending(Mark.RETURNED, "the card was deleted"))
        elif card.flaw:
            # Nothing can be written on it. It has its alert, and the outcome waits until it is mended.
            if settles_at(card, survey) <= survey.now:
                _set_aside(run, card, desk)
        elif card.run == job.run and card.mark and card.mark is not Mark.CLAIMED:  # told, and not yet moved
            if card.column is Column.RUNNING:
                scribe.move(card, moves.destination(card, card.mark))
            runs.finish(desk.home, run, Ending(card.mark))
        else:
            card = card if card.run == job.run else moves.stamp_again(scribe, card, job)
            runs.finish(desk.home, run, _tell(run, card, exit, account, desk))


def _book(run: Run, exit: Exit, account: Account, survey: Survey, books: Books) -> None:
    job, began = run.job, outcomes.began(run.job, exit, account)
    trouble = outcomes.unavailability(job, exit, account, survey.desk.language)
    if not began and (trouble or exit.cause is Cause.UNLAUNCHED):
        books.charge(job, None)
    else:
        books.charge(job, job.cost_cap if account.cost is None else account.cost)
    if trouble:
        books.pause(job, trouble[0], survey.desk.scribe.tidy(trouble[1]), account.resets_at, survey.now)
    elif exit.cause is not Cause.UNLAUNCHED:
        books.resume(job)
    books.save()


def _set_aside(run: Run, card: Card, desk: Desk) -> None:
    if card.column is Column.RUNNING:
        run.write(_SET_ASIDE, b"")
    desk.scribe.move(card, Column.PENDING)


def _undo_claim(run: Run, card: Card | None, desk: Desk) -> None:
    if card and card.column is Column.RUNNING:
        desk.scribe.move(card, Column.PENDING)
    desk.home.delete(f"live/{run.job.run}")
    shutil.rmtree(run.root, ignore_errors=True)


def _tell(run: Run, card: Card, exit: Exit, account: Account, desk: Desk) -> Ending:
    verdict = run.load(runs.VERDICT, Verdict)
    spoken = replace(_as_spoken(card, verdict), column=Column.RUNNING if run.has(_SET_ASIDE) else card.column)
    facts = _facts(run, spoken, exit, account, desk, spoke=verdict is not None)
    outcome = outcomes.judge(facts)
    fields: dict[Field, Setting] = {}
    if verdict and outcome.mark in (Mark.DONE, Mark.NOTHING):
        fields = verdicts.fields_of(verdict, card)
    if outcome.spends_attempt:
        fields[Field.ATTEMPTS] = card.attempts + 1
    if account.cost:
        fields[Field.COST] = card.cost + account.cost
    lines = [desk.scribe.line(remark) for remark in _remarks(facts, outcome.mark, desk)]
    if verdict and verdict.say and clipped(verdict.say, 400) != card.said:  # the summary must be its last line
        lines.insert(0, desk.scribe.line(verdict.say, moves.speaker(run.job.agent)))
    moves.release(desk.scribe, card, outcome.mark, outcome.detail, fields, lines)
    return Ending(outcome.mark, desk.scribe.tidy(outcome.detail), outcome.excused)


def _as_spoken(card: Card, verdict: Verdict | None) -> Card:
    """The card with its recorded verdict, which an old copy saved over it may have erased."""
    if verdict is None or card.result is Result.CANCELLED:
        return card
    if verdict.result is None:
        return replace(card, blocked=True, reason=card.reason or verdict.reason, result=None)
    return replace(card, result=verdict.result, reason=verdict.reason, outputs=verdict.outputs)


def _facts(run: Run, card: Card, exit: Exit, account: Account, desk: Desk, *, spoke: bool) -> Facts:
    result = outcomes.asked_result(card)
    refusal = None
    if result is Result.DONE:
        refusal = gate.refusal(replace(card, outputs=_as_filed(card, desk)) if spoke else card, result, desk)
    elif result and not spoke:
        refusal = gate.refusal(card, result, desk)
    excuses = 0 if result else _excused_in_a_row(run, desk)
    limit = desk.config.dispatcher.max_attempts
    return Facts(run.job, card, exit, account, desk.language, desk.config.vault, limit, spoke, refusal, excuses)


def _as_filed(card: Card, desk: Desk) -> tuple[str, ...]:
    """An output that was moved after the verdict is found by its name, as a link would find it."""
    moved = {each for each in card.outputs if not is_url(target(each)) and not desk.vault.resolve(each, card.path)}
    return tuple(f"[[{target(each).rpartition('/')[2]}]]" if each in moved else each for each in card.outputs)


def _excused_in_a_row(run: Run, desk: Desk) -> int:
    endings = (each.load(runs.ENDING, Ending) for each in reversed(runs.history(desk.home, run.key)))
    returns = takewhile(lambda ending: ending.mark is Mark.RETURNED, filter(None, endings))
    return sum(ending.excused for ending in returns)


def _remarks(facts: Facts, mark: Mark, desk: Desk) -> Iterator[str]:
    """What else the owner should find in the log."""
    say, job, account, exit = desk.language.pick, facts.job, facts.account, facts.exit
    for denial in account.denials:
        yield outcomes.denied(denial, facts)
    if new := [key for key in moves.foreign_keys(desk.scribe, facts.card) if key not in job.foreign_keys]:
        yield say("fields appeared during the run: ", "aparecieron campos durante la ejecución: ") + ", ".join(new)
    if mark in (Mark.DONE, Mark.NOTHING):
        if facts.card.digest != job.digest:
            yield say(
                "its instructions changed late in the run, and the agent had the old ones",
                "sus instrucciones cambiaron al final de la ejecución, y el agente tenía las antiguas",
            )
        if facts.card.blocked:
            yield say("`blocked` was ticked after the verdict", "se marcó `bloqueada` después del veredicto")
        if exit.cause or exit.code:
            yield say("the agent did not end cleanly after its verdict", "el agente no terminó bien tras su veredicto")
    if account.cost:
        yield say("estimated cost: ", "coste estimado: ") + f"${account.cost:.2f} ({times.span(exit.seconds)})"
    elif account.cost is None and job.cost_cap and facts.began:
        charged = f"${job.cost_cap:.2f}"
        yield say(f"no cost was reported: the day is charged {charged}", f"no informó del coste: se cargan {charged}")
