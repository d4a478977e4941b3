"""The dispatcher: finishes the runs that have ended, fires the schedules that are due, and starts what is ready."""

import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile

from sereno.board.card import Card
from sereno.board.phases import Phase
from sereno.board.transitions import Event
from sereno.board.write_limit import WriteLimit
from sereno.errors import BoardUnavailable, HistoryUnavailable, SerenoError, explain
from sereno.home.watched import Watched
from sereno.operations.pause import follow_note
from sereno.rules.readiness import why_waiting
from sereno.rules.waits import Wait
from sereno.service.loop import ServiceContext, Wakeup, serve
from sereno.text import times
from sereno.text.catalogue import waits
from sereno.text.times import Now
from sereno.text.vocabulary import Column
from sereno.workspace import dispatch_lock
from sereno.workspace.state import BoardState, Remarks
from sereno.workspace.workspace import Workspace
from sereno_dispatcher import archiving, manual_edits, phone_replies, retention
from sereno_dispatcher.keeper.fork_client import ForkServer
from sereno_dispatcher.pauses import Pauses
from sereno_dispatcher.run import monitor
from sereno_dispatcher.run.finish import DeadRun
from sereno_dispatcher.run.monitor import ExitWaiter
from sereno_dispatcher.run.start import start_run
from sereno_dispatcher.runners.door_programs import provide_sereno
from sereno_dispatcher.schedules import slots, triggers
from sereno_dispatcher.turns import Queue
from sereno_dispatcher.undoing import Undoing

_ARCHIVING_SLICE, _MOST_ARCHIVED = 1.0, 2000  # seconds and cards, in one pass


