"""A card that comes back is not new work. Sync and git return old copies, and the history knows them."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from sereno.board.card import Card, read_body
from sereno.board.transitions import Event
from sereno.home.history import History, RunRecord
from sereno.index.scan import Index
from sereno.text.times import HOUR

RECENT = 20 * HOUR  # so that a script may drop the same card once a day
JUST = 300.0  # between a card's going and its old copy's coming; Syncthing's deletions lag a minute


class Return(Struct, frozen=True):
    """The earlier card that this one is a copy of."""

    title: str
    at: float
    already_run_again: bool  # so this copy's `run_again` may be as old as the rest of it


def recognise(card: Card, arrived: float, history: History, index: Index) -> Return | None:
    """`arrived` is when the card came onto the board."""
    if card.id:
        latest = history.latest(card.key)
        found = (latest.title, latest.claimed) if latest and card.serial < latest.serial else None
    else:
        found = next(_earlier(card, arrived, history, index), None)
    if found is None:
        return None
    again = (run for run in history.named(card.name) if run.outcome == Event.RUN_AGAIN)
    return Return(*found, any(_is_recent(card, run.first_write) for run in again))


def _earlier(card: Card, arrived: float, history: History, index: Index) -> Iterator[tuple[str, float]]:
    for run in history.with_fingerprint(card.fingerprint):
        if arrived >= run.first_write:  # renamed on a device that had not heard of the claim
            yield run.title, run.claimed
    namesakes = history.named(card.name)
    for run in namesakes:
        during = run.agent and run.first_write <= arrived < (run.last_write or 0)
        edited = _is_recent(card, run.first_write) and _says_much_the_same(card, run, history, index.board.vault)
        if during or edited or (run.digest == card.digest and _has_just_vanished(run, arrived, index)):
            yield run.title, run.claimed
    # Without the history, the cards themselves still show what was done.
    for twin in index.named(card.name):
        known = any(run.card == twin.key for run in namesakes)
        if not known and twin.id and twin.claimed and twin.digest == card.digest and _is_recent(card, twin.claimed):
            yield twin.title, twin.claimed


def _is_recent(card: Card, began: float) -> bool:
    return card.signature[2] / 1e9 - began < RECENT


def _has_just_vanished(run: RunRecord, arrived: float, index: Index) -> bool:
    """As when git rolls the board back. Until the dispatcher has noted the loss, it counts as this very moment's."""
    if index.with_key(run.card):
        return False
    return run.missing_by is None or (run.missing_after or 0) - JUST <= arrived <= run.missing_by + JUST


def _says_much_the_same(card: Card, run: RunRecord, history: History, vault: str) -> bool:
    return run.digest == card.digest or are_alike(history.instructions(run.id), read_body(vault, card).instructions)


@lru_cache(64)
def are_alike(before: str, after: str) -> bool:
    """As a text and the same with a typo mended, or with a paragraph added or taken out."""
    from difflib import SequenceMatcher

    old, new = before.casefold().split()[:2000], after.casefold().split()[:2000]
    if not (old and new):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks())
    if shared >= 0.75 * min(len(old), len(new)) or shared >= 0.6 * max(len(old), len(new)):
        return True
    letters = " ".join(old), " ".join(new)  # in a short text, one typo spoils too large a share of the words
    return max(map(len, letters)) < 300 and SequenceMatcher(None, *letters, autojunk=False).ratio() >= 0.7
