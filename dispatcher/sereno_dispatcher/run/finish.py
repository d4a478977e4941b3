"""Tells a card, the ledger and the run's record how a dead run ended. Any step may be repeated after a crash."""

import shutil
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from sereno.board import transitions
from sereno.board.card import Card
from sereno.home import runs
from sereno.home.runs import AgentReport, Cause, Ending, Exit, Run, Verdict
from sereno.notes.edit import Setting
from sereno.notes.links import is_url, target
from sereno.operations import agent
from sereno.rules import gate
from sereno.rules.readiness import settles_at
from sereno.text import times
from sereno.text.escape import clipped
from sereno.text.vocabulary import Column, Field, Mark, Result
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.accounts import Accounts
from sereno_dispatcher.run.outcome import Facts, asked_result, began, denied, judge, unavailability

_SET_ASIDE = "set-aside"  # its card was moved to pending by Sereno, and not by its owner


def finish_run(run: Run, exit: Exit, card: Card | None, state: BoardState, accounts: Accounts) -> None:
    workspace, writer, job = state.workspace, state.workspace.writer, run.job
    account = run.load(runs.REPORT, AgentReport) or AgentReport()
    if not run.has(runs.PARKED):
        _book(run, exit, account, state, accounts)
        run.write(runs.PARKED, b"")
    with writer.locked():
        card = card and writer.reread(card)
        if exit.cause is Cause.UNLAUNCHED and (card is None or card.run != job.run):
            _undo_claim(run, card, workspace)
        elif card is None:
            runs.finish(workspace.home, run, Ending(Mark.RETURNED, "the card was deleted"))
        elif card.flaw:
            # Nothing can be written on it. It has its alert, and the outcome waits until it is mended.
            if settles_at(card, state) <= state.now:
                _set_aside(run, card, workspace)
        elif card.run == job.run and card.mark and card.mark is not Mark.CLAIMED:  # told, and not yet moved
            if card.column is Column.RUNNING:
                writer.move(card, transitions.destination(card, card.mark))
            runs.finish(workspace.home, run, Ending(card.mark))
        else:
            card = card if card.run == job.run else transitions.stamp_again(writer, card, job)
            runs.finish(workspace.home, run, _tell(run, card, exit, account, workspace))


def _book(run: Run, exit: Exit, account: AgentReport, state: BoardState, accounts: Accounts) -> None:
    job, worked = run.job, began(run.job, exit, account)
    trouble = unavailability(job, exit, account, state.workspace.language)
    if not worked and (trouble or exit.cause is Cause.UNLAUNCHED):
        accounts.charge(job, None)
    else:
        accounts.charge(job, job.cost_cap if account.cost is None else account.cost)
    if trouble:
        accounts.pause(job, trouble[0], state.workspace.writer.tidy(trouble[1]), account.resets_at, state.now)
    elif exit.cause is not Cause.UNLAUNCHED:
        accounts.resume(job)
    accounts.save()


def _set_aside(run: Run, card: Card, workspace: Workspace) -> None:
    if card.column is Column.RUNNING:
        run.write(_SET_ASIDE, b"")
    workspace.writer.move(card, Column.PENDING)


def _undo_claim(run: Run, card: Card | None, workspace: Workspace) -> None:
    if card and card.column is Column.RUNNING:
        workspace.writer.move(card, Column.PENDING)
    workspace.home.delete(f"live/{run.job.run}")
    shutil.rmtree(run.root, ignore_errors=True)


def _tell(run: Run, card: Card, exit: Exit, account: AgentReport, workspace: Workspace) -> Ending:
    verdict = run.load(runs.VERDICT, Verdict)
    spoken = replace(_as_spoken(card, verdict), column=Column.RUNNING if run.has(_SET_ASIDE) else card.column)
    facts = _facts(run, spoken, exit, account, workspace, spoke=verdict is not None)
    outcome = judge(facts)
    fields: dict[Field, Setting] = {}
    if verdict and outcome.mark in (Mark.DONE, Mark.NOTHING):
        fields = agent.fields_of(verdict, card)
    if outcome.spends_attempt:
        fields[Field.ATTEMPTS] = card.attempts + 1
    if account.cost:
        fields[Field.COST] = card.cost + account.cost
    lines = [workspace.writer.line(remark) for remark in _remarks(facts, outcome.mark, workspace)]
    if verdict and verdict.say and clipped(verdict.say, 400) != card.said:  # the summary must be its last line
        lines.insert(0, workspace.writer.line(verdict.say, transitions.speaker(run.job.agent)))
    transitions.release(workspace.writer, card, outcome.mark, outcome.detail, fields, lines)
    return Ending(outcome.mark, workspace.writer.tidy(outcome.detail), outcome.excused)


def _as_spoken(card: Card, verdict: Verdict | None) -> Card:
    """The card with its recorded verdict, which an old copy saved over it may have erased."""
    if verdict is None or card.result is Result.CANCELLED:
        return card
    if verdict.result is None:
        return replace(card, blocked=True, reason=card.reason or verdict.reason, result=None)
    return replace(card, result=verdict.result, reason=verdict.reason, outputs=verdict.outputs)


def _facts(run: Run, card: Card, exit: Exit, account: AgentReport, workspace: Workspace, *, spoke: bool) -> Facts:
    result = asked_result(card)
    refusal = None
    if result is Result.DONE:
        refusal = gate.refusal(replace(card, outputs=_as_filed(card, workspace)) if spoke else card, result, workspace)
    elif result and not spoke:
        refusal = gate.refusal(card, result, workspace)
    excuses = 0 if result else _excused_in_a_row(run, workspace)
    limit = workspace.config.dispatcher.max_attempts
    return Facts(
        run.job, card, exit, account, workspace.language, workspace.config.vault, limit, spoke, refusal, excuses
    )


def _as_filed(card: Card, workspace: Workspace) -> tuple[str, ...]:
    """An output that was moved after the verdict is found by its name, as a link would find it."""
    moved = {each for each in card.outputs if not is_url(target(each)) and not workspace.vault.resolve(each, card.path)}
    return tuple(f"[[{target(each).rpartition('/')[2]}]]" if each in moved else each for each in card.outputs)


def _excused_in_a_row(run: Run, workspace: Workspace) -> int:
    endings = (each.load(runs.ENDING, Ending) for each in reversed(runs.history(workspace.home, run.key)))
    returns = takewhile(lambda ending: ending.mark is Mark.RETURNED, filter(None, endings))
    return sum(ending.excused for ending in returns)


def _remarks(facts: Facts, mark: Mark, workspace: Workspace) -> Iterator[str]:
    """What else the owner should find in the log."""
    say, job, account, exit = workspace.language.pick, facts.job, facts.account, facts.exit
    for denial in account.denials:
        yield denied(denial, facts)
    if new := [key for key in transitions.foreign_keys(workspace.writer, facts.card) if key not in job.foreign_keys]:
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
