"""What a card asks its owner, which choices it offers, and which of them an answer means."""

import re
from enum import StrEnum

from msgspec import Struct

from sereno.errors import SerenoError
from sereno.text.catalogue import answers
from sereno.text.message import joined
from sereno.text.vocabulary import Language, Term, unaccented

MAX_OPTIONS, LONGEST_OPTION = 3, 200  # a push has room for three buttons


class Asks(StrEnum):
    """The kinds of question, by the letter that each has in a card's `sereno` field."""

    QUESTION = "q"  # in an agent's words, or a person's
    STUCK = "s"  # Sereno has stopped the card
    PARTLY_RUN = "p"
    CAME_BACK = "c"
    APPROVAL = "a"
    HANDED_ON = "h"  # an agent added it for another runner
    SCHEDULE = "l"  # which is blocked
    NOTES = "n"  # a trigger, about notes that came at once or went round in a circle
    UNDO = "u"  # a run removed notes


class Choice(Term):
    APPROVE = "approve", "Approve", "Aprobar"
    REJECT = "reject", "Reject", "Rechazar"
    RETRY = "retry", "Retry", "Reintentar"
    CANCEL = "cancel", "Cancel", "Cancelar"
    RUN_AGAIN = "run_again", "Run again", "Repetir"
    CLOSE = "close", "Close", "Cerrar"
    RUN = "run", "Run them", "Ejecutarlas"
    SKIP = "skip", "Skip them", "Saltarlas"
    UNDO = "undo", "Undo", "Deshacer"


CHOICES = {
    Asks.QUESTION: (Choice.RETRY, Choice.CANCEL),
    Asks.STUCK: (Choice.RETRY, Choice.CANCEL),
    Asks.PARTLY_RUN: (Choice.RUN_AGAIN, Choice.CLOSE),
    Asks.CAME_BACK: (Choice.RUN_AGAIN, Choice.CLOSE),
    Asks.APPROVAL: (Choice.APPROVE, Choice.REJECT),
    Asks.HANDED_ON: (Choice.APPROVE, Choice.REJECT),
    Asks.SCHEDULE: (Choice.RETRY,),
    Asks.NOTES: (Choice.RUN, Choice.SKIP),
    Asks.UNDO: (Choice.UNDO,),
}
APPROVALS = (Asks.APPROVAL, Asks.HANDED_ON)


class Question(Struct, frozen=True):
    asks: Asks
    id: str  # another each time that the card asks, so that a late answer meets no later question
    card: str  # its key; or its path, if the key does not tell it from every other card
    options: tuple[str, ...] = ()  # the agent's own, which take the place of the usual choices

    @property
    def choices(self) -> tuple[Choice | str, ...]:
        return self.options or CHOICES[self.asks]

    @property
    def has_boxes(self) -> bool:
        return bool(self.options) or self.asks in (*APPROVALS, Asks.NOTES)

    @property
    def is_put_in_words(self) -> bool:
        """Somebody has asked something, rather than something having gone wrong."""
        return self.asks in (Asks.QUESTION, Asks.NOTES, *APPROVALS)

    @property
    def takes_text(self) -> bool:
        """Elsewhere a "no" would be taken for an answer, and so run the card."""
        return self.asks in (Asks.QUESTION, Asks.STUCK, Asks.SCHEDULE, Asks.APPROVAL)

    @property
    def takes_numbers(self) -> bool:
        """To "How many copies?", a 2 is the answer, and not the second button."""
        return bool(self.options) or self.asks is not Asks.QUESTION

    def labels(self, language: Language) -> tuple[str, ...]:
        return tuple(each.spelled(language) if isinstance(each, Choice) else each for each in self.choices)

    def meaning(self, text: str) -> Choice | str:
        """The choice that `text` names or numbers; or else the text itself, where that will do. `#2` always numbers."""
        word, choices = text.rstrip(".!) "), self.choices
        numbers = re.fullmatch(r"(#?)([0-9]{1,3})", word)
        numbered = choices[int(numbers[2]) - 1] if numbers and 0 < int(numbers[2]) <= len(choices) else None
        named = self._named(text, word)
        if numbers and numbers[1] and self.options and not (numbered or named):
            raise self._choose_one()
        if numbers and numbers[1] and numbered:
            return numbered
        numbered = numbered if self.takes_numbers else None
        if named and numbered and named != numbered:
            raise SerenoError(answers.NAME_OR_NUMBER(text=word, named=choices.index(named) + 1, other=numbered))
        return named or numbered or self._other_words(text, Choice.read(word))

    def _named(self, text: str, word: str) -> Choice | str | None:
        if not self.options:
            return choice if (choice := Choice.read(word)) in self.choices else None
        alike = (each for each in self.options if unaccented(each) in (unaccented(text), unaccented(word)))
        return text if text in self.options else next(alike, None)

    def _other_words(self, text: str, choice: Choice | None) -> Choice | str:
        """Whoever says Cancel or Reject wants the card stopped, whether or not that was offered."""
        stops = choice in (Choice.CANCEL, Choice.REJECT)
        if not self.takes_text or (stops and self.asks is Asks.SCHEDULE):
            raise self._choose_one()
        return Choice.CANCEL if stops else text

    def _choose_one(self) -> SerenoError:
        return SerenoError(answers.CHOOSE_ONE(choices=joined(self.choices, ", ")))
