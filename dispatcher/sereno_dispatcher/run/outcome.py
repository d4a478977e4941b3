"""What a dead run comes to. The facts go in, and an event and its reason come out."""

import re
import signal

import msgspec
from msgspec import Struct

from sereno.board.card import Card
from sereno.board.phases import is_spent
from sereno.board.transitions import CLOSING, Event
from sereno.config.kinds import KINDS
from sereno.home.questions import Asks
from sereno.home.runs import AgentReport, Cause, Denial, Exit, Job, RunnerFault
from sereno.notes.links import Vault
from sereno.text import times
from sereno.text.catalogue import log_lines, outcomes, refusals
from sereno.text.escape import dollars, link
from sereno.text.message import Message, Text, joined
from sereno.text.vocabulary import Column, Result
from sereno_dispatcher.runners.adapter import Unavailable, without_full_stop
from sereno_dispatcher.runners.kinds import ADAPTERS

MAX_EXCUSES = 2

_UNSTARTABLE = {
    RunnerFault.PROGRAM: outcomes.CANNOT_START,
    RunnerFault.STORE: outcomes.CANNOT_SAVE,
    RunnerFault.SANDBOX: outcomes.CANNOT_CONFINE,
}


class Facts(Struct, frozen=True):
    job: Job
    card: Card  # with the agent's recorded verdict on it
    exit: Exit
    report: AgentReport
    vault: str
    max_attempts: int
    spoke: bool = False  # it gave a verdict through a command
    edited: bool = False  # its instructions are no longer those that the agent was given
    answered: bool = False  # it asked, and the owner unticked `blocked` before it had exited
    refusal: Message | None = None  # the gate's, if the card asks to close
    excuses: int = 0  # earlier runs that began, were cut short and cost no attempt
    own_fault: bool = False  # its runner seems unavailable to this card alone
    allowed: tuple[str, ...] = ()  # its runner's `allow`
    answers_in_print: bool = False  # its runner's `answer`

    @property
    def began(self) -> bool:
        return began(self.job, self.exit, self.report)


class Outcome(Struct, frozen=True):
    event: Event
    detail: Text
    spends_attempt: bool = False
    excused: bool = False
    asks: Asks = Asks.STUCK  # if it stops the card
    hint: Message | None = None  # for the log alone: the reason also goes to the phone


def began(job: Job, exit: Exit, report: AgentReport) -> bool:
    """Whether any work may have been done."""
    if exit.cause in (Cause.UNLAUNCHED, Cause.UNSTARTABLE) or exit.before_start:
        return False
    return not KINDS[job.kind].is_model or report.began or exit.cause is Cause.KEEPER_LOST


def has_ended_well(exit: Exit, report: AgentReport) -> bool:
    return not report.error and (exit.cause is Cause.LINGERED or (exit.cause is None and exit.code == 0))


def has_lost_conversation(job: Job, exit: Exit, report: AgentReport) -> bool:
    """A CLI that was to continue one has given up before any work, and not for a fault of its runner's."""
    return bool(job.conversation and exit.cause is None and exit.code and not report.began and not report.fault)


def asked_result(card: Card) -> Result | None:
    """The close that an agent's card asks for. An agent cannot pass the gate by calling its work manual."""
    if card.result is Result.NOTHING:
        return Result.NOTHING
    return Result.DONE if card.result or card.column is Column.DONE else None


def unavailability(job: Job, exit: Exit, report: AgentReport) -> Unavailable | None:
    if exit.cause is Cause.UNSTARTABLE:
        return Unavailable(exit.fault, _UNSTARTABLE[exit.fault](cause=without_full_stop(exit.last_words)))
    return ADAPTERS[job.kind].unavailability(exit, report)


def judge(facts: Facts) -> Outcome:
    if facts.exit.survivors:
        return Outcome(Event.BLOCKED, outcomes.SURVIVORS(run=facts.job.run))
    if facts.card.result is Result.CANCELLED:
        return Outcome(Event.CANCELLED, outcomes.DURING_RUN)
    if facts.exit.cause is Cause.UNLAUNCHED:
        excused = Outcome(Event.RETURNED, outcomes.NEVER_STARTED, excused=True)
        return _failed(facts, outcomes.NEVER_STARTED) if facts.excuses >= MAX_EXCUSES else excused
    if facts.answered:
        return Outcome(Event.UNBLOCKED, log_lines.BY_HAND)
    return _by_verdict(facts) or _by_owner(facts) or _by_exit(facts)


def at_the_gate(card: Card, result: Result, refusal: Message | None, vault: Vault) -> Outcome:
    if refusal:
        return Outcome(Event.BLOCKED, refusals.NOT_CLOSED(cause=refusal))
    return Outcome(CLOSING[result], card.reason if result is Result.NOTHING else vault.shown(card.outputs))


def denied(denial: Denial, facts: Facts) -> Message:
    """Its advice is the whole `allow` line, to be pasted as it is."""

    def as_toml(text: str) -> str:
        return msgspec.json.encode(text).decode()

    runner = facts.job.runner if re.fullmatch(r"[\w-]+", facts.job.runner, re.ASCII) else as_toml(facts.job.runner)
    rules = ", ".join(map(as_toml, dict.fromkeys([*facts.allowed, *denial.rules])))
    return outcomes.DENIED(
        tool=_tool(denial),
        times=outcomes.TIMES_IN_ALL(count=denial.count) if denial.count > 1 else "",
        remedy=outcomes.TO_PERMIT(runner=runner, rules=f"[{rules}]") if denial.rules else denial.cause,
    )


