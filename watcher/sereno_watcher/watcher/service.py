"""The watcher: publishes what happens to the cards, and keeps the retained topics equal to the disk."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from sereno.board.card import Card, read_body
from sereno.board.folders import count_by_column
from sereno.bus.client import Mirror
from sereno.bus.topics import Counts, Event, EventType, Subject, Summary, summary
from sereno.errors import SerenoError, explain
from sereno.home import own_writes
from sereno.index.scan import Change
from sereno.notes.body import SERENO
from sereno.rules.readiness import why_waiting
from sereno.rules.waits import Wait
from sereno.service.loop import ServiceContext, Wakeup, serve
from sereno.text.catalogue import log_lines
from sereno.text.times import DAY, Now, zoned
from sereno.text.vocabulary import Column
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_watcher.watcher import events
from sereno_watcher.watcher.filesystem import Heard, Saves
from sereno_watcher.watcher.now_note import NowNote
from sereno_watcher.watcher.requests import Requests
from sereno_watcher.watcher.watched_folders import WatchedFolders

_CANNOT_WATCH = "the system will not watch so many folders, so a new note is found only every five minutes"


class Watcher:
    rest = lag = 0.0

    def __init__(self, context: ServiceContext) -> None:
        self.context, self.topics = context, context.topics
        self.workspace = Workspace(context.home, context.config, context.clock)
        self.saves = Saves(self.workspace.board, context.wake)
        self.own_writes = own_writes.Listener(context.home, self.saves.told_of)
        self.folders, self.now_note = WatchedFolders(self.workspace), NowNote(self.workspace)
        self.requests = Requests(context, self.workspace, self._summary_after_request)
        self.mirror = Mirror(context.bus, self._retained)
        self._state: BoardState | None = None
        self._counts: Counts | None = None
        self._expired_until = context.clock() - DAY
        self._republish = False
        self._problems: dict[str, str] = {}
        self._untold: dict[str, int] = {}  # by key: the first log line that the terminal has not been given

    @property
    def state(self) -> BoardState:
        if self._state is None:
            self.workspace.require_current_format()
            self._state = BoardState(self.workspace, self.context.clock())
        return self._state

    def filters(self) -> list[str]:
        return [self.topics.card("+"), self.topics.request("+")]

    def step(self, now: Now, wakeup: Wakeup) -> float:
        self._republish |= wakeup.connected  # noted first, since the rest fails while the board is away
        self.mirror.audit(wakeup.messages(self.topics.card("+")))
        self.requests.step(wakeup)
        if wakeup.sweep or self.saves.has_died:
            self.own_writes.ensure()
            self.folders.refresh()
            self.saves.ensure(self.folders.folders)
        heard = self.saves.take()
        self._announce(self.state.update(now.wall, None if wakeup.sweep else heard.cards))
        if heard.cards is None:  # a profile or a contract, perhaps, for which there is no event
            self.context.home.ring("dispatcher")
            self.context.home.ring("watchdog")
        index, a_day_ago = self.state.index, now.wall - DAY
        if self._republish:
            self._republish, self._counts = False, None
            self._touch(chain(self.state.unfinished(), index.done.changed_between(a_day_ago, math.inf)))
        if wakeup.sweep:
            self._touch(index.done.changed_between(self._expired_until, a_day_ago))
            self._expired_until = a_day_ago
        self._publish_counts()
        is_flushing = self.mirror.flush()
        wait = self._tend_vault(now, heard, sweep=wakeup.sweep)
        return min(wait, 0.02) if is_flushing else wait

    def _tend_vault(self, now: Now, heard: Heard, *, sweep: bool) -> float:
        """The watched folders and the live view. Trouble with either stops no event."""
        if heard.cards is None:
            self.now_note.touch()
        troubles, wait = [_CANNOT_WATCH] if self.saves.is_short else [], math.inf
        with self._noting(troubles):
            if self.folders.step(now, heard.watched):
                self.context.home.ring("dispatcher")
        with self._noting(troubles):
            wait = self.now_note.step(self.state, now, sweep=sweep)
        self.context.warning = "; ".join(troubles)
        return wait

    @contextmanager
    def _noting(self, troubles: list[str]) -> Iterator[None]:
        try:
            yield
        except (OSError, SerenoError) as error:
            troubles.append(self.context.words(explain(error)))

    def close(self) -> None:
        self.saves.close()
        self.own_writes.close()

    def _touch(self, cards: Iterable[Card]) -> None:
        self.mirror.touch(self.topics.card(card.key) for card in cards)

    def _retained(self, topic: str) -> Summary | None:
        state = self.state
        twins = state.index.with_key(topic.rpartition("/")[2])
        card = min(twins, key=lambda each: each.column is Column.DONE, default=None)
        if card is None or (card.column is Column.DONE and state.now - state.ages.since(card) >= DAY):
            return None
        return self._summary(Summary, card)

    def _summary[S: Summary](self, shape: type[S], card: Card) -> S:
        made, redact = summary(shape, card, self.state.ages.since(card)), self.context.redact
        made.reason, made.outputs = made.reason and redact(made.reason), tuple(map(redact, made.outputs))
        made.inputs, made.after = tuple(map(redact, made.inputs)), tuple(map(redact, made.after))
        made.watch = tuple(map(redact, made.watch))
        made.profile = made.profile and redact(made.profile)
        return made

    def _summary_after_request(self, card: Card) -> Summary:
        self._announce(self.state.update(self.context.clock(), ()))
        return self._summary(Summary, card)

    def _announce(self, changes: list[Change]) -> None:
        for change in changes:
            card = change.new or change.old
            assert card
            is_archived = change.new is None and self.workspace.archive.has(card.key)
            for kind in events.types_of(change, is_archived=is_archived):
                self._publish(kind, card, change.old)
            self._tell(change, is_archived=is_archived)
            if self._is_newly_invalid(change):
                self._publish(EventType.INVALID, card, change.old)
                self.context.log.info(f"{card.title} · {self._problems[card.path]}")
            self.now_note.touch()
            self._touch(filter(None, (change.old, change.new)))

    def _is_newly_invalid(self, change: Change) -> bool:
        before = self._problems.pop(change.old.path, None) if change.old else None
        hold = why_waiting(change.new, self.state) if change.new else None
        if change.new is None or hold is None or hold.wait is not Wait.INVALID:
            return False
        self._problems[change.new.path] = self.workspace.words(hold.text)
        return self._problems[change.new.path] != before

    def _publish(self, kind: EventType, card: Card, old: Card | None) -> None:
        data = self._summary(Subject, card)
        if kind is EventType.MOVED and old:
            data.from_column, data.from_path = old.column, old.path
        if kind is EventType.INVALID:
            data.problem = self._problems[card.path]
        source, moment = f"/{self.topics.root}", zoned(self.state.now)
        event = Event("1.0", os.urandom(12).hex(), source, kind, card.key, moment, "application/json", data)
        self.context.bus.publish(self.topics.event(kind), event)

    def _publish_counts(self) -> None:
        index = self.state.index
        columns = count_by_column((card.column for card in index.open), done=len(index.done))
        counts = Counts(columns, sum(card.blocked for card in index.open))
        if counts != self._counts:
            self._counts = counts
            self.context.bus.publish(self.topics.board, counts, retain=True)

    def _tell(self, change: Change, *, is_archived: bool) -> None:
        """The live lines of `up`. A card's log already says all that Sereno and its agent did."""
        old, new, words = change.old, change.new, self.workspace.words
        if new is None:
            assert old
            self.context.log.info(f"{old.title} · {words(log_lines.ARCHIVED if is_archived else log_lines.DELETED)}")
            return
        if old is None:
            self.context.log.info(f"{new.title} · {words(log_lines.NEW_IN(column=new.column))}")
        self._tell_log(new, min(_lines_known(old, new), self._untold.pop(new.key, new.lines)))
        if old and old.column is not new.column and new.lines == old.lines and not new.own_write:
            self.context.log.info(f"{new.title} · {words(log_lines.MOVED_TO(column=new.column))}")

    def _tell_log(self, card: Card, known: int) -> None:
        log = read_body(self.workspace.config.vault, card).log if card.lines > known else []
        if card.lines > max(known, len(log)):  # it has moved since it was read, which is its next change
            self._untold[card.key] = known
            return
        for line in log[known : card.lines][-10:]:
            self.context.log.info(f"{card.title} · {line.text if line.who == SERENO else f'{line.who}: {line.text}'}")


def _lines_known(old: Card | None, new: Card) -> int:
    """How much of a card's log is no news. A card that arrives from elsewhere brings its history with it."""
    if old and old.digest:
        return old.lines
    return 0 if new.own_write else new.lines


def main() -> None:
    serve("watcher", Watcher)


if __name__ == "__main__":
    main()
