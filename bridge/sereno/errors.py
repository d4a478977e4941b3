"""The errors that a person is meant to read."""

from collections.abc import Iterable

from msgspec import Struct

from sereno.text.vocabulary import Language


class SerenoError(Exception):
    """A cause and its fix, in a line or two."""


class BoardUnavailable(SerenoError):
    """The board as a whole is out of reach, which never means that its cards are gone."""


class Flaw(Struct, frozen=True, array_like=True):
    """Why a note cannot be used. Line 0 stands for the whole file."""

    line: int
    english: str
    spanish: str

    def told(self, language: Language) -> str:
        where = language.pick(f"line {self.line}: ", f"línea {self.line}: ") if self.line else ""
        return where + language.pick(self.english, self.spanish)


class Flawed(SerenoError):
    def __init__(self, line: int, english: str, spanish: str) -> None:
        self.flaw = Flaw(line, english, spanish)
        super().__init__(self.flaw.told(Language.EN))


def did_you_mean(name: str, known: Iterable[str], language: Language = Language.EN) -> str:
    """A sentence that offers the nearest known name, to append to an error; or nothing."""
    from difflib import get_close_matches

    spelled = {each.casefold(): each for each in known}
    for near in get_close_matches(name.casefold(), spelled, n=1):
        return language.pick(f" Did you mean '{spelled[near]}'?", f" ¿Querías decir '{spelled[near]}'?")
    return ""


def explain(error: BaseException) -> str:
    if isinstance(error, SerenoError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}"
