"""A card that comes back is not new work. Sync and git return old copies, and the history knows them."""

from collections.abc import Iterator
from functools import lru_cache
lazy from difflib import SequenceMatcher

from sereno.board.card import Card, read_body
from sereno.board.transitions import Event
from sereno.home.history import History, OldCopy, RunRecord
from sereno.index.scan import Index
from sereno.text.times import HOUR
from sereno.text.vocabulary import Result

RECENT = 20 * HOUR  # so that a script may drop the same card once a day
JUST = 300.0  # between a card's going and its old copy's coming; Syncthing's deletions lag a minute


def recognise(card: Card, appeared: float, history: History, index: Index) -> OldCopy | None:
    """`appeared` is when the card came onto the board."""
    if card.id:
        latest = history.latest(card.key) if history.is_ahead_of(card.key, card.serial) else None
        found = (latest.title, latest.claimed) if latest else None
    elif not (history.has_met(card.name, card.fingerprint) or any(twin.id for twin in index.named(card.name))):
        return None
    elif held := history.held_files.get(card.fingerprint):
        return held
    else:
        found = next(_earlier(card, appeared, history, index), None)
    if found is None:
        return None
    # What it came with may have been answered already, on the card that it is a copy of.
    outcomes = {run.outcome for run in history.named(card.name)}
    stale_cancel = card.result is Result.CANCELLED and Event.CANCELLED in outcomes
    return OldCopy(*found, card.run_again and Event.RUN_AGAIN in outcomes, stale_cancel)


def answer_on(card: Card, old_copy: OldCopy) -> Event | None:
    """What its owner has asked for with a field. One that it came with does not count."""
    if card.run_again and not old_copy.stale_run_again:
        return Event.RUN_AGAIN
    return Event.CANCELLED if card.result is Result.CANCELLED and not old_copy.stale_cancel else None


def _earlier(card: Card, appeared: float, history: History, index: Index) -> Iterator[tuple[str, float]]:
    vault = index.board.vault
    for run in history.with_fingerprint(card.fingerprint):
        if appeared >= run.first_write:  # renamed on a device that had not heard of the claim
            yield run.title, run.claimed
    namesakes = history.named(card.name)
    for run in namesakes:
        if _is_correction(card, run, history, index):
            continue
        during = run.agent and run.first_write <= appeared < (run.last_write or 0)
        # A later run of the same card does not count: by then it had its id.
        recent = run.claims <= 1 and _is_recent(card, run.first_write)
        edited = recent and (run.digest == card.digest or _resembles(card, history.instructions(run.id), vault))
        if during or edited or (run.digest == card.digest and _has_just_vanished(run, appeared, history, index)):
            yield run.title, run.claimed
    # Without the history, the cards themselves still show what was done.
    for twin in index.named(card.name):
        unknown = twin.id and twin.claimed and all(run.card != twin.key for run in namesakes)
        if (
            unknown
            and _is_recent(card, twin.claimed or 0)
            and _resembles(card, read_body(vault, twin).instructions, vault)
        ):
            yield twin.title, twin.claimed or 0


def _is_correction(card: Card, run: RunRecord, history: History, index: Index) -> bool:
    """It has replaced, with other bytes, a card that never ran. So to run it repeats nothing."""
    if run.agent or index.with_key(run.card) or card.fingerprint.split()[:2] == run.fingerprint.split()[:2]:
        return False
    return not any(each.agent or each.closed for each in history.runs_of(run.card))


def _is_recent(card: Card, began: float) -> bool:
    return card.signature[2] / 1e9 - began < RECENT


def _has_just_vanished(run: RunRecord, appeared: float, history: History, index: Index) -> bool:
    """As when git rolls the board back. Until the dispatcher has noted the loss, it counts as this very moment's."""
    if index.with_key(run.card) or history.archived.has(run.card):
        return False
    return run.missing_by is None or (run.missing_after or 0) - JUST <= appeared <= run.missing_by + JUST


def _resembles(card: Card, instructions: str, vault: str) -> bool:
    return are_alike(instructions, read_body(vault, card).instructions)


@lru_cache(64)
def are_alike(before: str, after: str) -> bool:
    """As a text and the same with a typo mended, or with a paragraph added or taken out."""
    old, new = before.casefold().split()[:2000], after.casefold().split()[:2000]
    if not (old and new):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks())
    if shared >= max(2, 0.75 * min(len(old), len(new))) or shared >= 0.6 * max(len(old), len(new)):
        return True
    letters = " ".join(old), " ".join(new)  # in a short text, one typo spoils too large a share of the words
    return max(map(len, letters)) < 300 and SequenceMatcher(None, *letters, autojunk=False).ratio() >= 0.7
