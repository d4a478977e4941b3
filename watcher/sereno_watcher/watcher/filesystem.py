"""Hears saves from the operating system. It loses some without a word, so the watcher also sweeps."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress

from watchfiles import Change, watch

from sereno.board.folders import Board, is_note

_BURST = 1000  # in a batch this large, the kernel's queue may have overflowed


class Saves:
    def __init__(self, board: Board, wake: Callable[[], None]) -> None:
        self.board, self.wake = board, wake
        self._lock = threading.Lock()
        self._paths: set[str] = set()
        self._unsure = False
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._root = 0

    def ensure(self) -> None:
        """Start watching; or start again, if the watch has died or the board's folder was made anew."""
        root = os.stat(self.board.root).st_ino if os.path.isdir(self.board.root) else 0
        if root and not (self._thread and self._thread.is_alive() and root == self._root):
            self.close()
            self._root, self._stop, watching = root, threading.Event(), threading.Event()
            self._thread = threading.Thread(target=self._watch, args=(self._stop, watching), daemon=True)
            self._thread.start()
            watching.wait(2)
        self._root = root

    def take(self) -> set[str] | None:
        """The cards saved since the last call, or None if anything else may have changed."""
        with self._lock:
            paths, unsure, self._paths, self._unsure = self._paths, self._unsure, set(), False
        return None if unsure else paths

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(1)

    def _watch(self, stop: threading.Event, watching: threading.Event) -> None:
        root = os.path.realpath(self.board.root)
        options = {"watch_filter": None, "debounce": 50, "step": 20, "rust_timeout": 0}
        with suppress(OSError, RuntimeError, ValueError):  # as for a name that is not UTF-8; `ensure` starts again
            for batch in watch(root, stop_event=_Polled(stop, watching), **options):  # type: ignore[arg-type]
                self._heard({path.removeprefix(root) for _, path in batch if not _is_scrap(path, batch)})
        watching.set()

    def _heard(self, changed: set[str]) -> None:
        if "" in changed and not os.path.isdir(self.board.root):
            self._root = 0
        visible = {self.board.name + path for path in changed if path and "/." not in path}
        cards = {path for path in visible if self.board.column_of(path)}
        with self._lock:
            self._paths |= cards
            self._unsure |= cards != visible or len(changed) > _BURST or not self._root
        if visible or not self._root:
            self.wake()


def _is_scrap(path: str, batch: set[tuple[Change, str]]) -> bool:
    """An attachment, or an editor's temporary file. Any other name may be a folder of cards, and costs a sweep."""
    if os.path.basename(path).startswith("~syncthing~"):
        return True
    if is_note(os.path.basename(path)) or os.path.isdir(path):
        return False
    return os.path.exists(path) or (Change.added, path) in batch


class _Polled:
    """A stop event that also tells when the watch has begun, which is when it is first asked."""

    def __init__(self, stop: threading.Event, watching: threading.Event) -> None:
        self.stop, self.watching = stop, watching

    def is_set(self) -> bool:
        if not self.watching.is_set():
            self.watching.set()
        return self.stop.is_set()
