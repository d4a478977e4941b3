"""Tells a card and the history how a dead run ended. Any step may be repeated after a crash."""

import shutil
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from sereno.board import card as cards
from sereno.board.card import Card
from sereno.board.change_phase import Asking, Happening, carry_out, column_of, move_on, plan, speaker
from sereno.board.phases import IN_RUN, Phase, phase_of
from sereno.board.transitions import CLOSING, Event
from sereno.config.kinds import KINDS
from sereno.config.schema import Runner
from sereno.home import runs
from sereno.home.questions import Asks
from sereno.home.runs import AgentReport, Cause, Conversation, Exit, Recorded, Run, RunnerFault, Verdict
from sereno.home.tally import Tally
from sereno.notes.edit import Setting
from sereno.notes.links import Vault, is_url, target
from sereno.operations.agent import fields_of, reclaimed
from sereno.operations.ask_first import note_overwrites
from sereno.rules import gate
from sereno.rules.edits import was_edited
from sereno.text import times
from sereno.text.catalogue import outcomes
from sereno.text.escape import clipped, dollars, link
from sereno.text.message import Message
from sereno.text.vocabulary import Column, Field, Result
from sereno.workspace import remember
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.pauses import Pauses
from sereno_dispatcher.run.outcome import (
    Facts,
    Outcome,
    asked_result,
    began,
    denied,
    has_ended_well,
    has_lost_conversation,
    judge,
    unavailability,
)
from sereno_dispatcher.run.start import first_record, foreign_keys
lazy from sereno.changes.watched_writes import note_run


