"""The morning report."""

from sereno.text.message import Message

# Its first line, which is also its push
SPAN = Message("From {start} to {end}: **{summary}**.", "De {start} a {end}: **{summary}**.")
ONE_DONE = Message("1 done", "1 hecha")
DONE = Message("{count} done", "{count} hechas")
WITH_NOTHING = Message("{count} with nothing to do", "{count} sin nada que hacer")
ONE_TO_ANSWER = Message("1 needs you", "1 te necesita")
TO_ANSWER = Message("{count} need you", "{count} te necesitan")
NONE_TO_ANSWER = Message("nothing needs you", "nada te necesita")
WAITING = Message("{count} waiting", "{count} en espera")
ONE_INTERRUPTION = Message("1 interruption", "1 interrupción")
INTERRUPTIONS = Message("{count} interruptions", "{count} interrupciones")
COST = Message("{cost} estimated", "{cost} estimados")

# The timeline
THE_NIGHT = Message("The night", "La noche")
LEGEND = Message(
    "✓ finished, – nothing to do, ? asked you, ✗ failed, ↺ interrupted. A short run is drawn longer than it was.",
    "✓ terminó, – nada que hacer, ? te preguntó, ✗ falló, ↺ interrumpida. Las breves se dibujan más largas.",
)
NOT_DRAWN = Message("Runs left out of the chart: {count}.", "Ejecuciones que no se dibujan: {count}.")
ASLEEP = Message("asleep", "dormido")
PAUSE = Message("paused", "en pausa")

# The runs
WHAT_RAN = Message("What ran", "Qué se ejecutó")
NOTHING_RAN = Message("Nothing ran.", "No se ejecutó nada.")
FINISHED = Message("{name} finished ({facts})", "{name} terminó ({facts})")
FOUND_NOTHING = Message("{name} found nothing to do ({facts})", "{name} no encontró nada que hacer ({facts})")
FAILED = Message("{name} failed ({facts})", "{name} falló ({facts})")
STOPPED = Message("{name} stopped for you ({facts})", "{name} se detuvo para esperarte ({facts})")
WAS_INTERRUPTED = Message("{name} was interrupted ({facts})", "{name} se interrumpió ({facts})")
WAS_CANCELLED = Message("{name} was cancelled as it ran ({facts})", "{name} se canceló en marcha ({facts})")
EARLIER_RUN = Message("An earlier run", "Una ejecución anterior")
MORE_EARLIER_RUNS = Message(
    "Before those it ran {count} more times, for {cost} in all.", "Antes se ejecutó {count} veces más, por {cost}."
)
OFTEN_NOTHING = Message(
    "{name} ran {count} times from {first} to {last} and found nothing to do",
    "{name} se ejecutó {count} veces de {first} a {last} sin encontrar nada que hacer",
)
OUTPUTS = Message("See {outputs}", "Mira {outputs}")

# Cards that never started
DID_NOT_RUN = Message("What did not run", "Qué no se ejecutó")
COULD_NOT_START = Message("{name} could not start at {time}", "{name} no pudo empezar ({time})")
CLOSED_BY_HAND = Message("{name} was closed by hand at {time}", "{name} se cerró a mano ({time})")
CANCELLED = Message("{name} was cancelled at {time}", "{name} se canceló ({time})")
CLOSED_WITHOUT_RUN = Message("{name} was closed with no run at {time}", "{name} se cerró sin ejecutarse ({time})")

# Schedules
SCHEDULES = Message("Schedules", "Programadas")
FELL_SHORT = Message(
    "{name} made a copy for {copies} of its {slots} slots.", "{name} creó copia en {copies} de sus {slots} turnos."
)
MADE_NO_COPY = Message("{name} made no copy for its slot.", "{name} no creó copia en su turno.")
IS_OFF = Message("{name} is off until you untick `draft`.", "{name} está apagada hasta que desmarques `borrador`.")
ON_TIME = Message("Every copy that was due was made by {names}.", "Crearon todas sus copias: {names}.")
SCHEDULE_REMOVED = Message(
    "**{title}** was deleted or moved out at {time}, and makes no more copies.",
    "**{title}** se borró o se sacó de la columna ({time}), y ya no crea copias.",
)

# Interruptions
STILL_RUNNING = Message("Still running", "Aún en curso")
STILL_WAITING = Message("Still waiting", "Aún en espera")
DOWNTIME = Message("Interruptions", "Interrupciones")
SLEPT = Message("The machine slept from {start} to {end} ({span}).", "El equipo durmió de {start} a {end} ({span}).")
BOARD_WAS_PAUSED = Message(
    "The board was paused from {start} to {end} ({span}).", "El tablero estuvo en pausa de {start} a {end} ({span})."
)
WAS_DOWN = Message(
    "**{what}** was down from {start} to {end} ({span}).", "**{what}** no funcionó de {start} a {end} ({span})."
)
WAS_PAUSED = Message(
    "**{what}** was paused from {start} to {end} ({span}).", "**{what}** estuvo en pausa de {start} a {end} ({span})."
)

# `--days`
BY_PROFILE = Message("Since {day}, by profile", "Desde el {day}, por perfil")
BY_SCHEDULE = Message("Since {day}, by schedule", "Desde el {day}, por programada")
COLUMNS = Message("| | Runs | Failures | Cost |", "| | Ejecuciones | Fallos | Coste |")
NO_SCHEDULE = Message("Cards with no schedule", "Tarjetas sueltas")
IN_ALL = Message("**In all**", "**En total**")
