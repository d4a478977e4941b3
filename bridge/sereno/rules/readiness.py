"""Why does this card wait? The dispatcher, the watchdog and the commands all ask here, which asks each rule in turn."""

from typing import NamedTuple

from sereno.board.card import Card
from sereno.board.phases import IN_RUN, Phase
from sereno.board.profiles import Profile, Unroutable
from sereno.board.transitions import Event
from sereno.home.history import OldCopy
from sereno.rules import approval, duplicates, waits
from sereno.rules.came_back import answer_on, recognise
from sereno.rules.fallback import in_effect
from sereno.rules.waits import Hold, Wait
from sereno.text import times
from sereno.text.catalogue import schedule_errors, triggers
from sereno.text.catalogue import waits as reasons
from sereno.text.escape import clipped
from sereno.text.vocabulary import Column, Priority
from sereno.workspace.state import BoardState
lazy from sereno.rules import slots, watching
lazy from sereno.schedule.timetable import Unreadable

_RANK = {priority: rank for rank, priority in enumerate(Priority)}


class Turn(NamedTuple):
    """Cards go by priority, then oldest first."""

    rank: int
    since: float
    modified: float
    path: str


def turn_of(card: Card, state: BoardState) -> Turn:
    return Turn(_RANK[card.priority], state.ages.since(card), card.modified, card.path)


def in_turn(state: BoardState) -> list[Card]:
    return sorted(state.index.in_column(Column.PENDING), key=lambda card: turn_of(card, state))


def why_waiting(card: Card, state: BoardState, *, outside: bool = False) -> Hold | None:
    """None for a card that can run now, is running, or is done. An `outside` agent needs no profile."""
    phase, workspace = state.phase(card), state.workspace
    if card.column is Column.DONE:
        troubled = card.flaw or card.path in state.remarks.errors
        return _unusable(card, state) if troubled and state.ages.was_dragged(card) else None
    if card.column is Column.RUNNING:
        run = state.live.get(card.key)
        # Beside a stray copy, it is the copy that is reported.
        original = run and run.job.path == card.path and not card.flaw and card.path not in state.remarks.errors
        return (None if original else _unusable(card, state)) or waits.for_block(card, phase)
    if hold := _unusable(card, state):
        return hold
    if phase in IN_RUN or state.run_of(card):
        return Hold(Wait.BUSY, reasons.RUN_NOT_ENDED)
    if hold := waits.for_phase(card, phase, workspace.config.dispatcher.max_attempts) or waits.for_unfinished(card):
        return hold
    try:
        profile = None if outside else workspace.profiles.route(card)
    except Unroutable as error:
        return Hold(Wait.INVALID, error.text)
    others = waits.for_others(card, state.dependencies, state.is_finished) if card.after else None
    if others and others.wait is Wait.INVALID:
        return others
    if hold := waits.for_foreign_date(card, state.now):
        return hold
    if phase is Phase.SCHEDULED:
        return _of_trigger(card, state) if card.watch else _of_schedule(card, state)
    if card.watch:
        return Hold(Wait.INVALID, triggers.MISPLACED)
    if card.schedule:
        return Hold(Wait.INVALID, reasons.MISPLACED_SCHEDULE)
    hold = waits.for_board_pause(state.pause_note, state.now) or _for_time(card, phase, state) or others
    hold = hold or waits.for_inputs(card, workspace.vault)
    return hold or _for_approval(card, state) or (_for_runner(profile, state) if profile else None)


def came_back(card: Card, state: BoardState) -> OldCopy | None:
    if card.flaw or not card.digest or card.column in (Column.SCHEDULED, Column.DONE) or state.run_of(card):
        return None
    known = state.remarks.old_copies.get(card.path)
    if known and (not card.id or state.history.is_ahead_of(card.key, card.serial)):
        return known
    return recognise(card, state.ages.appeared(card), state.history, state.index)


def _unusable(card: Card, state: BoardState) -> Hold | None:
    if card.flaw:
        return Hold(Wait.INVALID, card.flaw.message)
    if duplicates.is_conflict_copy(card, state.index):
        return Hold(Wait.INVALID, reasons.CONFLICT_COPY)
    if card.path in state.remarks.errors:
        return Hold(Wait.INVALID, state.remarks.errors[card.path])
    if earlier := came_back(card, state):
        if event := answer_on(card, earlier):
            about_to = reasons.ABOUT_TO_RUN_AGAIN if event is Event.RUN_AGAIN else reasons.ABOUT_TO_CLOSE
            return Hold(Wait.DISPATCHER, about_to, event=event)
        advice = reasons.ALREADY_RUN_AGAIN if card.run_again else reasons.ADD_RUN_AGAIN
        return Hold(Wait.INVALID, reasons.CAME_BACK(title=earlier.title, time=times.minute(earlier.at), advice=advice))
    text = duplicates.clash(card, state.index)
    return Hold(Wait.INVALID, text) if text else None


def _of_trigger(card: Card, state: BoardState) -> Hold | None:
    if hold := watching.for_bad_watch(card, state.workspace):
        return hold
    if card.schedule:
        return _of_schedule(card, state)
    hold = waits.for_board_pause(state.pause_note, state.now) or waits.for_time(card, state.settles_at(card), state.now)
    return hold or Hold(Wait.NOTES, triggers.WATCHES(places=watching.places(card)))


def _of_schedule(card: Card, state: BoardState) -> Hold | None:
    try:
        standing = slots.standing(card, state.schedules.get(card.key), state.now)
    except Unreadable as error:
        return Hold(Wait.INVALID, schedule_errors.REFUSED(words=clipped(card.schedule, 100), cause=error.cause))
    if card.last_run and times.is_far_ahead(card.last_run, state.now):
        return Hold(Wait.INVALID, reasons.LAST_RUN_AHEAD(time=times.minute(card.last_run)))
    if hold := waits.for_board_pause(state.pause_note, state.now):
        return hold
    if standing.next_slot > state.now:
        return Hold(Wait.EARLY, standing.in_words(), standing.next_slot)
    return waits.for_time(card, state.settles_at(card), state.now)


def _for_time(card: Card, phase: Phase, state: BoardState) -> Hold | None:
    hold = waits.for_time(card, state.settles_at(card), state.now)
    if hold or phase not in (Phase.RETRYING, Phase.DEFERRED):
        return hold
    ended = state.ages.no_later_than(card.last_change, state.now)
    return waits.for_retry(card, phase, ended, state.workspace.config.dispatcher.retry_after, state.now)


def _for_approval(card: Card, state: BoardState) -> Hold | None:
    if not state.workspace.profiles.asks_first(card) or approval.granted(card, state):
        return None
    return Hold(Wait.DISPATCHER, reasons.ABOUT_TO_ASK, event=Event.ASKS_FIRST)


def _for_runner(own: Profile, state: BoardState) -> Hold | None:
    """No fallback takes a card that the day's budget would have held."""
    profiles, limits, profile = state.workspace.profiles, state.workspace.config.dispatcher, in_effect(own, state)
    hold = waits.for_pause(profile.runner, state.pauses.get(profile.runner), state.working, state.now)
    for each in (profile, own) if profile is not own else (own,):
        if hold is None and profiles.runner(each).is_model:
            hold = waits.for_budget(profiles.cost_cap(each), state.spending, limits, state.now)
    hold = hold or waits.for_waking(state.woke, limits.awake_for, state.now)
    return hold or waits.for_worker(profile, state.working, limits.concurrency)