class DeadRun:
    def __init__(self, workspace: Workspace, run: Run, exit: Exit, card: Card | None) -> None:
        self.workspace, self.run, self.job, self.exit = workspace, run, run.job, exit
        self.report = run.load(runs.REPORT, AgentReport) or AgentReport()
        self.recorded = run.load(runs.RECORDED, Recorded) or Recorded()
        self.tally = replace(self.recorded.tally, denials=sum(denial.count for denial in self.report.denials))
        self.trouble = unavailability(run.job, exit, self.report)
        known = workspace.history.runs_of(run.key)
        self.earlier = [each for each in reversed(known) if each.id != run.job.run]  # newest first
        stand_in = card or cards.blank(run.job.path, Column.RUNNING, (0, 0, 0, 0))
        record = next((each for each in known if each.id == run.job.run), None) or first_record(stand_in, run)
        fault = self.trouble.fault.value if self.trouble else None
        self.record = replace(record, seconds=exit.seconds, cost=self.report.cost, charged=self._charge(), fault=fault)
        self.deferred_since = self._deferred_since()

    def finish(self, card: Card | None, state: BoardState, pauses: Pauses) -> None:
        workspace, writer, run = self.workspace, self.workspace.writer, self.run
        if not run.has(runs.BOOKED):
            if card and card.copy_of:
                note_overwrites(state)
            if cards.origin_of(self.job.card):
                note_run(workspace.history, workspace.board, run, run.load(runs.RECORDED, Recorded))
            self._book(pauses, state.now)
            run.write(runs.BOOKED, b"")
        with writer.locked():
            card = card and writer.reread(card)
            if self.exit.cause is Cause.UNLAUNCHED and (card is None or card.run != self.job.run):
                self._undo_claim(card)
            elif card is None:
                deleted = Happening(Event.RETURNED, outcomes.CARD_DELETED)
                workspace.history.save(remember.ended(workspace, self.record, deleted, Phase.WAITING, self.job.serial))
            elif card.flaw:  # nothing can be written on it: it has its alert, and the outcome waits until it is mended
                if state.settles_at(card) <= state.now:
                    self._set_aside(card)
                return
            elif card.state and card.run == self.job.run and card.state.phase not in IN_RUN:  # told, and not yet moved
                if card.column is Column.RUNNING:
                    move_on(writer, card, column_of(card.state.phase))
            elif _is_answered(card) and state.settles_at(card) > state.now:  # its owner may still be typing
                return
            else:
                self._tell(reclaimed(workspace, card, run))
            runs.retire(workspace.home, run)

    def _charge(self) -> float | None:
        """A model's run that reports no cost is charged its cap. One that never reached a model is not counted."""
        never_reached = not began(self.job, self.exit, self.report) and (
            self.trouble
            or self.exit.cause is Cause.UNLAUNCHED
            or has_lost_conversation(self.job, self.exit, self.report)
        )
        if never_reached or not KINDS[self.job.kind].is_model:
            return None
        return self.job.cost_cap if self.report.cost is None else self.report.cost

    def _deferred_since(self) -> float:
        """If this card keeps meeting an outage that other cards on its runner do not, since when."""
        if self.trouble is None or self.trouble.fault is not RunnerFault.OUTAGE:
            return 0.0
        streak = list(takewhile(lambda each: each.fault == RunnerFault.OUTAGE, self.earlier))
        if self.job.deferred_since or not streak:
            return self.job.deferred_since
        since = streak[-1].claimed
        return since if self.workspace.history.has_worked(self.job.runner, since, self.run.key) else 0.0

    def _can_be_continued(self) -> bool:
        """A run that was cut short has not said what it cost, which the next would then be charged again."""
        report = self.report
        is_paid = report.cost is not None or not KINDS[self.job.kind].takes_cost_cap
        return bool(report.began and report.session) and has_ended_well(self.exit, report) and is_paid

    def _book(self, pauses: Pauses, now: float) -> None:
        self.workspace.history.save(self.record)
        if self.tally != Tally():
            self.workspace.history.tallies.put(self.job.run, self.tally)
        if self._can_be_continued():
            left = Conversation(self.report.session, self.job.runner, self.job.run, self.report.cost_in_all)
            self.workspace.history.conversations.put(self.run.key, left)
        if self.deferred_since:
            pauses.acquit(self.run)
        elif self.trouble:
            detail = self.workspace.writer.tidy(self.trouble.cause) + "."
            pauses.pause(self.run, self.trouble.fault, detail, self.report.resets_at, now)
        elif self.exit.cause is not Cause.UNLAUNCHED:
            pauses.resume(self.run)

    def _set_aside(self, card: Card) -> None:
        if card.column is Column.RUNNING:
            self.run.write(runs.SET_ASIDE, b"")
        self.workspace.writer.move(card, Column.PENDING)

    def _undo_claim(self, card: Card | None) -> None:
        if card and card.column is Column.RUNNING:
            self.workspace.writer.move(card, Column.PENDING)
        self.workspace.history.forget(self.job.run)
        runs.retire(self.workspace.home, self.run)
        shutil.rmtree(self.run.root, ignore_errors=True)

    def _tell(self, card: Card) -> None:
        """The history comes first: once the card has been told, nothing judges the run again."""
        workspace, writer, verdict = self.workspace, self.workspace.writer, self.run.load(runs.VERDICT, Verdict)
        facts = self._facts(card, verdict)
        outcome = judge(facts)
        fields: dict[Field, Setting] = fields_of(verdict) if verdict and outcome.event in CLOSING.values() else {}
        if outcome.spends_attempt:
            fields[Field.ATTEMPTS] = card.attempts + 1
        if self.report.cost:
            fields[Field.COST] = card.cost + self.report.cost
        told = [
            *_remarks(facts, outcome, workspace),
            self.tally.told(link(self.tally.note_name)),
            *self.recorded.remarks,
        ]
        remarks = [writer.line(remark) for remark in told if remark]
        say = clipped(verdict.say, 400) if verdict else ""
        if verdict and say and say != card.said:  # for the reader, the summary is the agent's last line
            remarks.insert(0, writer.line(verdict.say, speaker(self.job.agent)))
        deferred_since = self.deferred_since if outcome.event is Event.DEFERRED else 0
        happening = Happening(
            outcome.event,
            outcome.detail,
            fields,
            remarks,
            deferred_since=deferred_since,
            asking=_asking(card, verdict, outcome),
        )
        planned = plan(writer, card, happening)
        summary = say or clipped(self.run.load(runs.MILESTONE, str) or card.said, 400)
        record = replace(self.record, summary=summary, excused=outcome.excused, title=card.title)
        workspace.history.save(remember.ended(workspace, record, happening, planned.state.phase, planned.state.serial))
        carry_out(writer, card, planned)

    def _facts(self, card: Card, verdict: Verdict | None) -> Facts:
        workspace, spoke = self.workspace, verdict is not None
        answered = _is_answered(card)
        column = Column.RUNNING if self.run.has(runs.SET_ASIDE) else card.column
        card = replace(_as_spoken(card, verdict), column=column)
        result, refusal = asked_result(card), None
        if result is Result.DONE or (result and not spoke):
            filed = replace(card, outputs=_as_filed(card, workspace.vault)) if spoke else card
            refusal = gate.refusal(filed, result, self.run, workspace)
        runner = workspace.config.runners.get(self.job.runner, Runner())
        cut_short = takewhile(lambda each: each.outcome in (Event.RETURNED, Event.DEFERRED), self.earlier)
        return Facts(
            *(self.job, card, self.exit, self.report, workspace.config.vault, workspace.config.dispatcher.max_attempts),
            spoke=spoke,
            edited=was_edited(card, self.run, workspace.vault),
            answered=answered,
            refusal=refusal,
            excuses=0 if result else sum(each.excused for each in cut_short),
            own_fault=bool(self.deferred_since),
            allowed=runner.allow,
            answers_in_print=runner.answer,
        )


