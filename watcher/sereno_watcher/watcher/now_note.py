"""Keeps `Now.md` up to date, with as few writes as will do, so that sync stays quiet."""

import errno
import math
import os
import re
import time
from contextlib import suppress
from functools import partial

from sereno.board.card import signature_of
from sereno.board.folders import Board
from sereno.changes.trash import free_place
from sereno.errors import Flawed
from sereno.home import alerts
from sereno.notes.files import read_text
from sereno.operations.pause import blank_note
from sereno.text import times
from sereno.text.catalogue import overview as words
from sereno.text.escape import short_hash
from sereno.text.times import HOUR, Now
from sereno.text.vocabulary import BoardNote
from sereno.workspace import dispatch_lock
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_watcher.watcher.live_view import LiveView

_GATHERING, _REST = 0.5, 3.0  # after a change, and between two writes
_BESIDE = " (Sereno)"  # for its name, if the owner has a note called Now
# The mark holds a hash of the text below it, and when that was written. Plugins may add to the header.
_MARK = re.compile(r"\A\ufeff?---\r?\n(?:.*\n)*?sereno: [\"']?now (\w{12}) (\d{1,11})\b(?:.*\n)+?---\r?\n")


def is_now_note(path: str, board: Board) -> bool:
    return (
        BoardNote.read(path.removeprefix(board.name + "/").removesuffix(".md").removesuffix(_BESIDE)) is BoardNote.NOW
    )


class NowNote:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.board = workspace, workspace.board
        self._path = ""
        self._lacking_since = math.inf  # since when the pause note has been missing
        self._is_touched = True
        self._sources: object = None
        self._due = self._rested = -math.inf  # by the awake clock
        self._good = (0.0, 0.0)  # between these moments by the wall's

    def touch(self) -> None:
        """A card, a profile or the pause note has changed."""
        self._is_touched = True

    def step(self, state: BoardState, now: Now, *, sweep: bool) -> float:
        """Returns the seconds until it has more to do."""
        if not self._good[0] <= now.wall < self._good[1] or (sweep and self._sources != self._other_sources()):
            self.touch()
        if not self._is_touched:
            return self._good[1] - now.wall
        self._due = max(min(self._due, now.awake + _GATHERING), self._rested)
        if now.awake < self._due:
            return self._due - now.awake
        began, self._due = time.monotonic(), math.inf
        try:
            self._good = now.wall, self._refresh(state, now.wall)
        finally:  # a large board takes longer to tell, and is told less often
            self._rested = now.awake + max(_REST, 20 * (time.monotonic() - began))
        self._is_touched, self._sources = False, self._other_sources()
        return self._good[1] - now.wall

    def _other_sources(self) -> object:
        """The alerts, the history and the note itself, of which no event tells."""
        found: list[object] = [self.workspace.history.database.version()]
        for file in (self.workspace.home.path(alerts.FILE), self.board.absolute(self._path)):
            with suppress(OSError):
                found.append(signature_of(os.stat(file)))
        return found

    def _refresh(self, state: BoardState, now: float) -> float:
        """Returns when it must be looked at again. Of two homes with one synced vault, only one writes it."""
        if dispatch_lock.other_home(self.workspace):
            return now + 60
        view, writer = LiveView(state), self.workspace.writer
        text, (self._path, old) = view.markdown(), self._place()
        self._provide_pause_note(state.pause_note.path, now, at_once=not old)
        # By the mark alone, or a plugin that touches up each save would have it written again and again.
        mark = _MARK.match(old or "")
        if mark and mark[1] == _digest(self._body(text, int(mark[2]))) and 0 <= now - int(mark[2]) < HOUR:
            return min(view.good_until, int(mark[2]) + HOUR)
        rewritten = partial(self._rewritten, body=self._body(text, int(now)), at=int(now))
        if old is None:
            writer.create(self._path, rewritten(""))
        else:
            writer.rewrite(self._path, rewritten)
        return min(view.good_until, int(now) + HOUR)

    def _provide_pause_note(self, path: str, now: float, *, at_once: bool) -> None:
        """The view links to it. One that sync or git has only just taken away may be about to come back."""
        if self.workspace.writer.exists(path):
            self._lacking_since = math.inf
            return
        self._lacking_since = min(self._lacking_since, now)
        if at_once or now - self._lacking_since > HOUR / 4:
            self.workspace.writer.create(path, blank_note(self.workspace))

    def _body(self, text: str, at: int) -> str:
        return f"*{self.workspace.words(words.WRITTEN(time=times.minute(at)))}*\n{text}"

    def _rewritten(self, old: str, body: str, at: int) -> str:
        """The rest of its header stays. Whatever somebody has typed below that goes to the trash first."""
        mark = _MARK.match(old)
        if old.strip() and not (mark and mark[1] == _digest(old[mark.end() :])):
            self.workspace.writer.create(free_place(self.board.vault, self._path), old)
        start, end = (old[: mark.start(1)], old[mark.end(2) : mark.end()]) if mark else ("---\nsereno: now ", "\n---\n")
        return f"{start}{_digest(body)} {at}{end}{body}"

    def _place(self) -> tuple[str, str | None]:
        """Where Sereno's own note is, or else the first of its names that is free; and the text that is there."""
        usual, free = self.board.note(BoardNote.NOW), list[tuple[str, str | None]]()
        for path in (usual, f"{usual[:-3]}{_BESIDE}.md"):
            try:
                if _MARK.match(text := read_text(self.board.absolute(path))):
                    return path, text
                free += [] if text.strip() else [(path, text)]
            except FileNotFoundError:
                free.append((path, None))
            except Flawed:
                continue
        if not free:
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), self.board.absolute(usual))
        return free[0]


def _digest(body: str) -> str:
    return short_hash("".join(body.split()))
