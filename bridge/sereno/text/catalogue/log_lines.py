"""What Sereno writes in a card's log. No decision ever reads these back."""

from sereno.text.message import Message

# A change of phase
STARTED = Message("claimed by {agent} (run {run})", "reclamada por {agent} (ejecución {run})")
CLAIMED = Message("claimed by {agent}", "reclamada por {agent}")
DONE = Message("done: {detail}", "hecha: {detail}")
NOTHING = Message("nothing to do: {detail}", "nada que hacer: {detail}")
CLOSED_BY_HAND = Message("closed by hand", "cerrada a mano")
CANCELLED = Message("cancelled: {detail}", "cancelada: {detail}")
BLOCKED = Message("blocked: {detail}", "bloqueada: {detail}")
ASKS_FIRST = Message("asks first: {detail}", "pide aprobación: {detail}")
EXHAUSTED = Message("exhausted: {detail}", "agotada: {detail}")
UNBLOCKED = Message("unblocked: {detail}", "desbloqueada: {detail}")
FAILED = Message("failed: {detail}", "fallida: {detail}")
RETURNED = Message("returned: {detail}", "devuelta: {detail}")
RUN_AGAIN = Message(
    "it had come back, and runs again as a new card: {detail}", "había vuelto, y se repite como tarjeta nueva: {detail}"
)

# Its details
BY_HAND = Message("by hand", "a mano")
WITH_RETRY = Message("with `retry`", "con `retry`")
OVER_THE_BUS = Message("asked over the bus", "pedido por el bus")
ATTEMPTS_RESET = Message("attempts go from {count} back to 0", "los intentos pasan de {count} a 0")
REASON_WAS = Message("the reason was: {reason}", "el motivo era: {reason}")
CLEARED = Message("cleared from before: {fields}", "se borra lo anterior: {fields}")
FIELD = Message("{name}: {value}", "{name}: {value}")
RENAMED = Message("renamed: there was already a '{title}'", "renombrada: ya había una '{title}'")
OVERWRITTEN = Message(
    "an older copy was saved over this card during its run",
    "se ha guardado encima una copia antigua durante la ejecución",
)
LOG_MOVED = Message(
    "the log had grown too long, and its oldest lines are now in [[{note}]]",
    "el registro era demasiado largo, y sus líneas más antiguas están ahora en [[{note}]]",
)
ON_FALLBACK = Message(
    "runner '{runner}' is unavailable, so its fallback '{fallback}' takes this card",
    "el ejecutor '{runner}' no está disponible, así que la toma su suplente '{fallback}'",
)
CONTINUES = Message("its agent continues the conversation that it had", "su agente sigue la conversación que tenía")
USER = Message("user", "usuario")
ADDED_BY = Message("added by {agent}, from [[{title}]]", "añadida por {agent}, desde [[{title}]]")
OTHER_RUNNER = Message(
    "the agent of [[{title}]] added it, for a runner with other powers. May it run? “{instructions}”",
    "la añadió el agente de [[{title}]], para un ejecutor con otros permisos. ¿Puede ejecutarse? «{instructions}»",
)

# A schedule and its copies
MADE_FROM = Message("made from [[{title}]] for its slot of {time}", "creada desde [[{title}]] para su turno de {time}")
SLOTS_MISSED = Message(
    "slots missed: {count}, {slots}; Sereno was asleep or stopped, or could not use this card",
    "turnos perdidos: {count}, {slots}; Sereno dormía, estaba parado o no podía usarla",
)
SLOTS_SKIPPED = Message("slots skipped: {count}, {slots}; {cause}", "turnos saltados: {count}, {slots}; {cause}")
COPY_UNFINISHED = Message("[[{title}]] was still waiting or running", "[[{title}]] aún esperaba o estaba en curso")
BOARD_WAS_PAUSED = Message("the board was paused", "el tablero estaba en pausa")
WORK_WAS_PAUSED = Message("[[{title}]] did not run, because of the pause", "[[{title}]] no se ejecutó, por la pausa")
COPIES_BLOCKED = Message("{count} copies are blocked", "hay {count} copias bloqueadas")
WORK_USED = Message("[[{title}]] ran late, and used [[{work}]]", "[[{title}]] se ejecutó tarde, y usó [[{work}]]")

# The terminal of `up`
DELETED = Message("deleted", "borrada")
ARCHIVED = Message("moved to the archive", "movida al archivo")
NEW_IN = Message("new in {column}", "nueva en {column}")
MOVED_TO = Message("moved to {column}", "movida a {column}")

UNDERSTOOD = Message(
    "understood as: {meaning}. Next slots: {slots}", "entendido como: {meaning}. Próximos turnos: {slots}"
)
