"""`changes`: what a card's last round of runs did to the vault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct, field
from msgspec.structs import replace

from sereno.board import card as cards
from sereno.board.card import Card
from sereno.changes import claims
from sereno.changes.change import Change, How, changes_from
from sereno.errors import SerenoError
from sereno.store.database import Store
from sereno.text.escape import printable
from sereno.text.vocabulary import Column, fold
from sereno.workspace.find_card import NoSuchCard, find_card
from sereno.workspace.workspace import Workspace


class Changed(Struct, frozen=True):
    path: str
    change: How
    origin: str | None = field(name="from")
    shared: bool

    @classmethod
    def of(cls, change: Change) -> Changed:
        return cls(
            printable(change.path), change.how, change.moved_from and printable(change.moved_from), change.shared
        )


def last_round(workspace: Workspace, card: Card) -> tuple[str, ...]:
    """Its runs. Raises if there are none."""
    if names := tuple(run.id for run in workspace.history.last_round(card.key)):
        return names
    raise SerenoError(f"The history has no run of '{card.title}' that Sereno started, so no changes of it are known.")


def card_with_runs(workspace: Workspace, reference: str) -> Card:
    """A card that has been deleted is known by the title that it last ran under."""
    try:
        return find_card(workspace, reference)
    except NoSuchCard:
        record = workspace.history.latest(reference) or next(iter(workspace.history.named(fold(reference))), None)
        if record is None:
            raise
        return replace(cards.blank(f"{record.title}.md", Column.DONE, (0, 0, 0, 0)), key=record.card)


def count_forgotten(workspace: Workspace, store: Store, title: str, runs: Sequence[str]) -> int:
    """The runs that changed something, or may have, of which the store has no record. Raises if that is all of them."""
    unknown = [run for run in runs if not store.execute("select 1 from runs where id = ? and ended", [run]).fetchone()]
    forgotten = [tally for run in unknown if (tally := workspace.history.tallies.get(run))]
    forgotten = [tally for tally in forgotten if tally.files() or tally.unrecorded]
    if len(unknown) < len(runs):
        return len(forgotten)
    if any(tally.unrecorded for tally in forgotten):
        raise SerenoError(f"What '{title}' changed could not be recorded. Its log says why.")
    if forgotten:
        raise SerenoError(
            f"The changes of '{title}' are no longer kept: they were older than `keep`, made way for newer ones "
            "within `max_size`, or were in a store that was damaged."
        )
    runner = workspace.config.runners.get(record.runner) if (record := workspace.history.run(runs[-1])) else None
    if runner and not runner.record:
        raise SerenoError(f"'{title}' ran with `record = false`, so its changes are not known.")
    return 0


@contextmanager
def changes_of(workspace: Workspace, card: Card) -> Iterator[tuple[Store, list[Change], int]]:
    """With the store, from which their diffs are read, and the number of runs that are forgotten."""
    runs = last_round(workspace, card)
    with workspace.store.opened() as store:
        forgotten = count_forgotten(workspace, store, card.title, runs)
        yield store, [change for change in changes_from(claims.kept(store, runs)) if not change.is_folder], forgotten
