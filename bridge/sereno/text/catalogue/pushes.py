"""What the watchdog and the notifier say, beyond a card's own reason."""

from sereno.text.message import Message

# A card
ABOUT_NOTE = Message("{path}: {cause}", "{path}: {cause}")
NOT_TAKEN = Message(
    "it is ready, and nothing has taken it. Run `sereno status`.",
    "está lista, y nadie la coge. Ejecuta `sereno status`.",
)
ABANDONED = Message("{holder}. Finish it, or move it to pending.", "{holder}. Termínala, o muévela a pendientes.")
NO_MILESTONE = Message(
    "{agent} has logged no milestone since it began. Tick `blocked` to stop it.",
    "{agent} no ha anotado ningún hito desde que empezó. Marca `bloqueada` para pararlo.",
)
GONE_QUIET = Message(
    "{agent} has gone quiet. Tick `blocked` to stop it.", "{agent} ha callado. Marca `bloqueada` para pararlo."
)
MISSED_SLOT = Message(
    "its slot of {time} made no copy. Run `sereno status`.",
    "su turno de {time} no ha creado copia. Ejecuta `sereno status`.",
)
ALWAYS_EMPTY = Message(
    "its last {count} runs had nothing to do, since {time} ({reason}). Check what feeds it.",
    "{count} veces seguidas sin nada que hacer, desde {time} ({reason}). Revisa lo que la alimenta.",
)

# A runner, the budget and the config
RUNNER = Message("runner {name}", "ejecutor {name}")
RUNNER_PAUSED = Message(
    "{cause} Its cards wait, and it resumes by itself.", "{cause} Sus tarjetas esperan, y se reanuda solo."
)
BUDGET = Message("budget", "presupuesto")
OUT_OF_BUDGET = Message(
    "{cause}. Raise it in the config, or wait for midnight.",
    "{cause}. Súbelo en la configuración, o espera a medianoche.",
)
BAD_CONFIG = Message("{cause} The last good one is in use.", "{cause} Se usa la última correcta.")
HISTORY_DAMAGED = Message(
    "it was damaged, and is now {path}. No card is lost, but old runs and today's spending are forgotten.",
    "estaba dañado, y ahora es {path}. No se pierde ninguna tarjeta, sí las ejecuciones pasadas y el gasto de hoy.",
)

# Sereno itself
THE_BOARD = Message("The board", "El tablero")
THE_HOME = Message("Sereno's home", "Carpeta de Sereno")
COLD_SINCE = Message(
    "No good pass since {time}: {cause}. Run `sereno doctor`.",
    "Sin una pasada buena desde {time}: {cause}. Ejecuta `sereno doctor`.",
)
NEVER_WARM = Message(
    "It has not started: {cause}. Run `sereno doctor`.", "No ha arrancado: {cause}. Ejecuta `sereno doctor`."
)
FAILING = Message("every pass fails: {error}", "todas las pasadas fallan: {error}")
FROZEN = Message("it is frozen", "está congelado")
NOT_RUNNING = Message("it is not running", "no está en marcha")
QUIET_FROM_AFAR = Message(
    "{services}: no heartbeat since {time}. {advice}", "{services}: sin latido desde {time}. {advice}"
)
CHECK_MACHINE = Message("Check that machine and its network.", "Revisa ese equipo y su red.")
REPORT_FAILED = Message("it could not be written: {cause}", "no se ha podido escribir: {cause}")
SEE_THE_LOG = Message("see the log", "mira el log")

# The message around the alerts
HOW_TO_ANSWER = Message("Answer on the card, then untick `blocked`.", "Responde en la tarjeta y desmarca `bloqueada`.")
AND_MORE = Message("and {count} more: see `sereno list`", "y {count} más: mira `sereno list`")
WORKING_AGAIN = Message("working again", "vuelve a funcionar")
TEST = Message("Test", "Prueba")
TEST_TEXT = Message("Alerts will arrive here.", "Los avisos llegarán aquí.")

# What is sent after a message has been refused
SEE_THE_BOARD = Message(
    "The details could not be sent. See the board, or `sereno status`.",
    "No se han podido enviar los detalles. Mira el tablero, o `sereno status`.",
)
