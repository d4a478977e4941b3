"""What is wrong with the board at one moment. It knows nothing about the work: it only counts hours."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.profiles import Note
from sereno.home.alerts import Alert, Kind, obsidian_link
from sereno.home.runs import RunnerFault
from sereno.rules.readiness import Hold, Wait, for_budget, why_waiting
from sereno.text import times
from sereno.text.escape import short_hash
from sereno.text.schedule import parse_schedule
from sereno.text.vocabulary import BLOCKING, Column, Mark, Result
from sereno.workspace.state import BoardState

# The awake seconds since a moment. Sleep is nobody's fault.
Awake = Callable[[float], float]


class Delay(Enum):
    """How long a finding must last to be an alert."""

    NONE = auto()
    INVALID_AFTER = auto()
    STALE_AFTER = auto()
    A_PASS = auto()  # after a start or a sleep, the dispatcher is about to catch up


class Finding(Struct, frozen=True):
    alert: Alert
    patience: Delay = Delay.NONE
    edited: float = 0.0  # patience starts again while somebody is typing


def findings(state: BoardState, awake: Awake) -> Iterator[Finding]:
    short_of_budget = for_budget(0.01, state) if state.ledger.today(state.now) else None
    for card in (*state.index.open, *state.ages.unjudged()):
        hold = why_waiting(card, state)
        if hold and hold.wait is Wait.BUDGET:
            short_of_budget = hold
        yield from _of_card(card, hold, state, awake)
    yield from _of_shelves(state)
    yield from _of_runners(state, short_of_budget, awake)


def about(card: Card, kind: Kind, message: str, state: BoardState, *, once: bool = False) -> Alert:
    """A card's trouble is new again after each claim, so a second block is a second alert."""
    identity = card.path if kind is Kind.INVALID else f"{card.key if card.claims else card.name} {card.claims}"
    # A bare name stays true when the card moves, but may open its namesake.
    link = obsidian_link(
        state.workspace.config.vault, card.path[:-3] if len(state.index.named(card.name)) > 1 else card.title
    )
    aged_from = None if card.column is Column.SCHEDULED else state.ages.since(card)
    message = state.workspace.redact(message)
    return Alert(
        f"{kind}-{short_hash(identity)}", kind, card.title, message, state.now, card.path, link, aged_from, once
    )


def _of_card(card: Card, hold: Hold | None, state: BoardState, awake: Awake) -> Iterator[Finding]:
    wait = hold.wait if hold else None
    if hold and wait is Wait.INVALID:
        yield Finding(about(card, Kind.INVALID, f"{card.path}: {hold.text}", state), Delay.INVALID_AFTER, card.modified)
    elif wait in (Wait.BLOCKED, Wait.EXHAUSTED):
        yield Finding(_blocked(card, state))
    if card.column is Column.SCHEDULED:
        if hold is None:
            yield from _missed(card, state, awake)
        if wait not in (Wait.UNFINISHED, Wait.BLOCKED):
            yield from _empty(card, state)
    elif card.column is not Column.DONE:
        if wait not in (Wait.PAUSED, Wait.BUDGET, Wait.AFTER_BLOCKED, Wait.EARLY):
            yield from _stale(card, hold, state, awake)
        if card.column is Column.RUNNING and card.agent and hold is None:
            yield from _silent(card, state, awake)


def _blocked(card: Card, state: BoardState) -> Alert:
    say, spent = state.workspace.language.pick, card.attempts >= state.workspace.config.dispatcher.max_attempts
    exhausted = card.mark is Mark.EXHAUSTED or (spent and card.mark not in BLOCKING)
    default = (
        say(f"{card.attempts} attempts have failed", f"han fallado {card.attempts} intentos")
        if exhausted
        else say("no reason given", "sin motivo")
    )
    return about(card, Kind.EXHAUSTED if exhausted else Kind.BLOCKED, card.reason or default, state)


def _stale(card: Card, hold: Hold | None, state: BoardState, awake: Awake) -> Iterator[Finding]:
    say, limit = state.workspace.language.pick, state.workspace.config.watchdog.stale_after
    answered = card.changed_state if card.mark is Mark.UNBLOCKED else 0
    since = max(state.ages.since(card), card.not_before or 0, answered)
    if state.now - since < limit:
        return
    if hold and hold.wait in (Wait.UNBLOCKED, Wait.CANCELLED, Wait.SETTLING):  # somebody has just attended to it
        yield Finding(about(card, Kind.STALE, hold.text, state), Delay.STALE_AFTER)
        return
    if hold and hold.wait in (Wait.BLOCKED, Wait.INVALID):
        # The phone hears only of the louder alert. This one has an id of its own, so that it ends with that.
        alert = about(card, Kind.STALE, hold.text, state)
        yield Finding(replace(alert, id=f"{alert.id}-held"))
        return
    on_a_person = hold.wait is Wait.UNFINISHED if hold else card.column is Column.RUNNING and card.key not in state.live
    if not on_a_person and awake(since) < limit:
        return
    if hold:
        cause = hold.text
    elif card.column is Column.PENDING:
        cause = say(
            "it is ready, and nothing has taken it. Run `sereno status`.",
            "está lista, y nadie la coge. Ejecuta `sereno status`.",
        )
    else:
        holder = (
            say(f"held by {card.agent}", f"la tiene {card.agent}")
            if card.agent
            else say("no agent holds it", "no la tiene ningún agente")
        )
        cause = holder + say(". Finish it, or move it to pending.", ". Termínala, o muévela a pendientes.")
    yield Finding(about(card, Kind.STALE, cause, state, once=bool(hold and hold.wait is Wait.UNFINISHED)))


