"""`add`, `claim`, `retry` and `scar`, for the command, the bus and MCP alike."""

import os
import time
from contextlib import suppress

from sereno import body, finder, header, inert, moves, runs, times
from sereno import card as cards
from sereno.board import notes_under
from sereno.card import Card
from sereno.desk import Desk
from sereno.edit import Edit, Setting, apply
from sereno.errors import Flawed, SerenoError
from sereno.ledger import Ledger, try_now
from sereno.profiles import Profile, Unroutable
from sereno.readiness import Wait, settles_at, why_waiting
from sereno.runs import Ending, Job, Run
from sereno.survey import Survey
from sereno.verdicts import current_run
from sereno.vocabulary import Column, Field, Language, Mark, Priority, Section, fold

MAX_ADDED = 20
_RANK = {priority: rank for rank, priority in enumerate(Priority)}


def add(desk: Desk, title: str, text: str = "", profile: str = "") -> Card:
    scribe, run = desk.scribe, current_run(desk)
    name = inert.file_name(desk.redact(title))
    if not name:
        raise SerenoError("The title has nothing that a file name can hold. Give it some letters.")
    fields: dict[Field, Setting] = {Field.ID: cards.new_id()}
    if profile:
        fields[Field.PROFILE] = _profile(desk, profile).name
    instructions = inert.prose(desk.redact(text if text.strip() else title)).strip("\n") + "\n"
    content = apply("", Edit(fields), desk.language) + instructions
    with scribe.locked():
        path = _free_path(desk, name)
        if run:
            content = apply(content, _from_run(desk, run, _checked(path, content)), desk.language)
        _checked(path, content)
        return cards.load(desk.config.vault, scribe.create(path, content), Column.PENDING)


def _profile(desk: Desk, name: str) -> Profile:
    profile = desk.shelves.profile_named(name)
    if profile is None:
        raise SerenoError("T" + desk.shelves.no_such_profile(name, Language.EN)[1:])
    return profile


def _checked(path: str, content: str) -> Card:
    card = cards.parse(path, Column.PENDING, (0, 0, 0, 0), content.encode())
    if card.flaw:
        raise SerenoError(f"The card was not added: {card.flaw.english}")
    return card


def _free_path(desk: Desk, name: str) -> str:
    """Two open cards with one name would hold each other."""
    folders = [folder for folder, column in desk.board.columns().items() if column is not Column.DONE]
    taken = {fold(os.path.basename(file)) for folder in folders for file in notes_under(desk.board.absolute(folder))}
    names = (f"{name} {number}.md" if number > 1 else f"{name}.md" for number in range(1, len(taken) + 2))
    return f"{desk.board.folder(Column.PENDING)}/{next(each for each in names if fold(each) not in taken)}"


def _from_run(desk: Desk, run: Run, card: Card) -> Edit:
    """An agent may hand on work, but not without end, and not to a runner with other powers."""
    say = desk.language.pick
    added = run.load("agent/added.json", int) or 0
    if added >= MAX_ADDED:
        raise SerenoError(f"A run may add {MAX_ADDED} cards, and this one has. List the rest in a note.")
    run.save("agent/added.json", added + 1)
    parent = run.job.title
    lines = [
        desk.scribe.line(
            say(f"added by {run.job.agent}, from [[{parent}]]", f"añadida por {run.job.agent}, desde [[{parent}]]")
        )
    ]
    with suppress(Unroutable):
        profile = desk.shelves.route(card)
        if profile.runner == run.job.runner:
            return Edit({Field.PROFILE: profile.name}, lines)
    reason = say(
        "an agent added it for a runner other than its own. Read it, and untick `blocked` to run it.",
        "la añadió un agente para un ejecutor que no es el suyo. Léela, y desmarca `bloqueada` para ejecutarla.",
    )
    return Edit({Field.BLOCKED: True, Field.REASON: reason}, [*lines, desk.scribe.mark(Mark.BLOCKED, reason)])


def in_turn(survey: Survey) -> list[Card]:
    """The pending cards by priority, then oldest first."""
    since = survey.ages.since
    return sorted(survey.index.in_column(Column.PENDING), key=lambda c: (_RANK[c.priority], since(c), c.path))


