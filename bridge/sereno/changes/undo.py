"""Chooses the changes that a request means, and takes each back once."""

import os
import time

import msgspec
from msgspec import Struct

from sereno.board.card import new_id
from sereno.board.writer import BoardWriter
from sereno.changes import claims
from sereno.changes.change import Change, changes_from, folders_above
from sereno.changes.intents import Intents
from sereno.changes.restore import Outcome, Restorer, Undone, in_order
from sereno.changes.vault_store import VaultStore
from sereno.errors import SerenoError, did_you_mean
from sereno.home.undo_requests import UndoRequest
from sereno.notes.links import target
from sereno.store import database, steps
from sereno.store.database import Store
from sereno.text.escape import printable
from sereno.text.vocabulary import fold


class NoSuchChange(SerenoError):
    """A path that was named is none of the run's changes."""


class UndoReport(Struct, frozen=True):
    outcomes: list[tuple[Change, Outcome]]
    shared: list[Change]  # left, since they were not named
    forgotten: int = 0  # runs whose changes are not kept


class Undo:
    def __init__(self, vault_store: VaultStore, store: Store, writer: BoardWriter, request: UndoRequest) -> None:
        self.vault_store, self.store, self.writer, self.request = vault_store, store, writer, request
        self.claims = claims.kept(store, request.runs)

    def work(self, seconds: float) -> UndoReport | None:
        """None if the time ran out first. Raises NoSuchChange before it has changed anything."""
        deadline, chosen = time.monotonic() + seconds, self._chosen()
        paths = {path for change in chosen for path in (change.path, change.origin)}
        is_watched = chosen and self.store.execute("select 1 from runs where ended is null").fetchone()
        if is_watched:  # a run that is live must not take this for its own work
            self.vault_store.save(self.store, paths)
            claims.open_span(self.store, "undo", new_id(), paths, after_step=steps.last_id(self.store))
        intents = Intents(self.vault_store.home)
        restorer, is_finished = Restorer(self.store, self.writer, intents), True
        for change in in_order(chosen):
            outcome = restorer.undo(change)
            if not change.is_folder:
                self._note(change, outcome)
            if not change.is_folder and time.monotonic() > deadline:
                is_finished = False
                break
        if is_watched:
            self.vault_store.save(self.store, paths)
            claims.close_spans(self.store, "undo")
        if is_finished:
            for folder in (change for change in chosen if change.is_folder and self.request.everything):
                self._note(folder, Outcome(Undone.RESTORED))
        database.commit(self.store)
        intents.forget({step for (step,) in self.store.execute("select step from undone")})
        return self._report() if is_finished else None

    def _open_changes(self) -> list[Change]:
        """One that failed is open again to a later request."""
        statement = "select step from undone where not failed or request = ?"
        settled = {step for (step,) in self.store.execute(statement, [self.request.id])}
        return changes_from(claim for claim in self.claims if claim.step.id not in settled)

    def _chosen(self) -> list[Change]:
        request, changes = self.request, self._open_changes()
        named = self._named_steps() | set(request.steps)
        files = [
            change
            for change in changes
            if not change.is_folder and ((request.everything and not change.shared) or {*change.steps} & named)
        ]
        above = {folder for change in files for path in (change.path, change.origin) for folder in folders_above(path)}
        folders = [
            change
            for change in changes
            if change.is_folder
            and (change.path in above or {*change.steps} & named or (request.everything and not change.shared))
        ]
        return files + folders

    def _named_steps(self) -> set[int]:
        """A path may be a file's old or new one, a folder's, or a note's bare name."""
        if not self.request.paths:
            return set()
        by_path: dict[str, set[int]] = {".": set()}
        by_name: dict[str, list[Change]] = {}
        for change in changes_from(self.claims):
            for path in {change.path, change.origin}:
                for spelling in (path.rstrip("/"), *(folder[:-1] for folder in folders_above(path)), "."):
                    by_path.setdefault(spelling, set()).update(change.steps)
                by_name.setdefault(fold(path).removesuffix(".md"), []).append(change)
                by_name.setdefault(fold(path).removesuffix(".md").rpartition("/")[2], []).append(change)
        named: set[int] = set()
        for typed in map(os.fsdecode, self.request.paths):
            path = typed and os.path.normpath(typed).removeprefix(self.writer.board.vault + "/")
            alike = {each.path: each for each in by_name.get(fold(target(path)).removesuffix(".md"), [])}
            if path in by_path or len(alike) == 1:
                named |= by_path[path] if path in by_path else set(alike.popitem()[1].steps)
            else:
                hint = f" It could be {' or '.join(alike)}." if alike else did_you_mean(path, list(by_path)[:2000])
                raise NoSuchChange(
                    printable(
                        f"'{typed}' is not one of the changes of '{self.request.title}'.{hint} Nothing was undone."
                    )
                )
        return named

    def _note(self, change: Change, outcome: Outcome) -> None:
        row = self.request.id, outcome.result is Undone.FAILED, msgspec.json.encode(outcome)
        self.store.executemany("replace into undone values (?, ?, ?, ?)", [(step, *row) for step in change.steps])

    def _report(self) -> UndoReport:
        outcomes = dict(self.store.execute("select step, outcome from undone where request = ?", [self.request.id]))
        changes = changes_from(claim for claim in self.claims if claim.step.id in outcomes)
        left = self._open_changes() if self.request.everything else []
        return UndoReport(
            [
                (each, msgspec.json.decode(outcomes[each.steps[0]], type=Outcome))
                for each in changes
                if not each.is_folder
            ],
            [change for change in left if not change.is_folder],
        )