def _denied_in_short(denial: Denial) -> Message:
    """For the reason, which also goes to the phone. The log has the remedy."""
    remedy = outcomes.PERMIT_IN_CONFIG if denial.rules else outcomes.SEE_WHY_DENIED
    return outcomes.DENIED(tool=_tool(denial), times="", remedy=remedy)


def _tool(denial: Denial) -> str:
    return denial.tool + (f" ({denial.subject})" if denial.subject else "")


def _by_verdict(facts: Facts) -> Outcome | None:
    card, result = facts.card, asked_result(facts.card)
    if card.blocked and not (result and facts.spoke):
        return Outcome(
            Event.BLOCKED, card.reason or outcomes.BY_HAND_DURING_RUN, asks=Asks.QUESTION if card.reason else Asks.STUCK
        )
    if source := next((denial for denial in facts.report.denials if denial.was_a_source), None):
        return Outcome(Event.BLOCKED, outcomes.WOULD_GUESS(denial=_denied_in_short(source)))
    return at_the_gate(card, result, facts.refusal, Vault(facts.vault)) if result else None


def _by_owner(facts: Facts) -> Outcome | None:
    if facts.edited:
        may_have_partly_run = facts.job.ask_before_rerun and facts.began
        return (
            _failed(facts, outcomes.EDITED)
            if may_have_partly_run
            else Outcome(Event.BLOCKED, outcomes.EDITED_DURING_RUN)
        )
    if facts.card.column is not Column.RUNNING or facts.exit.cause in (Cause.MOVED, Cause.BLOCKED, Cause.EDITED):
        return _cut_short(facts, outcomes.MOVED)
    return None


def _by_exit(facts: Facts) -> Outcome:
    exit, report, is_model = facts.exit, facts.report, KINDS[facts.job.kind].is_model
    if trouble := unavailability(facts.job, exit, report):
        if facts.own_fault:
            return _cut_short(facts, outcomes.PUT_OFF(cause=trouble.cause), Event.DEFERRED, counts=is_model)
        return _cut_short(facts, outcomes.UNAVAILABLE(runner=facts.job.runner, cause=trouble.cause), counts=is_model)
    if exit.cause is Cause.SHUTDOWN:
        return _cut_short(facts, outcomes.STOPPED, counts=False)
    if has_lost_conversation(facts.job, exit, report):
        return Outcome(Event.RETURNED, outcomes.NO_ATTEMPT_SPENT(cause=outcomes.CONVERSATION_LOST))
    if not has_ended_well(exit, report):
        return _failed(facts, _failure(facts))
    last = report.answer if is_model else exit.last_words
    cause = _denied_in_short(report.denials[0]) if report.denials else last and outcomes.LAST_WORDS(words=last)
    if facts.answers_in_print:
        return Outcome(Event.BLOCKED, exit.not_kept or outcomes.NO_ANSWER(cause=exit.last_words))
    if exit.printed_note:
        cause = outcomes.WHOLE_MESSAGE(note=link(exit.printed_note.removesuffix(".md")), cause=cause)
    return Outcome(Event.BLOCKED, outcomes.NO_VERDICT(cause=cause), hint=outcomes.NEEDS_VERDICT)


def _cut_short(facts: Facts, why: Message, event: Event = Event.RETURNED, *, counts: bool = True) -> Outcome:
    """It costs no attempt, unless it keeps happening after work has begun."""
    excused = counts and facts.began
    if facts.began and (facts.job.ask_before_rerun or (excused and facts.excuses >= MAX_EXCUSES)):
        return _failed(facts, why)
    return Outcome(event, outcomes.NO_ATTEMPT_SPENT(cause=why), excused=excused)


def _failed(facts: Facts, why: Message) -> Outcome:
    if facts.began and facts.job.ask_before_rerun:
        return Outcome(Event.BLOCKED, outcomes.PARTLY_RUN(cause=why), asks=Asks.PARTLY_RUN)
    attempt = facts.card.attempts + 1
    event = Event.EXHAUSTED if is_spent(attempt, facts.max_attempts) else Event.FAILED
    return Outcome(event, outcomes.ATTEMPT(cause=why, number=attempt, limit=facts.max_attempts), spends_attempt=True)


def _failure(facts: Facts) -> Message:
    exit = facts.exit
    if exit.cause is Cause.TIMEOUT:
        return outcomes.TIMED_OUT(span=times.span(facts.job.timeout))
    if exit.cause is Cause.KEEPER_LOST:
        return outcomes.LOST
    if facts.report.over_budget:
        return outcomes.OVER_BUDGET(cap=dollars(facts.job.cost_cap or facts.report.cost or 0))
    if exit.code is not None and exit.code < 0 and exit.cause is None:
        return outcomes.KILLED(signal=next((each.name for each in signal.Signals if each == -exit.code), -exit.code))
    return joined([outcomes.EXITED(code=exit.code), without_full_stop(facts.report.error or exit.last_words)], ": ")
