"""Tells the history which watched notes a trigger's copy or an undo wrote, so that they do not count as news."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from sereno.board.card import origin_of
from sereno.board.folders import Board, is_note
from sereno.board.watch import BadWatch, parse_watch
from sereno.home import runs
from sereno.home.history import History
from sereno.home.runs import Recorded, Run, Verdict, Written
from sereno.home.watched import BY_UNDO, Watched, Write
from sereno.notes.files import MAX_NOTE_BYTES
from sereno.notes.links import Vault
from sereno.store import contents, listing
from sereno.store.listing import Status


def digest_on_disk(file: str) -> bytes:
    """As the store has it. Empty for a note that cannot be read, is too large, or would have to be downloaded."""
    with suppress(OSError):
        found = os.lstat(file)
        if found.st_size <= MAX_NOTE_BYTES and listing.is_on_disk(file, Status(found.st_mode, 0, 0, 0, 0)):
            return contents.digest_of(contents.chunks_of(file))
    return b""


def note_run(history: History, board: Board, run: Run, recorded: Recorded | None) -> None:
    """Of a run whose changes were not recorded, only its outputs are known."""
    origin, watched = origin_of(run.job.card), Watched(history)
    if origin and watched.triggers.has(origin[0]):
        is_known = recorded and not recorded.tally.unrecorded
        written = recorded.written if recorded and is_known else _outputs(board, run)
        _add(watched, board, written, origin, run.began(), run.changed(runs.EXIT) or time.time())


def note_undo(history: History, board: Board, paths: Iterable[str], began: float) -> None:
    watched = Watched(history)
    if watched.triggers.all():
        notes = (path for path in paths if is_note(path))
        written = [Written(os.fsencode(path), digest_on_disk(board.absolute(path)), True, True) for path in notes]
        _add(watched, board, written, (BY_UNDO, 0), began, time.time())


def _outputs(board: Board, run: Run) -> list[Written]:
    verdict, vault = run.load(runs.VERDICT, Verdict), Vault(board.vault)
    files = filter(None, (vault.resolve(output, run.job.path) for output in (verdict.outputs if verdict else ())))
    return [Written(os.fsencode(file.removeprefix(board.vault + "/")), b"", True, True) for file in files]


def _add(
    watched: Watched, board: Board, written: list[Written], origin: tuple[str, int], began: float, ended: float
) -> None:
    watches = set()
    for trigger in watched.triggers.all().values():
        with suppress(BadWatch):
            watches.add(parse_watch(trigger.watch, board.vault, board.name))
    writes = (
        Write(os.fsdecode(each.path), each.digest, each.is_new, each.is_certain, *origin, began, ended)
        for each in written
    )
    watched.add_writes([write for write in writes if any(watch.matches(write.path) for watch in watches)])
