"""The rules that can make a card wait. Each takes the facts that it needs, and answers with a hold or with None."""

import math
import re
from collections.abc import Callable, Sequence
from enum import Enum, auto

from msgspec import Struct

from sereno.board.card import Card
from sereno.board.pause_note import PauseNote
from sereno.board.phases import READY, STOPPED, Phase, is_spent
from sereno.board.profiles import Profile
from sereno.board.transitions import Event
from sereno.config.schema import Dispatcher
from sereno.errors import did_you_mean
from sereno.home.history import Pause
from sereno.home.runs import Job
from sereno.index.dependencies import Dependencies
from sereno.notes.links import Vault, is_url, target
from sereno.text import times
from sereno.text.catalogue import waits
from sereno.text.escape import dollars
from sereno.text.message import Message, Text
from sereno.text.vocabulary import Column, Result
from sereno.workspace.state import Spending

LONGEST_DEFERRAL = 1800.0


class Wait(Enum):
    INVALID = auto()
    BLOCKED = auto()
    UNFINISHED = auto()  # a draft, empty or untitled
    SETTLING = auto()
    EARLY = auto()  # for `not_before`, or for a schedule's slot
    NOTES = auto()  # in the folder that it watches
    RETRY = auto()
    AFTER = auto()
    AFTER_BLOCKED = auto()
    BOARD_PAUSED = auto()
    PAUSED = auto()  # its runner
    BUDGET = auto()
    BUSY = auto()
    DISPATCHER = auto()  # for the hold's `event`


class Hold(Struct, frozen=True, gc=False):
    """A reason to wait."""

    wait: Wait
    text: Text
    until: float = math.inf  # when time alone will change it
    event: Event | None = None  # what the dispatcher does about it, once the card has settled


_UNTITLED = re.compile(r"(?:untitled|sin t[ií]tulo)(?: \d+)?")


def for_block(card: Card, phase: Phase) -> Hold | None:
    if not card.blocked:
        return None
    # Unticking resets the attempts, so the tick is recorded if there are any.
    unrecorded = phase in STOPPED and card.attempts and not (card.state and card.state.phase in STOPPED)
    text = waits.BLOCKED(reason=card.reason or waits.NO_REASON)
    return Hold(Wait.BLOCKED, text, event=Event.TICKED if unrecorded else None)


def for_phase(card: Card, phase: Phase, max_attempts: int) -> Hold | None:
    """What the card's own fields ask for, before any thought of running it."""
    if phase is Phase.WITHDRAWN:
        return Hold(Wait.DISPATCHER, waits.ABOUT_TO_CLOSE, event=Event.CANCELLED)
    if card.ticked and phase in (*STOPPED, Phase.ANSWERED, Phase.SCHEDULED):
        if len(card.ticked) > 1:
            return Hold(Wait.INVALID, waits.SEVERAL_TICKED)
        return Hold(Wait.DISPATCHER, waits.JUST_ANSWERED, event=Event.UNBLOCKED)
    if phase is Phase.ANSWERED:
        return Hold(Wait.DISPATCHER, waits.ABOUT_TO_RETRY, event=Event.UNBLOCKED)
    if phase in READY and phase is not Phase.REOPENED and is_spent(card.attempts, max_attempts):
        return Hold(Wait.DISPATCHER, waits.ATTEMPTS_SPENT(count=card.attempts), event=Event.EXHAUSTED)
    return for_block(card, phase)


def for_unfinished(card: Card) -> Hold | None:
    is_schedule = card.column is Column.SCHEDULED
    if card.draft:
        return Hold(Wait.UNFINISHED, waits.DRAFT)
    if is_schedule and card.result is Result.CANCELLED:
        return Hold(Wait.UNFINISHED, waits.CANCELLED)
    if card.path.endswith(f"/{card.title}/{card.title}.md") and Column.read(card.title):
        return Hold(Wait.UNFINISHED, waits.FOLDER_NOTE)
    lack = waits.EMPTY if not card.digest else waits.UNTITLED if _UNTITLED.fullmatch(card.name) else None
    # A schedule never goes stale, so it would be silent for ever.
    return Hold(Wait.INVALID if is_schedule else Wait.UNFINISHED, lack) if lack else None


def for_time(card: Card, settles_at: float, now: float) -> Hold | None:
    if card.not_before and card.not_before > now:
        return _until(Wait.EARLY, waits.NOT_BEFORE, card.not_before)
    return Hold(Wait.SETTLING, waits.SETTLING, settles_at) if settles_at > now else None


def for_retry(card: Card, phase: Phase, ended: float, retry_after: float, now: float) -> Hold | None:
    """A deferred card waits as long again as it has been deferred, which doubles each wait."""
    if phase is Phase.DEFERRED and card.state:
        due = ended + max(retry_after, 1, min(card.state.at - card.state.deferred_since, LONGEST_DEFERRAL))
        return _until(Wait.RETRY, waits.DEFERRED, due) if due > now else None
    due = ended + retry_after
    return _until(Wait.RETRY, waits.RETRY_AT, due) if phase is Phase.RETRYING and due > now else None


