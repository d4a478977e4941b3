"""Runs that are recorded in the test's own process, for the tests that need hundreds of them."""

from contextlib import contextmanager

from sereno.board.card import new_id
from sereno.changes import claims
from sereno.changes.change import changes_from
from sereno.changes.recorder import Recorder
from sereno.changes.undo import Undo
from sereno.home import runs
from sereno.home.undo_requests import UndoRequest
from sereno.text.catalogue.changes import BY_COMMAND


@contextmanager
def recorded(workspace, kind="command"):
    name = "h0000" + new_id()
    job = runs.Job(run=name, card="c", path="Board/in progress/Card.md", agent="a", claimed=1e9, digest="", kind=kind)
    run = runs.record(workspace.home, "c", job)
    recorder = Recorder(workspace.home, workspace.config, workspace.writer, run)
    recorder.begin(lambda _: (), lambda _: None)
    yield recorder
    recorder.finish()
    runs.retire(workspace.home, run)


def changes_by(workspace, *recorders):
    with workspace.store.opened() as store:
        found = changes_from(claims.kept(store, [each.name for each in recorders]))
    return {change.path: change.how + " shared" * change.shared for change in found if not change.is_folder}


def undo(workspace, *recorders, paths=(b".",)):
    request = UndoRequest(new_id(), "c", "Card", tuple(each.name for each in recorders), BY_COMMAND, not paths, paths)
    with workspace.store.opened() as store:
        report = Undo(workspace.store, store, workspace.writer, request).work(float("inf"))
    return {change.path: outcome.result for change, outcome in report.outcomes}
