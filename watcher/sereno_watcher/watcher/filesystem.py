"""Hears saves from the operating system. It loses some without a word, so the watcher also sweeps."""

import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from msgspec import Struct
from watchfiles import Change, watch

from sereno.board.folders import Board, is_note
from sereno.config.trust import is_within
from sereno.system.disk import SYNC_DRAFT
from sereno.text.vocabulary import Folder
from sereno_watcher.watcher.now_note import is_now_note

_STEP = 100  # milliseconds between two looks at what the system has told. Each costs CPU, even when idle.
_BURST = 1000  # in a batch this large, the kernel's queue may have overflowed


class Heard(Struct):
    """Paths from the vault's root. None means that anything there may have changed."""

    cards: set[str] | None = set()
    watched: set[str] | None = set()  # notes and folders outside the board


class Saves:
    """One watch covers the board and the watched folders, since each watch costs CPU even when idle."""

    def __init__(self, board: Board, wake: Callable[[], None]) -> None:
        self.board, self.wake = board, wake
        self.is_short = False  # the system would not watch the watched folders too
        self.has_died = False
        self._lock = threading.Lock()
        self._heard = Heard()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._inodes: dict[str, int] = {}

    def ensure(self, watched: Mapping[str, str]) -> None:
        """Start watching; or start again, if the watch has died or one of its folders is new or was made anew.

        `watched` has where each watched folder truly is, by its path from the vault's root.
        """
        board = {self.board.name: os.path.realpath(self.board.root)}
        inodes = {name: inode for name, real in (board | dict(watched)).items() if (inode := _inode_of(real))}
        is_alive, self.has_died = self._thread and self._thread.is_alive() and not self.has_died, False
        if self.board.name in inodes and not (is_alive and inodes == self._inodes):
            self.is_short = not self._start(board | dict(watched)) and bool(watched) and self._start(board)
            with self._lock:
                self._heard.watched = None
        self._inodes = inodes

    def told_of(self, paths: set[str]) -> None:
        """Note the cards that one of Sereno's processes says it has written."""
        self._note({path for path in paths if self.board.column_of(path)}, set(), is_burst=False)

    def take(self) -> Heard:
        """Since the last call."""
        with self._lock:
            heard, self._heard = self._heard, Heard()
        return heard

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(1)

    def _start(self, folders: dict[str, str]) -> bool:
        self.close()
        self._stop = threading.Event()
        polled = _Polled(self._stop)
        self._thread = threading.Thread(target=self._watch, args=(folders, polled), daemon=True)
        self._thread.start()
        polled.has_begun.wait(5)
        return not polled.has_failed

    def _watch(self, folders: dict[str, str], polled: _Polled) -> None:
        places = set(folders.values())
        roots = [one for one in places if not any(one != other and is_within(one, other) for other in places)]
        options = {"watch_filter": None, "debounce": 50, "step": _STEP, "rust_timeout": 0}
        with suppress(OSError, RuntimeError, ValueError):  # as for a name that is not UTF-8; `ensure` starts again
            for batch in watch(*roots, stop_event=polled, **options):  # type: ignore[arg-type]
                self._sort(batch, folders)
        polled.has_failed = not polled.has_begun.is_set()
        polled.has_begun.set()
        if not (polled.has_failed or polled.stop.is_set()):
            self.has_died = True
            self._note(set(), set(), is_burst=True)

    def _sort(self, batch: set[tuple[Change, str]], folders: dict[str, str]) -> None:
        files = {file for _, file in batch if not _is_scrap(file, batch)}
        if any(real in files and not os.path.isdir(real) for real in folders.values()):
            self._inodes = {}  # one that is made anew may get the same inode
        paths = {
            (name + file[len(real) :]).lstrip("/")
            for name, real in folders.items()
            for file in files
            if file.startswith(real) and file[len(real) : len(real) + 1] in ("", "/")
        }
        visible = {path for path in paths if "/." not in "/" + path}
        on_board = {path for path in visible if is_within(path, self.board.name)}
        # The vault's root and the board's own folder are touched whenever anything in them is.
        self._note({path for path in on_board if self._matters(path)}, visible - on_board - {""}, len(batch) > _BURST)

    def _matters(self, path: str) -> bool:
        if path == self.board.name:
            return not os.path.isdir(self.board.root)
        return self.board.role_of(path) is not Folder.ARCHIVE and not is_now_note(path, self.board)

    def _note(self, on_board: set[str], watched: set[str], is_burst: bool) -> None:
        cards = {path for path in on_board if self.board.column_of(path)}
        with self._lock:
            heard = self._heard
            heard.cards = None if heard.cards is None or cards != on_board or is_burst else heard.cards | cards
            heard.watched = None if heard.watched is None or is_burst else heard.watched | watched
        if on_board or watched or is_burst:
            self.wake()


def _inode_of(folder: str) -> int:
    try:
        return os.stat(folder + "/").st_ino
    except OSError:
        return 0


def _is_scrap(path: str, batch: set[tuple[Change, str]]) -> bool:
    """An attachment, or an editor's temporary file. Any other name may be a folder of cards, and costs a sweep."""
    if os.path.basename(path).startswith(SYNC_DRAFT):
        return True
    if is_note(os.path.basename(path)) or os.path.isdir(path):
        return False
    return os.path.exists(path) or (Change.added, path) in batch


class _Polled:
    """A stop event that also tells when the watch has begun, which is when it is first asked."""

    def __init__(self, stop: threading.Event) -> None:
        self.stop, self.has_begun, self.has_failed = stop, threading.Event(), False

    def is_set(self) -> bool:
        if not self.has_begun.is_set():
            self.has_begun.set()
        return self.stop.is_set()
