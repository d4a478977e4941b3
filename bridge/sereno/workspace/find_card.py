"""Finds the card that a command means, reading as little of the board as it can."""

import os
from collections.abc import Iterator
from contextlib import suppress

from sereno.board import card as cards
from sereno.board.card import Card
from sereno.errors import SerenoError, did_you_mean
from sereno.home.runs import Run
from sereno.notes.links import note_name
from sereno.text.vocabulary import Column, fold
from sereno.workspace.workspace import Workspace
lazy from sereno.index.scan import Index


class NoSuchCard(SerenoError):
    """No card on the board has that id, title or path."""


def find_card(workspace: Workspace, reference: str) -> Card:
    """By id, title or path. An open card comes before a closed one."""
    path = os.path.abspath(reference).removeprefix(workspace.config.vault + "/")
    if exact := _at(workspace, reference) or _at(workspace, path):
        return exact
    folders = [folder for folder, column in workspace.board.columns().items() if column is not Column.DONE]
    found = [card for folder in folders if (card := _at(workspace, f"{folder}/{reference}.md"))]
    found = found or [card for card in _running(workspace) if reference in (card.id, card.key)]
    found = found or _search(workspace, reference)
    if len(found) > 1:
        paths = " and ".join(card.path for card in found[:3])
        raise SerenoError(f"'{reference}' could be {paths}. Give the path of the one you mean.")
    return found[0]


def card_held_by(workspace: Workspace, run: Run) -> Card | None:
    """The run's card, if it is still in `running`, whatever it is called now."""
    card = _at(workspace, run.job.path)
    if card and card.id in ("", run.job.card):
        return card
    return next((card for card in _running(workspace) if card.id == run.job.card), None)


def _at(workspace: Workspace, path: str) -> Card | None:
    column = workspace.board.column_of(path)
    with suppress(OSError):
        return workspace.writer.reread(cards.blank(path, column, (0, 0, 0, 0))) if column else None
    return None


def _running(workspace: Workspace) -> Iterator[Card]:
    return filter(None, (_at(workspace, path) for path, _ in workspace.board.notes_in(Column.RUNNING)))


def _search(workspace: Workspace, reference: str) -> list[Card]:
    index = workspace.index
    found = _lookup(index, reference) if index else ()
    if index is None or not found or not all(map(workspace.writer.is_current, found)):
        index = Index(workspace.board, workspace.home)
        index.load()
        found = _lookup(index, reference)
    workspace.archive.refresh()
    if not found and (archived := workspace.archive.find(reference)):
        return [archived]
    if not found:
        near = did_you_mean(reference, [card.title for card in index.open][:2000])
        raise NoSuchCard(f"There is no card '{reference}'.{near or ' See `sereno list`.'}")
    still_open = [card for card in found if card.column is not Column.DONE]
    return still_open or [max(found, key=lambda card: card.last_change)]


def _lookup(index: Index, reference: str) -> tuple[Card, ...]:
    return index.with_key(cards.key_of(reference)) or index.named(fold(reference)) or index.named(note_name(reference))