class Dispatcher:
    rest = lag = 0.0

    def __init__(self, context: ServiceContext, fork_server: ForkServer | None = None) -> None:
        self.context, self.limits = context, context.config.dispatcher
        self.workspace = Workspace(context.home, context.config, context.clock)
        self.workspace.writer.limit = WriteLimit()
        self.pauses = Pauses(self.workspace)
        self.exits = ExitWaiter(context.wake, context.home)
        self.undoing = Undoing(self.workspace, context.log)
        self.fork_server = fork_server or ForkServer()
        self._state: BoardState | None = None
        self._changed: set[str] = set()
        self._queue = Queue()
        self._due = math.inf
        self._pruned = ""
        self._archived, self._started = 0.0, context.clock()
        self._last_pass = Now(0, 0)
        self._watching: dict[str, Card] = {}  # by key: the triggers that need nothing until they change or a note comes
        self._remarks = Remarks()
        self._logged: dict[str, str] = {}

    @property
    def state(self) -> BoardState:
        if self._state is None:
            self.workspace.require_current_format()
            state = BoardState(self.workspace, self.context.clock(), self._remarks)
            manual_edits.note_departures_while_stopped(state)
            provide_sereno(self.context.home, afresh=True)
            self._state = state
        return self._state

    def filters(self) -> list[str]:
        return [self.context.topics.event("+")]

    def step(self, now: Now, wakeup: Wakeup) -> float:
        if now.slept_since(self._last_pass):
            self.workspace.history.moments.put("woke", now.wall)
        self._last_pass = now
        thorough = wakeup.sweep or now.wall >= self._due
        if wakeup.sweep:
            self.fork_server.ensure()
            self.workspace.require_board()
            dispatch_lock.acquire(self.workspace)
            self._remarks.errors.clear()
        self._due = math.inf if thorough else self._due
        self.look(wakeup.paths(self.context.topics))
        if thorough:
            self._follow_pause()
        if wakeup.sweep:
            self.pauses.reconsider_pauses(self.state.now)
            phone_replies.take_all(self.workspace, self.context.log)
            self.look()
        self.oversee(thorough)
        if self.undoing.step(self.state.now, sweep=wakeup.sweep):
            self._has_come(self.state.now + 0.05)
        self._judge_arrivals()
        self._tend_schedules(thorough)
        self._start_ready(thorough)
        if wakeup.sweep:
            self._tidy()
        history = self.workspace.history
        if history.errors.become(self._remarks.errors) | history.old_copies.become(self._remarks.old_copies):
            self.context.home.ring("watchdog")
        if self.workspace.writer.touched:  # what this pass wrote may have made more to do
            return 0.0
        return self._due - now.wall

    def close(self) -> None:
        self.fork_server.close()
        self.workspace.history.database.close()

    def look(self, paths: Iterable[str] | None = ()) -> None:
        changes = self.state.update(self.context.clock(), paths)
        for change in changes:
            for card in filter(None, (change.old, change.new)):
                self._changed.add(card.path)
                if not (change.old and change.new and change.old.version == change.new.version):
                    self._remarks.errors.pop(card.path, None)
        self._queue.follow(changes, self.state)
        manual_edits.note_departures(changes, self.state)

    def oversee(self, thorough: bool = True) -> None:
        state = self.state
        for card in state.unfinished() if thorough else self._changed_cards():
            if monitor.is_orphan(card, state):
                with self._isolated(card.path):
                    monitor.recover(card, self.workspace)
                    self.look()
        live = list(state.live.values())
        self.exits.keep_only({run.job.run for run in live})
        for run in live:
            exit, held = self.exits.exit_of(run), monitor.card_of(run, state)
            with self._isolated(held.path if held else run.job.path):
                if exit is None:
                    monitor.steer(run, held, self.workspace)
                    continue
                self.look([run.job.path, held.path] if held else None)
                held = monitor.card_of(run, state)
                DeadRun(self.workspace, run, exit, held).finish(held, state, self.pauses)
                self.look()
                if held and run.key in state.live:  # its outcome waits for whoever is typing in the card
                    self._has_come(state.settles_at(held))
        self.pauses.resume_working(state)

    def _follow_pause(self) -> None:
        follow_note(self.workspace, self.state.pause_note, self.state.now)
        self.look()
        self._has_come(self.state.pause_note.ends)

    def _changed_cards(self) -> list[Card]:
        return [card for path in self._changed if (card := self.state.index.get(path))]

    def _judge_arrivals(self) -> None:
        state, writer = self.state, self.workspace.writer
        for card in state.ages.unclosed_in_done():
            is_free = state.phase(card) is Phase.ARRIVED and not state.run_of(card) and not why_waiting(card, state)
            if is_free and self._has_come(manual_edits.closes_at(card, state)):
                with self._isolated(card.path), writer.locked():
                    if writer.is_current(card):
                        manual_edits.close_arrival(card, state)

    def _tend_schedules(self, thorough: bool) -> None:
        """All that are due get their copies before any is started, so a chain runs in order after a sleep."""
        state = self.state
        if thorough:
            triggers.end_promises(state)
        owing = Watched(state.history).owing() if self._watching else set()
        is_known = not thorough or self._watching.keys() <= Watched(state.history).triggers.keys()  # or it was lost
        watching, self._watching = self._watching if is_known else {}, {}
        for schedule in state.index.in_column(Column.SCHEDULED):
            if watching.get(schedule.key) is schedule and schedule.key not in owing:
                self._watching[schedule.key] = schedule
            elif self._has_come(state.settles_at(schedule)):
                with self._isolated(schedule.path):
                    self._tend(schedule)
        if self.workspace.writer.touched:
            self.look()

    def _tend(self, schedule: Card) -> None:
        state, writer = self.state, self.workspace.writer
        hold = why_waiting(schedule, state)
        wait, self._due = hold.wait if hold else None, min(self._due, hold.until if hold else math.inf)
        if not writer.is_current(schedule):
            return
        if hold and hold.event is Event.UNBLOCKED:
            manual_edits.answer(schedule, hold, hold.event, state)
            return
        if schedule.watch and wait in (None, Wait.NOTES, Wait.EARLY, Wait.BOARD_PAUSED):
            schedule = triggers.begin_watching(schedule, state, self._started)
        slots.tend(schedule, hold, state)
        if wait is Wait.NOTES:
            self._watching[schedule.key] = schedule
            firing = triggers.Firing(schedule, state)
            firing.for_each_note()
            self._due = min(self._due, firing.due)

    def _start_ready(self, thorough: bool) -> None:
        """With every worker busy, only a card that has changed can need anything before the next sweep."""
        state, changed = self.state, {card.path: card for card in self._changed_cards()}
        self._changed = set()
        if thorough:
            self._queue.refill(state)
        in_turn: Iterable[Card] = self._queue.cards(state)
        if (thorough or self._has_room()) and any(pause.strikes > 1 for pause in state.pauses.values()):
            # The fault may be one card's own, so those that have met it go last.
            in_turn = sorted(in_turn, key=lambda card: card.claims > 0 and state.phase(card) is Phase.WAITING)
        for card in takewhile(lambda _: thorough or self._has_room(), in_turn):
            changed.pop(card.path, None)
            self._attend_if_current(card)
        for card in (each for each in changed.values() if each.column is Column.PENDING):
            self._attend_if_current(card)
        for card in state.index.in_column(Column.RUNNING):
            if manual_edits.is_answered_copy(card, state):
                self._attend_if_current(card)

    def _attend_if_current(self, card: Card) -> None:
        if self.state.index.open.get(card.path) is card:
            with self._isolated(card.path):
                self._attend(card)

    def _has_room(self) -> bool:
        return len(self.state.working) < self.limits.concurrency

    def _attend(self, card: Card) -> None:
        state, writer = self.state, self.workspace.writer
        hold = why_waiting(card, state)
        if (hold and hold.wait is Wait.INVALID) or card.path in self._remarks.old_copies:
            manual_edits.keep_holding(card, state)
        if hold is None:
            is_free = card.column is Column.PENDING and card.key not in self.undoing.waiting_cards
            if is_free and (run := start_run(card, state, self.fork_server)):
                self.exits.exit_of(run)
            self.look()
        elif hold.event is None:
            self._due = min(self._due, hold.until)
            self._queue.set_aside(card, hold, state)
        elif self._has_come(state.settles_at(card)):
            with writer.locked():
                if writer.is_current(card):
                    manual_edits.answer(card, hold, hold.event, state)

    def _has_come(self, moment: float) -> bool:
        """If it has not, the next pass is made to fall on it."""
        if moment > self.state.now:
            self._due = min(self._due, moment)
        return moment <= self.state.now

    def _tidy(self) -> None:
        state = self.state
        board = self.workspace.board
        with suppress(OSError):  # git takes an empty folder away, and cards must have somewhere to be dropped
            os.mkdir(board.absolute(board.folder(Column.PENDING)))
        slots.note_removals(state)
        triggers.forget_removed(state)
        self._logged = dict(self._remarks.errors)
        if self._has_room():
            self.pauses.drop_idle_pauses(state)
        if self._pruned != times.day(state.now):
            self._pruned = times.day(state.now)
            retention.prune(self.context.home, state.now)
            state.history.prune(state.now)
            Watched(state.history).prune(state.now)
        if abs(state.now - self._archived) >= times.HOUR:
            self._archive()

    def _archive(self) -> None:
        """A few at each sweep, so that a large backlog holds up no run."""
        state, deadline = self.state, time.monotonic() + _ARCHIVING_SLICE
        due = archiving.old_cards(state, _MOST_ARCHIVED)
        is_through = len(due) < _MOST_ARCHIVED
        for card in due:
            if time.monotonic() > deadline:
                return
            with self._isolated(card.path):
                archiving.archive(card, state)
        self._archived = state.now if is_through else self._archived

    @contextmanager
    def _isolated(self, path: str) -> Iterator[None]:
        """One card's trouble is that card's alert. Trouble with the board or the home fails the pass."""
        writer = self.workspace.writer
        try:
            yield
        except BoardUnavailable, HistoryUnavailable:
            raise
        except Exception as error:
            if str(getattr(error, "filename", "")).startswith(self.context.home.root + "/"):
                raise
            if isinstance(error, FileNotFoundError) and not writer.exists(path):  # moved from under us
                writer.touched.add(path)
                return
            self.look()
            self._remarks.errors[path] = text = writer.tidy(waits.MISHANDLED(cause=explain(error)))
            if self._logged.get(path) != text:
                self._logged[path] = text
                self.context.log.error(f"{path} · {text}", exc_info=not isinstance(error, SerenoError))


def main() -> None:
    fork_server = ForkServer()
    with suppress(OSError):
        fork_server.ensure()  # before any thread, so that it can be a fork
    serve("dispatcher", lambda context: Dispatcher(context, fork_server))


if __name__ == "__main__":
    main()
