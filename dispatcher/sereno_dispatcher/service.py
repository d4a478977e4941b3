"""The dispatcher: settles the runs that have ended, fires the schedules that are due, and starts what is ready."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sereno.board.card import Card
from sereno.errors import BoardUnavailable, explain
from sereno.operations.user import in_turn
from sereno.rules.readiness import Wait, settles_at, why_waiting
from sereno.service.loop import ServiceContext, Wakeup, serve
from sereno.text import times
from sereno.text.times import Now
from sereno.text.vocabulary import Column, Mark
from sereno.workspace import dispatch_lock
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_dispatcher import manual_edits, retention, schedules
from sereno_dispatcher.accounts import Accounts
from sereno_dispatcher.keeper.fork_server import ForkServer
from sereno_dispatcher.run import monitor
from sereno_dispatcher.run.finish import finish_run
from sereno_dispatcher.run.monitor import ExitWaiter
from sereno_dispatcher.run.start import start_run
from sereno_dispatcher.runners.command import provide_sereno


class Dispatcher:
    rest = 0.0

    def __init__(self, context: ServiceContext) -> None:
        self.context, self.limits = context, context.config.dispatcher
        self.workspace = Workspace(context.home, context.config, context.clock)
        self.accounts = Accounts(context.home, self.limits.retry_after)
        self.exits = ExitWaiter(context.wake)
        self.fork_server = ForkServer()
        self._state: BoardState | None = None
        self._changed: set[str] = set()
        self._due = math.inf
        self._pruned = ""
        self._told: dict[str, str] = {}
        provide_sereno(self.workspace, afresh=True)

    @property
    def state(self) -> BoardState:
        self._state = self._state or BoardState(self.workspace, self.context.clock(), self.accounts.ledger)
        return self._state

    def filters(self) -> list[str]:
        return [self.context.topics.event("+")]

    def step(self, now: Now, wakeup: Wakeup) -> float:
        thorough = wakeup.sweep or now.wall >= self._due
        if wakeup.sweep:
            self.fork_server.ensure()
            self.workspace.require_board()
            dispatch_lock.hold(self.workspace)
            self.accounts.ledger.errors.clear()
        self._due = math.inf if thorough else self._due
        self.look(wakeup.paths(self.context.topics))
        self.oversee()
        if wakeup.sweep:
            self.accounts.reconsider_pauses(self.state)
        self._judge_arrivals()
        self._tend_schedules()
        self._start_ready(thorough)
        if wakeup.sweep:
            self._tidy()
        self.accounts.save()
        if self.workspace.writer.touched:  # what this pass wrote may have made more to do
            return 0.0
        return self._due - now.wall

    def close(self) -> None:
        self.fork_server.close()

    def look(self, paths: Iterable[str] | None = ()) -> None:
        for change in self.state.update(self.context.clock(), paths):
            for card in filter(None, (change.old, change.new)):
                self._changed.add(card.path)
                if not (change.old and change.new and change.old.version == change.new.version):
                    self.accounts.ledger.errors.pop(card.path, None)

    def oversee(self) -> None:
        state = self.state
        for held in (*state.index.in_column(Column.RUNNING), *state.ages.unjudged()):
            if monitor.is_orphan(held, state):
                with self._isolated(held.path):
                    monitor.recover(held, state)
                    self.look()
        live = list(state.live.values())
        self.exits.keep_only({run.job.run for run in live})
        for run in live:
            exit, card = self.exits.exit_of(run), monitor.card_of(run, state)
            with self._isolated(card.path if card else run.job.path):
                if exit is None:
                    monitor.steer(run, card, state)
                    continue
                self.look([run.job.path, card.path] if card else None)
                finish_run(run, exit, monitor.card_of(run, state), state, self.accounts)
                self.look()
        self.accounts.resume_working(state)

    def _judge_arrivals(self) -> None:
        state = self.state
        for card in state.ages.unjudged():
            unheld = not state.run_of(card) and why_waiting(card, state) is None
            if unheld and self._has_come(manual_edits.judged_at(card, state)):
                with self._isolated(card.path), self.workspace.writer.locked():
                    if self.workspace.writer.is_current(card):
                        manual_edits.judge(card, state)

    def _tend_schedules(self) -> None:
        """All that are due get their copies before any is started, so a chain runs in order after a sleep."""
        state = self.state
        for schedule in state.index.in_column(Column.SCHEDULED):
            if self._has_come(settles_at(schedule, state)):
                with self._isolated(schedule.path):
                    hold = why_waiting(schedule, state)
                    self._due = min(self._due, hold.until if hold else math.inf)
                    if self.workspace.writer.is_current(schedule):
                        schedules.tend(schedule, hold, state)
        if self.workspace.writer.touched:
            self.look()

    def _start_ready(self, thorough: bool) -> None:
        """With every worker busy, only a card that has changed can need anything before the next sweep."""
        state, changed, self._changed = self.state, self._changed, set()
        if thorough or self._has_room():
            queue = in_turn(state)
            if any(pause.strikes > 1 for pause in self.accounts.ledger.pauses.values()):
                queue.sort(key=lambda card: card.mark is Mark.RETURNED)  # the trouble may be one card's own
        else:
            queue = [card for path in changed if (card := state.index.open.get(path)) and card.column is Column.PENDING]
        for card in queue:
            if (thorough or card.path in changed or self._has_room()) and state.index.open.get(card.path) is card:
                with self._isolated(card.path):
                    self._attend(card)

    def _has_room(self) -> bool:
        return len(self.state.working) < self.limits.concurrency

    def _attend(self, card: Card) -> None:
        state, writer = self.state, self.workspace.writer
        hold = why_waiting(card, state)
        if hold is None:
            if run := start_run(card, state, self.accounts, self.fork_server):
                self.exits.exit_of(run)
            self.look()
        elif hold.wait not in manual_edits.OWED:
            self._due = min(self._due, hold.until)
        elif self._has_come(settles_at(card, state)):
            with writer.locked():
                if writer.is_current(card):
                    manual_edits.answer(card, hold, state)
            if hold.wait is Wait.UNBLOCKED:
                self.look()
                self._due = 0.0

    def _has_come(self, moment: float) -> bool:
        """If it has not, the next pass is made to fall on it."""
        if moment > self.state.now:
            self._due = min(self._due, moment)
        return moment <= self.state.now

    def _tidy(self) -> None:
        state, ledger = self.state, self.accounts.ledger
        ledger.timetables = {key: text for key, text in ledger.timetables.items() if state.index.with_key(key)}
        self._told = dict(ledger.errors)
        if self._has_room():
            self.accounts.drop_idle_pauses(state)
        if self._pruned != times.day(state.now):
            self._pruned = times.day(state.now)
            retention.prune(self.context.home, state.now)

    @contextmanager
    def _isolated(self, path: str) -> Iterator[None]:
        """One card's trouble is that card's alert. Trouble with the board or the home fails the pass."""
        try:
            yield
        except BoardUnavailable:
            raise
        except Exception as error:
            file = str(getattr(error, "filename", ""))
            if file.startswith(self.context.home.root + "/"):
                raise
            if isinstance(error, FileNotFoundError) and not self.workspace.writer.exists(path):  # moved from under us
                self.workspace.writer.touched.add(path)
                return
            self.look()
            cause = self.workspace.language.pick("Sereno could not handle it: ", "Sereno no ha podido tratarla: ")
            self.accounts.ledger.errors[path] = text = self.workspace.writer.tidy(cause + explain(error))
            if self._told.get(path) != text:
                self._told[path] = text
                self.context.journal(f"{path} · {text}")


if __name__ == "__main__":
    serve("dispatcher", Dispatcher)
