"""A step: how one path changed between two saves."""

import os
import stat
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from sereno.store.database import Store

COLUMNS = "steps.id, save, steps.path, before, before_mode, after, after_mode, at, by_sereno"


class Version(Struct, frozen=True):
    content: int  # 0 for a folder
    mode: int

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


FOLDER = Version(0, stat.S_IFDIR)


def is_same(one: Version | None, other: Version | None) -> bool:
    """Permissions are restored with a file, but a change of them alone is none: sync tools make many."""
    return (
        one is other if one is None or other is None else (one.content, one.is_link) == (other.content, other.is_link)
    )


class Step(Struct, frozen=True):
    id: int
    save: int  # the same for the steps that one save found
    path: str  # from the vault's root; a folder's ends in "/"
    before: Version | None
    after: Version | None
    at: float  # it happened no later, by the file system's clock
    by_sereno: bool = False  # the board's writer made the last write

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Step:
        step, save, path, before, before_mode, after, after_mode, at, by_sereno = row[:9]
        return cls(
            *(step, save, os.fsdecode(path)),
            Version(before, before_mode) if before_mode else None,
            Version(after, after_mode) if after_mode else None,
            at,
            bool(by_sereno),
        )


def last_id(store: Store, table: str = "steps") -> int:
    row = store.execute("select seq from sqlite_sequence where name = ?", [table]).fetchone()
    return int(row[0]) if row else 0


def add(store: Store, step: Step) -> None:
    """Its own id is ignored."""
    before, after = (each or Version(0, 0) for each in (step.before, step.after))
    versions = before.content, before.mode, after.content, after.mode
    store.execute(
        "insert into steps values (null, ?, ?, ?, ?, ?, ?, ?, ?)",
        [step.save, os.fsencode(step.path), *versions, step.at, step.by_sereno],
    )


def since(store: Store, step: int) -> list[Step]:
    return [Step.from_row(row) for row in store.execute(f"select {COLUMNS} from steps where id > ?", [step])]
