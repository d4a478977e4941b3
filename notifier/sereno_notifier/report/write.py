"""The morning report: what needs an answer, what ran, what was due, what waits, and when Sereno was down."""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

import msgspec

from sereno.board.card import Card, read_body
from sereno.board.transitions import Event, first_step
from sereno.config.load import load_config
from sereno.errors import SerenoError, explain
from sereno.home.alerts import ASLEEP, ActiveAlerts, Alert, Kind, obsidian_link
from sereno.home.folder import Home
from sereno.home.history import RunRecord
from sereno.notes.body import SERENO
from sereno.rules.readiness import why_waiting
from sereno.rules.slots import standing
from sereno.rules.waits import Wait
from sereno.text import times
from sereno.text.catalogue import report, waits
from sereno.text.escape import clipped, dollars, link, markdown
from sereno.text.message import Message, Text, joined, worded
from sereno.text.vocabulary import Column, Folder, Result, fold
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_notifier.report.timer import Reported

MAX_LINES = 200


class Report:
    def __init__(self, workspace: Workspace, start: float, end: float) -> None:
        self.workspace, self.start, self.end = workspace, start, end
        self.state = BoardState(workspace, end)
        self.published = ActiveAlerts.load(workspace.home) or ActiveAlerts()
        self.runs = [run for run in workspace.history.ended_since(start) if run.outcome != Event.TICKED]
        self.runs += self._closes_unknown_to_history()
        with workspace.history.database.held_still():
            self.holds = {card: why_waiting(card, self.state) for card in self.state.index.open}
        self.needs = self._needs()

    def summary(self) -> str:
        last = Counter({run.card: run.outcome for run in self.runs}.values())
        done, nothing, waiting = last[Event.DONE], last[Event.NOTHING], len(self._waiting())
        outages = sum(each.end > self.start and each.what != ASLEEP for each in self.published.outages)
        cost = sum(run.cost or 0 for run in self.runs)
        parts = (
            report.ONE_DONE if done == 1 else report.DONE(count=done),
            report.WITH_NOTHING(count=nothing) if nothing else "",
            report.TO_ANSWER(count=len(self.needs)),
            report.WAITING(count=waiting) if waiting else "",
            report.ONE_INTERRUPTION if outages == 1 else report.INTERRUPTIONS(count=outages) if outages else "",
            report.COST(cost=dollars(cost)) if cost else "",
        )
        return self.workspace.words(joined(parts, ", "))

    def markdown(self) -> str:
        words = self.workspace.words
        sections: tuple[tuple[Message, list[Text]], ...] = (
            (report.NEEDS_YOU, list(self.needs.values())),
            (report.WHAT_RAN, [self._ran(run) for run in sorted(self.runs, key=lambda run: run.ended or 0)]),
            (report.WHAT_WAS_DUE, list(self._due())),
            (report.WHAT_WAITS, self._waiting()),
            (report.DOWNTIME, list(self._downtime())),
        )
        text = f"{times.minute(self.start)} → {times.minute(self.end)}: **{self.summary()}**.\n"
        for title, lines in sections:
            shown = lines[:MAX_LINES] + ([report.AND_MORE(count=len(lines) - MAX_LINES)] if lines[MAX_LINES:] else [])
            items = "\n".join(f"- {markdown(clipped(words(line), 700))}" for line in shown)
            text += f"\n## {words(title)}\n\n{items or words(report.NOTHING)}\n"
        return text

    def _closes_unknown_to_history(self) -> list[RunRecord]:
        """If the history has been lost, the closed cards still tell what was done."""
        known = {run.card for run in self.runs}
        recent = self.state.index.done.changed_between(self.start, math.inf)
        return [_as_run(card) for card in recent if card.closed and card.key not in known]

    def _needs(self) -> dict[str, Text]:
        """By path: the alerts; and with the watchdog stopped, the cards that plainly need somebody all the same."""
        needs: dict[str, Text] = {}
        for alert in sorted(self.published.alerts, key=lambda each: list(Kind).index(each.kind)):
            if not alert.path or self.workspace.writer.exists(alert.path):
                since = times.minute(min(alert.aged_from or alert.since, alert.since))
                name = self._note(alert.title, alert.path) if alert.path else f"**{alert.title}**"
                line = report.ALERT(name=name, kind=alert.kind, time=since, cause=alert.cause)
                needs.setdefault(alert.path or alert.id, line)
        for card, hold in self.holds.items():
            if hold and hold.wait in (Wait.BLOCKED, Wait.INVALID):
                needs.setdefault(card.path, joined([self._note(card.title, card.path), hold.text], ": "))
        return needs

    def _note(self, title: str, path: str) -> str:
        return link(path[:-3] if len(self.state.index.named(fold(title))) > 1 else title)

    def _ran(self, run: RunRecord) -> Message:
        card = next(iter(self.state.index.with_key(run.card)), None)
        detail = run.detail
        if run.outcome == Event.DONE:
            detail = " · ".join(
                filter(None, (clipped(detail, 300), run.summary, dollars(run.cost) if run.cost else ""))
            )
        line = first_step(Event(run.outcome)).line
        name = link(card.title if card else run.title)
        tally = self.workspace.history.tallies.get(run.id)
        changed = tally.told(link(tally.note_name)) if tally else ""
        ran = joined(
            [
                times.minute(run.ended or 0),
                name,
                line(detail=clipped(detail, 450) if changed else detail) if line else "",
            ]
        )
        return joined([ran, changed], " · ")

    def _due(self) -> Iterator[Text]:
        for schedule in self.state.index.in_column(Column.SCHEDULED):
            with suppress(ValueError):
                yield self._slots(schedule)
        for record in self.state.schedules.values():
            if record.removed and record.removed >= self.start:
                words = record.words or report.PAUSED
                yield report.SCHEDULE_REMOVED(title=record.title, words=words, time=times.minute(record.removed))

    def _slots(self, schedule: Card) -> Message:
        every = list(self.state.dependencies.copies(schedule.key))
        copies = [copy for copy in every if copy.slot > self.start]
        # It owed nothing before it was first seen, and owes nothing while it is paused.
        began = min(every[-1].slot - 1 if every else math.inf, schedule.last_run or self.end)
        paused = schedule.draft or schedule.blocked
        end = (schedule.last_run or 0.0) if paused else self.end
        slots = standing(schedule, None, self.end).timetable.after(
            max(self.start, began, (schedule.not_before or 0) - 1)
        )
        count = sum(1 for _ in islice(takewhile(end.__ge__, slots), 100_000))
        figures = report.SLOTS(slots=count, copies=len(copies), closed=sum(map(self.state.is_finished, copies)))
        log = read_body(self.workspace.config.vault, schedule).log
        remarks = [line.text for line in log if line.who == SERENO and line.at >= self.start - 60][-3:]
        name = f"{link(schedule.title)} ({schedule.schedule}):"
        return joined([name, joined([figures, *remarks, report.PAUSED if paused else ""], " · ")])

    def _waiting(self) -> list[Text]:
        lines: list[Text] = []
        for card, hold in self.holds.items():
            if card.column is not Column.SCHEDULED and card.path not in self.needs:
                name = f"{link(card.title)} ({times.span(self.end - self.state.ages.since(card))}):"
                holder = waits.HELD_BY(agent=card.agent) if card.agent else waits.HELD_BY_NOBODY
                idle = holder if card.column is Column.RUNNING else waits.READY
                lines.append(joined([name, hold.text if hold else idle]))
        return lines

    def _downtime(self) -> Iterator[Text]:
        for outage in self.published.outages:
            if outage.end > self.start:
                sentence = (
                    report.SLEPT if outage.what == ASLEEP else report.WAS_PAUSED if outage.paused else report.WAS_DOWN
                )
                length = times.span(outage.end - outage.start)
                span = f"{times.minute(outage.start)} → {times.minute(outage.end)} ({length}):"
                yield joined([span, sentence(what=outage.what)])


def _as_run(card: Card) -> RunRecord:
    at, detail = card.last_change, card.reason or ", ".join(card.outputs) or "—"
    return RunRecord(
        *(card.run, card.key, card.title, card.name, card.digest, "", card.serial, card.claims, at, at),
        ended=at,
        outcome=(card.result or Result.DONE).value,
        detail=detail,
        summary=card.said,
        cost=card.cost,
    )


def publish(workspace: Workspace, start: float, end: float) -> Reported:
    night = Report(workspace, start, end)
    path = workspace.writer.create(f"{workspace.board.folder(Folder.REPORTS)}/{times.day(end)}.md", night.markdown())
    address = obsidian_link(workspace.config.vault, path[:-3])
    return Reported(end, Alert("report", Kind.REPORT, times.day(end), night.summary(), end, path, address, once=True))


if __name__ == "__main__":
    home = Home.find()
    try:
        reported = publish(Workspace.open(home, unattended=True), *map(float, sys.argv[1:]))
        sys.stdout.buffer.write(msgspec.json.encode(reported))
    except (SerenoError, OSError) as error:
        print(worded(explain(error), load_config(home, or_last_good=True).language), end="")
        sys.exit(1)
