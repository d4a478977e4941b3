"""Follows the notes of the watched folders, and tells the history which are new or changed."""

import math
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched

from msgspec.structs import replace

from sereno.board.folders import is_note
from sereno.board.watch import Watch, usable
from sereno.home.watched import Arrival, Note, Trigger, Watched
from sereno.rules.duplicates import is_conflict_name
from sereno.system import disk
from sereno.text.escape import printable
from sereno.text.times import Now
from sereno.text.vocabulary import fold
from sereno.workspace.workspace import Workspace
lazy from sereno.changes.watched_writes import digest_on_disk

SWEEP_EVERY = 300.0

_MOMENT = 5.0  # an editor or git may take a note away for so long as it writes it anew
_IN_ONE_TRANSACTION = 2000
_READ = os.R_OK | os.X_OK

_Watching = dict[str, tuple[Trigger, Watch]]  # by key


class WatchedFolders:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.board, self.watched = workspace, workspace.board, Watched(workspace.history)
        self.folders: dict[str, str] = {}  # by their paths from the vault's root: where they truly are
        self._wanted: _Watching = {}  # the triggers that the history asks for
        self._listed: _Watching = {}  # those whose folders have had their first listing
        self._places: dict[str, tuple[str, str]] = {}  # by the folder as typed: its path, and where it truly is
        self._version: object = None  # of the history, when the triggers were read
        self._swept = -math.inf
        self._sum: int | None = None  # of what the last sweep found, unless a note has been looked at since
        self._unreadable: set[str] = set()
        self._has_news = False

    def refresh(self) -> None:
        """Learn which triggers there are, and where their folders are."""
        if (version := self.watched.database.version()) != self._version:
            self._version = version
            self._wanted, self._listed = (
                usable(records.all(), self.board) for records in (self.watched.triggers, self.watched.listed)
            )
        typed = {folder for _, watch in (*self._wanted.values(), *self._listed.values()) for folder in watch.folders}
        self._places = {
            name: known for name, known in self._places.items() if name in typed and os.path.isdir(known[1])
        }
        for name in typed - self._places.keys():
            if folder := self.workspace.vault.folder(name):
                self._places[name] = folder[len(self.board.vault) + 1 :], os.path.realpath(folder)
        self.folders = dict(self._places.values())

    def step(self, now: Now, heard: set[str] | None) -> bool:
        """Look at the paths that were heard of; or, given None, at everything. Returns whether a note now waits."""
        self._has_news = False
        if self._wanted != self._listed:
            self._sweep(now)
            self._list_anew()
        elif self._listed and (heard is None or now.awake - self._swept >= SWEEP_EVERY):
            self._sweep(now)
        elif self._listed and heard:
            self._look(sorted(heard), now.wall)
        return self._has_news

    def _look(self, places: list[str], now: float) -> None:
        """All the reading comes before any writing, which keeps the other services out of the history."""
        self._sum = None
        gone, different = self._compare(places, now)
        for paths in batched(sorted(gone), _IN_ONE_TRANSACTION, strict=False):
            with self.watched.database.transaction():
                for note in filter(None, map(self.watched.note, paths)):
                    self._went(note, now)
        for notes in batched(different, _IN_ONE_TRANSACTION, strict=False):
            with self.watched.database.transaction():
                # Every source first, since in a chain of renames one note takes the name that another has left.
                for note, source, owed in [(note, *self._take_source(note, now)) for note in notes]:
                    self._met(note, source, owed, now)

    def _compare(self, places: list[str], now: float) -> tuple[set[str], list[Note]]:
        """The paths whose notes have gone, and the notes that are not as they were."""
        watches = {watch for _, watch in (*self._wanted.values(), *self._listed.values())}
        gone: set[str] = set()
        replaced: dict[tuple[int, ...], str] = {}  # paths, by the version that they had
        different: dict[str, Note] = {}
        for place in places:
            self._unreadable = {each for each in self._unreadable if not os.access(self.board.absolute(each), _READ)}
            known = self.watched.versions_in(place)
            for path, status in self._notes_in(place):
                version = known.pop(path, None)
                if version == (_inode(status), status.st_size, status.st_mtime_ns):
                    continue
                if version or (any(watch.matches(path) for watch in watches) and not self._is_conflict_copy(path)):
                    different[path] = self._read(path, status, now)
                    replaced |= {version: path} if version else {}
            gone |= {path for path in known if not any(_is_within(path, folder) for folder in self._unreadable)}
        # A note may have been renamed, and its name given to another.
        gone |= {replaced[note.version] for note in different.values() if note.version in replaced}
        old_names = set(replaced.values())
        return gone, sorted(different.values(), key=lambda note: note.path in old_names)

    def _sweep(self, now: Now) -> None:
        """One sum says that nothing has changed, without a row being read."""
        self._unreadable, self._places = set(), {}
        self.refresh()
        found = sum(hash((path, each.st_ino, each.st_size, each.st_mtime_ns)) for path, each in self._notes_in(""))
        if found != self._sum or self._wanted != self._listed:
            self._look([""], now.wall)
        self._sum = found
        self._swept = now.awake
        folders = (printable(folder) for folder in self._unreadable if not folder.endswith("lost+found"))
        if self.watched.unreadable.become(dict.fromkeys(folders, True)):
            self.workspace.home.ring("watchdog")

    def _notes_in(self, place: str) -> Iterator[tuple[str, os.stat_result]]:
        """At a path or below it, as far as that lies in a watched folder."""
        inner = [folder for folder in self.folders if _is_within(folder, place)]
        starts = [place] if any(_is_within(place, folder) for folder in self.folders) else inner
        # The walk follows no link, so a folder that is reached through one is entered by itself.
        linked = [folder for folder in inner if self.folders[folder] != self.board.absolute(folder).rstrip("/")]
        outermost = [one for one in starts if not any(one != other and _is_within(one, other) for other in starts)]
        for start in {*filter(self._is_reached_by_walk, outermost), *linked}:
            if start in self.folders or _is_real_folder(self.board.absolute(start)):
                yield from self._walk(start)
            elif is_note(start.rpartition("/")[2]):
                with suppress(OSError):
                    if stat.S_ISREG((status := os.lstat(self.board.absolute(start))).st_mode):
                        yield start, status

    def _is_reached_by_walk(self, path: str) -> bool:
        """The system also tells of what lies behind a link inside a watched folder, which no sweep would find."""
        parent = os.path.dirname(path)
        return path in self.folders or any(
            os.path.realpath(self.board.absolute(parent)) == os.path.normpath(f"{real}/{parent[len(folder) :]}")
            for folder, real in self.folders.items()
            if _is_within(path, folder)
        )

    def _walk(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        prefix = folder and folder + "/"
        for path, entry in disk.files_under(self.board.absolute(folder), prefix, self.board.name, self._unreadable):
            if is_note(entry.name) and entry.is_file(follow_symlinks=False):
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                except PermissionError:
                    self._unreadable.add(os.path.dirname(path))
                    continue
                yield path, status

    def _is_conflict_copy(self, path: str) -> bool:
        folder, name = os.path.split(self.board.absolute(path))
        return is_conflict_name(fold(name[:-3]), lambda original: f"{original}.md" in map(fold, os.listdir(folder)))

    def _read(self, path: str, status: os.stat_result, now: float) -> Note:
        saved, digest = now - max(0.0, time.time() - status.st_ctime), digest_on_disk(self.board.absolute(path))
        return Note(path, _inode(status), status.st_size, status.st_mtime_ns, digest, status.st_ctime, saved)

    def _went(self, note: Note, now: float) -> None:
        """Sync may bring a renamed note's new name before it takes the old one away."""
        twins = self.watched.waiting_twins(note) if note.digest and note.size else []
        renamed = [each for each in twins if each.path == twins[0].path]
        still_owed = {each.trigger for each in self.watched.waiting_at(note.path)}
        for arrival in renamed:
            if arrival.trigger in still_owed:  # once, under its new name
                self.watched.drop(replace(arrival, path=note.path))
            elif arrival.trigger in self._watchers_of(note.path):
                self.watched.drop(arrival)
        self.watched.save_note(replace(note, gone=now, moved=bool(renamed)))

    def _met(self, note: Note, source: Note | None, owed: list[Arrival], now: float) -> None:
        """`source` is what it was renamed from, and `owed` what waited for it there."""
        before = self.watched.note(note.path)
        if before and before.gone is None and before.digest != note.digest and self.watched.waiting_twins(before):
            self._went(before, now)  # sync has renamed it, and the name is now another note's
            before = self.watched.note(note.path)
        if before and before.gone is None:
            self._saved_again(before, note)
            return
        back = before if before and _has_come_back(before, note, now) else None
        for stale in self.watched.waiting_at(note.path) if back is None else ():
            self.watched.drop(stale)
        for arrival in owed:
            self._has_news |= self.watched.add(replace(arrival, path=note.path))
        knowing = {key for former in (source, back) if former for key in self._watchers_of(former.path)}
        for key in self._watchers_of(note.path).keys() - knowing:
            self._arrive(note, key, is_new=True)
        if back and not source:
            self._saved_again(back, note)
        else:
            self.watched.save_note(note)

    def _saved_again(self, before: Note, note: Note) -> None:
        is_edited = bool(before.digest and note.digest and before.digest != note.digest)
        for key, trigger in self._watchers_of(note.path).items() if is_edited else ():
            if trigger.counts_changes:
                self._arrive(note, key, is_new=False)
        # It may have been waiting for its first words, or to come back.
        self._has_news |= bool((before.gone or not before.size) and self.watched.waiting_at(note.path))
        unedited = replace(note, digest=note.digest or before.digest, written=before.written, saved=before.saved)
        self.watched.save_note(note if is_edited else unedited)

    def _source_of(self, note: Note, now: float) -> Note | None:
        """The note that has gone, of which this is the new name."""
        others = (each for each in self.watched.gone_with(note.digest) if each.path != note.path)
        for each in sorted(others, key=lambda each: each.version != note.version):
            is_recent = each.mtime == note.mtime or now - (each.gone or 0) < _MOMENT
            if each.version == note.version or (note.size and note.digest and is_recent):
                return each
        return None

    def _take_source(self, note: Note, now: float) -> tuple[Note | None, list[Arrival]]:
        """What waits goes with a note, also into a folder that its trigger has only now been told to watch."""
        before = self.watched.note(note.path)
        if (before and before.gone is None) or (source := self._source_of(note, now)) is None:
            return None, []
        watchers = {key for key, (_, watch) in self._wanted.items() if watch.matches(note.path)}
        self.watched.save_note(replace(source, moved=True))
        self.watched.move_writes(source.path, note.path)
        owed = [arrival for arrival in self.watched.waiting_at(source.path) if arrival.trigger in watchers]
        for arrival in owed:
            self.watched.drop(arrival)
        return source, owed

    def _arrive(self, note: Note, key: str, *, is_new: bool) -> None:
        self._has_news |= self.watched.add(Arrival(note.path, key, is_new, note.written, note.saved))

    def _watchers_of(self, path: str) -> dict[str, Trigger]:
        return {key: trigger for key, (trigger, watch) in self._listed.items() if watch.matches(path)}

    def _list_anew(self) -> None:
        """For triggers that are new, changed or gone. The notes have just been looked at."""
        watches = {watch for _, watch in self._wanted.values()}
        unwatched = [path for path in self.watched.versions_in("") if not any(w.matches(path) for w in watches)]
        with self.watched.database.transaction():
            for path in unwatched:
                self.watched.forget_note(path)
            for key, (trigger, watch) in self._wanted.items():
                if key not in self._listed or self._listed[key][0].since != trigger.since:
                    self._begin(key, trigger, watch)
            self.watched.listed.become({key: trigger for key, (trigger, _) in self._wanted.items()})
        self._listed = self._wanted

    def _begin(self, key: str, trigger: Trigger, watch: Watch) -> None:
        """What came between the trigger's last save and this first listing is new."""
        for arrival, _ in self.watched.waiting(key):
            if not watch.matches(arrival.path):
                self.watched.drop(arrival)
        for note in self.watched.saved_after(trigger.since):
            if watch.matches(note.path) and key not in self._watchers_of(note.path):
                self._arrive(note, key, is_new=True)


def _has_come_back(before: Note, note: Note, now: float) -> bool:
    """A name that its note has left for another is free for a new one, as `Untitled` is."""
    is_same_text = not (before.digest and note.digest) or before.digest == note.digest
    is_rewritten = note.size > 0 and (is_same_text or now - (before.gone or 0) < _MOMENT)
    return before.version == note.version or (is_rewritten and not before.moved)


def _is_within(path: str, folder: str) -> bool:
    return not folder or (path + "/").startswith(folder + "/")


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _inode(status: os.stat_result) -> int:
    """As SQLite can hold it."""
    return status.st_ino & (2**63 - 1)
