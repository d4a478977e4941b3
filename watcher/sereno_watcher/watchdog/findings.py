"""What is wrong with the board at one moment. It knows nothing about the work: it only counts hours."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from sereno.board import pause_note
from sereno.board.card import Card
from sereno.board.note_folder import NamedNote
from sereno.board.phases import Phase
from sereno.board.transitions import Event
from sereno.home import runs
from sereno.home.alerts import Alert, Kind, obsidian_link
from sereno.home.runs import RunnerFault
from sereno.rules.fallback import stand_in
from sereno.rules.questions import question_of
from sereno.rules.readiness import came_back, why_waiting
from sereno.rules.waits import Hold, Wait, for_budget, for_unfinished
from sereno.text import times
from sereno.text.catalogue import pushes, waits
from sereno.text.escape import short_hash
from sereno.text.message import Text
from sereno.text.times import Span
from sereno.text.vocabulary import Column, Result
from sereno.workspace.state import BoardState
lazy from sereno.rules.slots import standing
lazy from sereno.rules.watching import folder_trouble


class Awake(Protocol):
    def __call__(self, moment: float, but_for: Iterable[Span] = ()) -> float:
        """The awake seconds since a moment. Sleep is nobody's fault."""


class Delay(Enum):
    """How long a finding must last to be an alert."""

    NONE = auto()
    INVALID_AFTER = auto()
    STALE_AFTER = auto()
    A_PASS = auto()  # after a start or a sleep, the dispatcher is about to catch up


class Finding(Struct, frozen=True):
    alert: Alert
    delay: Delay = Delay.NONE
    edited: float = 0.0  # the delay starts again while somebody is typing


def findings(state: BoardState, awake: Awake) -> Iterator[Finding]:
    limits = state.workspace.config.dispatcher
    short_of_budget = for_budget(0.01, state.spending, limits, state.now) if state.spending.runs else None
    for card in state.unfinished():
        hold = why_waiting(card, state)
        if hold and hold.wait is Wait.BUDGET:
            short_of_budget = hold
        yield from _of_card(card, hold, state, awake)
    yield from _of_other_notes(state)
    yield from _of_runners(state, short_of_budget, awake)


def has_work(state: BoardState) -> bool:
    """Whether anything would be missed if this machine died."""
    return not state.is_paused and any(
        card.column is not Column.SCHEDULED or not (card.blocked or for_unfinished(card)) for card in state.index.open
    )


def about(card: Card, kind: Kind, message: Text, state: BoardState, *, once: bool = False) -> Alert:
    """A card's trouble is new again after each claim and with each question, so a second block is a second alert."""
    identity = card.path if kind is Kind.INVALID else f"{card.key if card.claims else card.name} {card.claims}"
    identity += card.question_id if kind in (Kind.BLOCKED, Kind.EXHAUSTED) else ""
    file = state.link_to(card.title, card.path)
    link, words = obsidian_link(state.workspace.config.vault, file), state.workspace.words(message)
    aged_from = None if card.column is Column.SCHEDULED else state.ages.since(card)
    return Alert(f"{kind}-{short_hash(identity)}", kind, card.title, words, state.now, card.path, link, aged_from, once)