def _silent(card: Card, state: BoardState, awake: Awake) -> Iterator[Finding]:
    say, limit = state.workspace.language.pick, state.workspace.config.watchdog.silent_after
    run = state.live.get(card.key)
    claimed = run.job.claimed if run else card.claimed or state.ages.since(card)
    logged = card.to_the_second(card.logged_at) if card.own_write else min(card.modified, card.logged_at + 60)
    spoke = card.said and (card.claims or card.logged_at > claimed - 60)
    if not spoke and awake(claimed) >= limit:
        message = say(
            f"{card.agent} has logged no milestone since it began.",
            f"{card.agent} no ha anotado ningún hito desde que empezó.",
        )
    elif awake(max(claimed, logged, run.last_output() if run else 0)) >= limit:
        message = say(
            f"{card.agent} has gone quiet.",
            f"{card.agent} ha callado.",
        )
    else:
        return
    yield Finding(
        about(
            card, Kind.SILENT, message + say(" Tick `blocked` to stop it.", " Marca `bloqueada` para pararlo."), state
        )
    )


def _missed(schedule: Card, state: BoardState, awake: Awake) -> Iterator[Finding]:

    slot = parse_schedule(schedule.schedule).next(max(schedule.last_run or 0, schedule.not_before or 0))
    if awake(slot) >= state.workspace.config.watchdog.heartbeat_cold:
        message = state.workspace.language.pick(
            f"its slot of {times.minute(slot)} made no copy. Run `sereno status`.",
            f"su turno de {times.minute(slot)} no ha creado copia. Ejecuta `sereno status`.",
        )
        yield Finding(about(schedule, Kind.MISSED, message, state), Delay.A_PASS)


def _empty(schedule: Card, state: BoardState) -> Iterator[Finding]:
    limits, newest = state.workspace.config.watchdog, None
    finished = filter(state.is_finished, state.index.copies(schedule.key))
    for count, copy in enumerate(takewhile(lambda each: each.result is Result.NOTHING, finished), 1):
        newest = newest or copy
        if count >= limits.empty_runs and max(newest.slot, newest.changed_state) - copy.slot >= limits.empty_for:
            since, reason = times.minute(copy.slot), newest.reason or "—"
            message = state.workspace.language.pick(
                f"its last {count} runs had nothing to do, since {since} ({reason}). Check what feeds it.",
                f"{count} veces seguidas sin nada que hacer, desde {since} ({reason}). Revisa lo que la alimenta.",
            )
            yield Finding(about(schedule, Kind.EMPTY, message, state))
            return


def _of_note(kind: Kind, path: str, message: str, state: BoardState, edited: float = 0.0) -> Finding:
    title, link = path.rpartition("/")[2][:-3], obsidian_link(state.workspace.config.vault, path[:-3])
    alert = Alert(f"{kind}-{short_hash(path)}", kind, title, state.workspace.redact(message), state.now, path, link)
    return Finding(alert, Delay.INVALID_AFTER, edited)


def _of_shelves(state: BoardState) -> Iterator[Finding]:
    workspace = state.workspace
    notes: list[Note] = [*workspace.profiles.by_name.values(), *workspace.profiles.contracts.values()]
    for note in notes:
        if note.flaw:
            yield _of_note(Kind.INVALID, note.path, f"{note.path}: {note.flaw.told(workspace.language)}", state)
    for breach in state.breaches:
        yield _of_note(Kind.CONTRACT, breach.path, f"{breach.path}: {breach.cause}", state, breach.modified)


def _of_runners(state: BoardState, short_of_budget: Hold | None, awake: Awake) -> Iterator[Finding]:
    say = state.workspace.language.pick
    for name, pause in state.ledger.pauses.items():
        needs_a_person = pause.trouble in (RunnerFault.LOGIN, RunnerFault.PROGRAM)
        if needs_a_person or awake(pause.since) >= state.workspace.config.watchdog.invalid_after:
            message = pause.detail + say(
                " Its cards wait, and it resumes by itself.", " Sus tarjetas esperan, y se reanuda solo."
            )
            yield Finding(
                Alert(
                    f"paused-{short_hash(name)}",
                    Kind.PAUSED,
                    say(f"runner {name}", f"ejecutor {name}"),
                    message,
                    state.now,
                )
            )
    if short_of_budget and short_of_budget.wait is Wait.BUDGET:
        message = short_of_budget.text + say(
            ". Raise it in the config, or wait for midnight.", ". Súbelo en la configuración, o espera a medianoche."
        )
        yield Finding(Alert("paused-budget", Kind.PAUSED, say("budget", "presupuesto"), message, state.now))


def results(state: BoardState, closed: list[Card]) -> list[Alert]:
    """The pushes that cards with `notify` asked for."""
    told = []
    for card in filter(state.is_finished, closed):
        outcome = card.result.spelled(state.workspace.language) if card.result else ""
        words = card.reason if card.result is Result.NOTHING else card.said
        message = " · ".join(filter(None, (outcome, words, ", ".join(card.outputs))))
        link = obsidian_link(state.workspace.config.vault, card.title)
        identity = f"result-{card.key}-{card.claims}"
        told.append(
            Alert(
                identity,
                Kind.RESULT,
                card.title,
                state.workspace.redact(message),
                card.marked_at,
                card.path,
                link,
                once=True,
            )
        )
    return told
