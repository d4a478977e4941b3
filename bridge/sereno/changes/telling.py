"""Tells the owner what a run changed: the counts, the changes note, and an alert if it removed too much."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from sereno.board.writer import BoardWriter
from sereno.changes import text
from sereno.changes.change import Change, How, folders_above
from sereno.changes.note import ChangesNote
from sereno.config.kinds import KINDS
from sereno.config.schema import Config
from sereno.errors import SerenoError
from sereno.home import notices
from sereno.home.alerts import Alert, Kind, obsidian_link
from sereno.home.folder import Home
from sereno.home.questions import Asks, Question
from sereno.home.runs import Run
from sereno.home.tally import Tally, counted_files
from sereno.notes.files import read_text
from sereno.store import contents
from sereno.store.database import Store
from sereno.store.save import counts_as_note
from sereno.text import escape
from sereno.text.catalogue import changes as words
from sereno.text.message import Text, joined, worded
from sereno.text.vocabulary import Folder

MAX_TRASHED = 20  # so many may go through the `trash` tool with no alert


def tell(
    store: Store,
    home: Home,
    config: Config,
    writer: BoardWriter,
    run: Run,
    changes: list[Change],
    trashed: Collection[str],
) -> Tally:
    """It may be repeated after a kill."""
    emptied = {change.path for change in changes if text.is_emptied(store, change)}
    tally = _count([each for each in changes if not (each.shared and each.how is How.CREATED)], emptied)
    if any(change.how is not How.CREATED for change in changes):
        with suppress(OSError, SerenoError):  # a board that cannot be written has its own alert
            tally = replace(tally, note=_write_note(store, writer, run, tally, changes, emptied))
    lost = [change for change in changes if change.how is How.REMOVED or change.path in emptied]
    lost += [change for change in changes if change.path not in emptied and _is_overwritten_unsaved(store, change)]
    if cause := _cause_for_alert(store, lost, trashed, config.history.max_removed):
        message = writer.tidy(words.REMOVED_ALERT(counts=tally.files(), cause=cause))
        link = obsidian_link(config.vault, tally.note_name or run.job.title)
        alert = Alert(f"removed-{run.job.run}", Kind.REMOVED, run.job.title, message, time.time(), tally.note, link)
        notices.post(home, replace(alert, once=True, question=Question(Asks.UNDO, run.job.run, run.key)))
    return tally


def tell_unrecorded(home: Home, config: Config, writer: BoardWriter, run: Run, cause: Text) -> None:
    """Nobody knows then whether it removed anything."""
    job, link = run.job, obsidian_link(config.vault, run.job.title)
    alert = Alert(
        f"unrecorded-{job.run}", Kind.INVALID, job.title, writer.tidy(cause), time.time(), "", link, once=True
    )
    notices.post(home, alert)


def _count(changes: list[Change], emptied: set[str]) -> Tally:
    counts = Counter(change.how for change in changes if change.path not in emptied)
    return Tally(
        counts[How.MODIFIED],
        len(emptied),
        counts[How.MOVED],
        counts[How.REMOVED],
        counts[How.CREATED],
        all(counts_as_note(change.path) for change in changes),
        sum(change.shared for change in changes),
    )


def _write_note(
    store: Store, writer: BoardWriter, run: Run, tally: Tally, changes: list[Change], emptied: set[str]
) -> str:
    job, folder = run.job, writer.board.folder(Folder.CHANGES)
    stem = f"{folder}/{escape.file_name(job.title)} {time.strftime('%Y-%m-%d %H%M%S', time.localtime(job.claimed))}"
    with suppress(OSError, SerenoError):
        if job.run in read_text(writer.board.absolute(f"{stem}.md")):
            return f"{stem}.md"
    used_shell = store.execute("select 1 from spans where run = ? and path = x''", [job.run]).fetchone()
    caveat = words.WHOLE_RUN if not KINDS[job.kind].tells_its_calls else words.DURING_COMMANDS if used_shell else ""
    note = ChangesNote(store, writer.language, lambda sentence: writer.redact(worded(sentence, writer.language)))
    return writer.create(f"{stem}.md", note.compose(job.title, job.run, tally, changes, emptied, caveat))


def _is_overwritten_unsaved(store: Store, change: Change) -> bool:
    old = None if change.how is How.REMOVED else change.old
    return old is not None and not contents.describe(store, old.content)[2]


def _cause_for_alert(store: Store, lost: list[Change], trashed: Collection[str], max_removed: int) -> Text:
    def went_through_tool(change: Change) -> bool:
        return change.path in trashed or any(folder[:-1] in trashed for folder in folders_above(change.path))

    excused = {change.path for change in list(filter(went_through_tool, lost))[:MAX_TRASHED]}
    counted = [change for change in lost if change.path not in excused]
    unsaved = [each.path for each in counted if each.old and not contents.describe(store, each.old.content)[2]]
    advice = words.HOW_TO_UNDO_SHARED if any(change.shared for change in counted) else words.HOW_TO_UNDO
    if unsaved:
        names = ", ".join(map(escape.printable, unsaved[:3]))
        return joined([words.LOST_FOR_GOOD(what=counted_files(len(unsaved)), names=names), advice])
    return advice if sum(counts_as_note(change.path) for change in counted) > max_removed else ""
