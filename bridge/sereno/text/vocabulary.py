"""Every name that a board may use, in English and in Spanish."""

import unicodedata
from enum import StrEnum
from functools import cache, lru_cache
from typing import Self


def fold(name: str) -> str:
    """A file name as Obsidian compares it."""
    return unicodedata.normalize("NFC", name).casefold()


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(c))


@lru_cache(4096)
def squash(word: str) -> str:
    """A word without what people vary freely: case, accents and separators."""
    return "".join(unaccented(word).replace("_", " ").replace("-", " ").split())


class Term(StrEnum):
    """A key, with its English spelling, its Spanish one, and any others that are understood."""

    spellings: tuple[str, ...]

    def __new__(cls, key: str, *spellings: str) -> Self:
        term = str.__new__(cls, key)
        term._value_ = key
        term.spellings = spellings if len(spellings) > 1 else (key, *spellings)
        return term

    def spelled(self, language: Language) -> str:
        return language.pick(*self.spellings[:2])

    @classmethod
    def read(cls, word: str) -> Self | None:
        return _by_spelling(cls).get(squash(word))  # type: ignore[return-value]


@cache
def _by_spelling(terms: type[Term]) -> dict[str, Term]:
    found = {}
    for term in terms:
        for word in map(squash, (term.value, *term.spellings)):
            found[word] = term
            if word.endswith(("a", "as")):  # Spanish counts in either gender: bloqueada, bloqueado
                stem, _, plural = word.rpartition("a")
                found[f"{stem}o{plural}"] = term
    return found


class Language(Term):
    EN = "en", "English", "inglés"
    ES = "es", "Spanish", "español"

    def pick(self, english: str, spanish: str) -> str:
        return spanish if self is Language.ES else english


class Column(Term):
    SCHEDULED = "scheduled", "programadas"
    PENDING = "pending", "pendientes"
    RUNNING = "running", "in progress", "en curso"
    DONE = "done", "hechas"


class Folder(Term):
    """The board's folders that hold no cards."""

    PROFILES = "profiles", "perfiles"
    CONTRACTS = "contracts", "contratos"
    REPORTS = "reports", "informes"
    CHANGES = "changes", "cambios"
    ARCHIVE = "archive", "archivo"


class BoardNote(Term):
    """The notes that lie in the board's own folder."""

    NOW = "now", "Now", "Ahora"
    PAUSE = "pause", "Pause", "Pausa"


class Section(Term):
    LOG = "log", "Log", "Registro"
    SCARS = "scars", "Scars", "Cicatrices"


class Field(Term):
    PROFILE = "profile", "perfil"
    PRIORITY = "priority", "prioridad"
    TAGS = "tags", "tags", "tags", "tag"
    DRAFT = "draft", "borrador"
    NOT_BEFORE = "not_before", "not_before", "no_antes", "no_antes_de"
    AFTER = "after", "tras"
    INPUTS = "inputs", "entradas"
    SCHEDULE = "schedule", "horario"
    WATCH = "watch", "vigilar"
    NOTIFY = "notify", "avisar"
    ASK_FIRST = "ask_first", "preguntar_antes"
    RUN_AGAIN = "run_again", "otra_vez"
    BLOCKED = "blocked", "bloqueada"
    REASON = "reason", "motivo"
    OUTPUTS = "outputs", "rutas"
    RESULT = "result", "resultado"
    ID = "id", "id"
    AGENT = "agent", "agente"
    CLAIMED = "claimed", "reclamada"
    ATTEMPTS = "attempts", "intentos"
    COST = "cost", "coste"
    LAST_RUN = "last_run", "ultima"
    SERENO = "sereno", "sereno"


class Priority(Term):
    HIGH = (
        "high",
        "high",
        "alta",
        "urgent",
        "urgente",
        "critical",
        "crítica",
        "highest",
        "very high",
        "muy alta",
        "máxima",
    )
    NORMAL = "normal", "normal", "normal", "medium", "media", "none", "ninguna", "default"
    LOW = "low", "low", "baja", "lowest", "very low", "muy baja", "mínima"


class Result(Term):
    DONE = "done", "hecha"
    NOTHING = "nothing", "nada"
    MANUAL = "manual", "manual"
    CANCELLED = "cancelled", "cancelled", "cancelada", "canceled"


class Answer(Term):
    YES = "yes", "yes", "sí", "true", "verdadero", "y", "s", "on", "1", "x", "✓", "✔", "✅"
    NO = "no", "no", "no", "false", "falso", "n", "off", "0"


# Each starts with its English name and its Spanish one, without accents. Monday is the first day.
MONTHS: list[tuple[str, ...]] = [
    ("january", "enero", "jan", "ene"),
    ("february", "febrero", "feb"),
    ("march", "marzo", "mar"),
    ("april", "abril", "apr", "abr"),
    ("may", "mayo"),
    ("june", "junio", "jun"),
    ("july", "julio", "jul"),
    ("august", "agosto", "aug", "ago"),
    ("september", "septiembre", "setiembre", "sep", "sept"),
    ("october", "octubre", "oct"),
    ("november", "noviembre", "nov"),
    ("december", "diciembre", "dec", "dic"),
]
WEEKDAYS: list[tuple[str, ...]] = [
    ("monday", "lunes", "mon", "lun"),
    ("tuesday", "martes", "tue", "tues", "mar"),
    ("wednesday", "miercoles", "wed", "weds", "mie", "mier"),
    ("thursday", "jueves", "thu", "thur", "thurs", "jue"),
    ("friday", "viernes", "fri", "vie"),
    ("saturday", "sabado", "sat", "sab"),
    ("sunday", "domingo", "sun", "dom"),
]
