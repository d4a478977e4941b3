"""Brings a home and a board from format 1 to format 2. This is the only place that reads the wording of a log.

In format 1 a card's phase was the last of Sereno's log lines, and the home kept its records in small JSON files.
Each open card gets its `sereno` field, and nothing else of it changes. Closed cards keep their bytes. Every step
can be repeated, so a kill only means starting again.
"""

import os
import re
import shutil
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sereno.board import card as cards
from sereno.board import state_field
from sereno.board.card import Card
from sereno.board.phases import FINISHED, IN_RUN, Phase
from sereno.board.state_field import State
from sereno.errors import Flawed, SerenoError
from sereno.home import runs
from sereno.home.folder import FORMAT, FORMAT_FILE, LOOPS
from sereno.home.history import KEPT_FOR, Pause, RunRecord, ScheduleRecord
from sereno.home.runs import AgentReport, Exit, Run, RunnerFault
from sereno.index.ages import SavedAges, Stay, saved_ages
from sereno.notes.body import SERENO
from sereno.notes.edit import Edit
from sereno.text.catalogue import troubles
from sereno.text.vocabulary import Column, Field, fold
from sereno.workspace import dispatch_lock
lazy from sereno.workspace.workspace import Workspace

# How format 1 began the log line of each change of phase, and what that came to.
_MARKS = {
    "claimed|reclamada": (Phase.CLAIMED, ""),
    "done|hecha": (Phase.CLOSED, "done"),
    "nothing to do|nada que hacer": (Phase.CLOSED, "nothing"),
    "closed by hand|cerrada a mano": (Phase.CLOSED, "manual"),
    "cancelled|cancelada": (Phase.CANCELLED, "cancelled"),
    "blocked|bloqueada": (Phase.BLOCKED, ""),
    "exhausted|agotada": (Phase.EXHAUSTED, ""),
    "failed|fallida": (Phase.RETRYING, ""),
    "unblocked|desbloqueada|returned|devuelta": (Phase.WAITING, ""),
}
_RUN = re.compile(r"\((?:run|ejecución) (h[a-z0-9]{14})\)$")
_CLOSES = {outcome for _, outcome in _MARKS.values() if outcome}
_OLD_FILES = ("ledger.json", "ages.json", "transactions.json", "discovery.json")


class _Ledger(Struct):
    spent: dict[str, float] = {}
    pauses: dict[str, dict[str, Any]] = {}
    timetables: dict[str, str] = {}


class _Ages(Struct):
    began: float
    saved: float
    stays: dict[str, tuple[float, int, bool]]


class _Ending(Struct):
    mark: str
    detail: str = ""
    excused: bool = False


class _Logged(Struct, frozen=True):
    """What a card's log says."""

    state: State
    outcome: str
    detail: str


def migrate(workspace: Workspace) -> None:
    home = workspace.home
    if any(map(home.is_held_by_older_release, LOOPS)):
        raise SerenoError(troubles.OLDER_RELEASE)
    if dispatch_lock.other_home(workspace):  # its cards are that home's to write
        return
    with workspace.writer.locked():
        if home.load(FORMAT_FILE, int) == FORMAT:
            return
        was_used = any(map(home.has, _OLD_FILES))
        ledger, ages = home.load("ledger.json", _Ledger) or _Ledger(), home.load("ages.json", _Ages)
        columns = [column for column in Column if was_used or column is not Column.DONE]
        board = _read_cards(workspace, columns)
        by_key = {card.key: card for card in board}
        for key in home.names("runs") if was_used else ():
            _move_runs(workspace, key, by_key.get(key), ledger)
        for card in board:
            _move_card(workspace, card, ledger, ages)
        _move_records(workspace, ledger, ages)
        home.save(FORMAT_FILE, FORMAT, durable=True)
    for name in _OLD_FILES:
        home.delete(name)
    shutil.rmtree(home.path("try-now"), ignore_errors=True)


def _read_cards(workspace: Workspace, columns: list[Column]) -> list[Card]:
    board = []
    for path, column in workspace.board.notes_in(*columns):
        with suppress(OSError, UnicodeError):
            board.append(cards.load(workspace.config.vault, path, column))
    return [card for card in board if card.id]


def _move_runs(workspace: Workspace, key: str, card: Card | None, ledger: _Ledger) -> None:
    home = workspace.home
    found = (Run.at(runs.folder_of(home, key, name)) for name in home.names(f"runs/{key}"))
    for claims, run in enumerate(sorted(filter(None, found), key=lambda each: each.job.claimed), 1):
        job, ending = run.job, run.load("ending.json", _Ending)
        exit, report = run.load(runs.EXIT, Exit), run.load(runs.REPORT, AgentReport)
        closed = ending is not None and ending.mark in _CLOSES
        serial = int(closed and not (card and card.column is not Column.DONE))  # an open card may not get its field
        record = RunRecord(
            *(job.run, key, job.title, fold(job.title), job.digest, "", serial, claims, job.claimed, run.began()),
            agent=job.agent,
            runner=job.runner,
            seconds=exit.seconds if exit else None,
            cost=report.cost if report else None,
            charged=ledger.spent.get(job.run),
            closed=closed,
            summary=card.said if card and closed else "",
        )
        if ending:
            at = run.changed("ending.json")
            record = replace(record, ended=at, last_write=at, outcome=ending.mark, detail=ending.detail)
            record = replace(record, excused=ending.excused)
        workspace.history.save(record, cards.read_body(workspace.config.vault, card).instructions if card else "")


