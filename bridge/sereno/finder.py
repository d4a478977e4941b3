"""Finds the card that a command means, reading as little of the board as it can."""

import os
from collections.abc import Iterator
from contextlib import suppress

from sereno import card as cards
from sereno.board import notes_under
from sereno.card import Card
from sereno.desk import Desk
from sereno.errors import SerenoError, did_you_mean
from sereno.index import Index
from sereno.links import note_name
from sereno.runs import Run
from sereno.vocabulary import Column, fold


def find(desk: Desk, reference: str) -> Card:
    """By id, title or path. An open card comes before a closed one."""
    path = os.path.abspath(reference).removeprefix(desk.config.vault + "/")
    if exact := _at(desk, reference) or _at(desk, path):
        return exact
    folders = [folder for folder, column in desk.board.columns().items() if column is not Column.DONE]
    found = [card for folder in folders if (card := _at(desk, f"{folder}/{reference}.md"))]
    found = found or [card for card in _running(desk) if reference in (card.id, card.key)]
    found = found or _search(desk, reference)
    if len(found) > 1:
        paths = " and ".join(card.path for card in found[:3])
        raise SerenoError(f"'{reference}' could be {paths}. Give the path of the one you mean.")
    return found[0]


def held_by(desk: Desk, run: Run) -> Card | None:
    """The run's card, if it is still in `running`, whatever it is called now."""
    card = _at(desk, run.job.path)
    if card and card.id in ("", run.job.card):
        return card
    return next((card for card in _running(desk) if card.id == run.job.card), None)


def _at(desk: Desk, path: str) -> Card | None:
    column = desk.board.column_of(path)
    with suppress(OSError):
        return desk.scribe.reread(cards.blank(path, column, (0, 0, 0, 0))) if column else None
    return None


def _running(desk: Desk) -> Iterator[Card]:
    for folder in desk.board.folders_of(Column.RUNNING):
        for file in notes_under(desk.board.absolute(folder)):
            if card := _at(desk, file.removeprefix(desk.config.vault + "/")):
                yield card


def _search(desk: Desk, reference: str) -> list[Card]:
    index = desk.index
    found = _lookup(index, reference) if index else ()
    if index is None or not found or not all(map(desk.scribe.is_current, found)):
        index = Index(desk.board, desk.home)
        index.load()
        found = _lookup(index, reference)
    if not found:
        near = did_you_mean(reference, [card.title for card in index.open][:2000])
        raise SerenoError(f"There is no card '{reference}'.{near or ' See `sereno list`.'}")
    still_open = [card for card in found if card.column is not Column.DONE]
    return still_open or [max(found, key=lambda card: card.changed_state)]


def _lookup(index: Index, reference: str) -> tuple[Card, ...]:
    return index.with_key(cards.key_of(reference)) or index.named(fold(reference)) or index.named(note_name(reference))