def _asking(card: Card, verdict: Verdict | None, outcome: Outcome) -> Asking:
    """The agent's own question keeps its id, since it may have reached the phone while the agent was exiting."""
    if verdict is None or verdict.result or outcome.asks is not Asks.QUESTION:
        return Asking(outcome.asks)
    asking = Asking(verdict.asks, verdict.options)
    return replace(asking, id=card.question_id or asking.id)


def _is_answered(card: Card) -> bool:
    return phase_of(card) is Phase.ASKING and not card.blocked


def _as_spoken(card: Card, verdict: Verdict | None) -> Card:
    """The card with its recorded verdict, which an old copy saved over it may have erased."""
    if verdict is None or card.result is Result.CANCELLED:
        return card
    if verdict.result is None:
        return replace(card, blocked=True, reason=card.reason or verdict.reason, result=None)
    return replace(card, result=verdict.result, reason=verdict.reason, outputs=verdict.outputs)


def _as_filed(card: Card, vault: Vault) -> tuple[str, ...]:
    """An output that was moved after the verdict is found by its name, as a link would find it."""
    moved = {each for each in card.outputs if not is_url(target(each)) and not vault.resolve(each, card.path)}
    by_name = {each: f"[[{target(each).rpartition('/')[2]}]]" for each in moved}
    return tuple(by_name[each] if each in moved and vault.resolve(by_name[each]) else each for each in card.outputs)


def _remarks(facts: Facts, outcome: Outcome, workspace: Workspace) -> Iterator[Message]:
    """What else the owner should find in the log."""
    job, report, exit = facts.job, facts.report, facts.exit
    if outcome.hint:
        yield outcome.hint
    if exit.printed_note and not (facts.spoke or outcome.hint):
        yield outcomes.KEPT_IN(note=link(exit.printed_note.removesuffix(".md")))
    if exit.not_kept and not facts.answers_in_print:
        yield outcomes.NOT_KEPT(cause=exit.not_kept)
    for denial in report.denials:
        yield denied(denial, facts)
    if new := [key for key in foreign_keys(workspace, facts.card) if key not in job.foreign_keys]:
        yield outcomes.NEW_FIELDS(names=", ".join(new))
    if outcome.event in CLOSING.values():
        if facts.edited:
            yield outcomes.EDITED_LATE
        if facts.card.blocked:
            yield outcomes.BLOCKED_LATE
        if exit.cause or exit.code:
            yield outcomes.UNCLEAN_END
    if report.cost:
        yield outcomes.COST(cost=dollars(report.cost), span=times.span(exit.seconds))
    elif report.cost is None and job.cost_cap and facts.began:
        yield outcomes.NO_COST(cap=dollars(job.cost_cap))
