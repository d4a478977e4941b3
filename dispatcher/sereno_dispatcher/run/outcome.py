"""What a dead run comes to. The facts go in, and a mark and its reason come out."""

import signal

from msgspec import Struct

from sereno.board.card import Card
from sereno.home.runs import AgentReport, Cause, Denial, Exit, Job, RunnerFault
from sereno.notes.links import Vault
from sereno.text import times
from sereno.text.vocabulary import Column, Language, Mark, Result
from sereno_dispatcher.runners.command import allow_rule

TEMPORARY_FAILURE = 75
MAX_EXCUSES = 2


class Facts(Struct, frozen=True):
    job: Job
    card: Card  # with the agent's recorded verdict on it
    exit: Exit
    account: AgentReport
    language: Language
    vault: str
    max_attempts: int
    spoke: bool = False  # it gave a verdict through a command
    refusal: str | None = None  # the gate's, if the card asks to close
    excuses: int = 0  # earlier runs that began, were cut short and cost no attempt

    @property
    def began(self) -> bool:
        return began(self.job, self.exit, self.account)


class Outcome(Struct, frozen=True):
    mark: Mark
    detail: str
    spends_attempt: bool = False
    excused: bool = False


def began(job: Job, exit: Exit, account: AgentReport) -> bool:
    """Whether any work may have been done."""
    if exit.cause in (Cause.UNLAUNCHED, Cause.UNSTARTABLE):
        return False
    return job.kind == "command" or account.began or exit.cause is Cause.KEEPER_LOST


def asked_result(card: Card) -> Result | None:
    """The close that a held card asks for. An agent cannot pass the gate by calling its work manual."""
    if card.result is Result.NOTHING:
        return Result.NOTHING
    return Result.DONE if card.result or card.column is Column.DONE else None


def unavailability(job: Job, exit: Exit, account: AgentReport, language: Language) -> tuple[RunnerFault, str] | None:
    """What is wrong with the runner as a whole, if that is what ended the run."""
    say, words = language.pick, exit.last_words.rstrip(".")
    if exit.cause is Cause.UNSTARTABLE:
        fix = say("Install it, or mend the runner in the config.", "Instálalo, o corrige el ejecutor en la config.")
        return RunnerFault.PROGRAM, say("its program cannot start: ", "su programa no arranca: ") + f"{words}. {fix}"
    if job.kind == "command" and exit.code == TEMPORARY_FAILURE and exit.cause is None:
        return RunnerFault.OUTAGE, say("it exited with 75", "salió con 75") + (f" ({words})." if words else ".")
    if account.trouble is None:
        return None
    advice = ""
    if account.trouble is RunnerFault.LOGIN:
        advice = say(f" Log in to `{job.kind}` again.", f" Vuelve a iniciar sesión en `{job.kind}`.")
    elif account.resets_at:
        advice = say(" It resets at ", " Se renueva el ") + f"{times.minute(account.resets_at)}."
    return account.trouble, f"{account.error.rstrip('.')}.{advice}"


def judge(facts: Facts) -> Outcome:
    say, card, cause = facts.language.pick, facts.card, facts.exit.cause
    if facts.exit.survivors:
        return Outcome(
            Mark.BLOCKED,
            say(
                f"a process of run {facts.job.run} could not be ended. End it, then untick `blocked`.",
                f"no se ha podido parar un proceso de {facts.job.run}. Páralo, y desmarca `bloqueada`.",
            ),
        )
    if card.result is Result.CANCELLED:
        return Outcome(Mark.CANCELLED, say("during its run", "durante su ejecución"))
    if cause is Cause.UNLAUNCHED:
        why = say("its agent was never started", "su agente no llegó a arrancar")
        return _failed(facts, why) if facts.excuses >= MAX_EXCUSES else Outcome(Mark.RETURNED, why, excused=True)
    return _by_verdict(facts) or _by_owner(facts) or _by_exit(facts)


def _by_verdict(facts: Facts) -> Outcome | None:
    say, card, result = facts.language.pick, facts.card, asked_result(facts.card)
    if card.blocked and not (result and facts.spoke):
        return Outcome(Mark.BLOCKED, card.reason or say("by hand, during its run", "a mano, durante su ejecución"))
    if guessed := [denial for denial in facts.account.denials if denial.tool.startswith(("Web", "mcp__"))]:
        guess = say("any answer would be a guess: ", "cualquier respuesta sería una suposición: ")
        return Outcome(Mark.BLOCKED, guess + denied(guessed[0], facts))
    if result is None:
        return None
    if facts.refusal:
        return Outcome(Mark.BLOCKED, refused(facts.refusal, facts.language))
    return closing(card, result, Vault(facts.vault))


def closing(card: Card, result: Result, vault: Vault) -> Outcome:
    if result is Result.NOTHING:
        return Outcome(Mark.NOTHING, card.reason or card.said)
    return Outcome(Mark.DONE, vault.shown(card.outputs))


def refused(refusal: str, language: Language) -> str:
    return language.pick(
        f"not closed: {refusal} Close it with `sereno done OUTPUT`, or drag it to done now that no agent holds it.",
        f"sin cerrar: {refusal} Ciérrala con `sereno done RUTA`, o arrástrala a hechas ahora que nadie la tiene.",
    )


