"""Hears the boxes of the changes notes, finishes every undo that waits, and forgets the runs that are too old."""

import logging
import os
from contextlib import suppress

from sereno.board.card import Signature, signature_of
from sereno.board.folders import notes_under
from sereno.changes.boxes import Ticks, ticks_in
from sereno.changes.trash import move_to_trash
from sereno.errors import Flawed, HistoryUnavailable, SerenoError, StoreUnavailable, explain
from sereno.home import undo_requests
from sereno.home.folder import STORE
from sereno.home.undo_requests import UndoRequest
from sereno.notes.files import read_text
from sereno.operations.late_changes import record_late
from sereno.store import database, room
from sereno.store.database import StoreBusy
from sereno.text import times
from sereno.text.catalogue import changes as words
from sereno.text.escape import short_hash
from sereno.text.message import Text
from sereno.text.vocabulary import Folder
from sereno.workspace.workspace import Workspace
lazy from sereno.operations import undo

_SLICE = 1.0  # of one pass, so that a large undo holds up nothing else


class Undoing:
    def __init__(self, workspace: Workspace, log: logging.Logger) -> None:
        self.workspace, self.log = workspace, log
        self.waiting_cards: set[str] = set()  # by key: none of them starts until its undo is finished
        self._notes: dict[str, tuple[Signature, Ticks | None]] = {}
        self._unheard: set[str] = set()
        self._tidied: object = None

    def step(self, now: float, *, sweep: bool) -> bool:
        """Returns whether there is more to do soon."""
        try:
            if sweep:
                self._read_notes()
            if self._unheard or (sweep and self._tidied != self._state_of_store(now)):
                self._tidy(now)
        except StoreBusy:
            pass
        except StoreUnavailable as error:  # a run that meets it pauses its runner
            self.log.warning(error.text)
            self._tidied = self._state_of_store(now)
            return self._carry_out()
        return self._carry_out() or bool(self._unheard)

    def _read_notes(self) -> None:
        board, known, self._notes = self.workspace.board, self._notes, {}
        files = [file for folder in board.folders_of(Folder.CHANGES) for file in notes_under(board.absolute(folder))]
        for file in files:
            path = file.removeprefix(board.vault + "/")
            with suppress(OSError):
                signature = signature_of(os.lstat(file))
                is_unchanged = path in known and known[path][0] == signature
                self._notes[path] = known[path] if is_unchanged else (signature, self._ticks(path))

    def _ticks(self, path: str) -> Ticks | None:
        try:
            ticks = ticks_in(read_text(self.workspace.board.absolute(path)))
        except Flawed as error:
            request = UndoRequest(short_hash(path), "", os.path.basename(path)[:-3], (), words.BY_TICK, note=path)
            self._notify(request, words.UNREADABLE_NOTE(cause=error.text))
            return None
        if ticks and (ticks.everything or ticks.steps):
            self._unheard.add(path)
        return ticks

    def _notify(self, request: UndoRequest, text: Text) -> None:
        workspace = self.workspace
        undo_requests.notify(workspace.home, workspace.config.vault, request, workspace.writer.tidy(text))

    def _state_of_store(self, now: float) -> object:
        """While this is the same, there is nothing to tidy."""
        with suppress(OSError):
            return signature_of(os.stat(self.workspace.home.path(STORE))), len(self._notes), int(now // times.HOUR)
        return len(self._notes) or None

    def _tidy(self, now: float) -> None:
        workspace, limits = self.workspace, self.workspace.config.history
        record_late(workspace, 0)
        with workspace.store.opened(0) as store:
            room.forget_old_runs(store, limits.keep, now)
            workspace.store.fit(store)
            database.shrink(store)
            cards = dict(store.execute("select id, card from runs"))
        for path, (_, ticks) in self._notes.items():
            if ticks and ticks.run not in cards:
                with suppress(OSError, SerenoError):
                    move_to_trash(workspace.config.vault, path)
            elif ticks and path in self._unheard:
                title = record.title if (record := workspace.history.run(ticks.run)) else os.path.basename(path)[:-3]
                request = UndoRequest(
                    *(undo_requests.new_id(), cards[ticks.run], title, (ticks.run,), words.BY_TICK),
                    everything=ticks.everything,
                    steps=ticks.steps,
                    note=path,
                )
                undo_requests.leave(workspace.home, request)
        self._unheard, self._tidied = set(), self._state_of_store(now)

    def _carry_out(self) -> bool:
        workspace, is_unfinished = self.workspace, False
        for request in undo_requests.waiting(workspace.home):
            with undo_requests.taken(workspace.home, request) as is_ours:
                if is_ours and not is_unfinished and not undo.must_wait(workspace, request):
                    try:
                        is_unfinished = undo.carry_out(workspace, request, _SLICE, 0) is None
                    except HistoryUnavailable:  # it has an alert of its own, and the request stays
                        raise
                    except SerenoError as error:
                        self._notify(request, words.NOT_UNDONE(cause=explain(error)))
        self.waiting_cards = {request.card for request in undo_requests.waiting(workspace.home)}
        return is_unfinished
