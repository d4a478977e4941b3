"""Takes one change back on disk. Nothing is lost by it, and it can be repeated after a kill at any point."""

import errno
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from enum import StrEnum

from msgspec import Struct

from sereno.board.writer import BoardWriter, conflict_name
from sereno.changes import text
from sereno.changes.change import Change, How
from sereno.changes.intents import Intents
from sereno.changes.trash import NoTrash, free_place, move_to_trash
from sereno.errors import cause_of
from sereno.store import contents
from sereno.store.contents import ContentLost
from sereno.store.database import Store
from sereno.store.steps import Version
from sereno.system import disk
from sereno.text.catalogue import changes as words
from sereno.text.escape import printable
from sereno.text.message import Text


class Undone(StrEnum):
    RESTORED = "restored"
    MERGED = "merged"  # with what was edited since
    CONFLICT = "conflict"  # left alone
    FAILED = "failed"  # it may be tried again


class Outcome(Struct, frozen=True):
    result: Undone
    detail: Text = ""


class _Content(Struct, frozen=True):
    """A file as it is on disk, in the store, or merged."""

    digest: bytes
    mode: int
    saved: int = 0  # its content in the store
    text: bytes | None = None


class _Conflict(Exception):
    """What was edited since cannot be merged."""


class _SavedMeanwhile(Exception):
    """Somebody has written the file since it was read."""


def in_order(changes: Sequence[Change]) -> list[Change]:
    """What a run made goes first, the deepest first, since it may stand where something is to come back."""
    made = sorted((each for each in changes if each.how is How.CREATED), key=lambda each: each.path, reverse=True)
    moved = [each for each in changes if each.how is How.MOVED]
    emptied_by_now = [each for each in made if each.is_folder]
    return [*made, *moved, *emptied_by_now, *(each for each in changes if each.how in (How.REMOVED, How.MODIFIED))]


