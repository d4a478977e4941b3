"""`ask_first`: what a card shows when it asks, and whether an approval still covers it."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

from sereno.board.card import Card, read_body
from sereno.home.history import Approval
from sereno.notes.links import note_name
from sereno.text.catalogue import answers
from sereno.text.escape import clipped, link, one_line, short_hash
from sereno.text.message import Message, Text, joined
from sereno.workspace.state import BoardState

_MAX_NAMED = 5


def orders_of(card: Card) -> str:
    return short_hash(repr((card.digest, card.profile, card.tags, card.inputs)))


def request(card: Card, state: BoardState, question: str) -> Approval:
    outputs = (output for each in state.dependencies.cards_before(card) for output in each.outputs)
    return Approval(question, orders_of(card), _work_of(card, state), (*outputs, *card.inputs))


def granted(card: Card, state: BoardState) -> Approval | None:
    """It covers the card's retries, and ends when the card closes or when what was approved has changed."""
    approval = _given_since_last_close(card, state)
    is_same = approval and (approval.orders, approval.work) == (orders_of(card), _work_of(card, state))
    return approval if is_same else None


def wording(card: Card, state: BoardState) -> Message:
    """For a card that no approval covers."""
    shown = list(_shown(card, state))
    instructions = read_body(state.workspace.config.vault, card).instructions
    again = answers.CHANGED_AFTER_APPROVAL if _given_since_last_close(card, state) else ""
    return joined([again, answers.APPROVE_IT, *(shown or [f"“{clipped(one_line(instructions), 200)}”"])])


def _shown(card: Card, state: BoardState) -> Iterator[Text]:
    for each in state.dependencies.cards_before(card):
        title, outputs, summary = link(each.title), ", ".join(each.outputs), each.reason or state.summary(each)
        yield answers.MADE(title=title, outputs=outputs) if outputs else answers.MADE_NOTHING(title=title)
        if rewriters := _rewriters(each, state):
            yield answers.REWRITTEN(titles=_titles(rewriters))
        elif summary:
            yield f"“{clipped(summary, 200)}”"
        if passed_over := _passed_over(card, each, state):
            yield answers.PASSED_OVER(titles=_titles(passed_over))
    if card.inputs:
        yield answers.WORKS_ON(inputs=", ".join(card.inputs))


def _titles(cards: list[Card]) -> str:
    return ", ".join([*(link(card.title) for card in cards[:_MAX_NAMED]), *["…"] * (len(cards) > _MAX_NAMED)])


def _given_since_last_close(card: Card, state: BoardState) -> Approval | None:
    approval = state.history.approvals.get(card.key) if card.id else None
    if approval is None or approval.granted_at is None or state.history.has_closed_since(card.key, approval.granted_at):
        return None
    return approval


def _work_of(card: Card, state: BoardState) -> str:
    makers = (maker for each in state.dependencies.cards_before(card) for maker in (each, *_rewriters(each, state)))
    return short_hash(repr([(maker.key, maker.claims, maker.outputs) for maker in makers]))


def _rewriters(work: Card, state: BoardState) -> list[Card]:
    """The cards that have since written one of its outputs, as when each night's draft has the same name."""
    keys = {*(state.history.overwriters.get(work.key) or ()), *writing_over(work, state)}
    writers = (card for key in keys for card in state.index.with_key(key))
    found = {card.key: card for card in (*_naming_the_same(work, state), *writers)}
    return [found[key] for key in sorted(found) if key != work.key]


def _naming_the_same(work: Card, state: BoardState) -> Iterator[Card]:
    vault, names = state.workspace.vault, set(map(note_name, work.outputs))

    def files(card: Card) -> set[str]:
        return {vault.resolve(output) or output for output in card.outputs if note_name(output) in names}

    later = state.index.done.changed_between(work.last_change, math.inf) if names else ()
    return (card for card in later if (theirs := files(card)) and theirs & files(work))


def writing_over(work: Card, state: BoardState) -> set[str]:
    """The keys of the later copies of its schedule during whose live runs one of its output files has changed."""
    copies = state.dependencies.copies(work.copy_of[0]) if work.copy_of else ()
    live = [
        state.live[each.key] for each in takewhile(lambda each: each.slot > work.slot, copies) if each.key in state.live
    ]
    last_written = 0.0
    for file in filter(None, map(state.workspace.vault.resolve, work.outputs if live else ())):
        with suppress(OSError):
            last_written = max(last_written, os.stat(file).st_mtime if os.path.isfile(file) else 0)
    return {run.key for run in live if last_written >= run.began()}


def _passed_over(card: Card, work: Card, state: BoardState) -> list[Card]:
    """The earlier copies of the work's schedule that no copy of the card's has shown, since its slots were skipped."""
    if not (card.copy_of and work.copy_of):
        return []
    earlier = (each for each in state.dependencies.copies(card.copy_of[0]) if each.id < card.id)
    shown = next((each.shown_slot for each in islice(earlier, 10) if each.shown_slot), work.slot)
    unseen = takewhile(lambda each: each.slot > shown, state.dependencies.copies(work.copy_of[0]))
    return [each for each in unseen if each.slot < work.slot and each.outputs]
