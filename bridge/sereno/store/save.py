"""Brings the store up to date with the vault, reading only the files whose status has changed."""

import os
import stat
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from sereno.notes.files import MAX_NOTE_BYTES
from sereno.store import contents, listing, steps
from sereno.store.database import Store
from sereno.store.listing import Files, Status
from sereno.store.room import Room
from sereno.store.steps import FOLDER, Step, Version

# A file this new could be written again within the same tick of the file system's clock, which on some is 2 seconds.
_TICK, _COARSE_TICK = 5 * 10**7, 2 * 10**9


class Scope(Struct, frozen=True):
    vault: str
    is_skipped: Callable[[str], bool]  # for a folder's path, which ends in "/"
    is_by_sereno: Callable[[int], bool]  # for an mtime


class Progress(Struct):
    files: int
    size: int
    files_done: int = 0
    size_done: int = 0


class _Folder(Struct):
    """One that differs from its last save."""

    path: str
    files: Files | None  # None if it has gone
    was_there: bool
    old_files: Files
    ids: dict[str, int]  # each file's content: the old one, until it has been read


def counts_as_note(path: str, size: int = 0) -> bool:
    return path[-3:].lower() == ".md" and size <= MAX_NOTE_BYTES


def saved_files(store: Store) -> Iterator[tuple[str, Status, int]]:
    """Each file's path, status and content, as of the last save."""
    for folder, *saved in store.execute("select path, listing, contents from folders").fetchall():
        files, ids = listing.decode(*saved)
        yield from ((os.fsdecode(folder) + name, Status(*status), ids[name]) for name, status in files.items())


def left_out(store: Store) -> list[tuple[str, Status, int]]:
    ids = {content for (content,) in store.execute("select id from contents where stored is null and files > 0")}
    return sorted((each for each in saved_files(store) if each[2] in ids), key=_rank) if ids else []


def _rank(file: tuple[str, Status, object]) -> tuple[bool, int]:
    """Notes come first, then other files; and the smallest first."""
    return not counts_as_note(file[0], file[1].size), file[1].size