class Restorer:
    def __init__(self, store: Store, writer: BoardWriter, intents: Intents) -> None:
        self.store, self.writer, self.vault, self.intents = store, writer, writer.board.vault, intents

    def undo(self, change: Change) -> Outcome:
        on_board = change.path.startswith(self.writer.board.name + "/")
        try:
            with self.writer.locked() if on_board else nullcontext():
                for _ in range(5):
                    with suppress(_SavedMeanwhile):
                        return self._undo_folder(change) if change.is_folder else self._undo_file(change)
            return Outcome(Undone.FAILED, words.KEEPS_CHANGING)
        except (ContentLost, NoTrash) as error:
            return Outcome(Undone.FAILED, error.text)
        except OSError as error:
            return Outcome(Undone.FAILED, cause_of(error))

    def _undo_folder(self, change: Change) -> Outcome:
        parent, _, name = change.path[:-1].rpartition("/")
        with suppress(OSError), disk.entered(self.vault, parent, make=change.old is not None) as folder:
            (os.mkdir if change.old else os.rmdir)(name, dir_fd=folder)  # one that holds anything stays
        return Outcome(Undone.RESTORED)

    def _undo_file(self, change: Change) -> Outcome:
        path = self._where_now(change.origin)
        if change.moved_from and (conflict := self._move_back(change, path)):
            return conflict
        if not change.edits:
            return Outcome(Undone.RESTORED)
        status = self._status(path)
        is_in_the_way = status and not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode))
        if is_in_the_way or (change.how is How.REMOVED and not self._can_be_folder(os.path.dirname(path))):
            return self._conflict(change, path, words.PLACE_TAKEN(path=printable(path)))
        now, old = self._on_disk(path, status, change) if status else None, self._saved(change.old)
        if _is_same(now, old):
            return Outcome(Undone.RESTORED)
        if self._was_replaced(change, now):
            return Outcome(Undone.MERGED)
        try:
            wanted = self._without(change, now)
        except _Conflict:
            return self._conflict(change, path, words.EDITED_SINCE if status else words.GONE_SINCE)
        if not _is_same(now, wanted):
            self._replace(
                path, status, wanted, lambda draft: self.intents.note(change, "replace", f"{_mark_of(now)}_{draft}")
            )
        return Outcome(Undone.RESTORED if _is_same(wanted, old) else Undone.MERGED)

    def _was_replaced(self, change: Change, now: _Content | None) -> bool:
        """By an undo that was then killed: the file is no longer as it was, and the draft has left its place."""
        if (mark := self.intents.noted(change, "replace")) is None or mark.count("_") != 2:
            return False
        before, inode, draft = mark.split("_")
        status = self._status(os.fsdecode(bytes.fromhex(draft)))
        return before != _mark_of(now) and not (status and status.st_ino == int(inode))

    def _is_what_was_moved(self, change: Change, status: os.stat_result) -> bool:
        """Whether it is that file, and not a new one of its name. What is too large to compare is taken to be."""
        left = change.claims[-1].step.after
        if stat.S_ISDIR(status.st_mode) or left is None:
            return False
        earlier = contents.read_small(self.store, left.content, text.MAX_TEXT)
        if earlier is None or status.st_size > 8 * text.MAX_TEXT:
            return True
        return text.is_related(earlier, b"".join(contents.chunks_of(f"{self.vault}/{change.path}")))

    def _move_back(self, change: Change, origin: str) -> Outcome | None:
        """Returns the conflict, if there is one."""
        if (moved := self._status(change.path)) and self._is_what_was_moved(change, moved):
            try:
                self.intents.note(change, "move", "there")
                disk.move_within(self.vault, change.path, origin)
            except FileExistsError, NotADirectoryError:
                return self._conflict(change, change.path, words.PLACE_TAKEN(path=printable(origin)), needs_copy=False)
            return None
        status, first = self._status(origin), self._saved(change.claims[0].step.before)
        is_back = (  # or else it is another file of that name
            status is not None
            and not stat.S_ISDIR(status.st_mode)
            and (self.intents.noted(change, "move") or _is_same(self._on_disk(origin, status, change), first))
        )
        return None if is_back else self._conflict(change, origin, words.EDITED_SINCE if moved else words.GONE_SINCE)

    def _without(self, change: Change, content: _Content | None) -> _Content | None:
        """With the change's edits taken out, the last first. Raises _Conflict."""
        for before, after in reversed(change.edits):
            if _is_same(content, self._saved(after)) or _is_same(content, self._saved(before)):
                content = self._saved(before)
            else:
                content = self._merged(content, before, after)
        return content

    def _where_now(self, path: str) -> str:
        """A card may have changed its column."""
        board = self.writer.board
        if board.column_of(path) and not self._status(path):
            others = (f"{folder}/{board.within_column(path)}" for folder in board.columns())
            return next(filter(self._status, others), path)
        return path

    def _status(self, path: str) -> os.stat_result | None:
        folder, _, name = path.rpartition("/")
        with suppress(FileNotFoundError, NotADirectoryError), disk.entered(self.vault, folder) as descriptor:
            return os.lstat(name, dir_fd=descriptor)
        return None

    def _on_disk(self, path: str, status: os.stat_result, change: Change) -> _Content:
        digest = contents.stand_in_digest(status.st_ino, status.st_size, status.st_mtime_ns)
        versions = (each for claim in change.claims for each in (claim.step.before, claim.step.after))
        if any(each and each.digest == digest for each in map(self._saved, versions)):
            return _Content(digest, status.st_mode)
        chunks = contents.chunks_of(f"{self.vault}/{path}")
        if status.st_size > text.MAX_TEXT or stat.S_ISLNK(status.st_mode):
            return _Content(contents.digest_of(chunks), status.st_mode)
        data = b"".join(chunks)
        return _Content(contents.digest_of([data]), status.st_mode, text=None if b"\0" in data else data)

    def _saved(self, version: Version | None) -> _Content | None:
        if version is None:
            return None
        return _Content(contents.describe(self.store, version.content)[0], version.mode, version.content)

    def _merged(self, ours: _Content | None, before: Version | None, after: Version | None) -> _Content:
        if not (ours and before and after):
            raise _Conflict
        mine = text.text_of(self.store, Version(ours.saved, ours.mode)) if ours.saved else ours.text
        base, theirs = text.text_of(self.store, after), text.text_of(self.store, before)
        result = None if mine is None or base is None or theirs is None else text.merged(base, mine, theirs)
        if result is None:
            raise _Conflict
        return _Content(contents.digest_of([result]), ours.mode, text=result)

    def _conflict(self, change: Change, path: str, cause: Text, *, needs_copy: bool = True) -> Outcome:
        """The file is left alone, and its old version put beside it."""
        versions = (each for claim in change.claims for each in [claim.step.before] if each)
        old = self._saved(next(versions, None))
        if old is None or not (change.edits or needs_copy):
            return Outcome(Undone.CONFLICT, cause)
        copy = conflict_name(path, change.claims[0].step.at)
        while not self._can_be_folder(os.path.dirname(copy)):  # a file stands where its folder was
            copy = os.path.join(os.path.dirname(os.path.dirname(copy)), os.path.basename(copy))
        while (status := self._status(copy)) and not _is_same(self._on_disk(copy, status, change), old):
            copy = "{} 2{}".format(*os.path.splitext(copy))
        if status is None:
            self._replace(copy, None, old, lambda _: None)
        return Outcome(Undone.CONFLICT, words.OLD_ONE_BESIDE(cause=cause, path=printable(copy)))

    def _can_be_folder(self, folder: str) -> bool:
        try:
            with suppress(FileNotFoundError), disk.entered(self.vault, folder):
                pass
        except NotADirectoryError:
            return False
        return True

    def _replace(
        self, path: str, status: os.stat_result | None, wanted: _Content | None, announce: Callable[[str], None]
    ) -> None:
        """The new file is written in `.trash`, so that one swap puts it in place and the old one there."""
        if wanted is None:
            move_to_trash(self.vault, path)
            return
        draft = free_place(self.vault, path)
        self._write(draft, wanted)
        try:
            now = self._status(path)
            if (now and (now.st_ino, now.st_ctime_ns, now.st_size)) != (
                status and (status.st_ino, status.st_ctime_ns, status.st_size)
            ):
                raise _SavedMeanwhile
            announce(f"{os.lstat(f'{self.vault}/{draft}').st_ino}_{os.fsencode(draft).hex()}")
            if status is None:
                disk.move_within(self.vault, draft, path)
        except OSError, _SavedMeanwhile:
            os.unlink(f"{self.vault}/{draft}")
            raise
        finally:
            _remove_empty_folders(self.vault, draft)
        if status:
            aside = free_place(self.vault, path)
            disk.exchange(*(f"{self.vault}/{each}" for each in (draft, path, aside)))

    def _write(self, path: str, content: _Content) -> None:
        chunks = contents.read(self.store, content.saved) if content.saved else [content.text or b""]
        folder, _, name = path.rpartition("/")
        if content.saved and contents.describe(self.store, content.saved)[1] > disk.free_space(self.vault):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with disk.entered(self.vault, folder, make=True) as descriptor:
            if stat.S_ISLNK(content.mode):
                os.symlink(b"".join(chunks), name, dir_fd=descriptor)
                return
            with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=descriptor), "wb", 0) as file:
                try:
                    for chunk in chunks:
                        while chunk:
                            chunk = chunk[file.write(chunk) :]
                    with suppress(PermissionError):
                        os.fchmod(file.fileno(), stat.S_IMODE(content.mode))
                    os.fsync(file.fileno())
                except OSError, ContentLost:
                    os.unlink(name, dir_fd=descriptor)
                    raise


def _mark_of(content: _Content | None) -> str:
    return content.digest.hex() if content else "absent"


def _is_same(one: _Content | None, other: _Content | None) -> bool:
    if one is None or other is None:
        return one is other
    return (one.digest, stat.S_ISLNK(one.mode)) == (other.digest, stat.S_ISLNK(other.mode))


def _remove_empty_folders(vault: str, draft: str) -> None:
    with suppress(OSError):
        while "/" in (draft := os.path.dirname(draft)):
            os.rmdir(f"{vault}/{draft}")
