"""The store, as one board uses it."""

import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

from sereno.board.card import is_own_write
from sereno.board.folders import Board
from sereno.changes.change import folders_above
from sereno.config.schema import History
from sereno.home.folder import Home
from sereno.store import database
from sereno.store.database import Store
from sereno.store.room import Room
from sereno.store.save import Progress, Save, Scope
from sereno.text.vocabulary import Column, Folder

_SHOW_LIFE_EVERY = 0.1
_BOOKKEEPING = (Column.PENDING, Column.RUNNING, Column.DONE, Folder.REPORTS, Folder.CHANGES, Folder.ARCHIVE)


class VaultStore:
    def __init__(self, home: Home, board: Board, limits: History) -> None:
        self.home, self.board, self.limits = home, board, limits

    def opened(
        self, timeout: float = database.TIMEOUT, waiting: Callable[[], None] | None = None
    ) -> AbstractContextManager[Store]:
        """Never while holding the board's lock, which the store's holder may be waiting for."""
        return database.opened(self.home, self.limits.max_size, timeout, waiting)

    def save(
        self, store: Store, near: Collection[str] | None = None, on_progress: Callable[[Progress], None] | None = None
    ) -> list[str]:
        """All of the vault, or just the folders that lead to the paths `near`. Returns the protected paths it met."""
        scope = Scope(self.board.vault, self._is_bookkeeping, is_own_write)
        save = Save(store, scope, self.limits.max_size, self.home.root)
        shown = time.monotonic()

        def alive(progress: Progress) -> None:
            nonlocal shown
            if time.monotonic() - shown > _SHOW_LIFE_EVERY:
                shown = time.monotonic()
                database.show_life(self.home)
            if on_progress:
                on_progress(progress)

        save.on_progress = alive
        save.run(None if near is None else {folder for path in near for folder in ("", *folders_above(path))})
        return save.protected

    def fit(self, store: Store) -> None:
        """For when `max_size` has been lowered."""
        if database.used(store) > self.limits.max_size:
            Room(store, self.limits.max_size, self.home.root).fit()
            database.shrink(store)

    def covers(self, path: str) -> bool:
        return not self._is_bookkeeping(path[: path.rfind("/") + 1])

    def _is_bookkeeping(self, folder: str) -> bool:
        return self.board.role_of(folder) in _BOOKKEEPING