class Save:
    def __init__(self, store: Store, scope: Scope, max_size: int, home: str) -> None:
        self.store, self.scope, self.max_size, self.home = store, scope, max_size, home
        self.protected: list[str] = []  # the dot-paths and instruction files that it came across
        self.on_progress: Callable[[Progress], None] = lambda _: None
        self._began, self._number = time.time_ns(), steps.last_id(store) + 1
        self._keeps_steps = bool(store.execute("select 1 from runs where ended is null").fetchone())
        self._room, self._progress = Room(store, max_size, home), Progress(0, 0)
        self._large: dict[tuple[int, int, int], int] = {}  # by identity

    def run(self, only: Collection[str] | None = None) -> None:
        """With `only`, just the files directly in those folders."""
        changed = list(self._changed_folders(only))
        fresh = sorted((file for folder in changed for file in self._fresh_files(folder)), key=_rank)
        self._room = Room(self.store, self.max_size, self.home, len(fresh))
        self._progress = Progress(len(fresh), sum(status.size for _, status, _ in fresh))
        for path, status, folder in fresh:
            self.on_progress(self._progress)
            self._save_file(path, status, folder)
            self._progress.files_done += 1
        for folder in changed:
            self._save_folder(folder)
        contents.drop_unused(self.store)
        if only is None:
            self._retry_left_out()

    def _changed_folders(self, only: Collection[str] | None) -> Iterator[_Folder]:
        known = (
            {os.fsdecode(path) for (path,) in self.store.execute("select path from folders")} if only is None else set()
        )
        waiting = [""] if only is None else list(only)
        while waiting:
            known.discard(path := waiting.pop())
            try:
                found = None if self.scope.is_skipped(path) else listing.read(f"{self.scope.vault}/{path}"[:-1])
            except OSError as error:
                if not path:
                    raise
                if isinstance(error, PermissionError) or stat.S_ISDIR(self._mode_of(path[:-1])):
                    known = {each for each in known if not each.startswith(path)}  # it stays as it was saved
                    continue
                found = None
            if found:
                self.protected += [path + name for name in found.protected]
                waiting += [f"{path}{name}/" for name in found.folders] if only is None else []
            yield from self._if_changed(path, found.files if found else None)
        for path in known:
            yield from self._if_changed(path, None)

    def _if_changed(self, path: str, files: Files | None) -> Iterator[_Folder]:
        row = self.store.execute("select listing, contents from folders where path = ?", [os.fsencode(path)]).fetchone()
        if (row and row[0]) != (None if files is None else listing.encode(files)):
            yield _Folder(path, files, bool(row), *(listing.decode(*row) if row else ({}, {})))

    def _fresh_files(self, folder: _Folder) -> Iterator[tuple[str, Status, _Folder]]:
        files, old = folder.files or {}, folder.old_files
        for name in old.keys() - files.keys():
            if Status(*old[name]).size > contents.CHUNK:  # so that a large file that is moved need not be read again
                self._large[Status(*old[name]).identity] = folder.ids[name]
        yield from (
            (folder.path + name, Status(*status), folder) for name, status in files.items() if old.get(name) != status
        )

    def _save_file(self, path: str, status: Status, folder: _Folder) -> None:
        name, files = path.rpartition("/")[2], folder.files or {}
        old = Status(*folder.old_files[name]) if name in folder.old_files else None
        before = Version(folder.ids[name], old.mode) if old else None
        unread = before.content if before and old and old.identity == status.identity else None
        content = self._large.get(status.identity) or self._content_of(path, status, unread)
        if content is None:  # it changed under the read, so the next save tries again
            files.pop(name)
            files.update({name: old._replace(ctime=0)} if old else {})
            return
        if status.ctime > self._began - (_TICK if status.ctime % 10**7 else _COARSE_TICK):
            files[name] = status._replace(ctime=0)
        folder.ids[name] = content
        self._refer(content, 1)
        after = Version(content, status.mode)
        self._step(path, before, after, status.ctime / 1e9, self.scope.is_by_sereno(status.mtime))

    def _content_of(self, path: str, status: Status, if_unread: int | None) -> int | None:
        file, note = f"{self.scope.vault}/{path}", counts_as_note(path, status.size)
        try:
            if self._room.could_take(status.size, note) and listing.is_on_disk(file, status):
                return self._read(file, status, note, if_unread)
        except FileNotFoundError:
            return None
        except OSError:
            pass  # `doctor` names it
        self._progress.size_done += status.size
        digest = contents.stand_in_digest(*status.identity)
        known = contents.find(self.store, digest)
        return if_unread or (known[0] if known else contents.add(self.store, digest, status.size, note))

    def _read(self, file: str, status: Status, note: bool, if_unread: int | None) -> int:
        """A small file is read once. A large one is read twice, and so never held."""
        held = list(self._chunks(file)) if status.size <= (MAX_NOTE_BYTES if note else contents.CHUNK) else None
        digest = contents.digest_of(self._chunks(file) if held is None else held)
        content, is_saved = contents.find(self.store, digest) or (0, False)
        if not content and if_unread and not contents.describe(self.store, if_unread)[2]:
            content = if_unread
        if is_saved:
            return content
        packed = None if held is None else list(map(contents.pack, held))
        if content:
            self._refer(content, 1)  # or making room might drop it
        fits = self._room.take(status.size if packed is None else sum(map(len, packed)), note)
        if content:
            self._refer(content, -1)
        content = content or contents.add(self.store, digest, status.size, note)
        if fits and packed is not None:
            contents.fill(self.store, content, digest, packed)
        elif fits:
            self._fill_from(file, status, content, digest)
        return content

    def _fill_from(self, file: str, status: Status, content: int, digest: bytes) -> None:
        self._progress.size_done -= status.size
        with suppress(OSError):
            contents.fill(self.store, content, digest, map(contents.pack, self._chunks(file, status.size)))
            if os.lstat(file).st_ctime_ns == status.ctime:
                return
        contents.leave_out(self.store, content)

    def _chunks(self, file: str, limit: float = float("inf")) -> Iterator[bytes]:
        for chunk in contents.chunks_of(file):
            if (limit := limit - len(chunk)) < 0:
                return
            self._progress.size_done += len(chunk)
            self.on_progress(self._progress)
            yield chunk

    def _save_folder(self, folder: _Folder) -> None:
        key, files = os.fsencode(folder.path), folder.files
        removed = folder.old_files.keys() - (files or {}).keys()
        at = self._last_change_in(folder.path) if removed or folder.was_there == (files is None) else 0
        for name in sorted(removed):
            before = Version(folder.ids[name], folder.old_files[name][0])
            if os.path.lexists(f"{self.scope.vault}/{folder.path}.{name}.icloud"):  # evicted, by an older macOS
                self._refer(before.content, -1)
            else:
                self._step(folder.path + name, before, None, at)
        if folder.path and folder.was_there == (files is None) and not self.scope.is_skipped(folder.path):
            self._step(folder.path, FOLDER if folder.was_there else None, None if files is None else FOLDER, at)
        if files is None:
            self.store.execute("delete from folders where path = ?", [key])
        else:
            ids = msgspec.msgpack.encode([folder.ids[name] for name in files])
            self.store.execute("replace into folders values (?, ?, ?)", [key, listing.encode(files), ids])

    def _step(self, path: str, before: Version | None, after: Version | None, at: float, own: bool = False) -> None:
        if self._keeps_steps and not steps.is_same(before, after):
            steps.add(self.store, Step(0, self._number, path, before, after, at, own))
        if before:
            self._refer(before.content, -1)

    def _refer(self, content: int, count: int) -> None:
        self.store.execute("update contents set files = files + ? where id = ?", [count, content])

    def _retry_left_out(self) -> None:
        """Room may have come free since, or a file may have become readable."""
        room = self._room = Room(self.store, self.max_size, self.home)
        smallest = "select min(size), is_note from contents where stored is null and files > 0 group by is_note"
        if not any(room.could_take(size, bool(note)) for size, note in self.store.execute(smallest).fetchall()):
            return
        for path, status, content in left_out(self.store):
            file, note = f"{self.scope.vault}/{path}", counts_as_note(path, status.size)
            with suppress(OSError):
                now = os.lstat(file)
                is_same = (now.st_ino, now.st_size, now.st_mtime_ns) == status.identity
                if is_same and not contents.describe(self.store, content)[2] and listing.is_on_disk(file, status):
                    next(contents.chunks_of(file), None)  # before anything gives way to it
                    if room.take(status.size, note):
                        digest = contents.digest_of(self._chunks(file))
                        self._fill_from(file, status._replace(ctime=now.st_ctime_ns), content, digest)

    def _last_change_in(self, folder: str) -> float:
        """Of the nearest folder that is still there."""
        with suppress(OSError):
            return os.lstat(f"{self.scope.vault}/{folder}").st_ctime
        return self._last_change_in(folder[: folder[:-1].rfind("/") + 1]) if folder else time.time()

    def _mode_of(self, path: str) -> int:
        with suppress(OSError):
            return os.lstat(f"{self.scope.vault}/{path}").st_mode
        return 0
