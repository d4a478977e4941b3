"""Why a card may not close, or may not change its phase."""

from sereno.text.message import Message

NO_OUTPUTS = Message("`outputs` is empty.", "`rutas` está vacío.")
TOO_MANY_OUTPUTS = Message(
    "it has over {count} outputs, or over {size} characters of them, where their folder would do.",
    "pasa de {count} rutas, o de {size} caracteres entre todas, cuando bastaría su carpeta.",
)
OUTPUT_MISSING = Message("{output} does not exist.", "{output} no existe.")
OUTPUT_IS_CARD = Message(
    "{output} is the card itself, or holds it, and the work needs a note of its own.",
    "{output} es la propia tarjeta, o la contiene, y el trabajo va en una nota aparte.",
)
OUTPUT_EMPTY = Message("{output} is empty.", "{output} está vacío.")
OUTPUT_OLD = Message(
    "{outputs} was there before this run and has not changed.",
    "{outputs} ya existía y no ha cambiado.",
)
NEEDS_A_FILE = Message(
    "this runner reaches nothing but the vault, so no URL can be its work.",
    "este ejecutor solo llega al vault, así que ninguna URL puede ser obra suya.",
)
NEEDS_REASON = Message("nothing to do needs a `reason`.", "nada que hacer necesita un `motivo`.")
NOT_UNDERSTOOD = Message(
    "there is work that was not understood: {notes} {cause}", "hay trabajo que no se ha entendido: {notes} {cause}"
)
NOT_CLOSED = Message(
    "not closed: {cause} If the work is done all the same, drag the card to done.",
    "sin cerrar: {cause} Si aun así el trabajo está hecho, arrastra la tarjeta a hechas.",
)
# A command prints these, and an agent's last words end up on its card.
REFUSED = Message(
    "Not closed: {cause} Mend that, and name what this run produced.",
    "Sin cerrar: {cause} Corrígelo, e indica lo que ha producido esta ejecución.",
)
REFUSED_AND_BLOCKED = Message(
    "Not closed, and the card is now blocked: {cause}", "Sin cerrar, y ahora bloqueada: {cause}"
)

IS_CLOSED = Message(
    "'{title}' is already in done. Open it again with `sereno retry`.",
    "'{title}' ya está en hechas. Ábrela de nuevo con `sereno retry`.",
)
IS_A_SCHEDULE = Message(
    "'{title}' is a schedule, which never closes. Name one of its copies.",
    "'{title}' es una programada, que nunca se cierra. Indica una de sus copias.",
)
IS_RUNNING = Message(
    "'{title}' is running. Wait for it, or stop it with `sereno block --card`.",
    "'{title}' está en curso. Espera, o párala con `sereno block --card`.",
)
IS_NOT_READY = Message(
    "'{title}' is not waiting for an agent. See `sereno list`.",
    "'{title}' no espera a ningún agente. Mira `sereno list`.",
)
HAS_NO_RUN = Message("no run holds '{title}'.", "ninguna ejecución tiene '{title}'.")
IS_NOT_BLOCKED = Message("'{title}' is not blocked.", "'{title}' no está bloqueada.")
IS_NOT_IN_DONE = Message("'{title}' has not been moved to done.", "'{title}' no se ha movido a hechas.")
