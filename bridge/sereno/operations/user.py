"""`add`, `claim`, `retry` and `scar`, for the command, the bus and MCP alike."""

import os
import time
from contextlib import suppress

from sereno.board import card as cards
from sereno.board import transitions
from sereno.board.card import Card
from sereno.board.folders import notes_under
from sereno.board.profiles import Profile, Unroutable
from sereno.errors import Flawed, SerenoError
from sereno.home import runs
from sereno.home.ledger import Ledger, try_now
from sereno.home.runs import Ending, Job, Run
from sereno.notes import body, header
from sereno.notes.edit import Edit, Setting, apply
from sereno.operations.agent import current_run
from sereno.rules.readiness import Wait, settles_at, why_waiting
from sereno.text import escape, times
from sereno.text.vocabulary import Column, Field, Language, Mark, Priority, Section, fold
from sereno.workspace.find_card import find_card
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace

MAX_ADDED = 20
_RANK = {priority: rank for rank, priority in enumerate(Priority)}


def add(workspace: Workspace, title: str, text: str = "", profile: str = "") -> Card:
    writer, run = workspace.writer, current_run(workspace)
    name = escape.file_name(workspace.redact(title))
    if not name:
        raise SerenoError("The title has nothing that a file name can hold. Give it some letters.")
    fields: dict[Field, Setting] = {Field.ID: cards.new_id()}
    if profile:
        fields[Field.PROFILE] = _profile(workspace, profile).name
    instructions = escape.prose(workspace.redact(text if text.strip() else title)).strip("\n") + "\n"
    content = apply("", Edit(fields), workspace.language) + instructions
    with writer.locked():
        path = _free_path(workspace, name)
        if run:
            content = apply(content, _from_run(workspace, run, _checked(path, content)), workspace.language)
        _checked(path, content)
        return cards.load(workspace.config.vault, writer.create(path, content), Column.PENDING)


def _profile(workspace: Workspace, name: str) -> Profile:
    profile = workspace.profiles.profile_named(name)
    if profile is None:
        raise SerenoError("T" + workspace.profiles.no_such_profile(name, Language.EN)[1:])
    return profile


def _checked(path: str, content: str) -> Card:
    card = cards.parse(path, Column.PENDING, (0, 0, 0, 0), content.encode())
    if card.flaw:
        raise SerenoError(f"The card was not added: {card.flaw.english}")
    return card


def _free_path(workspace: Workspace, name: str) -> str:
    """Two open cards with one name would hold each other."""
    folders = [folder for folder, column in workspace.board.columns().items() if column is not Column.DONE]
    taken = {
        fold(os.path.basename(file)) for folder in folders for file in notes_under(workspace.board.absolute(folder))
    }
    names = (f"{name} {number}.md" if number > 1 else f"{name}.md" for number in range(1, len(taken) + 2))
    return f"{workspace.board.folder(Column.PENDING)}/{next(each for each in names if fold(each) not in taken)}"


def _from_run(workspace: Workspace, run: Run, card: Card) -> Edit:
    """An agent may hand on work, but not without end, and not to a runner with other powers."""
    say = workspace.language.pick
    added = run.load("agent/added.json", int) or 0
    if added >= MAX_ADDED:
        raise SerenoError(f"A run may add {MAX_ADDED} cards, and this one has. List the rest in a note.")
    run.save("agent/added.json", added + 1)
    parent = run.job.title
    lines = [
        workspace.writer.line(
            say(f"added by {run.job.agent}, from [[{parent}]]", f"añadida por {run.job.agent}, desde [[{parent}]]")
        )
    ]
    with suppress(Unroutable):
        profile = workspace.profiles.route(card)
        if profile.runner == run.job.runner:
            return Edit({Field.PROFILE: profile.name}, lines)
    reason = say(
        "an agent added it for a runner other than its own. Read it, and untick `blocked` to run it.",
        "la añadió un agente para un ejecutor que no es el suyo. Léela, y desmarca `bloqueada` para ejecutarla.",
    )
    return Edit({Field.BLOCKED: True, Field.REASON: reason}, [*lines, workspace.writer.mark(Mark.BLOCKED, reason)])


def in_turn(state: BoardState) -> list[Card]:
    """The pending cards by priority, then oldest first."""
    since = state.ages.since
    return sorted(state.index.in_column(Column.PENDING), key=lambda c: (_RANK[c.priority], since(c), c.path))


