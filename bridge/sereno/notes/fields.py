"""A header's values by type, as people type them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from sereno.errors import Flaw
from sereno.notes import header
from sereno.notes.header import Entry
from sereno.notes.links import target
from sereno.text import times
from sereno.text.catalogue import flaws
from sereno.text.escape import clipped
from sereno.text.message import Message, joined
from sereno.text.vocabulary import Answer, Term

_LINK = r"!?\[\[[^\[\]]+\]\]"


def moment_in(text: str) -> float:
    """A date, or a link to a daily note in any folder."""
    name = target(text).removesuffix(".md")
    is_daily_note = "/" in name and re.search(r"/\d{4}-\d\d-\d\d[^/]*$", name)
    return times.moment(name.rpartition("/")[2] if is_daily_note else name)


def _items(text: str) -> list[str]:
    """Several links typed in one value are several items."""
    links = re.findall(_LINK, text) if "[[" in text else []
    return links if links and not re.sub(f"{_LINK}|[,; ]", "", text) else [text]


class Fields[Key: Term]:
    """A header's known fields. A bad value reads as empty, and the first one is kept as `flaw`."""

    def __init__(self, entries: Iterable[Entry], keys: type[Key]) -> None:
        self.entries: dict[Key, Entry] = {}
        self.others: list[Entry] = []
        self.flaw: Flaw | None = None
        for entry in entries:
            key = keys.read(entry.key)
            if key is None:
                self.others.append(entry)
            elif self.entries.setdefault(key, entry) is not entry:
                raise header.duplicate(self.entries[key], entry)

    def reject(self, key: Key, expected: Message) -> None:
        entry = self.entries[key]
        shown = clipped(", ".join(entry.value) if isinstance(entry.value, tuple) else entry.value or "…", 60)
        self.flaw = self.flaw or Flaw(entry.line, flaws.WRONG_VALUE(key=entry.key, value=shown, expected=expected))

    def _all(self, key: Key) -> tuple[str, ...]:
        value = self.entries[key].value
        if value is None:
            self.reject(key, flaws.TEXT)
        return tuple(filter(None, map(str.strip, [value] if isinstance(value, str) else value or ())))

    def text(self, key: Key) -> str:
        entry = self.entries.get(key)
        if entry is None:
            return ""
        if isinstance(entry.value, str):
            return entry.value.strip()
        items = self._all(key)
        if len(items) > 1:
            self.reject(key, flaws.ONE_VALUE)
        return items[0] if items else ""

    def name(self, key: Key) -> str:
        """Text that names a note, and so may be a link to it."""
        entry = self.entries.get(key)
        return target(self.text(key) or " ".join(entry.hashtags)) if entry else ""

    def links(self, key: Key) -> tuple[str, ...]:
        return tuple(item for text in self._all(key) for item in _items(text)) if key in self.entries else ()

    def words(self, key: Key) -> tuple[str, ...]:
        """A list, which may also be typed with commas."""
        words = (word for text in self.links(key) for word in ([text] if "[[" in text else text.split(",")))
        return tuple(filter(None, map(str.strip, words)))

    def tags(self, key: Key) -> tuple[str, ...]:
        if key not in self.entries or self.entries[key].value is None:
            return ()
        typed = [tag for words in self.words(key) for tag in words.split()] + list(self.entries[key].hashtags)
        return tuple(dict.fromkeys(filter(None, (tag.strip("#[]“”‘’") for tag in typed))))

    def typed[T](self, key: Key, convert: Callable[[str], T], expected: Message) -> T | None:
        if key not in self.entries:
            return None
        text = self.name(key).strip("[]")
        if text and not self.text(key):  # `#high` is meant as a value, and `#optional` as a comment
            with suppress(ValueError):
                return convert(text)
            return None
        try:
            return convert(text) if text else None
        except times.AmbiguousDate:
            self.reject(key, flaws.YEAR_FIRST)
        except ValueError:
            self.reject(key, expected)
        return None

    def choice[Choice: Term](self, key: Key, terms: type[Choice]) -> Choice | None:
        if key not in self.entries:
            return None

        def convert(text: str) -> Choice:
            if (term := terms.read(text)) is None:
                raise ValueError(text)
            return term

        return self.typed(key, convert, _one_of(terms))

    def flag(self, key: Key) -> bool:
        return self.choice(key, Answer) is Answer.YES

    def moment(self, key: Key) -> float | None:
        return self.typed(key, moment_in, flaws.A_DATE)

    def duration(self, key: Key) -> float | None:
        return self.typed(key, times.duration, flaws.A_DURATION)

    def count(self, key: Key) -> int | None:
        return self.typed(key, _whole, flaws.A_WHOLE_NUMBER)

    def dollars(self, key: Key) -> float | None:
        return self.typed(key, _dollars, flaws.AN_AMOUNT)


@cache
def _one_of(terms: type[Term]) -> Message:
    return flaws.ONE_OF(choices=joined(terms, ", "))


def _whole(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}(?:\.0)?", text):
        raise ValueError(text)
    return int(float(text))


def _dollars(text: str) -> float:
    amount = text.upper().removesuffix("USD").strip("$ ")
    if not re.fullmatch(r"\d{1,9}(?:\.\d+|,\d\d?)?|\.\d+", amount):  # 1,234 could be either
        raise ValueError(text)
    return float(amount.replace(",", "."))
