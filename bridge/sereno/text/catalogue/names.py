"""The names of folders, notes and sensors, and the text of the notes that Sereno keeps."""

from sereno.text.message import Message

BOARD = Message("Board", "Tablero")
ANSWERS = Message("Answers", "Respuestas")
ANSWER_NOTE = Message("{stem} (answer)", "{stem} (respuesta)")
CARD = Message("card", "tarjeta")
STARTER_PROFILE = Message("assistant", "asistente")
ALERTS_NOTE = Message("Alerts {day}", "Avisos {day}")
REPORT_NOTE = Message("Report {day}", "Informe {day}")
OLD_LOG_NOTE = Message("{title} log {day}", "{title} registro {day}")
HOME_NOTE_TEXT = Message(
    "Only this home runs the board's cards, so that a synced copy of the vault runs nothing twice.\nTo move the "
    "board to another machine, stop this one and run `sereno up --take-over` there.",
    "Solo este equipo ejecuta las tarjetas, para que una copia sincronizada del vault no repita nada.\nPara "
    "llevar el tablero a otro equipo, para este y ejecuta allí `sereno up --take-over`.",
)
PAUSE_NOTE_TEXT = Message(
    "Tick `paused` to pause the whole board, and untick it to resume. Or give `until` a date, such as 2027-03-01, and "
    "it is paused until that day begins or you clear the date.\n\nMeanwhile nothing starts, and runs that have "
    "begun will finish. A schedule's slots are passed over. New notes in a watched folder wait until afterwards.",
    "Marca `en_pausa` para pausar todo el tablero, y desmárcalo para seguir. O pon en `hasta` una fecha, como "
    "2027-03-01, y estará en pausa hasta ese día o hasta que la borres.\n\nEntretanto no empieza nada, y las "
    "ejecuciones en curso terminan. "
    "Los turnos de las programadas se saltan. Las notas nuevas de una carpeta vigilada esperan a después.",
)
PAUSE_SWITCH = Message("Pause", "Pausa")
BLOCKED_SENSOR = Message("blocked", "bloqueadas")
COST_SENSOR = Message("Cost today", "Coste de hoy")
PROBLEM_SENSOR = Message("Problem", "Problema")