def claim(survey: Survey, agent: str, reference: str | None = None) -> Card:
    """Take a card for an agent that Sereno did not launch."""
    desk, agent = survey.desk, survey.desk.scribe.tidy(agent)[:60]
    if not agent:
        raise SerenoError("The agent's name is empty. Give one with --agent.")
    wanted = finder.find(desk, reference) if reference else None
    if wanted and wanted.column is not Column.PENDING:
        holder = f", held by {wanted.agent}" if wanted.agent and wanted.column is Column.RUNNING else ""
        raise SerenoError(f"'{wanted.title}' is in {wanted.column.spelled(Language.EN)}{holder}, not in pending.")
    causes = []
    for card in in_turn(survey):
        if wanted is None or card.path == wanted.path:
            taken = _take(survey, card, agent)
            if isinstance(taken, Card):
                return taken
            causes.append(f"'{card.title}': {taken}")
    raise SerenoError(f"No card can be claimed. {causes[0]}" if causes else "There is no pending card to claim.")


def _take(survey: Survey, card: Card, agent: str) -> Card | str:
    desk, scribe = survey.desk, survey.desk.scribe
    hold = why_waiting(card, survey, outside=True)
    if hold and (hold.wait is not Wait.UNBLOCKED or settles_at(card, survey) > survey.now):
        return hold.text
    with scribe.locked(), suppress(FileNotFoundError):
        if not scribe.is_current(card):
            return "somebody else took or changed it first"
        if hold:
            card = moves.unblock(scribe, card, desk.language.pick("by hand", "a mano"))
            survey.update(time.time(), ())
            return _take(survey, card, agent)
        card = scribe.move(card, Column.RUNNING)
        card_id = card.id or cards.new_id()
        job = Job(
            run=cards.new_id(), card=card_id, path=card.path, agent=agent, claimed=time.time(), digest=card.digest
        )
        card = moves.stamp(scribe, card, job)
        runs.finish_outside(desk.home, card.key, Ending(Mark.RETURNED))
        runs.record(desk.home, card.key, job)
        return card
    return "somebody else took it first"


def retry(desk: Desk, reference: str) -> Card:
    """Put a blocked, exhausted, abandoned or closed card back in the queue."""
    scribe, found = desk.scribe, finder.find(desk, reference)
    with scribe.locked():
        card = scribe.reread(found)
        if card.flaw:
            raise SerenoError(f"{card.path}, {card.flaw.told(desk.language)}")
        if card.key in runs.live(desk.home):
            raise SerenoError(f"'{card.title}' is running. Wait for it, or stop it with `sereno block --card`.")
        how = desk.language.pick("with `retry`", "con `retry`")
        if card.column in (Column.RUNNING, Column.DONE):
            runs.finish_outside(desk.home, card.key, Ending(Mark.RETURNED))
            card = moves.release(scribe, card, Mark.RETURNED, how)
            return moves.unblock(scribe, card, how) if card.blocked or card.attempts else card
        woken = _wake_runner(desk, card)
        if not (card.blocked or card.attempts or card.reason):
            if woken:
                return card
            raise SerenoError(f"'{card.title}' is neither blocked nor failed. `sereno list` says why it waits.")
        return moves.unblock(scribe, card, how)


def _wake_runner(desk: Desk, card: Card) -> bool:
    """If the card's runner is paused, have it tried now."""
    with suppress(Unroutable):
        if (runner := desk.shelves.route(card).runner) in Ledger.load(desk.home).pauses:
            desk.home.write(try_now(runner), b"")
            desk.home.ring("dispatcher")
            return True
    return False


def scar(desk: Desk, name: str, lesson: str) -> Profile:
    profile = _profile(desk, name)
    if not inert.one_line(lesson):
        raise SerenoError("The lesson is empty. Say it in one line.")
    line = f"- {times.day(time.time())} {inert.escape(desk.scribe.tidy(lesson))}"
    try:
        desk.scribe.rewrite(
            profile.path, lambda text: body.append(text, header.read(text).body, [line], desk.language, Section.SCARS)
        )
    except Flawed as error:
        raise SerenoError(f"{profile.path}, {error}") from None
    return profile