def _of_card(card: Card, hold: Hold | None, state: BoardState, awake: Awake) -> Iterator[Finding]:
    wait = hold.wait if hold else None
    if hold and wait is Wait.INVALID:
        alert = about(card, Kind.INVALID, pushes.ABOUT_NOTE(path=card.path, cause=hold.text), state)
        if not card.flaw and (old_copy := came_back(card, state)):
            alert = replace(alert, question=question_of(card, old_copy, None))
        yield Finding(alert, Delay.INVALID_AFTER, state.ages.no_later_than(card.modified, state.now))
    elif wait is Wait.BLOCKED:
        # By its record, since it may be read between its write and its move.
        kind = Kind.EXHAUSTED if card.state and card.state.phase is Phase.EXHAUSTED else Kind.BLOCKED
        alert = about(card, kind, card.reason or waits.NO_REASON, state)
        yield Finding(replace(alert, question=question_of(card, None, state.run_of(card))))
    if card.column is Column.SCHEDULED:
        if hold is None:
            yield from _missed(card, state, awake)
        if wait not in (Wait.UNFINISHED, Wait.BLOCKED):
            yield from _empty(card, state)
        is_watching = card.watch and wait in (None, Wait.NOTES, Wait.EARLY, Wait.BOARD_PAUSED)
        if is_watching and (cause := folder_trouble(card, state.workspace, state.unreadable_folders)):
            alert = about(card, Kind.INVALID, pushes.ABOUT_NOTE(path=card.path, cause=cause), state)
            yield Finding(alert, Delay.INVALID_AFTER)
    elif card.column is not Column.DONE:
        if card.state and card.state.deferred_since and not card.blocked:
            yield from _deferred(card, card.state.deferred_since, state, awake)
        elif wait not in (Wait.BOARD_PAUSED, Wait.PAUSED, Wait.BUDGET, Wait.AFTER_BLOCKED, Wait.EARLY):
            yield from _stale(card, hold, state, awake)
        if card.column is Column.RUNNING and card.agent and hold is None:
            yield from _silent(card, state, awake)


def _deferred(card: Card, since: float, state: BoardState, awake: Awake) -> Iterator[Finding]:
    """One alert for as long as it is put off, however often it is tried meanwhile."""
    if awake(since, state.paused_spans) >= state.workspace.config.watchdog.stale_after:
        alert = about(card, Kind.STALE, waits.KEEPS_DEFERRING(time=times.minute(since)), state)
        yield Finding(replace(alert, id=f"stale-{short_hash(f'{card.key} {since}')}", aged_from=since))


def _stale(card: Card, hold: Hold | None, state: BoardState, awake: Awake) -> Iterator[Finding]:
    limit, wait = state.workspace.config.watchdog.stale_after, hold.wait if hold else None
    queued = card.last_change if card.state and card.state.phase is Phase.WAITING else 0
    since = max(state.ages.since(card), card.not_before or 0, queued)
    if state.now - since < limit or _unpaused(since, state.now, state) < limit:
        return
    is_left_to_others = wait is Wait.UNFINISHED or state.phase(card) in (Phase.CLAIMED, Phase.PARKED)
    if hold and (wait is Wait.SETTLING or hold.event in (Event.UNBLOCKED, Event.CANCELLED, Event.RUN_AGAIN)):
        yield Finding(about(card, Kind.STALE, hold.text, state), Delay.STALE_AFTER)  # somebody has just attended to it
    elif hold and wait in (Wait.BLOCKED, Wait.INVALID):
        # The phone hears only of the louder alert. This one has an id of its own, so that it ends with that.
        alert = about(card, Kind.STALE, hold.text, state)
        yield Finding(replace(alert, id=f"{alert.id}-held"))
    elif is_left_to_others or awake(since, state.paused_spans) >= limit:
        holder = waits.HELD_BY(agent=card.agent) if card.agent else waits.HELD_BY_NOBODY
        idle = pushes.NOT_TAKEN if card.column is Column.PENDING else pushes.ABANDONED(holder=holder)
        yield Finding(about(card, Kind.STALE, hold.text if hold else idle, state, once=wait is Wait.UNFINISHED))


def _silent(card: Card, state: BoardState, awake: Awake) -> Iterator[Finding]:
    """A run's folder has its signs of life. An outside agent has only the card, whose log has only minutes."""
    limit, run = state.workspace.config.watchdog.silent_after, state.live.get(card.key)
    claimed = run.job.claimed if run else card.claimed or state.ages.since(card)
    milestone = max(
        min(card.modified, card.said_at + 60) if card.said else 0, run.changed(runs.MILESTONE) if run else 0
    )
    if not milestone and awake(claimed) >= limit:
        yield Finding(about(card, Kind.SILENT, pushes.NO_MILESTONE(agent=card.agent), state))
    elif awake(max(claimed, milestone, run.changed(runs.TRANSCRIPT) if run else 0)) >= limit:
        yield Finding(about(card, Kind.SILENT, pushes.GONE_QUIET(agent=card.agent), state))


