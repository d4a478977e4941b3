"""Keeps text as text: in a log line, a header, a note's body, a file name or a terminal.

Obsidian renders HTML and fetches images, Templater runs `<% %>`, and Dataview runs inline code.
"""

import re
import unicodedata
from collections.abc import Iterator
from hashlib import blake2b
from itertools import count

_CONTROL = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_ACTIVE = r"[\\`<]|(?<=[<%])%|(?<=!)\[|(?<=\$)\$"
_PLAIN_CODE = r"(?<!`)`\.?\w[\w ./-]*`(?!`)"
_YAML_WORDS = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}


def one_line(text: str) -> str:
    text = text if text.isprintable() else re.sub(f"[{_CONTROL}]+", " ", text)
    return text.strip()


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def markdown(text: str) -> str:
    """One line of markdown that shows as the text. Links to notes, and plain words in backticks, stay as they are."""
    return re.sub(f"({_PLAIN_CODE})|{_ACTIVE}", lambda found: found[1] or "\\" + found[0], one_line(text))


def printable(path: str) -> str:
    """A file's name may hold any byte."""
    return path.encode(errors="surrogateescape").decode(errors="replace")


def link(name: str) -> str:
    """A link to a note, or its bare name if no link can hold that."""
    return name if re.search(r"[\[\]|#^`<]", name) or not name.isprintable() else f"[[{name}]]"


def unescape(markdown: str) -> str:
    return re.sub(r"\\([\\`<%\[$])", r"\1", markdown) if "\\" in markdown else markdown


def scalar(text: str) -> str:
    """YAML that reads back as the text, under versions 1.1 and 1.2 alike."""
    if re.fullmatch(r"[^\W\d_][\w ./-]*(?<! )", text) and text.lower() not in _YAML_WORDS:
        return text
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    if not text.isprintable() or "`" in text or "<%" in text:
        text = re.sub(rf"[{_CONTROL}]|`(?=`| *\$?=)|(?<=<)%", lambda found: f"\\u{ord(found[0]):04x}", text)
    return f'"{text}"'


def prose(text: str) -> str:
    """A body that keeps its markdown, but holds nothing that a plugin would run and no log of its own."""
    text = text.encode(errors="replace").decode().replace("\0", " ").replace("<%", "<\\%")
    text = re.sub(r"(?i)(```|~~~)[ \t]*dataviewjs", r"\1text", text)
    text = re.sub(r"`(\s*)\$=", r"`\1\\$=", text)
    return re.sub(r"(?im)^ {0,3}(?=#{1,6}[ \t]+(?:log|registro)\b)", r"\\", text)


def file_name(title: str) -> str:
    """A name that every system, sync tool and link accepts. Empty if nothing of the title is left."""
    name = re.sub(r'[/\\:*?"<>|#^\[\]`]', " ", unicodedata.normalize("NFC", one_line(title)))
    name = " ".join(name.split()).removesuffix(".md")
    return name.encode()[:180].decode(errors="ignore").strip(". ")


def short_hash(text: str) -> str:
    """Stands for any text in a topic or a file name."""
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def dollars(amount: float) -> str:
    return f"${amount:.2f}"


def numbered(name: str) -> Iterator[str]:
    """The name, and then those to try if it is taken."""
    return (f"{name} {number}" if number > 1 else name for number in count(1))
