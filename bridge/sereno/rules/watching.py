"""What a trigger's `watch` alone says of it."""

from collections.abc import Iterable

from sereno.board.card import Card
from sereno.board.watch import BadWatch, Watch, parse_watch
from sereno.notes.links import target
from sereno.rules.waits import Hold, Wait
from sereno.text.catalogue import triggers as words
from sereno.text.message import Message, joined
from sereno.text.vocabulary import fold
from sereno.workspace.workspace import Workspace


def watch_of(card: Card, workspace: Workspace) -> Watch:
    """Raises BadWatch."""
    return parse_watch(card.watch, workspace.board.vault, workspace.board.name)


def for_bad_watch(card: Card, workspace: Workspace) -> Hold | None:
    try:
        watch_of(card, workspace)
    except BadWatch as error:
        return Hold(Wait.INVALID, error.text)
    return None


def folder_trouble(card: Card, workspace: Workspace, unreadable: Iterable[str]) -> Message | None:
    """That does not hold the trigger, so that the note which makes a missing folder counts."""
    watch = watch_of(card, workspace)
    if missing := [folder for folder in watch.folders if not workspace.vault.folder(folder)]:
        return words.FOLDER_MISSING(folder=missing[0])
    closed = (
        folder
        for folder in unreadable
        if watch.matches(f"{folder}/note.md") or fold(folder) in map(fold, watch.folders)
    )
    return next((words.FOLDER_UNREADABLE(folder=folder) for folder in closed), None)


def places(card: Card) -> Message:
    is_whole = ("", ".", "**", "**/*", "**/*.md")
    names = (target(each).strip("/") for each in card.watch)
    return joined((words.WHOLE_VAULT if name in is_whole else f"'{name}'" for name in names), ", ")
