"""What the history knows of the watched folders: their notes, which are owed a copy, and which run wrote which.

The watcher adds notes and arrivals. The dispatcher turns arrivals into copies.
"""

import os
import time
from collections.abc import Iterable
from enum import IntEnum
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from sereno.home.history import History, Records
from sereno.text.times import DAY

KEPT_FOR = 30 * DAY  # a note that has gone, an arrival that has its copy, and a write
BY_UNDO = "(undo)"  # stands for a write's trigger


class Trigger(Struct, frozen=True):
    watch: tuple[str, ...]
    since: float  # what was there by then does not count
    counts_changes: bool


class Note(Struct, frozen=True, gc=False):
    path: str
    inode: int
    size: int
    mtime: int
    digest: bytes  # empty if it could not be read
    written: float  # when its text last changed, by the file system's clock
    saved: float  # the same, by Sereno's
    gone: float | None = None
    moved: bool = False  # it has gone, and has been met under another name

    @property
    def version(self) -> tuple[int, int, int]:
        return self.inode, self.size, self.mtime


class Consent(IntEnum):
    UNASKED = 0
    ASKED = 1
    GIVEN = 2


class Arrival(Struct, frozen=True, gc=False):
    """A note that is new or changed, for one trigger."""

    path: str
    trigger: str  # its key
    is_new: bool
    written: float  # first, by the file system's clock
    came: float  # the same, by Sereno's
    consent: int = Consent.UNASKED
    slot: int | None = None  # of its copy, once one is promised
    is_made: bool = False


class Write(Struct, frozen=True, gc=False):
    """What a trigger's copy, or an undo, did to a watched note."""

    path: str
    digest: bytes  # of what it left; empty if that is not known
    is_new: bool
    is_certain: bool  # or else it only happened during the run
    trigger: str
    slot: int
    began: float  # with `ended`, by the file system's clock
    ended: float


def _row(record: Note | Arrival | Write) -> list[object]:
    """A path is kept as bytes, since a name may hold any."""
    return [os.fsencode(record.path), *astuple(record)[1:]]


def _from_row[R: (Note, Arrival, Write)](shape: type[R], row: tuple[Any, ...]) -> R:
    return shape(os.fsdecode(row[0]), *row[1:])


def _within(place: str) -> tuple[bytes, bytes, bytes]:
    """The place itself, and the bounds of the paths below it."""
    name = os.fsencode(place)
    return (name, name + b"/", name + b"0") if place else (b"", b"", b"\xff\xff")


