"""The board and a single card as `list` and `show` tell them, for the command and MCP alike."""

from datetime import datetime

from msgspec import Struct

from sereno.board.card import Card
from sereno.bus.topics import Listed, summary
from sereno.errors import Flawed
from sereno.home import runs
from sereno.home.runs import AgentReport, Ending, Exit, Run
from sereno.notes.fields import read_text
from sereno.operations.user import in_turn
from sereno.rules.readiness import why_waiting
from sereno.text.times import zoned
from sereno.text.vocabulary import Column
from sereno.workspace.find_card import find_card
from sereno.workspace.state import BoardState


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


def listed(state: BoardState, *, with_done: bool) -> list[Listed]:
    """Running cards, then pending ones in their turn, then schedules, then the closed."""
    index, since = state.index, state.ages.since
    cards = [*index.in_column(Column.RUNNING), *in_turn(state), *index.in_column(Column.SCHEDULED)]
    cards += index.in_column(Column.DONE) if with_done else []
    rows = [summary(Listed, card, since(card)) for card in cards]
    for card, row in zip(cards, rows, strict=True):
        if card.flaw or card.column is not Column.DONE:
            row.waiting = _waiting(card, state)
    return rows


def shown(state: BoardState, reference: str) -> Shown:
    found = find_card(state.workspace, reference)
    card = state.index.get(found.path) or found
    row = summary(Shown, card, state.ages.since(card))
    row.waiting = _waiting(card, state)
    try:
        row.text = read_text(state.workspace.board.absolute(card.path))
    except (OSError, Flawed):
        row.text = ""  # `waiting` says why
    row.runs = tuple(map(_run, runs.history(state.workspace.home, card.key)))
    return row


def _waiting(card: Card, state: BoardState) -> str | None:
    hold = why_waiting(card, state)
    return state.workspace.redact(hold.text) if hold else None


def _run(run: Run) -> RunSummary:
    job, ending = run.job, run.load(runs.ENDING, Ending)
    exit, account = run.load(runs.EXIT, Exit), run.load(runs.REPORT, AgentReport)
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
