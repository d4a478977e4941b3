"""The dispatcher: settles the runs that have ended, fires the schedules that are due, and starts what is ready."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sereno import owner, times
from sereno.actions import in_turn
from sereno.card import Card
from sereno.desk import Desk
from sereno.errors import BoardUnavailable, explain
from sereno.readiness import Wait, settles_at, why_waiting
from sereno.service import News, Post, serve
from sereno.survey import Survey
from sereno.times import Now
from sereno.vocabulary import Column, Mark
from sereno_dispatcher import by_hand, claims, oversight, pruning, runners, schedules, settlement
from sereno_dispatcher.bookkeeping import Books
from sereno_dispatcher.forker import Forker
from sereno_dispatcher.oversight import ExitWaiter


class Dispatcher:
    rest = 0.0

    def __init__(self, post: Post) -> None:
        self.post, self.limits = post, post.config.dispatcher
        self.desk = Desk(post.home, post.config, post.clock)
        self.books = Books(post.home, self.limits.retry_after)
        self.exits = ExitWaiter(post.wake)
        self.forker = Forker()
        self._survey: Survey | None = None
        self._changed: set[str] = set()
        self._due = math.inf
        self._pruned = ""
        self._told: dict[str, str] = {}
        runners.provide_sereno(self.desk, afresh=True)

    @property
    def survey(self) -> Survey:
        self._survey = self._survey or Survey(self.desk, self.post.clock(), self.books.ledger)
        return self._survey

    def filters(self) -> list[str]:
        return [self.post.topics.event("+")]

    def step(self, now: Now, news: News) -> float:
        thorough = news.sweep or now.wall >= self._due
        if news.sweep:
            self.forker.ensure()
            self.desk.require_board()
            owner.hold(self.desk)
            self.books.ledger.errors.clear()
        self._due = math.inf if thorough else self._due
        self.look(news.paths(self.post.topics))
        self.oversee()
        if news.sweep:
            self.books.reconsider_pauses(self.survey)
        self._judge_arrivals()
        self._tend_schedules()
        self._start_ready(thorough)
        if news.sweep:
            self._tidy()
        self.books.save()
        if self.desk.scribe.touched:  # what this pass wrote may have made more to do
            return 0.0
        return self._due - now.wall

    def close(self) -> None:
        self.forker.close()

    def look(self, paths: Iterable[str] | None = ()) -> None:
        for change in self.survey.update(self.post.clock(), paths):
            for card in filter(None, (change.old, change.new)):
                self._changed.add(card.path)
                if not (change.old and change.new and change.old.version == change.new.version):
                    self.books.ledger.errors.pop(card.path, None)

    def oversee(self) -> None:
        survey = self.survey
        for held in (*survey.index.in_column(Column.RUNNING), *survey.ages.unjudged()):
            if oversight.is_orphan(held, survey):
                with self._isolated(held.path):
                    oversight.recover(held, survey)
                    self.look()
        live = list(survey.live.values())
        self.exits.keep_only({run.job.run for run in live})
        for run in live:
            exit, card = self.exits.exit_of(run), oversight.card_of(run, survey)
            with self._isolated(card.path if card else run.job.path):
                if exit is None:
                    oversight.steer(run, card, survey)
                    continue
                self.look([run.job.path, card.path] if card else None)
                settlement.settle(run, exit, oversight.card_of(run, survey), survey, self.books)
                self.look()
        self.books.resume_working(survey)

    def _judge_arrivals(self) -> None:
        survey = self.survey
        for card in survey.ages.unjudged():
            unheld = not survey.run_of(card) and why_waiting(card, survey) is None
            if unheld and self._has_come(by_hand.judged_at(card, survey)):
                with self._isolated(card.path), self.desk.scribe.locked():
                    if self.desk.scribe.is_current(card):
                        by_hand.judge(card, survey)

    def _tend_schedules(self) -> None:
        """All that are due get their copies before any is started, so a chain runs in order after a sleep."""
        survey = self.survey
        for schedule in survey.index.in_column(Column.SCHEDULED):
            if self._has_come(settles_at(schedule, survey)):
                with self._isolated(schedule.path):
                    hold = why_waiting(schedule, survey)
                    self._due = min(self._due, hold.until if hold else math.inf)
                    if self.desk.scribe.is_current(schedule):
                        schedules.tend(schedule, hold, survey)
        if self.desk.scribe.touched:
            self.look()

    def _start_ready(self, thorough: bool) -> None:
        """With every worker busy, only a card that has changed can need anything before the next sweep."""
        survey, changed, self._changed = self.survey, self._changed, set()
        if thorough or self._has_room():
            queue = in_turn(survey)
            if any(pause.strikes > 1 for pause in self.books.ledger.pauses.values()):
                queue.sort(key=lambda card: card.mark is Mark.RETURNED)  # the trouble may be one card's own
        else:
            queue = [
                card for path in changed if (card := survey.index.open.get(path)) and card.column is Column.PENDING
            ]
        for card in queue:
            if (thorough or card.path in changed or self._has_room()) and survey.index.open.get(card.path) is card:
                with self._isolated(card.path):
                    self._attend(card)

    def _has_room(self) -> bool:
        return len(self.survey.working) < self.limits.concurrency

    def _attend(self, card: Card) -> None:
        survey, scribe = self.survey, self.desk.scribe
        hold = why_waiting(card, survey)
        if hold is None:
            if run := claims.start(card, survey, self.books, self.forker):
                self.exits.exit_of(run)
            self.look()
        elif hold.wait not in by_hand.OWED:
            self._due = min(self._due, hold.until)
        elif self._has_come(settles_at(card, survey)):
            with scribe.locked():
                if scribe.is_current(card):
                    by_hand.answer(card, hold, survey)
            if hold.wait is Wait.UNBLOCKED:
                self.look()
                self._due = 0.0

    def _has_come(self, moment: float) -> bool:
        """If it has not, the next pass is made to fall on it."""
        if moment > self.survey.now:
            self._due = min(self._due, moment)
        return moment <= self.survey.now

    def _tidy(self) -> None:
        survey, ledger = self.survey, self.books.ledger
        ledger.timetables = {key: text for key, text in ledger.timetables.items() if survey.index.with_key(key)}
        self._told = dict(ledger.errors)
        if self._has_room():
            self.books.drop_idle_pauses(survey)
        if self._pruned != times.day(survey.now):
            self._pruned = times.day(survey.now)
            pruning.prune(self.post.home, survey.now)

    @contextmanager
    def _isolated(self, path: str) -> Iterator[None]:
        """One card's trouble is that card's alert. Trouble with the board or the home fails the pass."""
        try:
            yield
        except BoardUnavailable:
            raise
        except Exception as error:
            file = str(getattr(error, "filename", ""))
            if file.startswith(self.post.home.root + "/"):
                raise
            if isinstance(error, FileNotFoundError) and not self.desk.scribe.exists(path):  # moved from under us
                self.desk.scribe.touched.add(path)
                return
            self.look()
            cause = self.desk.language.pick("Sereno could not handle it: ", "Sereno no ha podido tratarla: ")
            self.books.ledger.errors[path] = text = self.desk.scribe.tidy(cause + explain(error))
            if self._told.get(path) != text:
                self._told[path] = text
                self.post.journal(f"{path} · {text}")


if __name__ == "__main__":
    serve("dispatcher", Dispatcher)
