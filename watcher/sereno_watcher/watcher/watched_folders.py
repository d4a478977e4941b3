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
from sereno.board.watch import BadWatch, Watch, parse_watch
from sereno.home.watched import Arrival, Note, Trigger, Watched
from sereno.rules.duplicates import is_conflict_name
from sereno.system import disk
from sereno.text.times import Now
from sereno.text.vocabulary import fold
from sereno.workspace.workspace import Workspace
lazy from sereno.changes.watched_writes import digest_on_disk

SWEEP_EVERY = 300.0

_MOMENT = 5.0  # an editor or git may take a note away for so long as it writes it anew
_IN_ONE_TRANSACTION = 2000

_Watching = dict[str, tuple[Trigger, Watch]]  # by key


class WatchedFolders:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.board, self.watched = workspace, workspace.board, Watched(workspace.history)
        self.folders: dict[str, str] = {}  # by their paths from the vault's root: where they truly are
        self._wanted: _Watching = {}
        self._listed: _Watching = {}
        self._swept = -math.inf
        self._has_news = False

    def refresh(self) -> None:
        """Learn which triggers there are, and where their folders are."""
        self._wanted, self._listed = self._parsed(self.watched.triggers.all()), self._parsed(self.watched.listed.all())
        typed = {folder for _, watch in (*self._wanted.values(), *self._listed.values()) for folder in watch.folders}
        found = filter(None, map(self.workspace.vault.folder, typed))
        self.folders = {folder[len(self.board.vault) + 1 :]: os.path.realpath(folder) for folder in found}

    def step(self, now: Now, heard: set[str] | None) -> bool:
        """Look at the paths that were heard of; or, given None, at everything. Returns whether a note now waits."""
        self._has_news = False
        if self._wanted != self._listed:
            self._look([""], now.wall)
            self._list_anew()
        elif self._listed and (heard is None or now.awake - self._swept >= SWEEP_EVERY):
            self._look([""], now.wall)
            self._swept = now.awake
        elif self._listed and heard:
            self._look(sorted(heard), now.wall)
        return self._has_news

    def _parsed(self, triggers: dict[str, Trigger]) -> _Watching:
        found = {}
        for key, trigger in triggers.items():
            with suppress(BadWatch):  # the board has been moved into it, and the trigger has an alert
                found[key] = trigger, parse_watch(trigger.watch, self.board.vault, self.board.name)
        return found

    def _look(self, places: list[str], now: float) -> None:
        """All the reading comes before any writing, which keeps the other services out of the history."""
        watches = {watch for _, watch in (*self._wanted.values(), *self._listed.values())}
        gone: set[str] = set()
        different: dict[str, Note] = {}
        for place in places:
            known = self.watched.versions_in(place)
            for path, status in self._notes_in(place):
                version = known.pop(path, None)
                if version == (_inode(status), status.st_size, status.st_mtime_ns):
                    continue
                if version or (any(watch.matches(path) for watch in watches) and not self._is_conflict_copy(path)):
                    different[path] = self._read(path, status, now)
            gone |= known.keys()
        for paths in batched(sorted(gone), _IN_ONE_TRANSACTION, strict=False):
            with self.watched.database.transaction():
                for note in filter(None, map(self.watched.note, paths)):
                    self._went(note, now)
        for notes in batched(different.values(), _IN_ONE_TRANSACTION, strict=False):
            with self.watched.database.transaction():
                for note in notes:
                    self._met(note, now)

    def _notes_in(self, place: str) -> Iterator[tuple[str, os.stat_result]]:
        """At a path or below it, as far as that lies in a watched folder."""
        inner = [folder for folder in self.folders if _is_within(folder, place)]
        starts = [place] if any(_is_within(place, folder) for folder in self.folders) else inner
        # The walk follows no link, so a folder that is reached through one is entered by itself.
        linked = [folder for folder in inner if self.folders[folder] != self.board.absolute(folder).rstrip("/")]
        outermost = [one for one in starts if not any(one != other and _is_within(one, other) for other in starts)]
        for start in {*outermost, *linked}:
            if start in self.folders or _is_real_folder(self.board.absolute(start)):
                yield from self._walk(start)
            elif is_note(start.rpartition("/")[2]):
                with suppress(FileNotFoundError, NotADirectoryError):
                    if stat.S_ISREG((status := os.lstat(self.board.absolute(start))).st_mode):
                        yield start, status

    def _walk(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        for path, entry in disk.files_under(self.board.absolute(folder), folder and folder + "/", self.board.name):
            if is_note(entry.name) and entry.is_file(follow_symlinks=False):
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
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
            if arrival.trigger in self._watchers_of(note.path) and arrival.trigger not in still_owed:
                self.watched.drop(arrival)
        self.watched.save_note(replace(note, gone=now, moved=bool(renamed)))

    def _met(self, note: Note, now: float) -> None:
        before, watchers = self.watched.note(note.path), self._watchers_of(note.path)
        is_changed = bool(before and before.digest and note.digest and before.digest != note.digest)
        is_same_note = before and (before.gone is None or not is_changed or now - before.gone < _MOMENT)
        former = [note.path] if is_same_note else []
        if (before is None or before.gone) and (source := self._source_of(note, now)):
            former.append(source.path)
            self._follow_rename(source, note, watchers)
        knowing = {key for path in former for key in self._watchers_of(path)}
        for key, trigger in watchers.items():
            if key not in knowing or (is_changed and trigger.counts_changes and former == [note.path]):
                self._arrive(note, key, is_new=key not in knowing)
        # It may have been waiting for its first words, or to come back.
        self._has_news |= bool(before and (before.gone or not before.size) and self.watched.waiting_at(note.path))
        if before and before.gone is None and not is_changed:
            note = replace(note, digest=note.digest or before.digest, written=before.written, saved=before.saved)
        self.watched.save_note(note)

    def _source_of(self, note: Note, now: float) -> Note | None:
        """The note that has gone, of which this is the new name."""
        others = (each for each in self.watched.gone_with(note.digest) if each.path != note.path)
        for each in sorted(others, key=lambda each: each.version != note.version):
            is_recent = each.mtime == note.mtime or now - (each.gone or 0) < _MOMENT
            if each.version == note.version or (note.size and note.digest and is_recent):
                return each
        return None

    def _follow_rename(self, source: Note, note: Note, watchers: dict[str, Trigger]) -> None:
        self.watched.save_note(replace(source, moved=True))
        self.watched.move_writes(source.path, note.path)
        for arrival in self.watched.waiting_at(source.path):
            if arrival.trigger in watchers:
                self.watched.drop(arrival)
                self._has_news |= self.watched.add(replace(arrival, path=note.path))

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
        self.refresh()

    def _begin(self, key: str, trigger: Trigger, watch: Watch) -> None:
        """What came between the trigger's last save and this first listing is new."""
        for arrival, _ in self.watched.waiting(key):
            if not watch.matches(arrival.path):
                self.watched.drop(arrival)
        for note in self.watched.saved_after(trigger.since):
            if watch.matches(note.path) and key not in self._watchers_of(note.path):
                self._arrive(note, key, is_new=True)


def _is_within(path: str, folder: str) -> bool:
    return not folder or (path + "/").startswith(folder + "/")


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _inode(status: os.stat_result) -> int:
    """As SQLite can hold it."""
    return status.st_ino & (2**63 - 1)
