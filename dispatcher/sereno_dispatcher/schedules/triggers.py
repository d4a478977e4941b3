"""Turns the new notes of a watched folder into copies; or into a question, if they are many or go round in a circle."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise

from sereno.board.card import Card
from sereno.board.change_phase import Asking, Happening
from sereno.board.transitions import Event
from sereno.home.questions import Asks
from sereno.home.watched import Arrival, Consent, Note, Trigger, Watched
from sereno.notes.edit import Edit
from sereno.rules.authors import Authors
from sereno.rules.watching import places
from sereno.system import disk
from sereno.text import escape
from sereno.text.catalogue import triggers as words
from sereno.text.message import Message
from sereno.text.times import HOUR
from sereno.text.vocabulary import Column, fold
from sereno.workspace.remember import change_without_run
from sereno.workspace.state import BoardState
from sereno_dispatcher.schedules.copy import link_to, text_of_copy

MAX_AT_ONCE = 20
MAX_IN_ONE_COPY = 2000  # the rest wait for the next slot

_GATHERING = 0.5  # for the rest of an import to show itself, however short `settle` is
_MADE_IN_ONE_PASS = 25
_LATE_START = 60.0


def begin_watching(trigger: Card, state: BoardState, started: float) -> Card:
    """For one that is settled and in use. The notes that count are those since its save, if Sereno was there to see."""
    workspace, known = state.workspace, state.triggers.get(trigger.key) if trigger.id else None
    if known and known.watch == trigger.watch:
        record = Trigger(known.watch, known.since, bool(trigger.schedule))
    else:
        since = max(trigger.modified, started, state.now - workspace.config.dispatcher.settle - _LATE_START)
        record = Trigger(trigger.watch, since, bool(trigger.schedule))
    if record != known:
        told = words.UNDERSTOOD_WITH_SLOTS if trigger.schedule else words.UNDERSTOOD
        trigger = workspace.writer.write(trigger, Edit(lines=[workspace.writer.line(told(places=places(trigger)))]))
        Watched(state.history).triggers.put(trigger.key, record)
        workspace.home.ring("watcher")
    return trigger


def forget_removed(state: BoardState) -> None:
    """One that sync or git takes away for a while keeps its place."""
    for key in state.triggers:
        card, record = next(iter(state.index.open.with_key(key)), None), state.schedules.get(key)
        is_gone = card is None and (record is None or state.now - (record.removed or math.inf) > HOUR)
        has_stopped = card and not (card.watch or card.flaw) and card.digest and state.settles_at(card) <= state.now
        if is_gone or has_stopped:
            Watched(state.history).forget_trigger(key)
            state.workspace.home.ring("watcher")


def end_promises(state: BoardState) -> None:
    """After a crash: a copy that is there was made, and the notes of one that is not wait again."""
    watched = Watched(state.history)
    for key, slot in watched.promised():
        watched.end_promise(key, slot, is_kept=bool(state.index.with_key(f"{key}--{slot}")))


class Firing:
    """One trigger, at one moment."""

    def __init__(self, trigger: Card, state: BoardState) -> None:
        self.trigger, self.state, self.workspace = trigger, state, state.workspace
        self.watched = Watched(state.history)
        self.authors = Authors(trigger.key, self.watched, state)
        self.settle = state.workspace.config.dispatcher.settle
        self.due = math.inf  # when time alone will give it more to do

    def for_each_note(self) -> None:
        """For `watch` alone."""
        waiting = self._waiting()
        unasked = [arrival for arrival, _ in waiting if arrival.consent != Consent.GIVEN]
        if unasked and len(unasked) + self._copied_just_before(unasked[0]) > MAX_AT_ONCE:
            if self._has_come(unasked[-1].came + max(self.settle, _GATHERING)):
                self._ask(unasked, words.MANY_AT_ONCE(count=len(unasked), names=_names(unasked)))
                return
            waiting = [(arrival, note) for arrival, note in waiting if arrival.consent == Consent.GIVEN]
        elif unasked and not self._has_come(unasked[-1].came + _GATHERING):
            return
        ready = list(islice((arrival for arrival, note in waiting if self._has_settled(note)), _MADE_IN_ONE_PASS + 1))
        if circling := [arrival for arrival in ready if self.authors.circle(arrival)]:
            self._ask_about_circle(circling)
            return
        taken: set[str] = set()
        self.due = self.state.now if ready[_MADE_IN_ONE_PASS:] else self.due
        for arrival in ready[:_MADE_IN_ONE_PASS]:
            slot = max(int(self.state.now), self._last_slot() + 1)
            origin = words.MADE_FOR_NOTE(title=self.trigger.title, note=link_to(arrival.path))
            self.make_copy(self._free_name(arrival.path, taken), slot, self.state.now, origin, [arrival])

    def for_slot(self) -> list[Arrival] | None:
        """For `watch` with `schedule`: the notes that a slot is for. None if it has had to ask instead."""
        ready = [arrival for arrival, note in self._waiting() if self._has_settled(note)][:MAX_IN_ONE_COPY]
        if ready and all(map(self.authors.circle, ready)):
            self._ask_about_circle(ready)
            return None
        return ready

    def make_copy(self, name: str, slot: int, day: float, origin: Message, arrivals: Sequence[Arrival]) -> None:
        workspace, notes = self.workspace, [arrival.path for arrival in arrivals]
        text = text_of_copy(workspace, self.trigger, slot, day=day, origin=origin, notes=notes)
        self.watched.promise(arrivals, slot)
        workspace.writer.create(f"{workspace.board.folder(Column.PENDING)}/{name}.md", text)
        self.watched.end_promise(self.trigger.key, slot, is_kept=True)

    def _waiting(self) -> list[tuple[Arrival, Note]]:
        """Those that are known to count. A note with no words in it yet is not among them."""
        found, counts_changes = [], bool(self.trigger.schedule)
        waiting = self.watched.waiting(self.trigger.key)
        undecided = self.authors.undecided_since() if waiting else None
        for arrival, note in waiting:
            if undecided is not None and arrival.written >= undecided:
                continue
            if self.authors.is_own(arrival, note, counts_changes=counts_changes) or not (
                arrival.is_new or counts_changes
            ):
                self.watched.drop(arrival)
            elif note.size:
                found.append((arrival, note))
        return found

    def _copied_just_before(self, first: Arrival) -> int:
        """A slow import has had some of its copies before its size shows."""
        copied = self.watched.latest_copied(self.trigger.key, MAX_AT_ONCE)
        moments = [first.came, *sorted((each.came for each in copied if each.consent != Consent.GIVEN), reverse=True)]
        gaps = [later - earlier for later, earlier in pairwise(moments)]
        return next((place for place, gap in enumerate(gaps) if gap > max(self.settle, _GATHERING)), len(gaps))

    def _has_settled(self, note: Note) -> bool:
        """The watcher may not have heard of the latest save yet, so the file itself is asked too."""
        file = self.workspace.board.absolute(note.path)
        if not self._has_come(self.state.ages.no_later_than(note.saved, self.state.now) + self.settle):
            return False
        with suppress(OSError):
            status = os.lstat(file)
            if (status.st_size, status.st_mtime_ns) == (note.size, note.mtime) and not disk.being_written(file):
                return True
        return self._has_come(self.state.now + 1)

    def _has_come(self, moment: float) -> bool:
        self.due = min(self.due, moment) if moment > self.state.now else self.due
        return moment <= self.state.now

    def _last_slot(self) -> int:
        """A copy's id holds a second, so notes that come together take the seconds that follow."""
        slot = self.watched.last_slot(self.trigger.key)
        newest = next(self.state.index.copies(self.trigger.key), None)
        return max(slot, newest.slot if newest else 0)

    def _free_name(self, path: str, taken: set[str]) -> str:
        """Two open cards with one name would hold each other."""
        note = escape.printable(path).rpartition("/")[2][:-3]
        name = escape.file_name(f"{self.trigger.title} - {note}")
        names = escape.numbered(name)
        free = next(each for each in names if fold(each) not in taken and not self.state.index.named(fold(each)))
        taken.add(fold(free))
        return free

    def _ask_about_circle(self, arrivals: list[Arrival]) -> None:
        keys = [*self.authors.circle(arrivals[0]), self.trigger.key]
        titles = (self.state.schedules[key].title if key in self.state.schedules else key for key in keys)
        self._ask(arrivals, words.CIRCLE(trail=" → ".join(map(escape.link, titles)), names=_names(arrivals)))

    def _ask(self, arrivals: list[Arrival], question: Message) -> None:
        self.watched.ask_about(arrivals)
        happening = Happening(Event.BLOCKED, question, asking=Asking(Asks.NOTES))
        change_without_run(self.workspace, self.trigger, happening)


def _names(arrivals: list[Arrival]) -> str:
    return ", ".join(f"“{escape.printable(each.path).rpartition('/')[2][:-3]}”" for each in arrivals[:2])
