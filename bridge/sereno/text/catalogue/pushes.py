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
RUNNER_HANDS_OVER = Message(
    "{cause} Its cards go to '{fallback}' until it resumes by itself.",
    "{cause} Sus tarjetas van a '{fallback}' hasta que se reanude solo.",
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
    "It has not worked since {time}: {cause}. Run `sereno doctor`.",
    "No funciona desde {time}: {cause}. Ejecuta `sereno doctor`.",
)
NEVER_WARM = Message(
    "It has not started: {cause}. Run `sereno doctor`.", "No ha arrancado: {cause}. Ejecuta `sereno doctor`."
)
FAILING = Message("it keeps failing: {error}", "falla una y otra vez: {error}")
FROZEN = Message("it is frozen", "está congelado")
NOT_RUNNING = Message("it is not running", "no está en marcha")
QUIET_FROM_AFAR = Message(
    "{services}: no heartbeat since {time}. {advice}", "{services}: sin latido desde {time}. {advice}"
)
CHECK_MACHINE = Message("Check that machine and its network.", "Revisa ese equipo y su red.")
REPORT_FAILED = Message("it could not be written: {cause}", "no se ha podido escribir: {cause}")
SEE_THE_LOG = Message("see the log", "mira el log")

NO_REPLIES = Message(
    "Your taps and replies are not being heard: {cause}. Answer on the cards for now, and run `sereno doctor`.",
    "Tus toques y respuestas no llegan: {cause}. Responde en las tarjetas por ahora, y ejecuta `sereno doctor`.",
)
DEAD_TITLE = Message("Sereno {board} has gone silent", "Sereno {board} no da señales")
DEAD_TEXT = Message(
    "Nothing has been heard from {machine} for over {span}, since {time}. It may be off, asleep or offline, or "
    "Sereno may have stopped. Check it, since its cards may not be running.",
    "No se sabe nada de {machine} desde hace más de {span} ({time}). Puede estar apagado, dormido o sin red, o "
    "Sereno puede haberse parado. Revísalo, porque quizá sus tarjetas no se ejecutan.",
)

# What is the matter, in a few words after the name
STOPPED = Message("stopped", "parado")
REMOVED = Message("removed notes", "ha eliminado notas")
FAILED = Message("failed", "ha fallado")
ASKS = Message("needs an answer", "necesita respuesta")
ASKS_APPROVAL = Message("needs approval", "necesita aprobación")
CAME_BACK = Message("came back", "ha vuelto")
UNUSABLE = Message("needs a look", "hay que revisarla")
BREAKS_CONTRACT = Message("breaks its contract", "incumple su contrato")
QUIET = Message("gone quiet", "no da señales")
MISSED = Message("did not run", "no se ha ejecutado")
FINDS_NOTHING = Message("keeps finding nothing", "nunca encuentra nada")
STUCK = Message("stuck", "atascada")

# How to answer
TICK_AN_OPTION = Message("Tick your choice on the card.", "Marca tu elección en la tarjeta.")
WRITE_ON_CARD = Message(
    "To answer, write on the card and untick `blocked`.",
    "Para responder, escribe en la tarjeta y desmarca `bloqueada`.",
)
UNTICK_TO_RETRY = Message(
    "To run it again, untick `blocked` on the card.", "Para repetirla, desmarca `bloqueada` en la tarjeta."
)
ANSWER_ON_CARDS = Message("Answer each question on its card.", "Responde a cada pregunta en su tarjeta.")
REPLY_WITH_NUMBER = Message("Reply to this message with a number.", "Contesta a este mensaje con un número.")
REPLY_WITH_EITHER = Message(
    "Reply to this message with a number, or in your own words.",
    "Contesta a este mensaje con un número, o con tus palabras.",
)
REPLY_IN_WORDS = Message(
    "Reply to this message with your answer, or with {retry} or {cancel}.",
    "Contesta a este mensaje con tu respuesta, o con {retry} o {cancel}.",
)

# The message around the alerts
AND_MORE = Message("and {count} more", "y {count} más")
WORKING_AGAIN = Message("working again", "vuelve a funcionar")
TEST = Message("Test", "Prueba")
TEST_TEXT = Message("Alerts will arrive here.", "Los avisos llegarán aquí.")

# What is sent after a message has been refused
SEE_THE_BOARD = Message(
    "The details could not be sent. See the board.",
    "No se han podido enviar los detalles. Mira el tablero.",
)

# Why a server did not take a request
UNREACHABLE = Message("{service} cannot be reached ({cause})", "no se llega a {service} ({cause})")
NO_ANSWER = Message("it does not answer", "no responde")
NOT_ACCEPTED = Message("{service} did not take it", "{service} no lo ha aceptado")
BROKEN_OFF = Message("{service} does not keep the connection open", "{service} no mantiene abierta la conexión")
WRONG_LOGIN = Message(
    "{service} refused the password or the token (HTTP {status})",
    "{service} rechaza la contraseña o el token (HTTP {status})",
)
TOO_MANY = Message(
    "{service} is getting too many messages (HTTP 429), so Sereno waits",
    "{service} recibe demasiados mensajes (HTTP 429), así que Sereno espera",
)
REFUSED = Message(
    "{service} refused the message or its address (HTTP {status})",
    "{service} rechaza el mensaje o su dirección (HTTP {status})",
)
SERVER_ERROR = Message("{service} has an error of its own (HTTP {status})", "{service} tiene un error (HTTP {status})")
BOT_IS_TAKEN = Message(
    "another program, or a webhook, takes this bot's messages. Give Sereno a bot of its own",
    "otro programa, o un webhook, recoge los mensajes de este bot. Dale a Sereno un bot propio",
)
