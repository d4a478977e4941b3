"""A message is a value: a sentence of the catalogue, and what goes in its places. It is worded at the edge."""

from collections.abc import Iterable

from msgspec import Struct

from sereno.text.vocabulary import Language, Term


class Message(Struct, frozen=True, array_like=True):
    english: str
    spanish: str
    values: tuple[tuple[str, str | Message], ...] = ()

    def __call__(self, **values: object) -> Message:
        """This sentence with its named places filled. A value is never read as a template."""
        return Message(self.english, self.spanish, tuple(zip(values, map(_as_text, values.values()), strict=True)))

    def worded(self, language: Language) -> str:
        template = language.pick(self.english, self.spanish)
        return template.format_map({name: worded(value, language) for name, value in self.values})

    def __str__(self) -> str:
        """In English, which is the language of the commands."""
        return self.worded(Language.EN)


# A plain string is somebody's own words, or a name, and reads the same in every language.
Text = str | Message


def worded(text: Text, language: Language) -> str:
    return text if isinstance(text, str) else text.worded(language)


def joined(parts: Iterable[Text], separator: str = " ") -> Message:
    """The parts that are not empty, one after another."""
    values = {f"part{number}": part for number, part in enumerate(filter(None, parts))}
    template = separator.join(f"{{{name}}}" for name in values)
    return Message(template, template)(**values)


def _as_text(value: object) -> Text:
    if type(value) is str or isinstance(value, Message):
        return value
    return Message(value.spelled(Language.EN), value.spelled(Language.ES)) if isinstance(value, Term) else str(value)
