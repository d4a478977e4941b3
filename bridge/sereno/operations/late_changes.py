"""Compares the vault for a run whose keeper could not, as when the disk was full."""

from msgspec.structs import replace

from sereno.home import runs
from sereno.home.runs import Run
from sereno.home.tally import Tally
from sereno.store import room
from sereno.text.escape import link
from sereno.workspace.workspace import Workspace
lazy from sereno.changes.recorder import Recorder
lazy from sereno.operations.undo import log_on_card


def record_late(workspace: Workspace, timeout: float) -> None:
    """Raises StoreUnavailable."""
    home, late = workspace.home, []
    with workspace.store.opened(timeout) as store:
        for name, card in store.execute("select id, card from runs where ended is null").fetchall():
            run = Run.at(runs.folder_of(home, card, name))
            if run is None:
                room.forget_run(store, name)
            elif run.has(runs.EXIT):
                late.append(run)
    for run in late:
        recorded = Recorder(home, workspace.config, workspace.writer, run).finish(run.changed(runs.EXIT), timeout)
        if runs.live_run(home, run.job.run) is None:  # or the dispatcher has yet to tell its card
            known, tally = workspace.history.tallies.get(run.job.run) or Tally(), recorded.tally
            workspace.history.tallies.put(run.job.run, replace(tally, denials=known.denials))
            for text in filter(None, (tally.told(link(tally.note_name)), *recorded.remarks)):
                log_on_card(workspace, run.key, text)
