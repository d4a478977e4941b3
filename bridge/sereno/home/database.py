"""The history's SQLite file. It may be deleted or damaged under a live process, which then starts another."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sereno.errors import HistoryUnavailable, cause_of
from sereno.home.folder import Home
from sereno.system import disk
from sereno.text.catalogue import troubles

FILE = "history.db"
_BUSY_TIMEOUT = 3.0
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """In WAL mode, so that a writer that freezes holds up no reader, such as the watchdog."""

    def __init__(self, home: Home, schemas: Sequence[str]) -> None:
        """Each schema adds to the one before it, and a file's `user_version` says how many it has."""
        self.home, self.schemas, self.path = home, schemas, home.path(FILE)
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def refresh(self) -> None:
        """Let go of a file that has been deleted or replaced."""
        if self._connection and self._inode != self._inode_on_disk():
            self.close()

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """For many reads in a row: they see one moment, and lock the file once and not each time."""
        self.execute("begin")
        try:
            yield
        finally:
            if self._connection:
                self._connection.rollback()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of its writes or none. One inside another is part of that."""
        if self._connection and self._connection.in_transaction:
            yield
            return
        self.execute("begin immediate")
        try:
            yield
            self.execute("commit")
        finally:
            if self._connection:
                self._connection.rollback()

    def version(self) -> object:
        """It differs once another process has written, or the file has been replaced."""
        return self.execute("pragma data_version"), self._inode

    def sync(self) -> None:
        """Have what is written so far outlast a power cut too."""
        with suppress(FileNotFoundError):
            disk.sync(f"{self.path}-wal")

    def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            try:
                return self._connected().execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                    raise
                self._set_aside()
                return self._connected().execute(statement, values).fetchall()
        except (sqlite3.OperationalError, OSError) as error:
            self.close()
            cause = cause_of(error) if isinstance(error, OSError) else str(error)
            raise HistoryUnavailable(troubles.HISTORY_FAILS(cause=cause)) from None

    def _inode_on_disk(self) -> int:
        with suppress(FileNotFoundError):
            return os.stat(self.path).st_ino
        return 0

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            if not self._inode_on_disk():
                self._create()
            self._inode = self._inode_on_disk()
            self._connection = self._open(self.path)
            self._connection.executescript("pragma synchronous = normal; pragma cache_size = -128;")
            (version,) = self._connection.execute("pragma user_version").fetchone()
            if not version:  # it has been emptied
                self._set_aside()
                return self._connected()
            if version < len(self.schemas):
                self._connection.executescript(self._script_from(version))
        return self._connection

    def _script_from(self, version: int) -> str:
        return f"begin immediate; {';'.join(self.schemas[version:])}; pragma user_version = {len(self.schemas)}; commit"

    def _open(self, path: str) -> sqlite3.Connection:
        return sqlite3.connect(path, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False)

    def _create(self) -> None:
        """Whole or not at all, and without the side files of an earlier one that a process may still have open."""
        self.home.make()
        with disk.opened(self.home.root) as folder:
            disk.lock(folder, _BUSY_TIMEOUT)
            if self._inode_on_disk():
                return
            for name in (f"{FILE}-wal", f"{FILE}-shm"):
                self.home.delete(name)
            self.home.write(f"{FILE}.new", b"")
            draft = self._open(f"{self.path}.new")
            try:
                draft.executescript(f"{self._script_from(0)}; pragma journal_mode = wal;")
            finally:
                draft.close()
            os.replace(f"{self.path}.new", self.path)

    def _set_aside(self) -> None:
        self.close()
        with disk.opened(self.home.root) as folder:
            disk.lock(folder, _BUSY_TIMEOUT)
            if self._inode == self._inode_on_disk():
                os.replace(self.path, f"{self.path}.damaged")
