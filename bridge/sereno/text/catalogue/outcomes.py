"""How a run ended."""

from sereno.text.message import Message

SURVIVORS = Message(
    "a process of run {run} could not be ended. End it, then untick `blocked`.",
    "no se ha podido parar un proceso de {run}. Páralo, y desmarca `bloqueada`.",
)
DURING_RUN = Message("during its run", "durante su ejecución")
BY_HAND_DURING_RUN = Message("by hand, during its run", "a mano, durante su ejecución")
CARD_DELETED = Message("the card was deleted", "la tarjeta se borró")
STARTED_ELSEWHERE = Message(
    "its run was started elsewhere, and may still be alive. Check that it is not, then untick `blocked`.",
    "su ejecución empezó en otro equipo, y puede seguir viva. Compruébalo, y desmarca `bloqueada`.",
)
WOULD_GUESS = Message("any answer would be a guess: {denial}", "cualquier respuesta sería una suposición: {denial}")
DENIED = Message(
    '{tool} was denied. To permit it, add under [runners.{runner}]: allow = ["{rule}"]',
    'se denegó {tool}. Para permitirlo, añade en [runners.{runner}]: allow = ["{rule}"]',
)
DENIED_FOR_GOOD = Message(
    "{tool} was denied. No `allow` line permits that.", "se denegó {tool}. Ninguna línea `allow` lo permite."
)
NO_VERDICT = Message("the agent ended with no verdict. {cause}", "el agente terminó sin veredicto. {cause}")
NEEDS_VERDICT = Message(
    "It must end with `sereno done`, `nothing` or `block`.", "Debe acabar con `sereno done`, `nothing` o `block`."
)
LAST_WORDS = Message("Its last words: {words}", "Lo último que dijo: {words}")
EDITED_DURING_RUN = Message(
    "its instructions changed during the run, and the agent had the old ones. Untick `blocked` to rerun.",
    "sus instrucciones cambiaron en plena ejecución. Desmarca `bloqueada` para usar las nuevas.",
)

# What follows from a run that was cut short
NO_ATTEMPT_SPENT = Message("{cause}. No attempt was spent.", "{cause}. No gasta intento.")
PARTLY_RUN = Message(
    "it may have partly run: {cause}. Check what it did, then untick `blocked` or drag it to done.",
    "puede haberse ejecutado en parte: {cause}. Revísalo, y desmarca `bloqueada` o arrástrala a hechas.",
)
ATTEMPT = Message("{cause} (attempt {number} of {limit})", "{cause} (intento {number} de {limit})")

# What cut it short
NEVER_STARTED = Message("its agent was never started", "su agente no llegó a arrancar")
EDITED = Message("its instructions changed during the run", "sus instrucciones cambiaron a medias")
MOVED = Message("it was moved or changed during its run", "se movió o cambió durante su ejecución")
STOPPED = Message("Sereno was stopped", "se paró Sereno")
TIMED_OUT = Message("timed out after {span}", "plazo agotado tras {span}")
LOST = Message("the run was lost, to a kill or a reboot", "la ejecución se perdió, por un kill o un reinicio")
OVER_BUDGET = Message("it reached its `max_cost_usd` of {cap}", "alcanzó su `coste_max_usd` de {cap}")
KILLED = Message("killed by {signal}", "terminado por {signal}")
EXITED = Message("exit {code}", "salida {code}")
UNAVAILABLE = Message("runner '{runner}' is unavailable: {cause}", "el ejecutor '{runner}' no está disponible: {cause}")
PUT_OFF = Message(
    "put off, though other cards on its runner work: {cause}",
    "aplazada, aunque otras tarjetas de su ejecutor funcionan: {cause}",
)

# What is wrong with a runner
CANNOT_START = Message(
    "its program cannot start: {cause}. Install it, or mend the runner in the config",
    "su programa no arranca: {cause}. Instálalo, o corrige el ejecutor en la config",
)
PROGRAM_MISSING = Message("{program} is missing or not executable", "{program} falta o no es ejecutable")
TRY_LATER = Message("it exited with 75", "salió con 75")
LOG_IN = Message("{error}. Log in to `{program}` again", "{error}. Vuelve a iniciar sesión en `{program}`")
RESETS_AT = Message("{error}. It resets at {time}", "{error}. Se renueva el {time}")
PLAN_LIMIT = Message("the plan's limit is reached", "se ha alcanzado el límite del plan")

# Remarks
NEW_FIELDS = Message("fields appeared during the run: {names}", "aparecieron campos durante la ejecución: {names}")
EDITED_LATE = Message(
    "its instructions changed late in the run, and the agent had the old ones",
    "sus instrucciones cambiaron al final de la ejecución, y el agente tenía las antiguas",
)
BLOCKED_LATE = Message("`blocked` was ticked after the verdict", "se marcó `bloqueada` después del veredicto")
UNCLEAN_END = Message("the agent did not end cleanly after its verdict", "el agente no terminó bien tras su veredicto")
COST = Message("estimated cost: {cost} ({span})", "coste estimado: {cost} ({span})")
NO_COST = Message("no cost was reported: the day is charged {cap}", "no informó del coste: se cargan {cap}")
