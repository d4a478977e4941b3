"""`changes` and `undo`."""

import gc
import time

import click
import msgspec

from sereno.changes import text
from sereno.changes.change import Change
from sereno.changes.undo import UndoReport
from sereno.errors import SerenoError
from sereno.home import runs, undo_requests
from sereno.home.folder import Home, inside_run
from sereno.home.undo_requests import UndoRequest
from sereno.operations import undo as undoing
from sereno.operations.changes import Changed, card_with_runs, changes_of
from sereno.operations.late_changes import record_late
from sereno.store import database
from sereno.text.catalogue import changes as words
from sereno.text.escape import one_line, printable
from sereno.workspace.workspace import Workspace

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("card")
@click.option("--json", "as_json", is_flag=True, help="Print an array of `path`, `change`, `from` and `shared`.")
def changes(card: str, as_json: bool) -> None:
    """Show what a card's last round of runs changed in the vault."""
    workspace = Workspace.open(Home.find())
    found = card_with_runs(workspace, card)
    if not inside_run():
        record_late(workspace, database.TIMEOUT)
    with changes_of(workspace, found) as (store, made, forgotten):
        # All is read first, so that a pager does not keep the store from the runs.
        diffs = [] if as_json else [text.diff(store, change) for change in made]
    if forgotten:
        click.echo(str(words.RUNS_FORGOTTEN(count=forgotten)), err=True)
    if as_json:
        click.echo(msgspec.json.encode(list(map(Changed.of, made))))
        return
    for change, lines in zip(made, diffs, strict=True):
        click.secho(_heading(change), bold=True)
        for line in workspace.redact("\n".join(["(not text, or not saved)"] if lines is None else lines)).splitlines():
            click.secho(line, fg=_COLOURS.get(line[:1]))
    if (run := runs.live(workspace.home).get(found.key)) and not run.has(runs.EXIT):
        click.echo(f"'{found.title}' is running. What this run changes is known once it ends.")
    elif not made:
        click.echo(f"'{found.title}' changed nothing in the vault.")


def _heading(change: Change) -> str:
    origin = f", from {change.moved_from}" if change.moved_from else ""
    return one_line(printable(f"{change.how}: {change.path}{origin}{' (shared)' if change.shared else ''}"))


@click.command()
@click.argument("card")
@click.argument("path", nargs=-1)
def undo(card: str, path: tuple[str, ...]) -> None:
    """Take back what a card's last round of runs changed.

    With PATHs, only those files or folders, shared or not; `.` names them all. Later edits are kept, and what is
    replaced goes to the vault's trash. It exits 1 if a file had to be left alone.
    """
    gc.enable()
    workspace = Workspace.open(Home.find())
    found = card_with_runs(workspace, card)
    record_late(workspace, database.TIMEOUT)
    for earlier in undo_requests.waiting(workspace.home):  # which a kill has cut short
        if earlier.card == found.key:
            _finish(workspace, earlier)
    report = _finish(workspace, undoing.ask(workspace, found, path, words.BY_COMMAND))
    if report and not (report.outcomes or report.shared or report.forgotten):
        click.echo(f"'{found.title}' has nothing left to undo.")
    raise SystemExit(int(bool(report and undoing.troubles(report))))


def _finish(workspace: Workspace, request: UndoRequest) -> UndoReport | None:
    with undo_requests.taken(workspace.home, request, database.TIMEOUT) as is_ours:
        if not is_ours:
            click.echo("The dispatcher has taken this undo. The card's log says how it went.")
            return None
        if undoing.must_wait(workspace, request):
            click.echo(f"Waiting for the run of '{request.title}' to end. If you stop waiting, Sereno still undoes it.")
        while undoing.must_wait(workspace, request):
            run = runs.live(workspace.home).get(request.card)
            if run and not run.is_kept and not run.has(runs.EXIT) and not workspace.home.holder("dispatcher"):
                raise SerenoError(
                    "Its run has lost its keeper. Run `sereno up`, which ends the run and then undoes it."
                )
            time.sleep(0.1)
        while (report := undoing.carry_out(workspace, request, 2.0, database.TIMEOUT)) is None:
            time.sleep(0.01)  # a run that waits for the store gets its turn
    for sentence in undoing.sentences(report, 1000):
        click.echo(one_line(str(sentence)))
    return report