def claim(state: BoardState, agent: str, reference: str | None = None) -> Card:
    """Take a card for an agent that Sereno did not launch."""
    workspace, agent = state.workspace, state.workspace.writer.tidy(agent)[:60]
    if not agent:
        raise SerenoError("The agent's name is empty. Give one with --agent.")
    wanted = find_card(workspace, reference) if reference else None
    if wanted and wanted.column is not Column.PENDING:
        holder = f", held by {wanted.agent}" if wanted.agent and wanted.column is Column.RUNNING else ""
        raise SerenoError(f"'{wanted.title}' is in {wanted.column.spelled(Language.EN)}{holder}, not in pending.")
    causes = []
    for card in in_turn(state):
        if wanted is None or card.path == wanted.path:
            taken = _take(state, card, agent)
            if isinstance(taken, Card):
                return taken
            causes.append(f"'{card.title}': {taken}")
    raise SerenoError(f"No card can be claimed. {causes[0]}" if causes else "There is no pending card to claim.")


def _take(state: BoardState, card: Card, agent: str) -> Card | str:
    workspace, writer = state.workspace, state.workspace.writer
    hold = why_waiting(card, state, outside=True)
    if hold and (hold.wait is not Wait.UNBLOCKED or settles_at(card, state) > state.now):
        return hold.text
    with writer.locked(), suppress(FileNotFoundError):
        if not writer.is_current(card):
            return "somebody else took or changed it first"
        if hold:
            card = transitions.unblock(writer, card, workspace.language.pick("by hand", "a mano"))
            state.update(time.time(), ())
            return _take(state, card, agent)
        card = writer.move(card, Column.RUNNING)
        card_id = card.id or cards.new_id()
        job = Job(
            run=cards.new_id(), card=card_id, path=card.path, agent=agent, claimed=time.time(), digest=card.digest
        )
        card = transitions.stamp(writer, card, job)
        runs.finish_outside(workspace.home, card.key, Ending(Mark.RETURNED))
        runs.record(workspace.home, card.key, job)
        return card
    return "somebody else took it first"


def retry(workspace: Workspace, reference: str) -> Card:
    """Put a blocked, exhausted, abandoned or closed card back in the queue."""
    writer, found = workspace.writer, find_card(workspace, reference)
    with writer.locked():
        card = writer.reread(found)
        if card.flaw:
            raise SerenoError(f"{card.path}, {card.flaw.told(workspace.language)}")
        if card.key in runs.live(workspace.home):
            raise SerenoError(f"'{card.title}' is running. Wait for it, or stop it with `sereno block --card`.")
        how = workspace.language.pick("with `retry`", "con `retry`")
        if card.column in (Column.RUNNING, Column.DONE):
            runs.finish_outside(workspace.home, card.key, Ending(Mark.RETURNED))
            card = transitions.release(writer, card, Mark.RETURNED, how)
            return transitions.unblock(writer, card, how) if card.blocked or card.attempts else card
        woken = _wake_runner(workspace, card)
        if not (card.blocked or card.attempts or card.reason):
            if woken:
                return card
            raise SerenoError(f"'{card.title}' is neither blocked nor failed. `sereno list` says why it waits.")
        return transitions.unblock(writer, card, how)


def _wake_runner(workspace: Workspace, card: Card) -> bool:
    """If the card's runner is paused, have it tried now."""
    with suppress(Unroutable):
        if (runner := workspace.profiles.route(card).runner) in Ledger.load(workspace.home).pauses:
            workspace.home.write(try_now(runner), b"")
            workspace.home.ring("dispatcher")
            return True
    return False


def scar(workspace: Workspace, name: str, lesson: str) -> Profile:
    profile = _profile(workspace, name)
    if not escape.one_line(lesson):
        raise SerenoError("The lesson is empty. Say it in one line.")
    line = f"- {times.day(time.time())} {escape.markdown(workspace.writer.tidy(lesson))}"
    try:
        workspace.writer.rewrite(
            profile.path,
            lambda text: body.append(text, header.read(text).body, [line], workspace.language, Section.SCARS),
        )
    except Flawed as error:
        raise SerenoError(f"{profile.path}, {error}") from None
    return profile
