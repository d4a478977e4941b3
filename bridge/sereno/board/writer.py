"""Every write to the board and every move on it. Nothing here replaces a file or loses a save."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from sereno.board import card as cards
from sereno.board.card import OWN_WRITE, Card, signature_of
from sereno.board.folders import Board
from sereno.board.write_limit import WriteLimit
from sereno.errors import BoardUnavailable, Flawed, SerenoError
from sereno.notes import body, files, header
from sereno.notes.body import SERENO, LogLine
from sereno.notes.edit import Edit, apply
from sereno.system import disk
from sereno.text import times
from sereno.text.catalogue import flaws, log_lines, names, troubles
from sereno.text.escape import clipped, file_name, numbered, one_line
from sereno.text.message import Text, worded
from sereno.text.vocabulary import Column, Field, Folder

TIMEOUT = 10.0
MAX_LINE = 4000
LONGEST_CARD = files.MAX_CARD_BYTES - 256 * 1024  # past this, its oldest log lines move to a note of their own


def conflict_name(path: str, moment: float) -> str:
    """For a copy beside a file. On the board, a note of such a name is held and reported."""
    folder, name = os.path.split(path)
    stem, suffix = os.path.splitext(name)
    while len(os.fsencode(stem + suffix)) > 200 and stem:  # a name has 255 bytes at most
        stem = stem[:-1]
    when = time.strftime("%Y-%m-%d %H%M%S", time.localtime(moment))
    return os.path.join(folder, f"{stem} (Sereno's conflicted copy {when}){suffix}")


class BoardWriter:
    def __init__(self, board: Board, redact: Callable[[str], str], clock: Callable[[], float] = time.time) -> None:
        self.board, self.redact, self.clock = board, redact, clock
        self.language = board.language
        self.touched: set[str] = set()
        self.limit: WriteLimit | None = None  # set by a process that writes of its own accord
        self.announce: Callable[[set[str]], None] = lambda _paths: None  # what was written, as the lock is given up
        self._written: set[str] = set()
        self._spare = f"{board.root}/{disk.SCRATCH}.tmp"
        self._locked = False

    def tidy(self, text: Text) -> str:
        """In the board's language, on one line, and with no secret."""
        return clipped(one_line(self.redact(worded(text, self.language))), MAX_LINE)

    def line(self, text: Text, who: str = SERENO) -> LogLine:
        return LogLine(self.clock(), who, self.tidy(text))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock is on the board's folder itself: it leaves no file to sync, and dies with its holder."""
        if self._locked:
            yield
            return
        with disk.opened(self.board.root) as descriptor:
            if not disk.lock(descriptor, TIMEOUT):
                raise BoardUnavailable(troubles.BOARD_LOCKED(span=times.span(TIMEOUT)))
            self._locked = True
            try:
                yield
            finally:
                self._locked = False
                written, self._written = self._written, set()
                if written:
                    self.announce(written)

    def reread(self, card: Card) -> Card:
        self.touched.add(card.path)
        self._await_writers(self.board.absolute(card.path))
        return cards.load(self.board.vault, card.path, card.column)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.board.absolute(path))

    def is_current(self, card: Card) -> bool:
        with suppress(FileNotFoundError):
            if signature_of(os.lstat(self.board.absolute(card.path))) == card.signature:
                return True
        self.touched.add(card.path)
        return False

    def write(self, card: Card, edit: Edit) -> Card:
        """Apply an edit to the card as it is now on disk. The first write gives it its id."""

        def change(text: str) -> str:
            found = cards.parse(card.path, card.column, card.signature, text.encode())
            if found.flaw:
                raise Flawed(found.flaw.line, found.flaw.cause)
            identity = {} if found.id else {Field.ID: card.id or cards.new_id()}
            return apply(text, replace(edit, fields={**identity, **edit.fields}), self.language)

        with self.locked():
            if self.limit:
                self.limit.check(card)
            if card.size > LONGEST_CARD:
                self._shorten_log(card)
            self.rewrite(card.path, change)
            written = self.reread(card)
            if self.limit:
                self.limit.count(card, written, self.clock())
            return written

    def rehearse(self, card: Card, edit: Edit) -> None:
        """Raise now what `write` would raise for this text, before the card has been moved."""
        if self.limit:
            self.limit.check(card)
        apply(files.read_text(self.board.absolute(card.path)), edit, self.language)

    def _shorten_log(self, card: Card) -> None:
        """The note comes first, so that a crash in between leaves the lines twice and not never."""

        def split(text: str) -> tuple[str, str]:
            return body.split_off_oldest(text, header.read(text).body, files.MAX_BYTES // 2)

        oldest = split(files.read_text(self.board.absolute(card.path)))[1]
        if not oldest:
            return
        name = names.OLD_LOG_NOTE(title=file_name(card.title), day=times.day(self.clock())).worded(self.language)
        note = self.create(f"{self.board.folder(Folder.REPORTS)}/{name}.md", oldest)
        edit = Edit(lines=[self.line(log_lines.LOG_MOVED(note=note.rpartition("/")[2][:-3]))])

        def change(text: str) -> str:
            kept, taken = split(text)
            return apply(kept if taken == oldest else text, edit, self.language)

        self.rewrite(card.path, change)

    def destination(self, card: Card, column: Column) -> str:
        return f"{self.board.folder(column)}/{self.board.within_column(card.path)}"

    def move(self, card: Card, column: Column) -> Card:
        """Raises FileNotFoundError if somebody else moved the card first. Subfolders go with it."""
        if card.column is column:
            return card
        source = self.board.absolute(card.path)
        with self.locked():
            self._note_written(card.path)
            path = self._place(source, self.destination(card, column))
            disk.sync(os.path.dirname(source))
            if card.column is Column.RUNNING and "/" in self.board.within_column(card.path):
                with suppress(OSError):
                    os.rmdir(os.path.dirname(source))
            return self.reread(replace(card, path=path, column=column))

    def archive(self, card: Card, month: str) -> str:
        """Returns its new path."""
        with self.locked():
            self._note_written(card.path)
            return self._place(self.board.absolute(card.path), self.archive_path(card, month))

    def archive_path(self, card: Card, month: str) -> str:
        return f"{self.board.folder(Folder.ARCHIVE)}/{month}/{self.board.within_column(card.path)}"

    def create(self, path: str, text: str) -> str:
        """Make a file, whole or not at all. Returns its path, which has a suffix if the name was taken."""
        with self.locked():
            self._prepare(text.encode(), None)
            disk.sync(self._spare)
            return self._place(self._spare, path)

    def rewrite(self, path: str, change: Callable[[str], str]) -> None:
        """Swap in `change(text)`. If somebody saves meanwhile, start again from their text."""
        self._rewrite(path, lambda data: files.decode(change(files.decode(data)).encode()).encode(), own=True)

    def rewrite_any_note(self, path: str, change: Callable[[str], str]) -> None:
        """The same for a note anywhere in the vault, whose odd bytes are kept. It looks like anybody's save."""

        def on_bytes(data: bytes) -> bytes:
            if len(data) > files.MAX_NOTE_BYTES:
                raise Flawed(0, flaws.TOO_LARGE)
            return files.losslessly_encoded(change(files.losslessly_decoded(data)))

        self._rewrite(path, on_bytes, own=False)

    def _rewrite(self, path: str, change: Callable[[bytes], bytes], *, own: bool) -> None:
        target = self.board.absolute(path)
        disk.prepare_to_swap()
        with self.locked():
            self._note_written(path)
            for attempt, _ in enumerate(disk.polling(TIMEOUT)):
                self._await_writers(target)
                before, status = files.read_bytes(target, files.MAX_NOTE_BYTES)
                try:
                    after = change(before)
                except Flawed:
                    if self._unchanged(target, status):
                        raise
                    continue  # read in the middle of a save
                self._prepare(after, status, own=own)
                if attempt < 5:  # against a steady stream of saves, a sync here would never fit between two
                    disk.sync(self._spare)
                if self._unchanged(target, status) and self._swap(path, before, after):
                    if attempt >= 5:
                        disk.sync(target)
                    disk.sync(os.path.dirname(target))
                    return
            os.unlink(self._spare)
        raise SerenoError(troubles.BEING_WRITTEN(path=path))

    def _unchanged(self, target: str, status: os.stat_result) -> bool:
        return not disk.being_written(target) and signature_of(os.lstat(target)) == signature_of(status)

    def _swap(self, path: str, before: bytes, after: bytes) -> bool:
        copy = conflict_name(path, time.time())
        places = self._spare, self.board.absolute(path), self.board.absolute(copy)
        disk.exchange(*places)
        swapped = self._displaced() == before
        if not swapped:
            disk.exchange(*places)
            if self._displaced() != after:  # a second save landed on our text while the first was put back
                self._place(self._spare, copy)
                return False
        os.unlink(self._spare)
        return swapped

    def _displaced(self) -> bytes | None:
        """What the spare holds once everybody who had it open has finished; None if they never do."""
        return files.read_bytes(self._spare, files.MAX_NOTE_BYTES)[0] if self._await_writers(self._spare) else None

    def _await_writers(self, path: str) -> bool:
        return disk.wait_until(lambda: not disk.being_written(path), 1.0, 0.0002)

    def _prepare(self, data: bytes, like: os.stat_result | None, *, own: bool = True) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._spare)
        with open(self._spare, "xb") as file:
            if like:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), like.st_uid, like.st_gid)
                    os.fchmod(file.fileno(), stat.S_IMODE(like.st_mode))
            file.write(data)
        if own:
            mtime = (time.time_ns() // 1_000_000 - 1) * 1_000_000 + OWN_WRITE
            os.utime(self._spare, ns=(mtime, mtime))

    def _place(self, source: str, path: str) -> str:
        folder = os.path.dirname(self.board.absolute(path))
        os.makedirs(folder, exist_ok=True)
        stem, suffix = os.path.splitext(path)
        for name in numbered(stem):
            with suppress(FileExistsError):
                disk.move(source, self.board.absolute(path := name + suffix))
                break
        disk.sync(folder)
        self._note_written(path)
        return path

    def _note_written(self, path: str) -> None:
        self.touched.add(path)
        self._written.add(path)
