"""Answers what people, sync tools, and agents that Sereno did not launch do to cards that no run holds."""

import time

from sereno.board.card import Card
from sereno.board.change_phase import Happening
from sereno.board.transitions import Event
from sereno.index.scan import Change
from sereno.rules import gate
from sereno.rules.waits import Hold
from sereno.text.catalogue import log_lines
from sereno.text.vocabulary import Result
from sereno.workspace.remember import change_without_run
from sereno.workspace.state import BoardState
from sereno_dispatcher.run.outcome import Outcome, asked_result, at_the_gate


def answer(card: Card, hold: Hold, event: Event, state: BoardState) -> None:
    """For a card whose hold names an event."""
    if event is Event.TICKED:
        happening = Happening(event, at=state.ages.since(card))
    else:
        happening = Happening(event, hold.text if event in (Event.BLOCKED, Event.EXHAUSTED) else log_lines.BY_HAND)
    change_without_run(state.workspace, card, happening, state.phase(card))


def judged_at(card: Card, state: BoardState) -> float:
    """An agent may move its card first and fill it in just after."""
    moment = min(state.workspace.config.dispatcher.settle, 2.0) if _has_agent(card) else 0.0
    return max(state.settles_at(card), state.ages.no_later_than(state.ages.since(card), state.now) + moment)


def judge(card: Card, state: BoardState) -> None:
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


def note_departures(changes: list[Change], state: BoardState) -> None:
    """When a card left the board, by which an old copy that takes its place is known."""
    now = time.time()
    for old, new in ((change.old, change.new) for change in changes):
        if old and new and old.key == new.key:
            continue
        if old and old.id and not state.index.with_key(old.key):
            state.history.note_missing(old.key, now, now)
        if new and new.id:
            state.history.note_missing(new.key, None, None)


def note_departures_while_stopped(state: BoardState) -> None:
    for key, was_missing in state.history.known_cards().items():
        is_missing = not state.index.with_key(key)
        if is_missing != was_missing:
            state.history.note_missing(key, None, time.time() if is_missing else None)


def _has_agent(card: Card) -> bool:
    return bool(card.agent) and not card.blocked
