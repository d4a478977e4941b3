"""The morning report."""

from sereno.text.message import Message

ONE_DONE = Message("1 done", "1 hecha")
DONE = Message("{count} done", "{count} hechas")
WITH_NOTHING = Message("{count} with nothing to do", "{count} sin nada que hacer")
TO_ANSWER = Message("{count} for you to answer", "{count} por responder")
WAITING = Message("{count} waiting", "{count} en espera")
ONE_INTERRUPTION = Message("1 interruption", "1 interrupción")
INTERRUPTIONS = Message("{count} interruptions", "{count} interrupciones")
COST = Message("{cost} estimated", "{cost} estimados")

NEEDS_YOU = Message("Needs you", "Necesita tu respuesta")
WHAT_RAN = Message("What ran", "Qué se ejecutó")
WHAT_WAS_DUE = Message("What was due", "Qué tocaba")
WHAT_WAITS = Message("What waits", "Qué espera")
DOWNTIME = Message("Downtime", "Caídas")
NOTHING = Message("Nothing.", "Nada.")
AND_MORE = Message("and {count} more", "y {count} más")

ALERT = Message("{name} ({kind}, since {time}): {cause}", "{name} ({kind}, desde {time}): {cause}")
SLOTS = Message("slots {slots}, copies {copies}, closed {closed}", "turnos {slots}, copias {copies}, cerradas {closed}")
PAUSED = Message("paused", "en pausa")
SCHEDULE_REMOVED = Message(
    "**{title}** ({words}) was deleted or moved out at {time}, and makes no more copies",
    "**{title}** ({words}) se borró o se sacó de la columna el {time}, y ya no crea copias",
)
SLEPT = Message("the machine slept", "el equipo durmió")
WAS_DOWN = Message("{what} was down", "{what} no funcionó")
WAS_PAUSED = Message("{what} was paused", "{what} estuvo en pausa")