def _move_card(workspace: Workspace, card: Card, ledger: _Ledger, ages: _Ages | None) -> None:
    if card.column is Column.SCHEDULED:
        words = ledger.timetables.get(card.key, card.schedule)
        if not workspace.history.schedules.has(card.key):
            workspace.history.schedules.put(card.key, ScheduleRecord(card.title, card.path, words, card.last_run or 0))
        return
    logged = None if card.state else _read_log(workspace, card)
    if logged is None:
        return
    state, stay = logged.state, ages.stays.get(card.path) if ages else None
    live = runs.live_run(workspace.home, state.run)
    if card.column is Column.DONE and state.phase in FINISHED:
        _remember_close(workspace, card, logged)
        if live:  # it was killed in its very last step
            runs.retire(workspace.home, live)
        return
    if card.column is Column.DONE and not (stay or state.phase in IN_RUN | {Phase.CLAIMED}):
        return
    if stay and stay[2] and state.phase in (Phase.WAITING, Phase.RETRYING):  # its owner had ticked `blocked`
        state = replace(state, phase=Phase.BLOCKED)
    if live:
        earlier = workspace.history.work_since_last_close(card.key)[:-1]
        live.save(runs.JOB, replace(live.job, serial=state.serial, claims=state.claims, earlier_work=earlier))
        os.utime(live.path(runs.JOB), (live.job.claimed - 0.01,) * 2)  # which is when the gate takes it to have begun
    with suppress(FileNotFoundError, Flawed):  # a flawed card has its alert, and starts afresh once it is mended
        workspace.writer.write(card, Edit({Field.SERENO: state_field.written(state, card.id)}))


def _read_log(workspace: Workspace, card: Card) -> _Logged | None:
    logged = None
    for line in cards.read_body(workspace.config.vault, card).log:
        for words, (phase, outcome) in _MARKS.items() if line.who == SERENO else ():
            if found := re.match(rf"(?:{words})\b:? ?", line.text):
                before = logged.state if logged else State(phase)
                claims, run = before.claims, before.run
                if phase is Phase.CLAIMED:
                    named = _RUN.search(line.text)
                    claims, run, phase = claims + 1, named[1] if named else "", Phase.RUNNING if named else phase
                state = State(phase, 1, claims, int(line.at), run=run, closed_claim=card.claim_mark)
                logged = _Logged(state, outcome, line.text[found.end() :])
    # An agent may have taken a closed card by hand. The log has only minutes, and no zone for a repeated hour.
    if logged and logged.state.phase in FINISHED and (card.claimed or 0) > logged.state.at + 3661:
        return None
    return logged


def _remember_close(workspace: Workspace, card: Card, logged: _Logged) -> None:
    """With the count and the time that format 1 gave its `notify` push, so that this is not sent again."""
    state, history = logged.state, workspace.history
    if state.at < workspace.writer.clock() - KEPT_FOR:
        return
    record = history.latest(card.key)
    if record is None or not (record.closed or record.ended is None):
        began = card.claimed or state.at
        record = RunRecord(f"{card.key}-closed", card.key, card.title, card.name, card.digest, "", 1, 0, began, began)
    record = replace(record, serial=1, claims=state.claims, ended=state.at, outcome=logged.outcome, closed=True)
    record = replace(record, detail=logged.detail, summary=card.said)
    history.save(record, cards.read_body(workspace.config.vault, card).instructions)


def _move_records(workspace: Workspace, ledger: _Ledger, ages: _Ages | None) -> None:
    home, history = workspace.home, workspace.history
    for runner, pause in ledger.pauses.items():
        history.pauses.put(runner, msgspec.convert(pause | {"fault": RunnerFault(pause["trouble"])}, Pause))
    if ages:
        stays = {path: Stay(since, claims) for path, (since, claims, _) in ages.stays.items()}
        # Whatever had been claimed by now and is in done has been judged, though it has no field to say so.
        saved_ages(history).put("", SavedAges(workspace.writer.clock() + 1, ages.saved, stays))
    for key, response in (home.load("transactions.json", dict[str, Any]) or {}).items():
        history.transactions.put(key, msgspec.json.encode(response).decode())
    if topic := home.load("discovery.json", str):
        history.topics.put("discovery", topic)
