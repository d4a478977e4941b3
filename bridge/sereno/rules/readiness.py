"""Why does this card wait? The dispatcher, the watchdog and the command all ask here."""

import math
import re
from enum import Enum, auto

from msgspec import Struct

from sereno.board.card import Card
from sereno.board.profiles import Profile, Unroutable
from sereno.errors import did_you_mean
from sereno.notes.links import is_url, target
from sereno.rules import duplicates
from sereno.text import times
from sereno.text.vocabulary import CLOSING, Column, Mark, Result
from sereno.workspace.state import BoardState


class Wait(Enum):
    INVALID = auto()
    BLOCKED = auto()
    UNFINISHED = auto()  # a draft, empty or untitled
    SETTLING = auto()
    EARLY = auto()  # for `not_before`, or for a schedule's slot
    RETRY = auto()
    AFTER = auto()
    AFTER_BLOCKED = auto()
    PAUSED = auto()
    BUDGET = auto()
    BUSY = auto()
    # The dispatcher acts on these once the card has settled.
    CANCELLED = auto()
    UNBLOCKED = auto()
    EXHAUSTED = auto()
    DOOMED = auto()


class Hold(Struct, frozen=True, gc=False):
    wait: Wait
    text: str
    until: float = math.inf  # when time alone will change it


_UNTITLED = re.compile(r"(?:untitled|sin t[ií]tulo)(?: \d+)?")


def why_waiting(card: Card, state: BoardState, *, outside: bool = False) -> Hold | None:
    """None for a card that can run now, is running, or is done. An `outside` agent needs no profile."""
    if card.column is Column.DONE:
        return _unusable(card, state) if card.flaw and state.ages.is_unjudged(card) else None
    if card.column is Column.RUNNING:
        run = state.live.get(card.key)
        # Beside a stray copy, it is the copy that is reported.
        original = run and run.job.path == card.path and not card.flaw and card.path not in state.ledger.errors
        return (None if original else _unusable(card, state)) or _blocked(card, state)
    if hold := _unusable(card, state) or _owed(card, state) or _unfinished(card, state):
        return hold
    try:
        profile = None if outside else state.workspace.profiles.route(card)
    except Unroutable as error:
        return Hold(Wait.INVALID, str(error))
    if card.column is Column.SCHEDULED:
        return _for_slot(card, state)
    if card.schedule:
        text = state.workspace.language.pick(
            "it has a `schedule`, but is not in the scheduled column. Move it there, or delete the field.",
            "tiene `horario`, pero no está en programadas. Muévela allí, o borra el campo.",
        )
        return Hold(Wait.INVALID, text)
    hold = _for_others(card, state) if card.after else None
    if hold and hold.wait is Wait.INVALID:
        return hold
    hold = _for_time(card, state) or hold or _for_inputs(card, state)
    return hold or (_for_runner(profile, state) if profile else None)


def settles_at(card: Card, state: BoardState) -> float:
    return 0.0 if card.own_write else card.modified + state.workspace.config.dispatcher.settle


def _unusable(card: Card, state: BoardState) -> Hold | None:
    if card.flaw:
        return Hold(Wait.INVALID, card.flaw.told(state.workspace.language))
    text = duplicates.trouble(card, state) or state.ledger.errors.get(card.path)
    return Hold(Wait.INVALID, text) if text else None


def _blocked(card: Card, state: BoardState) -> Hold | None:
    if not card.blocked:
        return None
    say = state.workspace.language.pick
    return Hold(Wait.BLOCKED, say("blocked: ", "bloqueada: ") + (card.reason or say("no reason given", "sin motivo")))


