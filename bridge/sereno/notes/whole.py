"""Notes that are read or created whole, through python-frontmatter. A card is never rewritten so: see `edit`."""

from collections.abc import Mapping
from typing import Any

import frontmatter
from frontmatter.default_handlers import YAMLHandler
from msgspec import Struct

from sereno.notes import header
from sereno.notes.header import Entry


class Note(Struct, frozen=True):
    entries: tuple[Entry, ...]
    content: str
    fenced: bool


class _AsObsidian(YAMLHandler):
    """Left to itself the library reads YAML 1.1, and takes a header that is broken for none."""

    def load(self, fm: str, **kwargs: object) -> Any:
        return {entry.key: entry for entry in header.parse(fm).entries}

    def split(self, text: str) -> tuple[str, str]:
        source, body = header.split(text) or ("", 0)
        return source, text[body:]


def read(text: str) -> Note:
    text = text.removeprefix("\ufeff")
    if header.split(text) is None:  # asked first, since the library would skip blank lines to find one
        return Note((), text.strip(), False)
    metadata, content = frontmatter.parse(text, handler=_AsObsidian())
    return Note(tuple(entry for entry in metadata.values() if isinstance(entry, Entry)), content, True)


def compose(fields: Mapping[str, str | bool], content: str) -> str:
    note = frontmatter.Post(content)
    note.metadata.update(fields)
    return frontmatter.dumps(note, sort_keys=False, width=10_000) + "\n"
