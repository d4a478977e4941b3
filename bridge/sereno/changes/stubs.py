"""A sandbox guards a path that is absent by putting an empty file or folder there, which a kill leaves behind."""

import os
from collections.abc import Iterable
from contextlib import suppress

from sereno.store.database import Store


def expect(store: Store, run: str, vault: str, paths: Iterable[str]) -> None:
    """Before the run: note which of the paths are absent, or are another run's stubs."""
    known = expected(store)
    absent = [path for path in paths if path in known or not os.path.lexists(f"{vault}/{path}")]
    store.executemany("insert into stubs values (?, ?)", [(run, path) for path in absent])


def expected(store: Store) -> set[str]:
    return {path for (path,) in store.execute("select path from stubs")}


def is_empty(path: str) -> bool:
    with suppress(OSError):
        return not os.path.islink(path) and not (os.listdir(path) if os.path.isdir(path) else os.path.getsize(path))
    return False


def clear_away(store: Store, run: str, vault: str) -> None:
    """Only the last sandbox to end does so, since taking a stub from under another would lift its guard."""
    statement = "select 1 from stubs join runs on runs.id = run where ended is null and run != ?"
    if not store.execute(statement, [run]).fetchone():
        for path in (f"{vault}/{each}" for each in expected(store)):
            with suppress(OSError):
                if is_empty(path):
                    (os.rmdir if os.path.isdir(path) else os.unlink)(path)
        store.execute("delete from stubs")
