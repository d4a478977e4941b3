"""Keeps the store within `max_size`: which files are left out, and which runs are forgotten."""

import math

from sereno.store import contents, database
from sereno.store.database import Store
from sereno.system import disk
from sereno.text.times import DAY

# Shares of `max_size`. Attachments leave room for old versions, and all contents leave room for the store's own tables.
_FOR_FILES, _FOR_ALL = 0.8, 0.9
_ROW = 150  # about what each file takes besides its content
_SPARE_DISK = 100 * 10**6  # that an attachment must leave free

# Conditions on the table of contents.
_ONLY_IN_VAULT = "files > 0 and steps = 0"
_HELD_BY_LIVE_RUNS = """files = 0 and id in (
    with live as (select * from steps where id > (select min(after_step) from runs where ended is null))
    select before from live union select after from live
)"""


def _attachments_over(size: int) -> str:
    return f"{_ONLY_IN_VAULT} and not is_note and size > {size}"


class Room:
    def __init__(self, store: Store, max_size: int, folder: str, new_files: int = 0) -> None:
        self.store, self.max_size, self.folder = store, max_size, folder
        self._promised = new_files * _ROW
        self._held: int | None = None
        self._refused = {True: math.inf, False: math.inf}  # the least size that has not fitted, by `is_note`

    def could_take(self, size: int, is_note: bool) -> bool:
        """Whether it is worth reading. A note may yet shrink to a fraction."""
        return size < self._refused[is_note] and size <= self.max_size * (4 if is_note else _FOR_FILES)

    def take(self, size: int, is_note: bool) -> bool:
        """Make room for a content of a file that is in the vault now. If that cannot be done, nothing gives way."""
        self._promised = max(0, self._promised - _ROW // 2)
        needed, evict_over = size + self._promised, 0 if is_note else size
        if size >= self._refused[is_note] or not (is_note or disk.free_space(self.folder) >= size + _SPARE_DISK):
            return False
        if database.used(self.store) + needed > self.max_size * _FOR_FILES:
            excess = self._held_by_files() + needed - self.max_size * _FOR_FILES
            if not (self._could_free(excess, needed, evict_over, is_note) and self._free(excess, needed, evict_over)):
                self._refused[is_note] = size
                return False
        if self._held is not None:
            self._held += size + _ROW
        return True

    def fit(self) -> None:
        """After `max_size` has been lowered."""
        self._leave_out_largest(self._held_by_files() - self.max_size * _FOR_FILES, _attachments_over(0))
        self._leave_out_largest(self._held_by_files() - self.max_size * _FOR_ALL, _ONLY_IN_VAULT)
        self._forget_runs_until(self.max_size * _FOR_ALL)

    def _could_free(self, excess: float, needed: int, evict_over: int, is_note: bool) -> bool:
        """`excess` is by how much the vault's files would pass their share. Attachments over `evict_over` give way."""
        given_up = min(excess, self._total(_attachments_over(evict_over))) if excess > 0 else 0
        if excess - given_up > (self.max_size * (_FOR_ALL - _FOR_FILES) if is_note else 0):
            return False
        if database.used(self.store) + needed <= self.max_size * _FOR_ALL:
            return True
        return self._held_by_files() + self._total(_HELD_BY_LIVE_RUNS) + needed - given_up <= self.max_size * _FOR_ALL

    def _free(self, excess: float, needed: int, evict_over: int) -> bool:
        self._leave_out_largest(excess, _attachments_over(evict_over))
        return self._forget_runs_until(self.max_size * _FOR_ALL - needed)

    def _held_by_files(self) -> int:
        if self._held is None:
            self._held = (
                self._total("files > 0")
                + _ROW * self.store.execute("select coalesce(sum(files), 0) from contents").fetchone()[0]
            )
        return self._held

    def _total(self, condition: str) -> int:
        return int(self.store.execute(f"select total(stored) from contents where {condition}").fetchone()[0])

    def _leave_out_largest(self, excess: float, condition: str) -> None:
        statement = f"select id, stored from contents where stored and {condition}"
        for content, stored in self.store.execute(f"{statement} order by size desc").fetchall() if excess > 0 else ():
            contents.leave_out(self.store, content)
            self._held = self._held_by_files() - stored
            if (excess := excess - stored) <= 0:
                break

    def _forget_runs_until(self, size: float) -> bool:
        while database.used(self.store) > size:
            oldest = self.store.execute("select id from runs where ended order by ended limit 1").fetchone()
            if oldest is None:
                return False
            forget_run(self.store, oldest[0])
            drop_unclaimed(self.store)
        return True


def forget_run(store: Store, run: str) -> None:
    for table, column in (("claims", "run"), ("spans", "run"), ("runs", "id")):
        store.execute(f"delete from {table} where {column} = ?", [run])


def forget_old_runs(store: Store, keep: float, now: float) -> None:
    """One that changed nothing goes after a day."""
    statement = """select id from runs where ended < ?
        or ended < ? and not exists (select 1 from claims where run = runs.id)"""
    for (run,) in store.execute(statement, [now - keep, now - DAY]).fetchall():
        forget_run(store, run)
    drop_unclaimed(store)


def drop_unclaimed(store: Store) -> None:
    """The steps and spans that no run claims or may yet need, and the contents that nothing refers to."""
    oldest = store.execute("select min(after_step) from runs where ended is null").fetchone()[0]
    horizon = math.inf if oldest is None else oldest
    store.execute("delete from steps where id <= ? and id not in (select step from claims)", [horizon])
    store.execute(
        "delete from spans where until_step <= ? and run not in (select id from runs where ended is null)", [horizon]
    )
    contents.drop_unused(store)
