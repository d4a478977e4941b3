"""Tells the history which watched notes a trigger's copy or an undo wrote, so that they do not count as news."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from sereno.board.card import origin_of
from sereno.board.folders import Board, is_note
from sereno.board.watch import usable
from sereno.changes.claims import outputs_of
from sereno.home import runs
from sereno.home.history import History
from sereno.home.runs import Recorded, Run, Written
from sereno.home.watched import BY_UNDO, Watched, Write
from sereno.notes.files import MAX_NOTE_BYTES
from sereno.notes.links import Vault
from sereno.store import contents, listing
from sereno.store.listing import Status
from sereno.system import disk


def digest_on_disk(file: str) -> bytes:
    """As the store has it. Empty for a note that cannot be read, is too large, or would have to be downloaded."""
    with suppress(OSError):
        found = os.lstat(file)
        if found.st_size <= MAX_NOTE_BYTES and listing.is_on_disk(file, Status(found.st_mode, 0, 0, 0, 0)):
            return contents.digest_of(contents.chunks_of(file))
    return b""


def note_run(history: History, board: Board, run: Run, recorded: Recorded | None) -> None:
    """Where its changes are not recorded, as behind a symbolic link, its outputs are all that is certain."""
    origin, watched = origin_of(run.job.card), Watched(history)
    if not (origin and watched.triggers.has(origin[0])):
        return
    began, given = run.began(), {os.fsencode(each.path) for each in watched.of_copy(*origin)}
    is_recorded = recorded is not None and not recorded.tally.unrecorded
    written = {each.path: each for each in _unrecorded(watched, board, began, is_recorded=is_recorded)}
    written |= {each.path: each for each in _outputs(board, run)}
    for each in recorded.written if recorded else ():
        # An edit that nothing names may be the owner's, unless it is to a note that the copy was made for.
        written[each.path] = replace(each, is_certain=each.is_certain or (each.path in given and not each.is_new))
    _add(watched, board, list(written.values()), origin, began, run.changed(runs.EXIT) or time.time())


def note_undo(history: History, board: Board, paths: Iterable[str], began: float) -> None:
    watched = Watched(history)
    if watched.triggers.all():
        notes = (path for path in paths if is_note(os.path.basename(path)))
        written = [Written(os.fsencode(path), digest_on_disk(board.absolute(path)), True, True) for path in notes]
        _add(watched, board, written, (BY_UNDO, 0), began, time.time())


def _unrecorded(watched: Watched, board: Board, began: float, *, is_recorded: bool) -> Iterator[Written]:
    """The watched notes that changed during a run where no save looks."""
    typed = {folder for _, watch in usable(watched.triggers.all(), board).values() for folder in watch.folders}
    for folder in filter(None, map(Vault(board.vault).folder, typed)):
        if not is_recorded or os.path.realpath(folder) != folder:
            prefix = (folder + "/").removeprefix(board.vault + "/")
            for path, entry in disk.files_under(folder, prefix, board.name, set()):
                with suppress(OSError):
                    if is_note(entry.name) and entry.stat().st_ctime >= began:
                        yield Written(os.fsencode(path), b"", True, False)


def _outputs(board: Board, run: Run) -> list[Written]:
    return [Written(os.fsencode(path), b"", True, True) for path in outputs_of(run, board.vault)]


def _add(
    watched: Watched, board: Board, written: list[Written], origin: tuple[str, int], began: float, ended: float
) -> None:
    watches = {watch for _, watch in usable(watched.triggers.all(), board).values()}
    writes = (
        Write(os.fsdecode(each.path), each.digest, each.is_new, each.is_certain, *origin, began, ended)
        for each in written
    )
    watched.add_writes([write for write in writes if any(watch.matches(write.path) for watch in watches)])
