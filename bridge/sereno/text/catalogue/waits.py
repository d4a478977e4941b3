"""Why a card waits."""

from sereno.text.message import Message

BLOCKED = Message("blocked: {reason}", "bloqueada: {reason}")
NO_REASON = Message("no reason given", "sin motivo")
RUN_NOT_ENDED = Message("its last run has not ended yet", "su última ejecución aún no ha terminado")
ABOUT_TO_CLOSE = Message("cancelled, and about to be closed", "cancelada, a punto de cerrarse")
ABOUT_TO_RETRY = Message("unblocked, and about to be tried again", "desbloqueada, a punto de reintentarse")
ABOUT_TO_ASK = Message("about to ask for your approval", "a punto de pedir tu aprobación")
JUST_ANSWERED = Message("answered a moment ago", "recién respondida")
SEVERAL_TICKED = Message(
    "more than one of its options is ticked. Untick all but one.",
    "tiene marcada más de una opción. Deja solo una.",
)
ABOUT_TO_RUN_AGAIN = Message("about to run again, as you asked", "a punto de repetirse, como has pedido")
ATTEMPTS_SPENT = Message("its {count} attempts are spent", "ha gastado sus {count} intentos")
DRAFT = Message("it is a draft. Untick `draft` to run it.", "es un borrador. Desmarca `borrador` para ejecutarla.")
CANCELLED = Message("it is cancelled.", "está cancelada.")
FOLDER_NOTE = Message("it is a folder note. Move it out.", "es una nota de carpeta. Sácala.")
EMPTY = Message("it is empty. Write its instructions.", "está vacía. Escribe sus instrucciones.")
UNTITLED = Message("it is still untitled. Give it a name.", "sigue sin título. Ponle un nombre.")
MISHANDLED = Message("Sereno could not handle it: {cause}", "Sereno no ha podido tratarla: {cause}")

# Time
NOT_BEFORE = Message("not before {time}", "no antes de {time}")
SETTLING = Message("edited a moment ago, and settling", "recién editada, en reposo")
RETRY_AT = Message("failed; next attempt at {time}", "falló; reintento a las {time}")
DEFERRED = Message(
    "it keeps being put off, though other cards on its runner work; next try at {time}",
    "se aplaza una y otra vez, aunque otras tarjetas de su ejecutor funcionan; reintento a las {time}",
)
KEEPS_DEFERRING = Message(
    "since {time} every run of it has been put off, though other cards on its runner work. Its log says why.",
    "desde {time} se aplazan todas sus ejecuciones, aunque otras tarjetas de su ejecutor funcionan. Su registro "
    "dice por qué.",
)
MISPLACED_SCHEDULE = Message(
    "it has a `schedule`, but is not in the scheduled column. Move it there, or delete the field.",
    "tiene `horario`, pero no está en programadas. Muévela allí, o borra el campo.",
)
LAST_RUN_AHEAD = Message(
    "its `last_run` is {time}, which is still to come, so it makes no copies. Check the clock, then delete `last_run`.",
    "su `ultima` es {time}, que aún no ha llegado, así que no crea copias. Revisa el reloj, y borra `ultima`.",
)

# Other cards, and inputs
NO_SUCH_CARD = Message(
    "`after` names '{name}', which is no card.{suggestion}",
    "`tras` nombra '{name}', que no es una tarjeta.{suggestion}",
)
CYCLE = Message(
    "its `after` leads into a cycle. Delete one of the links.", "su `tras` lleva a un ciclo. Borra uno de los enlaces."
)
AFTER_CANCELLED = Message("it comes after [[{title}]], which was cancelled", "va tras [[{title}]], que se canceló")
FOR_COPY = Message("waits for a new copy of [[{title}]]", "espera una copia nueva de [[{title}]]")
FOR_CARD = Message("waits for [[{title}]]", "espera a [[{title}]]")
FOR_BLOCKED_CARD = Message("waits for [[{title}]], which is blocked", "espera a [[{title}]], que está bloqueada")
NO_INPUT = Message("its input {link} does not exist", "su entrada {link} no existe")