class Watched:
    def __init__(self, history: History) -> None:
        self.database = history.database
        self.triggers = Records(history, "trigger", Trigger)  # by key
        self.listed = Records(history, "listed trigger", Trigger)  # as each was when the watcher first listed its notes
        self.unreadable = Records(history, "unreadable folder", bool)  # by path, as of the last sweep

    def versions_in(self, place: str) -> dict[str, tuple[int, ...]]:
        """Of the notes at a path or below it that were there when last seen."""
        statement = "select path, inode, size, mtime from notes where gone is null and"
        rows = self.database.execute(f"{statement} (path = ? or (path > ? and path < ?))", _within(place))
        return {os.fsdecode(row[0]): row[1:] for row in rows}

    def note(self, path: str) -> Note | None:
        return next(iter(self._select(Note, "notes where path = ?", os.fsencode(path))), None)

    def gone_with(self, digest: bytes) -> list[Note]:
        condition = "digest = ? and gone is not null and not moved order by gone desc limit 50"
        return self._select(Note, f"notes where {condition}", digest)

    def saved_after(self, moment: float) -> list[Note]:
        return self._select(Note, "notes where gone is null and mtime > ? and written > ?", moment * 1e9, moment)

    def save_note(self, note: Note) -> None:
        self.database.execute("replace into notes values (?, ?, ?, ?, ?, ?, ?, ?, ?)", _row(note))

    def forget_note(self, path: str) -> None:
        self.database.execute("delete from notes where path = ?", [os.fsencode(path)])

    def add(self, arrival: Arrival) -> bool:
        """Returns whether it is news: a note waits only once for each trigger."""
        statement = "insert or ignore into arrivals values (?, ?, ?, ?, ?, ?, ?, ?) returning 1"
        return bool(self.database.execute(statement, _row(arrival)))

    def waiting(self, trigger: str) -> list[tuple[Arrival, Note]]:
        """Oldest first. One whose note has gone counts again if that comes back."""
        statement = """select arrivals.*, notes.* from arrivals join notes using (path)
            where trigger = ? and slot is null and gone is null order by came, path"""
        rows, width = self.database.execute(statement, [trigger]), len(Arrival.__struct_fields__)
        return [(_from_row(Arrival, row[:width]), _from_row(Note, row[width:])) for row in rows]

    def owing(self) -> set[str]:
        """The triggers for which a note waits."""
        return {key for (key,) in self.database.execute("select distinct trigger from arrivals where slot is null")}

    def count_waiting(self, trigger: str) -> int:
        source = "arrivals join notes using (path) where trigger = ? and slot is null and gone is null and size"
        return int(self.database.execute(f"select count(*) from {source}", [trigger])[0][0])

    def waiting_at(self, path: str) -> list[Arrival]:
        return self._select(Arrival, "arrivals where path = ? and slot is null", os.fsencode(path))

    def waiting_twins(self, note: Note) -> list[Arrival]:
        """Other new notes with its very text and mtime."""
        twins = "select path from notes where digest = ? and mtime = ? and gone is null and path != ?"
        return self._select(
            Arrival,
            f"arrivals where slot is null and is_new and path in ({twins})",
            note.digest,
            note.mtime,
            os.fsencode(note.path),
        )

    def drop(self, arrival: Arrival) -> None:
        self._change_waiting("delete from arrivals", [arrival])

    def ask_about(self, arrivals: Iterable[Arrival]) -> None:
        self._change_waiting(f"update arrivals set consent = {Consent.ASKED}", arrivals)

    def take_answer(self, trigger: str, *, agreed: bool) -> None:
        action = f"update arrivals set consent = {Consent.GIVEN}" if agreed else "delete from arrivals"
        self.database.execute(f"{action} where trigger = ? and slot is null and consent = ?", [trigger, Consent.ASKED])

    def promise(self, arrivals: Iterable[Arrival], slot: int) -> None:
        """Before the copy is made, so that after a crash it can be looked for."""
        self._change_waiting(f"update arrivals set slot = {slot:d}", arrivals)
        self.database.sync()

    def promised(self) -> list[tuple[str, int]]:
        """The trigger and the slot of each copy that is not known to have been made."""
        return self.database.execute(
            "select distinct trigger, slot from arrivals where slot is not null and not is_made"
        )

    def end_promise(self, trigger: str, slot: int, *, is_kept: bool) -> None:
        action = "update arrivals set is_made = true" if is_kept else "update or replace arrivals set slot = null"
        self.database.execute(f"{action} where trigger = ? and slot = ?", [trigger, slot])

    def last_slot(self, trigger: str) -> int:
        return self.database.execute("select max(slot) from arrivals where trigger = ?", [trigger])[0][0] or 0

    def of_copy(self, trigger: str, slot: int) -> list[Arrival]:
        return self._select(Arrival, "arrivals where trigger = ? and slot = ?", trigger, slot)

    def latest_copied(self, trigger: str, count: int) -> list[Arrival]:
        return self._select(
            Arrival, "arrivals where trigger = ? and slot > 0 order by slot desc limit ?", trigger, count
        )

    def add_writes(self, writes: Iterable[Write]) -> None:
        with self.database.transaction():
            for write in writes:
                self.database.execute("replace into writes values (?, ?, ?, ?, ?, ?, ?, ?)", _row(write))

    def writes_to(self, path: str) -> list[Write]:
        return self._select(Write, "writes where path = ? order by began desc limit 50", os.fsencode(path))

    def move_writes(self, old: str, new: str) -> None:
        self.database.execute(
            "update or replace writes set path = ? where path = ?", list(map(os.fsencode, (new, old)))
        )

    def forget_trigger(self, trigger: str) -> None:
        self.triggers.delete(trigger)
        self.database.execute("delete from arrivals where trigger = ?", [trigger])

    def prune(self, now: float) -> None:
        self.database.execute("delete from notes where gone < ?", [now - KEPT_FOR])
        self.database.execute("delete from arrivals where slot < ?", [now - KEPT_FOR])
        self.database.execute("delete from arrivals where slot is null and path not in (select path from notes)")
        # A write matters for as long as its note waits, which a long pause or a monthly schedule may make it.
        still_waiting = "select path from arrivals where slot is null"
        self.database.execute(
            f"delete from writes where ended < ? and path not in ({still_waiting})", [time.time() - KEPT_FOR]
        )

    def _change_waiting(self, action: str, arrivals: Iterable[Arrival]) -> None:
        with self.database.transaction():
            for each in arrivals:
                statement = f"{action} where path = ? and trigger = ? and slot is null"
                self.database.execute(statement, [os.fsencode(each.path), each.trigger])

    def _select[R: (Note, Arrival, Write)](self, shape: type[R], source: str, *values: object) -> list[R]:
        return list(map(partial(_from_row, shape), self.database.execute(f"select * from {source}", values)))
