"""Claims a card: for an agent that Sereno did not launch, and in `new_job` for the dispatcher too."""

import time
from contextlib import suppress

from sereno.board.card import Card, new_id
from sereno.board.change_phase import Happening, change_phase
from sereno.board.phases import Phase
from sereno.board.transitions import Event
from sereno.errors import SerenoError
from sereno.home.runs import Job
from sereno.operations.answer import answer_on_card
from sereno.operations.ask_first import ask_first
from sereno.rules.readiness import in_turn, why_waiting
from sereno.text.vocabulary import Column, Language
from sereno.workspace import remember
from sereno.workspace.find_card import find_card
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace


class _NotTaken(SerenoError):
    """This card cannot be claimed, though another may."""


def new_job(workspace: Workspace, card: Card, agent: str, run: str) -> Job:
    deferred = card.state and card.state.phase is Phase.DEFERRED
    return Job(
        run=run,
        card=card.id or new_id(),
        path=workspace.writer.destination(card, Column.RUNNING),
        agent=agent,
        claimed=workspace.writer.clock(),
        digest=card.digest,
        serial=card.serial + 1,
        claims=card.claims + 1,
        deferred_since=card.state.deferred_since if card.state and deferred else 0,
    )


def claim(state: BoardState, agent: str, reference: str | None = None) -> Card:
    """The card that `reference` names, or else the next that is ready."""
    workspace, agent = state.workspace, state.workspace.writer.tidy(agent)[:60]
    if not agent:
        raise SerenoError("The agent's name is empty. Give one with --agent.")
    wanted = find_card(workspace, reference) if reference else None
    if wanted and wanted.column is not Column.PENDING:
        holder = f", held by {wanted.agent}" if wanted.agent and wanted.column is Column.RUNNING else ""
        raise SerenoError(f"'{wanted.title}' is in {wanted.column.spelled(Language.EN)}{holder}, not in pending.")
    causes = []
    candidates = [state.index.get(wanted.path)] if wanted else in_turn(state)
    for card in filter(None, candidates):
        try:
            return _take(state, card, agent)
        except _NotTaken as error:
            causes.append(f"'{card.title}': {error}")
    raise SerenoError(f"No card can be claimed. {causes[0]}" if causes else "There is no pending card to claim.")


def _take(state: BoardState, card: Card, agent: str) -> Card:
    workspace, writer, hold = state.workspace, state.workspace.writer, why_waiting(card, state, outside=True)
    if hold and (hold.event not in (Event.UNBLOCKED, Event.ASKS_FIRST) or state.settles_at(card) > state.now):
        raise _NotTaken(hold.text)
    with writer.locked(), suppress(FileNotFoundError):
        if not writer.is_current(card):
            raise _NotTaken("somebody else took or changed it first")
        if hold:  # with no dispatcher running, nobody else would ask, or act on the answer
            asks = hold.event is Event.ASKS_FIRST
            card = ask_first(card, state) if asks else answer_on_card(workspace, card, state.phase(card))
            state.update(time.time(), ())
            if card.column is not Column.PENDING:
                raise _NotTaken("its owner has rejected it")
            return _take(state, card, agent)
        job = new_job(workspace, card, agent, new_id())
        taken = change_phase(writer, card, Happening(Event.CLAIMED, job=job), state.phase(card))
        remember.save_record(workspace, remember.new_record(card, job, taken.touched), taken)
        return taken
    raise _NotTaken("somebody else took it first")
