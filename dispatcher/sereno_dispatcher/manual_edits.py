"""Answers what people, sync tools, and agents that Sereno did not launch do to cards that no run holds."""

import time

from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.change_phase import Happening
from sereno.board.transitions import Event
from sereno.index.scan import Change
from sereno.operations.answer import answer_on_card
from sereno.operations.ask_first import ask_first
from sereno.rules import gate
from sereno.rules.came_back import answer_on
from sereno.rules.readiness import came_back
from sereno.rules.waits import Hold
from sereno.text.catalogue import log_lines
from sereno.text.vocabulary import Column, Result
from sereno.workspace.remember import change_without_run
from sereno.workspace.state import BoardState
from sereno_dispatcher.run.outcome import Outcome, asked_result, at_the_gate

MAX_HELD_FILES = 5000


def answer(card: Card, hold: Hold, event: Event, state: BoardState) -> None:
    """For a card whose hold names an event."""
    if event is Event.UNBLOCKED:
        answer_on_card(state.workspace, card, state.phase(card))
    elif event is Event.ASKS_FIRST:
        ask_first(card, state)
    else:
        detail = hold.text if event in (Event.BLOCKED, Event.EXHAUSTED) else log_lines.BY_HAND
        happening = Happening(event, at=state.ages.since(card)) if event is Event.TICKED else Happening(event, detail)
        change_without_run(state.workspace, card, happening, state.phase(card))


def closes_at(card: Card, state: BoardState) -> float:
    """An agent may move its card first and fill it in just after."""
    moment = min(state.workspace.config.dispatcher.settle, 2.0) if _has_agent(card) else 0.0
    return max(state.settles_at(card), state.ages.no_later_than(state.ages.since(card), state.now) + moment)


def close_arrival(card: Card, state: BoardState) -> None:
    """For a card that has arrived in `done`."""
    workspace = state.workspace
    if card.result is Result.CANCELLED:
        outcome = Outcome(Event.CANCELLED, log_lines.BY_HAND)
    elif _has_agent(card):
        result = asked_result(card) or Result.DONE
        outcome = at_the_gate(card, result, gate.refusal(card, result, None, workspace), workspace.vault)
    else:
        outcome = Outcome(Event.MANUAL, "")
    change_without_run(workspace, card, Happening(outcome.event, outcome.detail), state.phase(card))


def is_answered_copy(card: Card, state: BoardState) -> bool:
    old_copy = came_back(card, state)
    return old_copy is not None and answer_on(card, old_copy) is not None


def keep_holding(card: Card, state: BoardState) -> None:
    """Remember that a card has come back, so that no later edit or rename of it passes for new work."""
    if copy := came_back(card, state):
        stale_cancel = copy.stale_cancel and card.result is Result.CANCELLED
        copy = replace(copy, stale_run_again=copy.stale_run_again and card.run_again, stale_cancel=stale_cancel)
        state.remarks.old_copies[card.path], files = copy, state.history.held_files
        if card.fingerprint and not files.has(card.fingerprint):
            files.put(card.fingerprint, copy)
            files.keep_latest(MAX_HELD_FILES)
    elif card.id and not card.flaw:
        state.remarks.old_copies.pop(card.path, None)


def note_departures(changes: list[Change], state: BoardState) -> None:
    """When a card left the board, by which an old copy that takes its place is known; and where a held copy went."""
    now = time.time()
    for old, new in ((change.old, change.new) for change in changes):
        copy = state.remarks.old_copies.pop(old.path, None) if old else None
        if copy and new and new.column is not Column.DONE:
            state.remarks.old_copies[new.path] = copy
        if old and new and old.key == new.key:
            continue
        if old and old.id and not state.index.with_key(old.key):
            state.history.note_missing(old.key, now, now)
        if new and new.id:
            state.history.note_missing(new.key, None, None)


def note_departures_while_stopped(state: BoardState) -> None:
    state.remarks.old_copies |= {
        path: copy for path, copy in state.history.old_copies.all().items() if path in state.index.open
    }
    for key, was_missing in state.history.known_cards().items():
        is_missing = not state.index.with_key(key)
        if is_missing != was_missing:
            state.history.note_missing(key, None, time.time() if is_missing else None)


def _has_agent(card: Card) -> bool:
    return bool(card.agent) and not card.blocked