def denied(denial: Denial, facts: Facts) -> str:
    say, rule = facts.language.pick, allow_rule(denial, facts.vault)
    what = denial.tool + (f" ({denial.subject.removeprefix(facts.vault + '/')})" if denial.subject else "")
    where = f'[runners.{facts.job.runner}]: allow = ["{rule}"]'
    fix = say(f"To permit it, add under {where}", f"Para permitirlo, añade en {where}")
    never = say("No `allow` line permits that.", "Ninguna línea `allow` lo permite.")
    return say(f"{what} was denied. ", f"se denegó {what}. ") + (fix if rule else never)


def _by_owner(facts: Facts) -> Outcome | None:
    say, card, cause = facts.language.pick, facts.card, facts.exit.cause
    if card.digest != facts.job.digest and facts.job.ask_before_rerun and facts.began:
        return _failed(facts, say("its instructions changed during the run", "sus instrucciones cambiaron a medias"))
    if card.digest != facts.job.digest:
        return Outcome(
            Mark.BLOCKED,
            say(
                "its instructions changed during the run, and the agent had the old ones. Untick `blocked` to rerun.",
                "sus instrucciones cambiaron en plena ejecución. Desmarca `bloqueada` para usar las nuevas.",
            ),
        )
    if card.column is not Column.RUNNING or cause in (Cause.MOVED, Cause.BLOCKED, Cause.EDITED):
        return _cut_short(
            facts, say("it was moved or changed during its run", "se movió o cambió durante su ejecución")
        )
    return None


def _by_exit(facts: Facts) -> Outcome:
    say, exit, account = facts.language.pick, facts.exit, facts.account
    if trouble := unavailability(facts.job, exit, account, facts.language):
        what = say(
            f"runner '{facts.job.runner}' is unavailable", f"el ejecutor '{facts.job.runner}' no está disponible"
        )
        return _cut_short(facts, f"{what}: {trouble[1]}", counts=facts.job.kind != "command")
    if exit.cause is Cause.SHUTDOWN:
        return _cut_short(facts, say("Sereno was stopped", "se paró Sereno"), counts=False)
    if account.error or not (exit.cause is Cause.LINGERED or (exit.cause is None and exit.code == 0)):
        return _failed(facts, _failure(facts))
    if account.denials:
        words = denied(account.denials[0], facts)
    else:
        last = account.answer or (exit.last_words if facts.job.kind == "command" else "")
        words = say(
            "It must end with `sereno done`, `nothing` or `block`.",
            "Debe acabar con `sereno done`, `nothing` o `block`.",
        )
        words += say(" Its last words: ", " Lo último que dijo: ") + last if last else ""
    return Outcome(Mark.BLOCKED, say("the agent ended with no verdict. ", "el agente terminó sin veredicto. ") + words)


def _cut_short(facts: Facts, why: str, *, counts: bool = True) -> Outcome:
    """It costs no attempt, unless it keeps happening after work has begun."""
    excused = counts and facts.began
    if facts.began and (facts.job.ask_before_rerun or (excused and facts.excuses >= MAX_EXCUSES)):
        return _failed(facts, why)
    free = facts.language.pick(". No attempt was spent.", ". No gasta intento.")
    return Outcome(Mark.RETURNED, why.rstrip(".") + free, excused=excused)


def _failed(facts: Facts, why: str) -> Outcome:
    say, attempt, why = facts.language.pick, facts.card.attempts + 1, why.rstrip(".")
    if facts.began and facts.job.ask_before_rerun:
        return Outcome(
            Mark.BLOCKED,
            say(
                f"it may have partly run: {why}. Check what it did, then untick `blocked` or drag it to done.",
                f"puede haberse ejecutado en parte: {why}. Revísalo, y desmarca `bloqueada` o arrástrala a hechas.",
            ),
        )
    count = say(f"attempt {attempt} of {facts.max_attempts}", f"intento {attempt} de {facts.max_attempts}")
    return Outcome(Mark.EXHAUSTED if attempt >= facts.max_attempts else Mark.FAILED, f"{why} ({count})", True)


def _failure(facts: Facts) -> str:
    say, exit, error = facts.language.pick, facts.exit, facts.account.error
    if exit.cause is Cause.TIMEOUT:
        return say("timed out after ", "plazo agotado tras ") + times.span(facts.job.timeout)
    if exit.cause is Cause.KEEPER_LOST:
        return say("the run was lost, to a kill or a reboot", "la ejecución se perdió, por un kill o un reinicio")
    if error == "error_max_budget_usd":
        return (
            say("it reached its `max_cost_usd` of $", "alcanzó su `coste_max_usd` de $") + f"{facts.job.cost_cap:.2f}"
        )
    if exit.code is not None and exit.code < 0 and exit.cause is None:
        name = next((each.name for each in signal.Signals if each == -exit.code), str(-exit.code))
        return say("killed by ", "terminado por ") + name
    words = error or exit.last_words
    return say(f"exit {exit.code}", f"salida {exit.code}") + (f": {words}" if words else "")
