"""`retry` and `scar`, for the command and the bus alike."""

import time
from contextlib import suppress

from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.change_phase import Happening
from sereno.board.phases import IN_RUN, Phase, phase_of
from sereno.board.profiles import Profile, Unroutable
from sereno.board.transitions import Event
from sereno.errors import Flawed, SerenoError
from sereno.home import runs
from sereno.notes import body, header
from sereno.operations.old_copy import old_copy
from sereno.rules.fallback import with_fallbacks
from sereno.text import escape, times
from sereno.text.catalogue import log_lines, refusals
from sereno.text.vocabulary import Column, Section
from sereno.workspace.find_card import find_card
from sereno.workspace.remember import change_without_run
from sereno.workspace.workspace import Workspace


def retry(workspace: Workspace, reference: str) -> Card:
    """Put a blocked, exhausted, abandoned or closed card back in the queue, or run one that has come back."""
    found = find_card(workspace, reference)

    def happen(card: Card, event: Event) -> Card:
        return change_without_run(workspace, card, Happening(event, log_lines.WITH_RETRY))

    with workspace.writer.locked():
        card = workspace.writer.reread(found)
        if card.flaw:
            raise SerenoError(card.flaw.in_note(card.path))
        if card.key in runs.live(workspace.home):
            raise SerenoError(refusals.IS_RUNNING(title=card.title))
        if old_copy(workspace, card):
            return happen(card, Event.RUN_AGAIN)
        if card.column in (Column.RUNNING, Column.DONE) or phase_of(card) in IN_RUN:
            card = happen(card, Event.RETURNED)
            return happen(card, Event.UNBLOCKED) if card.blocked or card.attempts else card
        woken = _wake_runner(workspace, card)
        if card.blocked or card.attempts or card.reason or phase_of(card) is Phase.DEFERRED:
            return happen(card, Event.UNBLOCKED)
        if not woken:
            raise SerenoError(f"'{card.title}' is neither blocked nor failed. `sereno list` says why it waits.")
        return card


def _wake_runner(workspace: Workspace, card: Card) -> bool:
    """If the card's runner or a fallback of it is paused, have it tried now."""
    pauses, woken = workspace.history.pauses, False
    with suppress(Unroutable):
        for runner in with_fallbacks(workspace.profiles.route(card).runner, workspace.config):
            if pause := pauses.get(runner):
                pauses.put(runner, replace(pause, until=min(pause.until, workspace.writer.clock())))
                woken = True
    if woken:
        workspace.home.ring("dispatcher")
    return woken


def existing_profile(workspace: Workspace, name: str) -> Profile:
    profile = workspace.profiles.profile_named(name)
    if profile is None:
        sentence = str(workspace.profiles.no_such_profile(name))
        raise SerenoError(sentence[0].upper() + sentence[1:])
    return profile


def scar(workspace: Workspace, name: str, lesson: str) -> Profile:
    profile = existing_profile(workspace, name)
    if not escape.one_line(lesson):
        raise SerenoError("The lesson is empty. Say it in one line.")
    line = f"- {times.day(time.time())} {escape.markdown(workspace.writer.tidy(lesson))}"

    def with_lesson(text: str) -> str:
        return body.append(text, header.read(text).body, [line], workspace.language, Section.SCARS)

    try:
        workspace.writer.rewrite(profile.path, with_lesson)
    except Flawed as error:
        raise SerenoError(error.flaw.in_note(profile.path)) from None
    return profile
