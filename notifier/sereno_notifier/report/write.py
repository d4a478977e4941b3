"""The morning report: what needs an answer, what ran, what was due, what waits, and when Sereno was down."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

import msgspec

from sereno.board.card import Card, mark_of, read_log
from sereno.errors import SerenoError, explain
from sereno.home import runs
from sereno.home.alerts import ASLEEP, ActiveAlerts, Alert, Kind, obsidian_link
from sereno.home.folder import Home
from sereno.home.runs import AgentReport
from sereno.rules.readiness import Wait, why_waiting
from sereno.text import times
from sereno.text.escape import clipped
from sereno.text.escape import markdown as inert
from sereno.text.schedule import parse_schedule
from sereno.text.vocabulary import CLOSING, Column, Folder, Mark, fold
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_notifier.report.timer import Reported

MAX_LINES = 200


class Report:
    def __init__(self, workspace: Workspace, start: float, end: float) -> None:
        self.workspace, self.start, self.end, self.say = workspace, start, end, workspace.language.pick
        self.state = BoardState(workspace, end)
        self.published = ActiveAlerts.load(workspace.home) or ActiveAlerts()
        self.worked = [card for card in self.state.index if card.marked_at >= start - 60]
        self.holds = {card: why_waiting(card, self.state) for card in self.state.index.open}
        self.needs = self._needs()

    def summary(self) -> str:
        say, marks = self.say, Counter(card.mark for card in self.worked if card.closed)
        outages = [each for each in self.published.outages if each.end > self.start and each.what != ASLEEP]
        counts = (
            (marks[Mark.DONE], say("done", "hecha" if marks[Mark.DONE] == 1 else "hechas")),
            (marks[Mark.NOTHING], say("with nothing to do", "sin nada que hacer")),
            (len(self.needs), say("for you to answer", "por responder")),
            (len(self._waiting()), say("waiting", "en espera")),
            (
                len(outages),
                say("interruption", "interrupción") if len(outages) == 1 else say("interruptions", "interrupciones"),
            ),
        )
        parts = [f"{count} {what}" for place, (count, what) in enumerate(counts) if count or place in (0, 2)]
        cost = self._cost()
        return ", ".join(parts) + (f", ${cost:.2f} " + say("estimated", "estimados") if cost else "")

    def markdown(self) -> str:
        say = self.say
        sections = (
            (say("Needs you", "Necesita tu respuesta"), list(self.needs.values())),
            (say("What ran", "Qué se ejecutó"), self._ran()),
            (say("What was due", "Qué tocaba"), list(self._due())),
            (say("What waits", "Qué espera"), self._waiting()),
            (say("Downtime", "Caídas"), list(self._downtime())),
        )
        text = f"{times.minute(self.start)} → {times.minute(self.end)}: **{self.summary()}**.\n"
        for title, lines in sections:
            shown, more = lines[:MAX_LINES], len(lines) - MAX_LINES
            if more > 0:
                shown.append(say(f"and {more} more", f"y {more} más"))
            items = "".join(f"- {inert(clipped(self.workspace.redact(line), 700))}\n" for line in shown)
            text += f"\n## {title}\n\n{items or say('Nothing.', 'Nada.') + chr(10)}"
        return text

    def _needs(self) -> dict[str, str]:
        """By path: the alerts; and with the watchdog stopped, the cards that plainly need somebody all the same."""
        needs: dict[str, str] = {}
        for alert in sorted(self.published.alerts, key=lambda each: list(Kind).index(each.kind)):
            if not alert.path or self.workspace.writer.exists(alert.path):
                since = times.minute(min(alert.aged_from or alert.since, alert.since))
                state = f"{alert.kind.spelled(self.workspace.language)}, {self.say('since', 'desde')} {since}"
                name = self._note(alert.title, alert.path) if alert.path else f"**{alert.title}**"
                needs.setdefault(alert.path or alert.id, f"{name} ({state}): {alert.cause}")
        for card, hold in self.holds.items():
            if hold and hold.wait in (Wait.BLOCKED, Wait.INVALID, Wait.EXHAUSTED):
                needs.setdefault(card.path, f"{self._note(card.title, card.path)}: {hold.text}")
        return needs

    def _note(self, title: str, path: str) -> str:
        return _link(path[:-3] if len(self.state.index.named(fold(title))) > 1 else title)

    def _ran(self) -> list[str]:
        entries = []
        for card in sorted(self.worked, key=lambda each: each.changed_state)[-2 * MAX_LINES :]:
            for line in read_log(self.workspace.config.vault, card) if card.column is not Column.SCHEDULED else ():
                if (mark := mark_of(line)) and mark is not Mark.CLAIMED and line.at >= self.start - 60:
                    last = mark is Mark.DONE and line.at == card.marked_at
                    entries.append((line.at, f"{_link(card.title)} {self._closed(card) if last else line.text}"))
        return [f"{times.minute(at)} {text}" for at, text in sorted(entries, key=lambda entry: entry[0])]

    def _closed(self, card: Card) -> str:
        outputs = self.workspace.vault.shown(card.outputs[:10])
        parts = (outputs, card.said, f"${card.cost:.2f}" if card.cost else "")
        return f"{Mark.DONE.spelled(self.workspace.language)}: " + " · ".join(filter(None, parts))

    def _due(self) -> Iterator[str]:
        say = self.say
        for schedule in self.state.index.in_column(Column.SCHEDULED):
            with suppress(ValueError):
                every = list(self.state.index.copies(schedule.key))
                copies = [copy for copy in every if copy.slot > self.start]
                # It owed nothing before it was first seen, and owes nothing while it is paused.
                began = min(every[-1].slot - 1 if every else math.inf, schedule.last_run or self.end)
                paused = schedule.draft or schedule.blocked
                end = (schedule.last_run or 0.0) if paused else self.end
                slots = parse_schedule(schedule.schedule).after(max(self.start, began, schedule.not_before or 0))
                count = sum(1 for _ in islice(takewhile(end.__ge__, slots), 100_000))
                closed = sum(copy.mark in CLOSING for copy in copies)
                figures = say(
                    f"slots {count}, copies {len(copies)}, closed {closed}",
                    f"turnos {count}, copias {len(copies)}, cerradas {closed}",
                )
                remarks = [
                    line.text for line in read_log(self.workspace.config.vault, schedule) if line.at >= self.start - 60
                ][-3:]
                remarks += [say("paused", "en pausa")] if paused else []
                yield f"{_link(schedule.title)} ({schedule.schedule}): " + " · ".join([figures, *remarks])

    def _waiting(self) -> list[str]:
        running, ready = self.say("running", "en curso"), self.say("ready", "lista")
        return [
            f"{_link(card.title)} ({times.span(self.end - self.state.ages.since(card))}): "
            + (hold.text if hold else running if card.column is Column.RUNNING else ready)
            for card, hold in self.holds.items()
            if card.column is not Column.SCHEDULED and card.path not in self.needs
        ]

    def _downtime(self) -> Iterator[str]:
        for outage in self.published.outages:
            if outage.end > self.start:
                asleep, down = self.say("the machine slept", "el equipo durmió"), self.say("was down", "no funcionó")
                state = self.say("was paused", "estuvo en pausa") if outage.paused else down
                what = asleep if outage.what == ASLEEP else f"{outage.what} {state}"
                length = times.span(outage.end - outage.start)
                yield f"{times.minute(outage.start)} → {times.minute(outage.end)} ({length}): {what}"

    def _cost(self) -> float:
        total = 0.0
        for card in (card for card in self.worked if card.cost):
            recent = [run for run in runs.history(self.workspace.home, card.key) if run.job.claimed >= self.start]
            accounts = [run.load(runs.REPORT, AgentReport) for run in recent]
            total += sum(each.cost or 0 for each in accounts if each) if accounts else card.cost
        return total


def _link(title: str) -> str:
    return title if re.search(r"[\[\]|#^`<]", title) else f"[[{title}]]"


def publish(workspace: Workspace, start: float, end: float) -> Reported:
    report = Report(workspace, start, end)
    path = workspace.writer.create(f"{workspace.board.folder(Folder.REPORTS)}/{times.day(end)}.md", report.markdown())
    link = obsidian_link(workspace.config.vault, path[:-3])
    return Reported(end, Alert("report", Kind.REPORT, times.day(end), report.summary(), end, path, link, once=True))


if __name__ == "__main__":
    try:
        reported = publish(Workspace.open(Home.find(), unattended=True), *map(float, sys.argv[1:]))
        sys.stdout.buffer.write(msgspec.json.encode(reported))
    except (SerenoError, OSError) as error:
        print(explain(error), end="")
        sys.exit(1)
