"""The board and a single card as `list` and `show` tell them, for the command and MCP alike."""

from datetime import datetime

from msgspec import Struct

from sereno.board.card import Card
from sereno.bus.topics import Listed, summary
from sereno.errors import Flawed
from sereno.home import runs
from sereno.home.folder import Home, RecordFolder
from sereno.home.history import RunRecord
from sereno.notes.files import read_text
from sereno.rules.readiness import in_turn, why_waiting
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
    done = Column.DONE
    with state.history.database.held_still():
        for row, card in zip(rows, cards, strict=True):
            if card.column is not done or card.flaw:
                row.waiting = _waiting(card, state)
    return rows


def shown(state: BoardState, reference: str) -> Shown:
    found = find_card(state.workspace, reference)
    card = state.index.get(found.path) or found
    row = summary(Shown, card, state.ages.since(card))
    row.waiting = _waiting(card, state)
    try:
        row.text = read_text(state.workspace.board.absolute(card.path))
    except OSError, Flawed:
        row.text = ""  # `waiting` says why
    row.runs = tuple(_run(run, state.workspace.home) for run in state.history.runs_of(card.key) if run.agent)
    return row


def _waiting(card: Card, state: BoardState) -> str | None:
    hold = why_waiting(card, state)
    return state.workspace.words(hold.text) if hold else None


def _run(run: RunRecord, home: Home) -> RunSummary:
    folder = RecordFolder(runs.folder_of(home, run.card, run.id))
    return RunSummary(
        run.id,
        run.agent,
        run.runner or None,
        zoned(run.claimed),
        None if run.seconds is None else round(run.seconds, 3),
        run.outcome or ("ended" if folder.has(runs.EXIT) else "running"),
        run.detail,
        run.cost,
        folder.path(runs.TRANSCRIPT) if folder.has(runs.TRANSCRIPT) else None,
    )
