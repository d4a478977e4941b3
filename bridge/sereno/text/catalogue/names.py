"""The names of folders, notes and sensors, and the text of the notes that Sereno keeps."""

from sereno.text.message import Message

BOARD = Message("Board", "Tablero")
ANSWERS = Message("Answers", "Respuestas")
STARTER_PROFILE = Message("assistant", "asistente")
ALERTS_NOTE = Message("Alerts {day}", "Avisos {day}")
OLD_LOG_NOTE = Message("{title} log {day}", "{title} registro {day}")
HOME_NOTE_TEXT = Message(
    "Only this home runs the board's cards, so that a synced copy of the vault runs nothing twice.\nTo move the "
    "board to another machine, stop this one and run `sereno up --take-over` there.",
    "Solo este equipo ejecuta las tarjetas, para que una copia sincronizada del vault no repita nada.\nPara "
    "llevar el tablero a otro equipo, para este y ejecuta allí `sereno up --take-over`.",
)
BLOCKED_SENSOR = Message("blocked", "bloqueadas")
COST_SENSOR = Message("Cost today", "Coste de hoy")
PROBLEM_SENSOR = Message("Problem", "Problema")
