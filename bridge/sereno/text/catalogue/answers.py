"""Questions, their answers, and what the owner is told of each."""

from sereno.text.message import Message

# Asking for approval
APPROVE_IT = Message("May it run?", "¿Puede ejecutarse?")
CHANGED_AFTER_APPROVAL = Message(
    "You approved this, but it has changed since.", "La aprobaste, pero ha cambiado desde entonces."
)
REWRITTEN = Message("That has since been rewritten by {titles}.", "Después lo ha reescrito {titles}.")
PASSED_OVER = Message("Not included, and never offered: {titles}.", "No se incluye, y nunca se ha ofrecido: {titles}.")
MADE = Message("{title} made {outputs}.", "{title} ha producido {outputs}.")
MADE_NOTHING = Message("{title} made nothing.", "{title} no ha producido nada.")
WORKS_ON = Message("It works on {inputs}.", "Trabaja sobre {inputs}.")

# How an answer came
OWNER = Message("owner", "propietario")
BY_BOX = Message("answered on the card", "respondida en la tarjeta")
BY_COMMAND = Message("answered with `sereno answer`", "respondida con `sereno answer`")
BY_BUS = Message("answered over the bus", "respondida por el bus")
BY_PHONE = Message("answered from the phone", "respondida desde el teléfono")

# What came of it
GOES_ON = Message("Answered: {answer}. It goes back to work.", "Respuesta: {answer}. Vuelve al trabajo.")
QUEUED = Message("It is back in the queue.", "Vuelve a la cola.")
APPROVED = Message("Approved. It is in the queue.", "Aprobada. Está en la cola.")
ASKS_AGAIN = Message("Not approved, so it will ask again.", "No queda aprobada, así que volverá a preguntar.")
CHANGED_SINCE = Message(
    "It has changed since it asked, or the history has been lost, so it will ask again.",
    "Ha cambiado desde que preguntó, o se ha perdido el historial, así que volverá a preguntar.",
)
CANCELLED = Message("Cancelled. It will not run.", "Cancelada. No se ejecutará.")
CLOSED = Message("Closed. It will not run again.", "Cerrada. No se repetirá.")
UNDOING = Message("The run's changes are being taken back.", "Se están revirtiendo los cambios de la ejecución.")

# Why it changed nothing
NOTHING_CHANGED = Message("Nothing changed. {cause}", "No ha cambiado nada. {cause}")
TOO_LATE = Message(
    "That question has been answered already, or has gone.", "Esa pregunta ya está respondida, o ya no existe."
)
ASKS_NOTHING = Message(
    "'{title}' is not waiting for an answer. `sereno list` says what it is doing.",
    "'{title}' no espera respuesta. `sereno list` dice qué está haciendo.",
)
EMPTY = Message("The answer is empty.", "La respuesta está vacía.")
TOO_LONG = Message(
    "The answer has over {limit} characters. Put it in a note, and answer with a link to that.",
    "La respuesta pasa de {limit} caracteres. Ponla en una nota, y responde con un enlace a ella.",
)
CHOOSE_ONE = Message("Answer with one of these: {choices}.", "Responde con una de estas: {choices}.")
NAME_OR_NUMBER = Message(
    "{text} is one option, and the number of another. Answer #{named} for “{text}”, or #{text} for “{other}”.",
    "{text} es una opción, y el número de otra. Responde #{named} para «{text}», o #{text} para «{other}».",
)
NOT_A_REPLY = Message(
    "To answer a card, reply to the message in which it asks.",
    "Para responder a una tarjeta, contesta al mensaje en el que pregunta.",
)
