"""What the live view and the report both say of the board, and what only the live view says."""

from sereno.text.message import Message

# What needs the owner
NEEDS_YOU = Message("Needs you", "Te necesita")
NOTHING_NEEDS_YOU = Message("Nothing needs you.", "Nada te necesita.")
ASKS = Message("{name} asks: {cause}", "{name} pregunta: {cause}")
ASKS_APPROVAL = Message("{name} needs your approval: {cause}", "{name} necesita tu aprobación: {cause}")
GAVE_UP = Message("{name} has used up its attempts: {cause}", "{name} ha agotado sus intentos: {cause}")
IS_BLOCKED = Message("{name} is blocked: {cause}", "{name} está bloqueada: {cause}")
IS_STUCK = Message("{name} is stuck: {cause}", "{name} está atascada: {cause}")
IS_PAUSED = Message("{name} is paused: {cause}", "{name} está en pausa: {cause}")
NEEDS_A_LOOK = Message("{name} needs a look: {cause}", "Hay que revisar {name}: {cause}")
SINCE = Message("*(since {time})*", "*(desde {time})*")
HOW_TO_ANSWER = Message(
    "To answer, open the card and tick an option. If it has none, write on it and untick `blocked`.",
    "Para responder, abre la tarjeta y marca una opción. Si no tiene, escribe en ella y desmarca `bloqueada`.",
)

# The other open cards
PAUSED = Message(
    "**Nothing starts:** {cause}. To resume, untick `paused` in {note}.",
    "**No empieza nada:** {cause}. Para seguir, desmarca `en_pausa` en {note}.",
)
PAUSED_BY_UNTIL = Message(
    "**Nothing starts:** {cause}. To resume sooner, clear `until` in {note}.",
    "**No empieza nada:** {cause}. Para seguir antes, vacía `hasta` en {note}.",
)
RUNNING = Message("Running", "En curso")
HAS_IT = Message("{name} has been with {agent} since {time}.", "{name} la tiene {agent} desde {time}.")
NOBODY_HAS_IT = Message("{name} is in progress, but no agent has it.", "{name} está en curso, pero sin agente.")
LAST_MILESTONE = Message("At {time} it said: {words}", "A las {time} dijo: {words}")
WAITING = Message("Waiting", "En espera")
WAITS = Message("{name} — {cause}", "{name} — {cause}")
AND_MORE = Message("and {count} more", "y {count} más")

# The live view
WRITTEN = Message(
    "Written at {time}. Sereno rewrites this note at each change and every hour, so an older one means that Sereno or "
    "your sync has stopped.",
    "Escrita el {time}. Sereno la reescribe con cada cambio y cada hora, así que si es más antigua, Sereno o la "
    "sincronización se han parado.",
)
COMING_UP = Message("Coming up", "Lo próximo")
NEXT_SLOT = Message("{name} is next due at {time}.", "{name} toca de nuevo: {time}.")
NEXT_SLOT_FOR_NOTES = Message(
    "{name} is next due at {time}, for the notes that are new or changed.",
    "{name} toca de nuevo: {time}, para las notas nuevas o cambiadas.",
)
NO_NEWS_YET = Message(
    "{name} is due {meaning}, but only once a note in {places} is new or changed.",
    "{name} toca {meaning}, pero solo cuando haya notas nuevas o cambiadas en {places}.",
)
WATCHES = Message("{name} watches {places} for new notes.", "{name} vigila {places} por si llegan notas.")
NOTES_WAIT = Message("New notes that wait for their cards: {count}.", "Notas nuevas que esperan tarjeta: {count}.")
DRAFTS = Message("Off until you untick `draft`: {names}.", "Apagadas hasta que desmarques `borrador`: {names}.")
SPENDING = Message("Spending", "Gasto")
TODAY = Message("Today: {cost}, in {runs}.", "Hoy: {cost}, en {runs}.")
THIS_MONTH = Message("This month: {cost}, in {runs}.", "Este mes: {cost}, en {runs}.")
ONE_RUN = Message("1 run", "1 ejecución")
RUNS = Message("{count} runs", "{count} ejecuciones")
ESTIMATES = Message(
    "These are the agents' own estimates, and some give none.", "Son estimaciones de los agentes, y algunos no las dan."
)
HOW_TO_PAUSE = Message("To pause the board, open {note}.", "Para pausar el tablero, abre {note}.")
