"""`changes`: what a card's last round of runs did to the vault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct, field

from sereno.board.card import Card
from sereno.changes import claims
from sereno.changes.change import Change, How, changes_from
from sereno.errors import SerenoError
from sereno.store.database import Store
from sereno.text.escape import printable
from sereno.workspace.workspace import Workspace


class Changed(Struct, frozen=True):
    path: str
    change: How
    origin: str | None = field(name="from")
    shared: bool

    @classmethod
    def of(cls, change: Change) -> "Changed":
        return cls(
            printable(change.path), change.how, change.moved_from and printable(change.moved_from), change.shared
        )


def last_round(workspace: Workspace, card: Card) -> tuple[str, ...]:
    """Its runs. Raises if there are none."""
    if names := tuple(run.id for run in workspace.history.last_round(card.key)):
        return names
    raise SerenoError(f"The history has no run of '{card.title}' that Sereno started, so no changes of it are known.")


def require_kept(workspace: Workspace, store: Store, title: str, runs: Sequence[str]) -> None:
    """Raises if they changed something that the store has forgotten, or were never recorded."""
    known = [run for run in runs if store.execute("select 1 from runs where id = ?", [run]).fetchone()]
    if known:
        return
    if any(tally.files() for tally in filter(None, map(workspace.history.tallies.get, runs))):
        raise SerenoError(
            f"The changes of '{title}' are no longer kept: they were older than `keep`, made way for newer ones "
            "within `max_size`, or were in a store that was damaged."
        )
    runner = workspace.config.runners.get(record.runner) if (record := workspace.history.run(runs[-1])) else None
    if runner and not runner.record:
        raise SerenoError(f"'{title}' ran with `record = false`, so its changes are not known.")


@contextmanager
def changes_of(workspace: Workspace, card: Card) -> Iterator[tuple[Store, list[Change]]]:
    """With the store, from which their diffs are read."""
    runs = last_round(workspace, card)
    with workspace.store.opened() as store:
        require_kept(workspace, store, card.title, runs)
        yield store, [change for change in changes_from(claims.kept(store, runs)) if not change.is_folder]
