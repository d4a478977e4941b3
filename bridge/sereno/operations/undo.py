"""`undo`, for the command, the bus and the boxes of a changes note alike."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from sereno.board.card import Card
from sereno.changes.boxes import with_outcomes
from sereno.changes.change import How
from sereno.changes.restore import Outcome, Undone
from sereno.changes.undo import Undo, UndoReport
from sereno.changes.watched_writes import note_undo
from sereno.errors import HistoryUnavailable, SerenoError
from sereno.home import runs, undo_requests
from sereno.home.tally import counted_files
from sereno.home.undo_requests import UndoRequest
from sereno.notes.edit import Edit
from sereno.operations.changes import count_forgotten, last_round
from sereno.store.database import StoreBusy
from sereno.text.catalogue import changes as words
from sereno.text.escape import printable
from sereno.text.message import Message, Text, joined
from sereno.workspace.find_card import find_card
from sereno.workspace.workspace import Workspace

_SHOWN = 5


def ask(workspace: Workspace, card: Card, paths: Sequence[str], how: Message) -> UndoRequest:
    """For the card's last round: the changes at `paths`, or else all that are not shared."""
    typed = tuple(map(os.fsencode, paths))
    request = UndoRequest(
        undo_requests.new_id(), card.key, card.title, last_round(workspace, card), how, not paths, typed
    )
    undo_requests.leave(workspace.home, request)
    return request


def must_wait(workspace: Workspace, request: UndoRequest) -> bool:
    """Whether a run of its card has yet to end."""
    run = runs.live(workspace.home).get(request.card)
    return run is not None and not run.has(runs.EXIT)


def carry_out(workspace: Workspace, request: UndoRequest, seconds: float, timeout: float) -> UndoReport | None:
    """Work on it for about `seconds`. None if it is not finished.

    A request that fails is dropped, unless it is the history that cannot be read.
    """
    try:
        with workspace.store.opened(timeout) as store:
            forgotten = count_forgotten(workspace, store, request.title, request.runs)
            report = Undo(workspace.store, store, workspace.writer, request).work(seconds)
    except StoreBusy:
        return None
    except HistoryUnavailable:
        raise
    except SerenoError:
        workspace.home.delete(request.file)
        raise
    if report is not None:
        report = replace(report, forgotten=forgotten)
        with suppress(FileNotFoundError, HistoryUnavailable):
            asked = os.stat(workspace.home.path(request.file)).st_mtime
            note_undo(workspace.history, workspace.board, (change.origin for change, _ in report.outcomes), asked)
        _tell(workspace, request, report)
        workspace.home.delete(request.file)
        workspace.home.ring("dispatcher")  # its card may be waiting to run again
    return report


def troubles(report: UndoReport) -> list[Message]:
    left = [
        words.LEFT_ALONE(path=printable(change.path), cause=outcome.detail)
        for change, outcome in report.outcomes
        if outcome.result in (Undone.CONFLICT, Undone.FAILED)
    ]
    return [words.RUNS_FORGOTTEN(count=report.forgotten), *left] if report.forgotten else left


def sentences(report: UndoReport, limit: int) -> Iterator[Text]:
    """Naming at most `limit` files of each kind."""
    results = [outcome.result for _, outcome in report.outcomes]
    merged, left = results.count(Undone.MERGED), troubles(report)
    if taken_back := results.count(Undone.RESTORED) + merged:
        count = words.TAKEN_BACK(what=counted_files(taken_back))
        yield joined([count, words.OF_THEM_MERGED(count=merged) if merged else ""], ", ")
    yield from _at_most(limit, left)
    if report.shared:
        names = _at_most(limit, [printable(change.path) for change in report.shared])
        yield words.SHARED_LEFT(names=joined(names, ", "))


def log_on_card(workspace: Workspace, key: str, text: Text) -> None:
    with suppress(SerenoError, OSError), workspace.writer.locked():  # it may have been deleted
        workspace.writer.write(find_card(workspace, key), Edit(lines=[workspace.writer.line(text)]))


def _at_most(limit: int, texts: Sequence[Text]) -> list[Text]:
    return [*texts[:limit], *([words.AND_MORE(count=len(texts) - limit)] if texts[limit:] else [])]


def _tell(workspace: Workspace, request: UndoRequest, report: UndoReport) -> None:
    if not (report.outcomes or report.shared):
        return
    line = words.UNDONE(how=request.how, outcome=joined(sentences(report, _SHOWN), "; "))
    log_on_card(workspace, request.card, line)
    is_short = troubles(report) or any(change.how is not How.CREATED for change in report.shared)
    if is_short and request.how != words.BY_COMMAND:
        undo_requests.notify(workspace.home, workspace.config.vault, request, workspace.writer.tidy(line))
    boxes = {
        step: (outcome.result is not Undone.FAILED, workspace.words(_beside_box(outcome)))
        for change, outcome in report.outcomes
        for step in change.steps
    }
    # What is left can be asked for again only by a box that is not ticked.
    untick = bool(report.shared) or not all(is_ticked for is_ticked, _ in boxes.values())
    tallies = filter(None, map(workspace.history.tallies.get, request.runs))
    for note in {request.note, *(tally.note for tally in tallies)} - {""}:
        with suppress(SerenoError, OSError):
            workspace.writer.rewrite(note, partial(with_outcomes, outcomes=boxes, untick=untick))


def _beside_box(outcome: Outcome) -> Message:
    if outcome.result in (Undone.CONFLICT, Undone.FAILED):
        return words.BOX_LEFT_ALONE(cause=outcome.detail)
    return words.BOX_MERGED if outcome.result is Undone.MERGED else words.BOX_UNDONE