# The whole board
BOARD_PAUSED = Message("the board is paused", "el tablero está en pausa")
BOARD_PAUSED_UNTIL = Message("the board is paused until {time}", "el tablero está en pausa hasta {time}")
BOARD_PAUSED_PAST_UNTIL = Message(
    "the board is paused with no end, since `until` had already passed",
    "el tablero está en pausa sin fin, porque `hasta` ya había pasado",
)
PAUSE_IN_CONFLICT = Message(
    "this sync conflict copy asks for a pause, but the board is not paused. Pause it in the original, and delete this.",
    "esta copia en conflicto pide una pausa, pero el tablero sigue. Páusalo en la original, y borra esta.",
)
PAUSE_UNREADABLE = Message(
    "{cause} Until this note is mended, the board is paused.", "{cause} Hasta que se arregle, el tablero está en pausa."
)

# Runners and the budget
RUNNER_PAUSED = Message("runner '{runner}' is paused: {cause}", "el ejecutor '{runner}' está en pausa: {cause}")
FOR_WORKER = Message("waits for a free worker", "espera un hueco libre")
FOR_PROFILE = Message("waits for '{profile}' to be free", "espera a que '{profile}' quede libre")
RUNS_USED_UP = Message(
    "today's {count} runs are used up (`daily_runs`)", "ya se han hecho las {count} ejecuciones de hoy (`daily_runs`)"
)
BUDGET_SPENT = Message(
    "today's budget has no room for another run ({spent} + {cap} > {budget}, `daily_budget_usd`)",
    "el presupuesto de hoy no da para otra ejecución ({spent} + {cap} > {budget}, `daily_budget_usd`)",
)
BUDGET_RESERVED = Message(
    "waits for budget that other runs have reserved", "espera presupuesto reservado por otras ejecuciones"
)

# Copies
CONFLICT_COPY = Message(
    "it is a sync conflict copy. Merge it into the original and delete it; or, to run it, rename it.",
    "es una copia en conflicto. Pásala a la original y bórrala; o, para ejecutarla, renómbrala.",
)
SAME_ID = Message(
    "it has the same id as {path}. Delete this copy; or, to run it as a new card, delete its `id`.",
    "tiene el mismo id que {path}. Borra esta copia; o, para ejecutarla como nueva, borra su `id`.",
)
SAME_NAME = Message(
    "it has the same name as {path}. Delete or rename one of them.",
    "se llama igual que {path}. Borra o renombra una de las dos.",
)
CAME_BACK = Message(
    "it looks like an old copy of '{title}', which Sereno already took at {time}. Sync or git may have brought it"
    " back. {advice}",
    "parece una copia antigua de '{title}', que Sereno ya atendió el {time}. Puede haberla traído la "
    "sincronización o git. {advice}",
)
ADD_RUN_AGAIN = Message(
    "Delete it; or, to run it again, give it the property `run_again: true`.",
    "Bórrala; o, para repetirla, ponle la propiedad `otra_vez: true`.",
)
ALREADY_RUN_AGAIN = Message(
    "Its `run_again` may be as old. Delete it; or, to run it once more, untick `run_again`, wait a minute and tick it.",
    "Su `otra_vez` puede ser igual de antiguo. Bórrala; o, para repetirla, desmarca `otra_vez`, espera un minuto y "
    "márcalo.",
)

# A card that does not wait
READY = Message("ready", "lista")
HELD_BY = Message("held by {agent}", "la tiene {agent}")
HELD_BY_NOBODY = Message("no agent holds it", "no la tiene ningún agente")

# A schedule's slots
NEXT_SLOTS = Message(
    "next slot at {time}, then {others} ({meaning})", "próximo turno: {time}, y luego {others} ({meaning})"
)
LAST_SLOT = Message(
    "next slot at {time}, which is its last ({meaning})", "próximo turno: {time}, que es el último ({meaning})"
)
NO_MORE_SLOTS = Message("it has no slot left ({meaning})", "no le queda ningún turno ({meaning})")

# The machine, and other tools
JUST_WOKE = Message(
    "the machine has just woken, and must stay awake until {time}",
    "el equipo acaba de despertar, y debe seguir despierto hasta las {time}",
)
FOREIGN_DATE = Message(
    "`{key}` is {time}, which Sereno does not heed. Use `not_before` for that, or delete it.",
    "`{key}` vale {time}, y Sereno no lo tiene en cuenta. Usa `no_antes`, o bórrala.",
)
