"""A change to a card's text: some of Sereno's fields, some log lines, and not one other byte."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from sereno.errors import Flawed
from sereno.notes import body, header, options
from sereno.notes.body import LogLine
from sereno.notes.fields import Fields
from sereno.notes.header import Value
from sereno.text import escape, times
from sereno.text.catalogue import flaws
from sereno.text.vocabulary import Field, Language, Term

# None empties a field that is there, and adds none. A float is a moment, except for `cost`.
Setting = str | bool | int | float | tuple[str, ...] | None


class Edit(Struct, frozen=True):
    fields: Mapping[Field, Setting] = {}
    lines: Sequence[LogLine] = ()
    remove: Sequence[Field] = ()
    replaces: str = ""  # a log line, as written, whose place the new ones take if it is still the last
    at_end: bool = False  # the lines go below all the text, in a new log if something follows the old one
    boxes: Sequence[str] = ()  # as written, to go under the last of the lines
    settles: tuple[str, int] | None = None  # a question that is over, and the number of the box that was chosen, or 0


def apply(text: str, edit: Edit, language: Language) -> str:
    text = options.settled(text, *edit.settles) if edit.settles else text
    before = header.read(text)
    entries = Fields(before.entries, Field).entries
    expected = {entry.key: entry.value for entry in before.entries}
    fragments: dict[str, str | None] = {entries[field].key: None for field in edit.remove if field in entries}
    expected.update(dict.fromkeys(fragments, ""))
    for field, setting in edit.fields.items():
        if setting or field in entries:
            key = entries[field].key if field in entries else field.spelled(language)
            fragments[key], expected[key] = _render(field, setting, language)
    text = header.splice(text, before, fragments)
    after = header.read(text)
    if _filled({entry.key: entry.value for entry in after.entries}) != _filled(expected):
        raise Flawed(1, flaws.HEADER_NOT_EDITABLE)
    if not edit.lines:
        return text
    lines = [*(line.written() for line in edit.lines), *edit.boxes]
    return body.append(text, after.body, lines, language, replaces=edit.replaces, at_end=edit.at_end)


def _filled(values: Mapping[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in values.items() if value != ""}


def _render(field: Field, setting: Setting, language: Language) -> tuple[str, Value]:
    """The YAML to write, and what it must read back as."""
    if isinstance(setting, tuple):
        return f"[{', '.join(map(escape.scalar, setting))}]", setting
    if isinstance(setting, str):
        text = setting.spelled(language) if isinstance(setting, Term) else setting
        return escape.scalar(text) if text else "", text
    if setting is None:
        plain = ""
    elif field is Field.COST:
        plain = f"{setting:.4f}".rstrip("0").rstrip(".")
    elif isinstance(setting, float):
        plain = times.iso(setting)
    else:
        plain = str(setting).lower()
    return plain, plain