def _owed(card: Card, state: BoardState) -> Hold | None:
    """What the card's own fields ask for, before any thought of running it."""
    say = state.workspace.language.pick
    if state.run_of(card):
        return Hold(Wait.BUSY, say("its last run has not ended yet", "su última ejecución aún no ha terminado"))
    if card.result is Result.CANCELLED and card.mark is not Mark.CANCELLED and card.column is Column.PENDING:
        return Hold(Wait.CANCELLED, say("cancelled, and about to be closed", "cancelada, a punto de cerrarse"))
    if card.blocked or card.column is Column.SCHEDULED:
        return _blocked(card, state)
    if state.ages.was_blocked(card):
        return Hold(
            Wait.UNBLOCKED, say("unblocked, and about to be tried again", "desbloqueada, a punto de reintentarse")
        )
    if card.attempts >= state.workspace.config.dispatcher.max_attempts and card.mark not in CLOSING:
        return Hold(
            Wait.EXHAUSTED, say(f"its {card.attempts} attempts are spent", f"ha gastado sus {card.attempts} intentos")
        )
    return None


def _unfinished(card: Card, state: BoardState) -> Hold | None:
    say = state.workspace.language.pick
    if card.draft:
        return Hold(
            Wait.UNFINISHED,
            say("it is a draft. Untick `draft` to run it.", "es un borrador. Desmarca `borrador` para ejecutarla."),
        )
    if card.column is Column.SCHEDULED and card.result is Result.CANCELLED:
        return Hold(Wait.UNFINISHED, say("it is cancelled.", "está cancelada."))
    if card.path.endswith(f"/{card.title}/{card.title}.md") and Column.read(card.title):
        return Hold(Wait.UNFINISHED, say("it is a folder note. Move it out.", "es una nota de carpeta. Sácala."))
    if not card.digest:
        return Hold(
            Wait.UNFINISHED, say("it is empty. Write its instructions.", "está vacía. Escribe sus instrucciones.")
        )
    if _UNTITLED.fullmatch(card.name):
        return Hold(Wait.UNFINISHED, say("it is still untitled. Give it a name.", "sigue sin título. Ponle un nombre."))
    return None


def _for_time(card: Card, state: BoardState) -> Hold | None:
    say, now = state.workspace.language.pick, state.now
    if card.not_before and card.not_before > now:
        return Hold(Wait.EARLY, say("not before ", "no antes de ") + times.minute(card.not_before), card.not_before)
    if (settled := settles_at(card, state)) > now:
        return Hold(Wait.SETTLING, say("edited a moment ago, and settling", "recién editada, en reposo"), settled)
    if card.mark is Mark.FAILED and card.attempts:
        retry = card.changed_state + state.workspace.config.dispatcher.retry_after
        if retry > now:
            return Hold(
                Wait.RETRY, say("failed; next attempt at ", "falló; reintento a las ") + times.minute(retry), retry
            )
    return None


def _for_slot(card: Card, state: BoardState) -> Hold | None:
    from sereno.text.schedule import parse_schedule

    say = state.workspace.language.pick
    try:
        slots = parse_schedule(card.schedule)
    except ValueError:
        forms = say(
            'daily 01:15, weekdays 09:00, every 30m or "15 1 * * *"',
            'diario 01:15, laborables 09:00, cada 30m o "15 1 * * *"',
        )
        cause = say(f"`schedule` is '{card.schedule[:60]}'", f"`horario` vale '{card.schedule[:60]}'")
        return Hold(Wait.INVALID, cause + say(f", but must be like {forms}.", f", pero debe ser como {forms}."))
    hold = _for_others(card, state) if card.after else None
    if hold and hold.wait is Wait.INVALID:
        return hold
    slot = slots.next(max(card.last_run or state.now, card.not_before or 0))
    if slot <= state.now or slot == math.inf:
        return _for_time(card, state)
    return Hold(Wait.EARLY, say("next slot at ", "próximo turno: ") + times.minute(slot), slot)


