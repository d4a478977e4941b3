"""An alert, and the file in which the watchdog leaves the active ones for the notifier."""

import os
from urllib.parse import quote

from msgspec import Struct

from sereno.home.folder import Home
from sereno.home.questions import Question
from sereno.text.vocabulary import Term

FILE = "alerts.json"


class Kind(Term):
    """From the most pressing to the least."""

    HEARTBEAT = "heartbeat", "no heartbeat", "sin latido"
    VAULT = "vault", "out of reach", "inaccesible"
    PAUSED = "paused", "en pausa"
    REMOVED = "removed", "notes removed", "notas eliminadas"
    EXHAUSTED = "exhausted", "agotada"
    BLOCKED = "blocked", "bloqueada"
    INVALID = "invalid", "inválida"
    REPLIES = "replies", "replies fail", "sin respuestas"
    CONTRACT = "contract", "broken contract", "contrato roto"
    SILENT = "silent", "callada"
    MISSED = "missed", "missed slot", "turno perdido"
    EMPTY = "empty", "always empty", "siempre vacía"
    STALE = "stale", "dormida"
    CLEARED = "cleared", "all clear", "resuelto"
    RECEIPT = "receipt", "recibo"
    RESULT = "result", "resultado"
    REPORT = "report", "morning report", "informe de la mañana"
    TEST = "test", "prueba"


URGENT = (Kind.HEARTBEAT, Kind.VAULT)
INTERRUPTIONS = (*URGENT, Kind.PAUSED)  # the end of one is told too
NEWS = (
    Kind.CLEARED,
    Kind.RECEIPT,
    Kind.RESULT,
    Kind.REPORT,
    Kind.TEST,
)  # these reach the phone, and never the alert topics
ASLEEP, STOPPED = "asleep", "Sereno"  # outages of everything


class Alert(Struct, frozen=True):
    id: str  # the same for as long as the trouble is the same
    kind: Kind
    title: str
    message: str
    since: float
    path: str = ""  # the note that it is about
    link: str = ""
    aged_from: float | None = None  # when its card entered the column
    once: bool = False  # no reminders
    question: Question | None = None

    @property
    def cause(self) -> str:
        """The message, for a place that already names the note."""
        return self.message.removeprefix(f"{self.path}: ")


class Outage(Struct, frozen=True):
    what: str
    start: float
    end: float
    paused: bool = False


class ActiveAlerts(Struct, frozen=True):
    alerts: list[Alert] = []
    results: list[Alert] = []  # of cards with `notify` that closed within the week
    outages: list[Outage] = []
    has_work: bool = False  # the board has an open card or an active schedule

    @classmethod
    def load(cls, home: Home) -> ActiveAlerts | None:
        return home.load(FILE, cls)


def obsidian_link(vault: str, file: str) -> str:
    """Give a card's bare name, which stays true when it moves."""
    return f"obsidian://open?vault={quote(os.path.basename(vault), safe='')}&file={quote(file, safe='')}"
