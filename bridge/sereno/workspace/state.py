"""The whole board at one moment: its cards, their ages, the live runs, and what the history says of today."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from sereno.board import pause_note
from sereno.board.card import Card
from sereno.board.contracts import Breach
from sereno.board.pause_note import PauseNote
from sereno.board.phases import FINISHED, Phase, phase_of
from sereno.errors import HistoryUnavailable
from sereno.home import runs
from sereno.home.history import OldCopy, Pause, ScheduleRecord
from sereno.home.runs import Job, Run
from sereno.index.ages import Ages
from sereno.index.dependencies import Dependencies
from sereno.index.scan import Change, Index
from sereno.text.times import Span
from sereno.text.vocabulary import Column, fold
from sereno.workspace.workspace import Workspace
lazy from sereno.home.watched import Trigger, Watched

_DERIVED = (
    *("live", "working", "dependencies", "pauses", "spending", "schedules", "remarks", "woke"),
    *("pause_note", "paused_spans", "triggers", "unreadable_folders"),
)


class Spending(Struct, frozen=True):
    """Of today's model runs."""

    runs: int
    spent: float  # by those that have ended
    reserved: float  # by the others


class Remarks(Struct):
    """What the dispatcher has found out about cards, by their paths."""

    errors: dict[str, str] = {}  # what went wrong when it last tried the card
    old_copies: dict[str, OldCopy] = {}


class BoardState:
    def __init__(self, workspace: Workspace, now: float, remarks: Remarks | None = None) -> None:
        """The dispatcher lends its own `remarks`. Everybody else reads them from the history."""
        self.workspace, self.history, self.now, self._lent = workspace, workspace.history, now, remarks
        self.index = Index(workspace.board, workspace.home)
        self.index.load()
        self.ages = Ages(self.history, self.index, now)
        workspace.index = self.index

    def update(self, now: float, paths: Iterable[str] | None = None) -> list[Change]:
        """Catch up with the given paths and with this process's own writes; or, given None, with everything."""
        touched = self.workspace.writer.touched
        changes = self.index.sweep() if paths is None else self.index.look({*paths, *touched})
        touched.clear()
        self.now = now
        self.ages.follow(changes, now)
        self.workspace.profiles.refresh()
        self.workspace.archive.refresh()
        self.history.database.refresh()
        for derived in _DERIVED:
            vars(self).pop(derived, None)
        if paths is None:
            vars(self).pop("breaches", None)
        return changes

    def save(self) -> None:
        with suppress(HistoryUnavailable):  # an unwritable home has an alert of its own
            self.ages.save(self.now)
        self.index.save()

    @cached_property
    def live(self) -> dict[str, Run]:
        return runs.live(self.workspace.home)

    @cached_property
    def working(self) -> list[Job]:
        return [run.job for run in self.live.values() if not run.has(runs.BOOKED)]

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies(self.index, self.workspace.archive, self.now)

    @cached_property
    def pauses(self) -> dict[str, Pause]:
        return self.history.pauses.all()

    @cached_property
    def pause_note(self) -> PauseNote:
        return pause_note.read(self.workspace.board)

    @property
    def is_paused(self) -> bool:
        return self.pause_note.ends > self.now

    @cached_property
    def paused_spans(self) -> list[Span]:
        """When the board has been paused, oldest first."""
        pauses = self.history.board_pauses.all().values()
        return sorted((each.since, each.ended or min(each.until or self.now, self.now)) for each in pauses)

    @cached_property
    def schedules(self) -> dict[str, ScheduleRecord]:
        return self.history.schedules.all()

    @cached_property
    def triggers(self) -> dict[str, Trigger]:
        return Watched(self.history).triggers.all()

    @cached_property
    def unreadable_folders(self) -> list[str]:
        """Among those that are watched."""
        return list(Watched(self.history).unreadable.all())

    @cached_property
    def remarks(self) -> Remarks:
        return self._lent or Remarks(self.history.errors.all(), self.history.old_copies.all())

    @cached_property
    def woke(self) -> float:
        return self.history.moments.get("woke") or 0.0

    @cached_property
    def spending(self) -> Spending:
        charges = self.history.charges(self.now)
        reserved = sum(charges.get(job.run, 0.0) for job in self.working)
        return Spending(len(charges), sum(charges.values()) - reserved, reserved)

    @cached_property
    def breaches(self) -> list[Breach]:
        """Contracts' folders lie outside the board, where nothing watches, so this is as of the last sweep."""
        contracts = self.workspace.profiles.contracts.values()
        return [breach for contract in contracts for breach in self.workspace.checker.breaches(contract)]

    def link_to(self, title: str, path: str) -> str:
        """What a link to a card should name. A bare name stays true when it moves, but may open a namesake."""
        name, archived = fold(title), self.history.archived
        has_namesake = len(self.index.named(name)) > 1 or any(
            archived.has(run.card) for run in self.history.named(name)
        )
        return path[:-3] if has_namesake else title

    def was_paused(self, moment: float) -> bool:
        return any(start <= moment < end for start, end in self.paused_spans)

    def phase(self, card: Card) -> Phase:
        return phase_of(card, dragged=card.state is None and self.ages.was_dragged(card))

    def unfinished(self) -> list[Card]:
        """The open cards, and those that have reached done and have not closed yet."""
        return [*self.index.open, *self.ages.unclosed_in_done()]

    def run_of(self, card: Card) -> Run | None:
        """By id; or by name, for a card that has lost its id to a broken header or to an older copy."""
        if card.id or not self.live:
            return self.live.get(card.key)
        namesakes = (run for run in self.live.values() if fold(run.job.title) == card.name)
        # What was in `done` before the run began is another card.
        return next((r for r in namesakes if card.column is not Column.DONE or card.touched >= r.began() - 0.1), None)

    def is_finished(self, card: Card) -> bool:
        """In `done`, past the gate, and with its run dead."""
        return self.phase(card) in FINISHED and not self.run_of(card)

    def summary(self, card: Card) -> str:
        """What its agent said last. The log stands in for a history that does not know the card."""
        latest = self.history.latest(card.key)
        return latest.summary if latest else card.said

    def settles_at(self, card: Card) -> float:
        """When whoever was typing in it counts as having stopped."""
        settle = self.workspace.config.dispatcher.settle
        return 0.0 if card.own_write else self.ages.no_later_than(card.modified, self.now) + settle