def _for_others(card: Card, state: BoardState) -> Hold | None:
    say, needs = state.workspace.language.pick, state.dependencies.of(card)
    for need in needs:
        if need.card is None and need.schedule is None:
            name = target(need.link)
            titles = [each.title for each in state.index.open]
            near = did_you_mean(name, titles, state.workspace.language) if len(titles) <= 200 else ""
            return Hold(
                Wait.INVALID,
                say(f"`after` names '{name}', which is no card.", f"`tras` nombra '{name}', que no es una tarjeta.")
                + near,
            )
    if card.path in state.dependencies.circular:
        return Hold(
            Wait.INVALID,
            say(
                "its `after` leads into a cycle. Delete one of the links.",
                "su `tras` lleva a un ciclo. Borra uno de los enlaces.",
            ),
        )
    for need in needs:
        if need.card and need.card.result is Result.CANCELLED and state.is_finished(need.card):
            title = need.card.title
            return Hold(
                Wait.DOOMED,
                say(f"it comes after [[{title}]], which was cancelled", f"va tras [[{title}]], que se canceló"),
            )
    wait = Wait.AFTER_BLOCKED if card.path in state.dependencies.behind_blocked else Wait.AFTER
    for need in needs:
        if need.card is None:
            return Hold(
                wait, say("waits for a new copy of ", "espera una copia nueva de ") + f"[[{target(need.link)}]]"
            )
        if not state.is_finished(need.card):
            blocked = say(", which is blocked", ", que está bloqueada") if need.card.blocked else ""
            return Hold(wait, say("waits for ", "espera a ") + f"[[{need.card.title}]]{blocked}")
    return None


def _for_inputs(card: Card, state: BoardState) -> Hold | None:
    for link in card.inputs:
        itself = state.workspace.board.absolute(card.path)
        if not is_url(target(link)) and state.workspace.vault.resolve(link, card.path) in (None, itself):
            return Hold(
                Wait.DOOMED,
                state.workspace.language.pick(f"its input {link} does not exist", f"su entrada {link} no existe"),
            )
    return None


def _for_runner(profile: Profile, state: BoardState) -> Hold | None:
    say, limits, working = state.workspace.language.pick, state.workspace.config.dispatcher, state.working
    pause = state.ledger.pauses.get(profile.runner)
    if pause and (
        pause.until > state.now or any(job.runner == profile.runner and job.claimed >= pause.until for job in working)
    ):
        text = say(f"runner '{profile.runner}' is paused: ", f"el ejecutor '{profile.runner}' está en pausa: ")
        return Hold(Wait.PAUSED, text + pause.detail, pause.until if pause.until > state.now else math.inf)
    if state.workspace.profiles.runner(profile).is_model and (
        hold := for_budget(state.workspace.profiles.cost_cap(profile), state)
    ):
        return hold
    if len(working) >= limits.concurrency:
        return Hold(Wait.BUSY, say("waits for a free worker", "espera un hueco libre"))
    if profile.concurrency and sum(job.agent == profile.name for job in working) >= profile.concurrency:
        return Hold(
            Wait.BUSY, say(f"waits for '{profile.name}' to be free", f"espera a que '{profile.name}' quede libre")
        )
    return None


def for_budget(cap: float, state: BoardState) -> Hold | None:
    """Whether the day has room for one more model run that may cost `cap`."""
    say, limits = state.workspace.language.pick, state.workspace.config.dispatcher
    spent = state.ledger.today(state.now)
    total, certain = sum(spent.values()), state.cost_today
    if len(spent) >= limits.daily_runs:
        text = say(
            f"today's {limits.daily_runs} runs are used up (`daily_runs`)",
            f"ya se han hecho las {limits.daily_runs} ejecuciones de hoy (`daily_runs`)",
        )
    elif cap and certain + cap > limits.daily_budget_usd + 1e-9:
        figures = f"${certain:.2f} + ${cap:.2f} > ${limits.daily_budget_usd:.2f}, `daily_budget_usd`"
        text = say(
            f"today's budget has no room for another run ({figures})",
            f"el presupuesto de hoy no da para otra ejecución ({figures})",
        )
    elif cap and total + cap > limits.daily_budget_usd + 1e-9:
        return Hold(
            Wait.BUSY,
            say("waits for budget that other runs have reserved", "espera presupuesto reservado por otras ejecuciones"),
        )
    else:
        return None
    return Hold(Wait.BUDGET, text, times.next_midnight(state.now))
