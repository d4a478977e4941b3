"""Runs, failures and cost over several days, by profile and by schedule."""

from collections.abc import Callable

from sereno.board.card import origin_of
from sereno.home.history import RunRecord
from sereno.operations.overview import Overview
from sereno.text import times
from sereno.text.catalogue import report as words
from sereno.text.escape import dollars
from sereno.text.message import Text
from sereno_notifier.report.runs import FAILURES, without_slot


def totals(overview: Overview, days: int) -> str:
    """Today is one of the days."""
    state, start = overview.state, times.midnight(overview.state.now, days=1 - days)
    runs = [run for run in state.history.ended_since(start) if run.has_started]

    def schedule_of(run: RunRecord) -> Text:
        """A schedule that has long gone is known by the name of its copies."""
        if (origin := origin_of(run.card)) is None:
            return words.NO_SCHEDULE
        record = state.schedules.get(origin[0])
        return record.title if record else without_slot(run).partition(" - ")[0]

    def table(title: Text, group_of: Callable[[RunRecord], Text]) -> str:
        groups: dict[Text, list[RunRecord]] = {}
        for run in runs:
            groups.setdefault(group_of(run), []).append(run)
        ranked = sorted(groups.items(), key=lambda group: (-_cost(group[1]), -len(group[1])))
        rows = "".join(_row(overview.line(name), its) for name, its in [*ranked, (words.IN_ALL, runs)])
        return f"{overview.heading(title)}{overview.paragraph(words.COLUMNS)}|---|--:|--:|--:|\n{rows}"

    day = times.day(start)
    return table(words.BY_PROFILE(day=day), lambda run: run.agent) + table(words.BY_SCHEDULE(day=day), schedule_of)


def _row(name: str, runs: list[RunRecord]) -> str:
    cells = name.replace("|", "\\|"), len(runs), sum(run.outcome in FAILURES for run in runs), dollars(_cost(runs))
    return f"| {' | '.join(map(str, cells))} |\n"


def _cost(runs: list[RunRecord]) -> float:
    return sum(run.cost or 0 for run in runs)
