"""The morning report: what needs the owner, what ran and changed, what was owed, what waits, and any interruption."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from sereno.board.transitions import Event
from sereno.home.alerts import ASLEEP, Outage
from sereno.operations.overview import Overview
from sereno.rules.waits import for_board_pause
from sereno.text import times
from sereno.text.catalogue import report as words
from sereno.text.escape import dollars
from sereno.text.message import Text, joined
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_notifier.report import timeline
from sereno_notifier.report.runs import FAILURES, Runs, without_slot
from sereno_notifier.report.schedules import of_schedules
from sereno_notifier.report.timeline import Bar

MAX_LINES = 200

_PAUSE = ""  # stands for the whole board, as what an outage was of
_LOOKS: dict[str, tuple[str, str]] = {  # by outcome: a bar's mark and its style
    Event.DONE: ("✓", ""),
    Event.NOTHING: ("–", "done"),
    **dict.fromkeys(FAILURES, ("✗", "crit")),
    **dict.fromkeys((Event.BLOCKED, Event.UNBLOCKED), ("?", "active")),
}


class Report:
    def __init__(self, workspace: Workspace, start: float, end: float) -> None:
        self.workspace, self.start, self.end = workspace, start, end
        self.state = BoardState(workspace, end)
        self.overview = Overview(self.state)
        self.runs = Runs(self.overview, start)
        pauses = (Outage(_PAUSE, *span) for span in self.state.paused_spans)
        outages = (each for each in (*self.overview.published.outages, *pauses) if each.end > start)
        self.outages = sorted(outages, key=lambda each: each.start)

    def summary(self) -> str:
        """For the push, which has nothing else to tell of a pause."""
        pause = for_board_pause(self.state.pause_note, self.end)
        return self.workspace.words(joined([pause.text if pause else "", self._counts()], "; "))

    def markdown(self, *, with_chart: bool = True) -> str:
        overview, waiting = self.overview, self.overview.waiting()
        span = words.SPAN(start=times.minute(self.start), end=times.minute(self.end), summary=self._counts())
        waits = list(map(overview.wait_of, waiting[:MAX_LINES]))
        return (
            overview.paragraph(span).lstrip()
            + overview.opening(MAX_LINES)
            + (self._timeline() if with_chart else "")
            + overview.section(words.WHAT_RAN, list(self.runs.what_ran()) or [words.NOTHING_RAN], MAX_LINES)
            + overview.section(words.DID_NOT_RUN, list(self.runs.what_did_not_run()), MAX_LINES)
            + overview.section(words.STILL_RUNNING, overview.running(), MAX_LINES)
            + overview.section(words.STILL_WAITING, waits, MAX_LINES, len(waiting))
            + overview.section(words.SCHEDULES, list(of_schedules(overview, self.start)), MAX_LINES)
            + overview.section(words.DOWNTIME, list(self._interruptions()), MAX_LINES)
        )

    def _counts(self) -> Text:
        last, needs = Counter(run.outcome for run in self.runs.last.values()), len(self.overview.needs)
        done, nothing, waiting = last[Event.DONE], last[Event.NOTHING], len(self.overview.waiting())
        outages = sum(each.what not in (ASLEEP, _PAUSE) for each in self.outages)
        cost = sum(run.cost or 0 for run in self.runs.started)
        parts = (
            words.ONE_TO_ANSWER if needs == 1 else words.TO_ANSWER(count=needs) if needs else words.NONE_TO_ANSWER,
            words.ONE_DONE if done == 1 else words.DONE(count=done),
            words.WITH_NOTHING(count=nothing) if nothing else "",
            words.WAITING(count=waiting) if waiting else "",
            words.ONE_INTERRUPTION if outages == 1 else words.INTERRUPTIONS(count=outages) if outages else "",
            words.COST(cost=dollars(cost)) if cost else "",
        )
        return joined([joined(parts, ", "), replace(self.runs.changes(), created=0, shared=0).files()], "; ")

    def _timeline(self) -> str:
        """If not all the runs fit, those that went wrong come first, and then the latest."""
        runs = sorted(self.runs.started, key=lambda run: (run.outcome in (Event.DONE, Event.NOTHING), -run.claimed))
        bars = [
            Bar(
                self.workspace.redact(without_slot(run)),
                run.claimed,
                (run.ended or 0) if run.seconds is None else run.claimed + run.seconds,
                *_LOOKS.get(run.outcome, ("↺", "active")),
            )
            for run in runs[: timeline.MAX_BARS]
        ]
        if not bars:
            return ""
        bars = [replace(bar, start=max(bar.start, self.start), end=max(bar.end, self.start)) for bar in bars]
        first, last = min(bar.start for bar in bars), max(bar.end for bar in bars)
        names = {ASLEEP: words.ASLEEP, _PAUSE: words.PAUSE}
        for each in [each for each in self.outages if each.start < last and each.end > first][-10:]:
            label = self.workspace.words(names.get(each.what, each.what))
            bars.append(Bar(label, max(each.start, first), min(each.end, last), "⏸", "done"))
        left_out = words.NOT_DRAWN(count=len(runs) - timeline.MAX_BARS) if runs[timeline.MAX_BARS :] else ""
        legend = self.overview.paragraph(joined([words.LEGEND, left_out]))
        return f"{self.overview.heading(words.THE_NIGHT)}\n{timeline.chart(bars)}{legend}"

    def _interruptions(self) -> Iterator[Text]:
        """A pause that still lasts is told of at the top."""
        for each in self.outages:
            when = {"start": times.near(each.start, self.end), "end": times.near(each.end, each.start)}
            sentence = {ASLEEP: words.SLEPT, _PAUSE: words.BOARD_WAS_PAUSED}.get(each.what)
            sentence = sentence or (words.WAS_PAUSED if each.paused else words.WAS_DOWN)
            if each.what != _PAUSE or each.end < self.end:
                yield sentence(what=each.what, span=times.span(each.end - each.start), **when)