def for_foreign_date(card: Card, now: float) -> Hold | None:
    """Another tool's field puts the card off until later than `not_before` does."""
    if card.foreign_date is None or card.foreign_date[1] <= max(now, card.not_before or 0):
        return None
    key, moment = card.foreign_date
    return Hold(Wait.INVALID, waits.FOREIGN_DATE(key=key, time=times.minute(moment)), moment)


def for_waking(woke: float, awake_for: float, now: float) -> Hold | None:
    """A Mac wakes in the dark for seconds, and nothing keeps it so. A run that began then would be cut off."""
    return _until(Wait.BUSY, waits.JUST_WOKE, woke + awake_for) if woke <= now < woke + awake_for else None


def for_others(card: Card, dependencies: Dependencies, is_finished: Callable[[Card], bool]) -> Hold | None:
    needs = dependencies.of(card)
    for need in needs:
        if need.card is None and need.schedule is None:
            name, others = target(need.link), dependencies.index.open
            suggestion = did_you_mean(name, (each.title for each in others)) if len(others) <= 200 else ""
            return Hold(Wait.INVALID, waits.NO_SUCH_CARD(name=name, suggestion=suggestion))
    # Following every chain on the board takes long, and no chain that is stuck leads through a card in done.
    is_in_chain = any(need.schedule or (need.card and need.card.column is not Column.DONE) for need in needs)
    if is_in_chain and card.path in dependencies.circular:
        return Hold(Wait.INVALID, waits.CYCLE)
    for need in needs:
        if need.card and need.card.result is Result.CANCELLED and is_finished(need.card):
            return Hold(Wait.DISPATCHER, waits.AFTER_CANCELLED(title=need.card.title), event=Event.BLOCKED)
    wait = Wait.AFTER_BLOCKED if is_in_chain and card.path in dependencies.behind_blocked else Wait.AFTER
    for need in needs:
        if need.card is None:
            return Hold(wait, waits.FOR_COPY(title=target(need.link)))
        if not is_finished(need.card):
            return Hold(wait, (waits.FOR_BLOCKED_CARD if need.card.blocked else waits.FOR_CARD)(title=need.card.title))
    return None


def for_inputs(card: Card, vault: Vault) -> Hold | None:
    for link in card.inputs:
        if not is_url(target(link)) and vault.resolve(link, card.path) in (None, f"{vault.root}/{card.path}"):
            return Hold(Wait.DISPATCHER, waits.NO_INPUT(link=link), event=Event.BLOCKED)
    return None


def for_board_pause(note: PauseNote, now: float) -> Hold | None:
    if note.ends <= now:
        return None
    if note.ends == math.inf:
        return Hold(
            Wait.BOARD_PAUSED, waits.BOARD_PAUSED_PAST_UNTIL if note.until and not note.flaw else waits.BOARD_PAUSED
        )
    return _until(Wait.BOARD_PAUSED, waits.BOARD_PAUSED_UNTIL, note.ends)


def for_pause(runner: str, pause: Pause | None, working: Sequence[Job], now: float) -> Hold | None:
    """Once a pause's time is up, one run at a time tries the runner."""
    if pause is None:
        return None
    text = waits.RUNNER_PAUSED(runner=runner, cause=pause.detail)
    if pause.until > now:
        return Hold(Wait.PAUSED, text, pause.until)
    being_tried = any(job.runner == runner and job.claimed >= pause.until for job in working)
    return Hold(Wait.PAUSED, text) if being_tried else None


def for_budget(cap: float, today: Spending, limits: Dispatcher, now: float) -> Hold | None:
    """Whether the day has room for one more model run that may cost `cap`."""
    room = limits.daily_budget_usd + 1e-9 - cap if cap else math.inf
    if today.runs >= limits.daily_runs:
        text = waits.RUNS_USED_UP(count=limits.daily_runs)
    elif today.spent > room:
        text = waits.BUDGET_SPENT(spent=dollars(today.spent), cap=dollars(cap), budget=dollars(limits.daily_budget_usd))
    else:
        return Hold(Wait.BUSY, waits.BUDGET_RESERVED) if today.spent + today.reserved > room else None
    return Hold(Wait.BUDGET, text, times.midnight(now, days=1))


def for_worker(profile: Profile, working: Sequence[Job], concurrency: int) -> Hold | None:
    if len(working) >= concurrency:
        return Hold(Wait.BUSY, waits.FOR_WORKER)
    if profile.concurrency and sum(job.agent == profile.name for job in working) >= profile.concurrency:
        return Hold(Wait.BUSY, waits.FOR_PROFILE(profile=profile.name))
    return None


def _until(wait: Wait, sentence: Message, moment: float) -> Hold:
    return Hold(wait, sentence(time=times.minute(moment)), moment)