def _missed(schedule: Card, state: BoardState, awake: Awake) -> Iterator[Finding]:
    slot = standing(schedule, state.schedules.get(schedule.key), state.now).next_slot
    if awake(slot, state.paused_spans) >= state.workspace.config.watchdog.heartbeat_cold:
        yield Finding(about(schedule, Kind.MISSED, pushes.MISSED_SLOT(time=times.minute(slot)), state), Delay.A_PASS)


def _empty(schedule: Card, state: BoardState) -> Iterator[Finding]:
    limits, newest = state.workspace.config.watchdog, None
    finished = filter(state.is_finished, state.dependencies.copies(schedule.key))
    for count, copy in enumerate(takewhile(lambda each: each.result is Result.NOTHING, finished), 1):
        newest = newest or copy
        lasted = _unpaused(copy.slot, max(newest.slot, newest.last_change), state)
        if count >= limits.empty_runs and lasted >= limits.empty_for:
            message = pushes.ALWAYS_EMPTY(count=count, time=times.minute(copy.slot), reason=newest.reason or "—")
            yield Finding(about(schedule, Kind.EMPTY, message, state))
            return


def _unpaused(start: float, end: float, state: BoardState) -> float:
    return end - start - times.covered(state.paused_spans, start, end)


def _of_other_notes(state: BoardState) -> Iterator[Finding]:
    """The pause note, profiles, contracts, and the notes that break a contract."""
    if flaw := state.pause_note.flaw:
        yield _of_note(Kind.INVALID, state.pause_note.path, waits.PAUSE_UNREADABLE(cause=flaw.message), state)
    if not state.is_paused and (path := pause_note.conflict_copy(state.workspace.board, state.now)):
        yield _of_note(Kind.INVALID, path, waits.PAUSE_IN_CONFLICT, state)
    profiles = state.workspace.profiles
    notes: list[NamedNote] = [*profiles.by_name.values(), *profiles.contracts.values()]
    for note in notes:
        if note.flaw:
            yield _of_note(Kind.INVALID, note.path, note.flaw.message, state)
    for breach in state.breaches:
        yield _of_note(Kind.CONTRACT, breach.path, breach.cause, state, breach.modified)


def _of_note(kind: Kind, path: str, cause: Text, state: BoardState, edited: float = 0.0) -> Finding:
    title, link = path.rpartition("/")[2][:-3], obsidian_link(state.workspace.config.vault, path[:-3])
    message = state.workspace.words(pushes.ABOUT_NOTE(path=path, cause=cause))
    alert = Alert(f"{kind}-{short_hash(path)}", kind, title, message, state.now, path, link)
    return Finding(alert, Delay.INVALID_AFTER, edited)


def _of_runners(state: BoardState, short_of_budget: Hold | None, awake: Awake) -> Iterator[Finding]:
    words = state.workspace.words
    for name, pause in state.pauses.items():
        needs_a_person = pause.fault not in (RunnerFault.QUOTA, RunnerFault.OUTAGE)
        if needs_a_person or awake(pause.since) >= state.workspace.config.watchdog.invalid_after:
            title, fallback = words(pushes.RUNNER(name=name)), stand_in(name, state.workspace.config, state.pauses)
            sentence = pushes.RUNNER_HANDS_OVER if fallback else pushes.RUNNER_PAUSED
            message, once = (
                words(sentence(cause=pause.detail, fallback=fallback)),
                bool(fallback) and not needs_a_person,
            )
            yield Finding(Alert(f"paused-{short_hash(name)}", Kind.PAUSED, title, message, state.now, once=once))
    if short_of_budget and short_of_budget.wait is Wait.BUDGET:
        message = words(pushes.OUT_OF_BUDGET(cause=short_of_budget.text))
        yield Finding(Alert("paused-budget", Kind.PAUSED, words(pushes.BUDGET), message, state.now))
