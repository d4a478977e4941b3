"""Any note on the board, as people type it: its text, and its header's values by type."""

import os
import re
import stat
from collections.abc import Callable
from typing import Generic, TypeVar

from sereno.errors import Flaw, Flawed
from sereno.notes import header
from sereno.notes.header import Entry, Header
from sereno.notes.links import target
from sereno.text import times
from sereno.text.escape import clipped
from sereno.text.vocabulary import Answer, Language, Term

MAX_BYTES = 1024 * 1024

Key = TypeVar("Key", bound=Term)
Choice = TypeVar("Choice", bound=Term)
T = TypeVar("T")


def read_bytes(path: str) -> tuple[bytes, os.stat_result]:
    """At most one byte past the limit, and never through a link, which could lead out of the vault."""
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise Flawed(
            0,
            "it is a symbolic link or a special file. Put the note itself here.",
            "es un enlace simbólico o un fichero especial. Pon aquí la propia nota.",
        )
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        return file.read(min(status.st_size, MAX_BYTES) + 1), status


def decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise Flawed(
            0,
            "it is larger than 1 MiB. Move the long part to another note and link to it.",
            "supera 1 MiB. Pasa la parte larga a otra nota y enlázala.",
        )
    try:
        if b"\0" not in data:
            return data.decode()
        position = data.index(b"\0")
    except UnicodeDecodeError as error:
        position = error.start
    raise Flawed(
        data.count(b"\n", 0, position) + 1,
        "it is not UTF-8 text. Save it again as UTF-8.",
        "no es texto UTF-8. Guárdala de nuevo como UTF-8.",
    )


def read_text(path: str) -> str:
    return decode(read_bytes(path)[0])


def unreadable(error: OSError | Flawed) -> Flaw:
    if isinstance(error, Flawed):
        return error.flaw
    return Flaw(
        0,
        f"it cannot be read ({error.strerror}). Check its permissions, or download it if it is in the cloud.",
        f"no se puede leer ({error.strerror}). Revisa sus permisos, o descárgala si está en la nube.",
    )


def _items(text: str) -> list[str]:
    links = re.findall(r"!?\[\[[^\[\]]+\]\]", text)
    return links if links and not re.sub(r"!?\[\[[^\[\]]+\]\]|[,; ]", "", text) else [text]


class Fields(Generic[Key]):
    """A header's known fields. A bad value reads as empty, and the first one is kept as `flaw`."""

    def __init__(self, parsed: Header, keys: type[Key]) -> None:
        self.entries: dict[Key, Entry] = {}
        self.others: list[Entry] = []
        self.flaw: Flaw | None = None
        for entry in parsed.entries:
            key = keys.read(entry.key)
            if key is None:
                self.others.append(entry)
            elif self.entries.setdefault(key, entry) is not entry:
                raise header.duplicate(self.entries[key], entry)

    def reject(self, key: Key, english: str, spanish: str) -> None:
        entry = self.entries[key]
        shown = clipped(", ".join(entry.value) if isinstance(entry.value, tuple) else entry.value or "…", 60)
        self.flaw = self.flaw or Flaw(
            entry.line,
            f"`{entry.key}` is '{shown}', but must be {english}.",
            f"`{entry.key}` vale '{shown}', pero debe ser {spanish}.",
        )

    def _all(self, key: Key) -> tuple[str, ...]:
        value = self.entries[key].value
        if value is None:
            self.reject(key, "text, in quotes if it has a colon", "texto, entre comillas si lleva dos puntos")
        return tuple(filter(None, map(str.strip, [value] if isinstance(value, str) else value or ())))

    def text(self, key: Key) -> str:
        items = self._all(key) if key in self.entries else ()
        if len(items) > 1:
            self.reject(key, "one value", "un solo valor")
        return items[0] if items else ""

    def name(self, key: Key) -> str:
        """Text that names a note, and so may be a link to it."""
        return target(self.text(key)) if key in self.entries else ""

    def links(self, key: Key) -> tuple[str, ...]:
        return tuple(item for text in self._all(key) for item in _items(text)) if key in self.entries else ()

    def words(self, key: Key) -> tuple[str, ...]:
        """A list, which may also be typed with commas."""
        words = (word for text in self.links(key) for word in ([text] if "[[" in text else text.split(",")))
        return tuple(filter(None, map(str.strip, words)))

    def tags(self, key: Key) -> tuple[str, ...]:
        if key not in self.entries or self.entries[key].value is None:
            return ()
        return tuple(tag.lstrip("#") for words in self.words(key) for tag in words.split())

    def typed(self, key: Key, convert: Callable[[str], T], english: str, spanish: str) -> T | None:
        text = self.text(key).strip("[]“”‘’«»") if key in self.entries else ""
        try:
            return convert(text) if text else None
        except times.AmbiguousDate:
            self.reject(
                key,
                "written year first, as 2026-09-24: day and month could be either way round",
                "una fecha con el año delante, como 2026-09-24: el día y el mes se confunden",
            )
        except ValueError:
            self.reject(key, english, spanish)
        return None

    def choice(self, key: Key, terms: type[Choice]) -> Choice | None:
        if key not in self.entries:
            return None

        def convert(text: str) -> Choice:
            if (term := terms.read(text)) is None:
                raise ValueError(text)
            return term

        english, spanish = (", ".join(term.spelled(language) for term in terms) for language in Language)
        return self.typed(key, convert, f"one of: {english}", f"uno de estos: {spanish}")

    def flag(self, key: Key) -> bool:
        return self.choice(key, Answer) is Answer.YES

    def moment(self, key: Key) -> float | None:
        example = "2026-09-24T01:15"
        return self.typed(key, times.moment, f"a real date, as {example}", f"una fecha real, como {example}")

    def duration(self, key: Key) -> float | None:
        return self.typed(key, times.duration, "a duration, as 30m or 2h", "una duración, como 30m o 2h")

    def count(self, key: Key) -> int | None:
        return self.typed(key, _whole, "a whole number", "un número entero")

    def dollars(self, key: Key) -> float | None:
        return self.typed(key, _dollars, "an amount in US dollars, as 2.50", "un importe en dólares, como 2.50")


def _whole(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}(?:\.0)?", text):
        raise ValueError(text)
    return int(float(text))


def _dollars(text: str) -> float:
    amount = text.upper().removesuffix("USD").strip("$ ")
    if not re.fullmatch(r"\d{1,9}(?:\.\d+|,\d\d?)?|\.\d+", amount):  # 1,234 could be either
        raise ValueError(text)
    return float(amount.replace(",", "."))
