"""The board and a single card as `list` and `show` tell them, for the command and MCP alike."""

from datetime import datetime

from msgspec import Struct

from sereno import finder, note, runs
from sereno.actions import in_turn
from sereno.card import Card
from sereno.errors import Flawed
from sereno.readiness import why_waiting
from sereno.runs import Account, Ending, Exit, Run
from sereno.survey import Survey
from sereno.times import zoned
from sereno.topics import Listed, summary
from sereno.vocabulary import Column


class RunSummary(Struct, frozen=True):
    id: str
    agent: str
    runner: str | None
    started: datetime
    seconds: float | None
    outcome: str
    detail: str
    cost: float | None
    transcript: str | None


class Shown(Listed):
    text: str = ""
    runs: tuple[RunSummary, ...] = ()


def listed(survey: Survey, *, with_done: bool) -> list[Listed]:
    """Running cards, then pending ones in their turn, then schedules, then the closed."""
    index, since = survey.index, survey.ages.since
    cards = [*index.in_column(Column.RUNNING), *in_turn(survey), *index.in_column(Column.SCHEDULED)]
    cards += index.in_column(Column.DONE) if with_done else []
    rows = [summary(Listed, card, since(card)) for card in cards]
    for card, row in zip(cards, rows, strict=True):
        if card.flaw or card.column is not Column.DONE:
            row.waiting = _waiting(card, survey)
    return rows


def shown(survey: Survey, reference: str) -> Shown:
    found = finder.find(survey.desk, reference)
    card = survey.index.get(found.path) or found
    row = summary(Shown, card, survey.ages.since(card))
    row.waiting = _waiting(card, survey)
    try:
        row.text = note.read_text(survey.desk.board.absolute(card.path))
    except (OSError, Flawed):
        row.text = ""  # `waiting` says why
    row.runs = tuple(map(_run, runs.history(survey.desk.home, card.key)))
    return row


def _waiting(card: Card, survey: Survey) -> str | None:
    hold = why_waiting(card, survey)
    return survey.desk.redact(hold.text) if hold else None


def _run(run: Run) -> RunSummary:
    job, ending = run.job, run.load(runs.ENDING, Ending)
    exit, account = run.load(runs.EXIT, Exit), run.load(runs.ACCOUNT, Account)
    return RunSummary(
        job.run,
        job.agent,
        job.runner or None,
        zoned(job.claimed),
        round(exit.seconds, 3) if exit else None,
        ending.mark.value if ending else "ended" if exit else "running",
        ending.detail if ending else "",
        account.cost if account else None,
        run.path(runs.TRANSCRIPT) if run.has(runs.TRANSCRIPT) else None,
    )
