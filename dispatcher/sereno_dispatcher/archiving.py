"""Moves the cards that have long been in done to the archive."""

import time
from collections.abc import Iterator
from itertools import islice, takewhile

from sereno.board.card import Card
from sereno.text.vocabulary import Column, Result
from sereno.workspace.state import BoardState


def old_cards(state: BoardState, limit: int) -> list[Card]:
    """At most `limit` of those that are due."""
    if not (after := state.workspace.config.dispatcher.archive_after):
        return []
    cutoff, needed = state.now - after, {card.path for card in _still_needed(state)}
    found = (card for card in state.index.done.changed_between(0, cutoff) if card.path not in needed)
    is_due = (card for card in found if state.is_finished(card) and _closed_at(card, state) <= cutoff)
    return list(islice((card for card in is_due if card.size >= 0), limit))  # an unread one may be in the cloud


def archive(card: Card, state: BoardState) -> None:
    """The history hears of it first, so that nobody takes the card for one that has vanished."""
    writer, records = state.workspace.writer, state.history.archived
    month = time.strftime("%Y-%m", time.localtime(_closed_at(card, state)))
    with writer.locked():
        if writer.is_current(card):
            records.put(card.key, planned := writer.archive_path(card, month))
            if (path := writer.archive(card, month)) != planned:
                records.put(card.key, path)


def _closed_at(card: Card, state: BoardState) -> float:
    if card.state:
        return card.state.at
    latest = state.history.latest(card.key)
    return latest.ended if latest and latest.closed and latest.ended else card.modified


def _still_needed(state: BoardState) -> Iterator[Card]:
    """A schedule's last copy is told to its next, a run of empty ones is an alert, and an open card may await one."""
    limit = state.workspace.config.watchdog.empty_runs
    for card in state.index.open:
        yield from (need.card for need in state.dependencies.of(card) if need.card and need.schedule)
        if card.column is Column.SCHEDULED:
            newest = list(islice(filter(state.is_finished, state.dependencies.copies(card.key)), limit))
            yield from newest[:1]
            yield from takewhile(lambda copy: copy.result is Result.NOTHING, newest)
