"""The store's SQLite file. One process uses it at a time, and each use is one transaction."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from sereno.errors import StoreUnavailable, cause_of
from sereno.home.folder import STORE, STORE_DAMAGED, Home
from sereno.system import disk
from sereno.text.catalogue import changes as words
from sereno.text.message import Message

TIMEOUT = 60.0  # for a holder that shows no sign of life

_LOCK = "locks/store"
_PAGE = 8192
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = f"""
pragma page_size = {_PAGE};
pragma auto_vacuum = incremental;
begin;

-- `stored` is the room that it takes, or null if it is left out. `files` and `steps` count what refers to it.
create table contents (
    id integer primary key autoincrement, digest, size, is_note, stored, files default 0, steps default 0
);
create index contents_by_digest on contents (digest);
create index contents_unused on contents (id) where files = 0 and steps = 0;
create index contents_left_out on contents (size) where stored is null and files > 0;
create table chunks (id integer primary key, data);

-- The vault as it was last saved.
create table folders (path primary key, listing, contents);

-- One path's change between two saves. It is kept while a run claims it, or may yet.
create table steps (
    id integer primary key autoincrement, save, path, before, before_mode, after, after_mode, at, by_sereno
);
create trigger step_added after insert on steps begin
    update contents set steps = steps + 1 where id in (new.before, new.after);
end;
create trigger step_dropped after delete on steps begin
    update contents set steps = steps - 1 where id in (old.before, old.after);
    delete from undone where step = old.id;
end;

create table undone (step integer primary key, request, failed, outcome);

create table runs (id primary key, card, after_step, after_content, began, outputs, ended) without rowid;
create table spans (run, call, path, words, after_step, began, until_step, primary key (run, call, path));
create table claims (run, step, contested, named, primary key (run, step)) without rowid;
create index claims_by_step on claims (step);
create table stubs (run, path);

pragma user_version = 1;
commit;
"""

Store = sqlite3.Connection


class StoreDamaged(StoreUnavailable):
    """It has been deleted, and the next save starts another."""


class StoreBusy(StoreUnavailable):
    """Another process is using it."""


@contextmanager
def opened(
    home: Home, max_size: int, timeout: float = TIMEOUT, waiting: Callable[[], None] | None = None
) -> Iterator[Store]:
    """With `waiting`, which is called meanwhile, it waits for as long as the holder shows signs of life."""
    try:
        with _turn(home, timeout, waiting), _transaction(home, max_size) as store:
            yield store
    except sqlite3.OperationalError as error:
        raise StoreUnavailable(_explained(error, home, max_size)) from None


def show_life(home: Home) -> None:
    """For a holder whose save takes long."""
    os.utime(home.path(_LOCK))


def commit(store: Store) -> None:
    """What has been done so far stands, whatever comes of the rest."""
    store.commit()
    store.execute("begin")


def check(store: Store) -> None:
    if store.execute("pragma quick_check(1)").fetchone()[0] != "ok":
        raise StoreDamaged(words.STORE_DAMAGED)


def used(store: Store) -> int:
    pages, free = (store.execute(f"pragma {name}").fetchone()[0] for name in ("page_count", "freelist_count"))
    return int(pages - free) * _PAGE


def shrink(store: Store) -> None:
    """Give the unused pages back to the disk."""
    store.commit()
    store.executescript("pragma incremental_vacuum; begin")


@contextmanager
def _turn(home: Home, timeout: float, waiting: Callable[[], None] | None) -> Iterator[None]:
    try:
        home.make("locks")
        lock = os.open(home.path(_LOCK), os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StoreUnavailable(words.STORE_FAILS(path=home.path(STORE), cause=cause_of(error))) from None
    try:
        since, sign = time.monotonic(), 0
        while not disk.lock(lock, min(timeout, 0.2)):
            if waiting:
                waiting()
                if sign != (sign := os.fstat(lock).st_mtime_ns):
                    since = time.monotonic()
            if time.monotonic() - since >= timeout:
                raise StoreBusy(words.STORE_BUSY)
        os.utime(lock)
        yield
    finally:
        os.close(lock)


@contextmanager
def _transaction(home: Home, max_size: int) -> Iterator[Store]:
    try:
        with closing(sqlite3.connect(home.path(STORE), isolation_level=None)) as store:
            store.executescript("pragma journal_mode = truncate; pragma synchronous = normal; pragma secure_delete = 0")
            if not store.execute("pragma user_version").fetchone()[0]:
                os.chmod(home.path(STORE), 0o600)
                store.executescript(_SCHEMA)
            store.executescript(f"pragma max_page_count = {max_size // _PAGE}; begin")
            yield store
            store.commit()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
            raise _discard(home) from None
        raise
    except StoreDamaged:
        raise _discard(home) from None


def _discard(home: Home) -> StoreDamaged:
    """It is not kept aside as the history is, since two would pass `max_size`."""
    for name in (STORE, f"{STORE}-journal"):
        home.delete(name)
    home.write(STORE_DAMAGED, b"")
    return StoreDamaged(words.STORE_DAMAGED)


def _explained(error: sqlite3.OperationalError, home: Home, max_size: int) -> Message:
    if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
        return words.STORE_FAILS(path=home.path(STORE), cause=str(error))
    size = os.path.getsize(home.path(STORE))
    return words.STORE_TOO_SMALL if disk.free_space(home.root) > max_size - size else words.NO_ROOM(path=home.root)
