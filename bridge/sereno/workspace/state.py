"""The whole board at one moment: its cards, their ages, the live runs and the dispatcher's ledger."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from sereno.board.card import Card
from sereno.board.contracts import Breach
from sereno.home import runs
from sereno.home.ledger import Ledger
from sereno.home.runs import Job, Run
from sereno.index.ages import Ages
from sereno.index.dependencies import Dependencies
from sereno.index.scan import Change, Index
from sereno.text.vocabulary import Column, fold
from sereno.workspace.workspace import Workspace


class BoardState:
    def __init__(self, workspace: Workspace, now: float, ledger: Ledger | None = None) -> None:
        """The dispatcher, which writes the ledger, lends its own. Everybody else reads it from the home."""
        self.workspace, self.now, self._lent = workspace, now, ledger
        self.index = Index(workspace.board, workspace.home)
        self.index.load()
        self.ages = Ages(workspace.home, self.index, now)
        workspace.index = self.index

    def update(self, now: float, paths: Iterable[str] | None = None) -> list[Change]:
        """Catch up with the given paths and with this process's own writes; or, given None, with everything."""
        touched = self.workspace.writer.touched
        changes = self.index.sweep() if paths is None else self.index.look({*paths, *touched})
        touched.clear()
        self.now = now
        self.ages.follow(changes, now)
        self.workspace.profiles.refresh()
        for derived in ("live", "working", "ledger", "dependencies"):
            vars(self).pop(derived, None)
        if paths is None:
            vars(self).pop("breaches", None)
        return changes

    def save(self) -> None:
        with suppress(OSError):  # an unwritable home has an alert of its own
            self.ages.save(self.now)
        self.index.save()

    @cached_property
    def live(self) -> dict[str, Run]:
        return runs.live(self.workspace.home)

    @cached_property
    def working(self) -> list[Job]:
        return [run.job for run in self.live.values() if not run.has(runs.PARKED)]

    @cached_property
    def ledger(self) -> Ledger:
        return self._lent or Ledger.load(self.workspace.home)

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies(self.index)

    @cached_property
    def breaches(self) -> list[Breach]:
        """Contracts' folders lie outside the board, where nothing watches, so this is as of the last sweep."""
        return [
            breach
            for each in self.workspace.profiles.contracts.values()
            for breach in self.workspace.checker.breaches(each)
        ]

    @property
    def cost_today(self) -> float:
        """Of the runs that have ended."""
        spent = self.ledger.today(self.now)
        return sum(spent.values()) - sum(spent.get(job.run, 0.0) for job in self.working)

    def run_of(self, card: Card) -> Run | None:
        """By id; or by name, for a card that has lost its id to a broken header or to an older copy."""
        if card.id:
            return self.live.get(card.key)
        namesakes = (run for run in self.live.values() if fold(run.job.title) == card.name)
        # What was in `done` before the run began is another card.
        return next(
            (r for r in namesakes if card.column is not Column.DONE or card.touched >= r.job.claimed - 0.1), None
        )

    def is_finished(self, card: Card) -> bool:
        """In `done`, past the gate, and with its run dead."""
        return card.path not in self.index.open and not self.ages.is_unjudged(card) and not self.run_of(card)
