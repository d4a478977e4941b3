"""`add`: a new card, from the command, the bus, MCP or an agent that hands on work."""

import os
from contextlib import suppress

from sereno.board import card as cards
from sereno.board.card import Card
from sereno.board.change_phase import Asking, Happening, plan
from sereno.board.profiles import Unroutable
from sereno.board.transitions import Event
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.questions import Asks
from sereno.home.runs import Run
from sereno.notes import whole
from sereno.notes.active import inert
from sereno.notes.edit import Edit, apply
from sereno.operations.agent import current_run
from sereno.operations.user import existing_profile
from sereno.text import escape
from sereno.text.catalogue import log_lines
from sereno.text.vocabulary import Column, Field, fold
from sereno.workspace.workspace import Workspace

MAX_ADDED = 20


def add(workspace: Workspace, title: str, text: str = "", profile: str = "") -> Card:
    writer, run = workspace.writer, current_run(workspace)
    name = escape.file_name(workspace.redact(title))
    if not name:
        raise SerenoError("The title has nothing that a file name can hold. Give it some letters.")
    fields = {Field.ID: cards.new_id()} | (
        {Field.PROFILE: existing_profile(workspace, profile).name} if profile else {}
    )
    instructions = escape.prose(workspace.redact(text if text.strip() else title)).strip("\n")
    runner = workspace.config.runners.get(run.job.runner) if run else None
    if runner and runner.is_model and not runner.trust_vault:  # no save looks at cards, so the run's end would miss it
        body = f"\n{instructions}"  # so that a rule in its first line is not taken for a header
        instructions = inert(body, lambda found: found.is_script or not runner.has_network)[1:]
    content = whole.compose({field.spelled(workspace.language): value for field, value in fields.items()}, instructions)
    with writer.locked():
        path = _free_path(workspace, name)
        if run:
            content = apply(
                content, _from_run(workspace, run, _checked(path, content), instructions), workspace.language
            )
        _checked(path, content)
        return cards.load(workspace.config.vault, writer.create(path, content), Column.PENDING)


def _checked(path: str, content: str) -> Card:
    card = cards.parse(path, Column.PENDING, (0, 0, 0, 0), content.encode())
    if card.flaw:
        raise SerenoError(f"The card was not added: {card.flaw.cause}")
    return card


def _free_path(workspace: Workspace, name: str) -> str:
    """Two open cards with one name would hold each other."""
    others = workspace.board.notes_in(Column.SCHEDULED, Column.PENDING, Column.RUNNING)
    taken = {fold(os.path.basename(path)) for path, _ in others}
    names = (f"{each}.md" for each in escape.numbered(name))
    return f"{workspace.board.folder(Column.PENDING)}/{next(each for each in names if fold(each) not in taken)}"


def _from_run(workspace: Workspace, run: Run, card: Card, instructions: str) -> Edit:
    """An agent may hand on work, but not without end, and not to a runner with other powers."""
    added = run.load(runs.ADDED, int) or 0
    if added >= MAX_ADDED:
        raise SerenoError(f"A run may add {MAX_ADDED} cards, and this one has. List the rest in a note.")
    run.save(runs.ADDED, added + 1)
    lines = [workspace.writer.line(log_lines.ADDED_BY(agent=run.job.agent, title=run.job.title))]
    with suppress(Unroutable):
        profile = workspace.profiles.route(card)
        if profile.runner in (run.job.runner, run.job.stands_in_for):
            return Edit({Field.PROFILE: profile.name}, lines)
    question = log_lines.OTHER_RUNNER(title=run.job.title, instructions=escape.clipped(instructions, 200))
    held = Happening(Event.BLOCKED, question, remarks=lines, asking=Asking(Asks.HANDED_ON))
    return plan(workspace.writer, card, held).edit
