"""A note's YAML header: read with its positions, so that one value can change and nothing else."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from msgspec import Struct
from msgspec.structs import replace

from sereno.errors import Flawed
from sereno.text.catalogue import flaws
from sereno.text.escape import clipped, scalar
from sereno.text.message import Message
from sereno.text.vocabulary import Field
lazy from sereno.text.placeholders import PLACEHOLDER

MAX_BYTES = 64 * 1024
MAX_DEPTH = 20

_FENCE = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)

# Every scalar stays text, since YAML 1.1 would read `17:46` as a number. None is any other shape.
Value = str | tuple[str, ...] | None


class Entry(Struct, frozen=True, gc=False):
    key: str
    value: Value
    line: int
    start: int
    colon: int
    value_start: int
    end: int
    hashtags: tuple[str, ...] = ()  # on its lines, where YAML takes them for comments


class Header(Struct, frozen=True):
    """Positions count from the start of the note's text."""

    entries: tuple[Entry, ...]
    body: int
    fenced: bool = False
    end: int = 0  # where new keys go
    braces: bool = False


class _Node(Struct, frozen=True, gc=False):
    value: Value
    start: int
    end: int


def split(text: str) -> tuple[str, int] | None:
    """The header's source, and where the body starts. As in Obsidian, a header starts on line 1 or is none."""
    opening = _FENCE.match(text.removeprefix("\ufeff"))
    if opening is None:
        return None
    start = opening.end() + text.startswith("\ufeff")
    closing = _FENCE.search(text, start)
    if closing is None:
        raise Flawed(1, flaws.HEADER_UNCLOSED)
    return text[start : closing.start()], closing.end()


def read(text: str) -> Header:
    parts = split(text)
    if parts is None:
        if re.match(r"\ufeff?---\r", text):
            raise Flawed(1, flaws.OLD_LINE_ENDS)
        return Header((), int(text.startswith("\ufeff")))
    return parse(parts[0], text.index("\n") + 1, parts[1])


def parse(source: str, offset: int = 0, body: int = 0) -> Header:
    """The YAML between the fences, which starts at `offset` in its note."""
    size = len(source.encode())
    # A card that has its id has been written by Sereno, whose own fields must not push it over the limit.
    if size > MAX_BYTES and (size > 2 * MAX_BYTES or not re.search(r"(?mi)(?:^|[{,]) *id:", source)):
        raise Flawed(1, flaws.HEADER_TOO_LARGE)
    parser = _Parser(source, offset)
    try:
        return parser.header(body)
    except yaml.YAMLError as error:
        raise parser.diagnosis(error) from None


class _Parser:
    """Walks YAML's events, so an alias is never expanded and depth is refused before it costs."""

    def __init__(self, source: str, offset: int) -> None:
        self.source, self.offset = source, offset
        # YAML 1.1 ends a line at these too. To Obsidian they are ordinary characters.
        plain = source if source.isascii() else re.sub("[\x85\u2028\u2029]", "\xa0", source)
        self.events: Iterator[Any] = iter(yaml.CBaseLoader(plain).get_event, None)

    def line(self, index: int) -> int:
        return self.source.count("\n", 0, index) + 2

    def header(self, body: int) -> Header:
        if "\ufeff" in self.source:  # YAML would skip it without counting it
            raise self.invalid(self.source.index("\ufeff"))
        end = self.offset + len(self.source)
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            return Header((), body, True, end)
        root = next(self.events)
        if not isinstance(root, yaml.MappingStartEvent):
            raise self.invalid(root.start_mark.index)
        entries: dict[str, Entry] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            entry = self.entry(self.node(event, 1), self.node(next(self.events), 1))
            if entries.setdefault(entry.key, entry) is not entry:
                raise duplicate(entries[entry.key], entry)
        closing = next(self.events)
        if closing.explicit or not isinstance(next(self.events), yaml.StreamEndEvent):
            raise self.invalid(closing.start_mark.index)
        if root.flow_style:
            last = [entry.end for entry in entries.values()] or [self.offset + root.end_mark.index]  # type: ignore[union-attr]
            end = last[-1]
        return Header(self.with_hashtags(list(entries.values())), body, True, end, bool(root.flow_style))

    def with_hashtags(self, entries: list[Entry]) -> tuple[Entry, ...]:
        if "#" not in self.source:
            return tuple(entries)
        ends = [entry.start - self.offset for entry in entries[1:]] + [len(self.source)]
        texts = (self.source[entry.colon - self.offset : end] for entry, end in zip(entries, ends, strict=False))
        return tuple(replace(entry, hashtags=_hashtags(text)) for entry, text in zip(entries, texts, strict=True))

    def entry(self, key: _Node, value: _Node) -> Entry:
        colon = self.source.find(":", key.end, value.start + 1) + 1
        if not colon or not isinstance(key.value, str) or self.source[key.end : colon - 1].strip(" \t"):
            raise self.invalid(key.start)
        offset, line = self.offset, self.line(key.start)
        value_start, value_end = offset + max(colon, value.start), offset + max(colon, value.end)
        return Entry(key.value, value.value, line, offset + key.start, offset + colon, value_start, value_end)

    def node(self, event: Any, depth: int) -> _Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.ScalarEvent):
            written = self.source[start:end].rstrip("\r\n ")
            if event.tag and written.startswith("![["):
                return _Node(written, start, start + len(written))
            null = not event.style and event.value in ("~", "null", "Null", "NULL")
            return _Node("" if null else event.value, start, start + len(written))
        if isinstance(event, yaml.AliasEvent):
            raise Flawed(self.line(start), flaws.YAML_ALIAS)
        if depth > MAX_DEPTH:
            raise self.too_deep(start)
        if self.source.startswith("{{", start):
            raise self.invalid(start)
        children = []
        while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
            children.append(self.node(child, depth + 1))
        end = child.end_mark.index if event.flow_style else children[-1].end  # type: ignore[union-attr]
        if isinstance(event, yaml.MappingStartEvent):
            return _Node(None, start, end)
        if re.fullmatch(r"\[\[[^\[\]\n]+\]\]", self.source[start:end]):  # a link that nobody quoted
            return _Node(self.source[start:end], start, end)
        items = [child.value for child in children if isinstance(child.value, str)]
        return _Node(tuple(filter(None, items)) if len(items) == len(children) else None, start, end)

    def too_deep(self, index: int) -> Flawed:
        return Flawed(self.line(index), flaws.HEADER_TOO_DEEP(depth=MAX_DEPTH))

    def diagnosis(self, error: yaml.YAMLError) -> Flawed:
        if isinstance(error, yaml.reader.ReaderError):
            return self.invalid(len(self.source.encode()[: error.position].decode(errors="ignore")))
        assert isinstance(error, yaml.MarkedYAMLError)
        if "nesting" in str(error.problem) and error.problem_mark:  # libyaml reads ahead, and meets its own limit
            return self.too_deep(error.problem_mark.index)
        inside_value = error.context_mark and "block" not in (error.context or "")
        mark = error.context_mark if inside_value and "tab" not in str(error.problem) else error.problem_mark
        return self.invalid(mark.index if mark else 0)

    def invalid(self, index: int) -> Flawed:
        lines = self.source.split("\n")
        number = min(self.line(index), len(lines))
        above = lines[number - 3] if number > 2 else ""
        if re.match(r"[\w -]+:[^\s:]", above) and ": " not in above:  # YAML only notices on the next line
            number -= 1
        return Flawed(number, _hint(lines[number - 2].rstrip()))


def _hashtags(text: str) -> tuple[str, ...]:
    """On the key's own line, or in its list's items. A # with a space after it starts a real comment."""
    first, *others = text.split("\n")
    lines = [first, *(line for line in others if line.lstrip().startswith("- "))]
    unquoted = (re.sub(r"\"[^\"]*\"|'[^']*'", "", line).partition("# ")[0] for line in lines)
    return tuple(tag for line in unquoted for tag in re.findall(r"(?<=[\s,])#([\w/-]+)", line))


def _hint(line: str) -> Message:
    key, colon, value = (clipped(part.strip(), 60) for part in line.partition(":"))
    if Field.read(key) is Field.INPUTS and PLACEHOLDER.search(value):
        return flaws.VALUE_NEEDS_QUOTES(key=key, value=scalar(value))
    if "{{" in line or "<%" in line:
        return flaws.UNFILLED_TEMPLATE
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return flaws.MERGE_MARKERS
    if line.lstrip(" ").startswith("\t"):
        return flaws.TAB_INDENT
    if line.count("[[") > 1:
        return flaws.LINKS_NEED_LIST(key=key if colon else "after")
    if colon and re.match(r"\[.*#\w", value) and not value.startswith("[["):
        return flaws.TAGS_WITHOUT_HASH(key=key, value=value.replace("#", ""))
    if colon and value and ": " not in line:
        return flaws.COLON_NEEDS_SPACE(key=key, value=value)
    if colon and value and line.isprintable() and not line.startswith((" ", "-")):
        return flaws.VALUE_NEEDS_QUOTES(key=key, value=scalar(value))
    return flaws.NOT_YAML


def duplicate(first: Entry, second: Entry) -> Flawed:
    return Flawed(second.line, flaws.DUPLICATE_KEY(key=clipped(second.key, 60), line=first.line))


def newline(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def splice(text: str, header: Header, values: Mapping[str, str | None]) -> str:
    """Set keys to YAML fragments, or remove them with None. New keys go last."""
    eol = newline(text)
    present = {entry.key for entry in header.entries}
    added = [f"{key}: {value}" for key, value in values.items() if key not in present and value]
    if added and not header.fenced:
        return text[: header.body] + eol.join(["---", *added, "---", text[header.body :]])
    if header.braces:
        addition = "".join(", " + line for line in added)[0 if present else 2 :]
    else:
        first = header.entries[0].start if present else 0
        indent = " " * (first - text.rfind("\n", 0, first) - 1)
        addition = "".join(indent + line + eol for line in added)
    text = text[: header.end] + addition + text[header.end :]
    for entry in reversed(header.entries):
        if entry.key not in values:
            continue
        value = values[entry.key]
        if value is None and not header.braces:
            text = text[: text.rfind("\n", 0, entry.start) + 1] + text[text.index("\n", entry.end) + 1 :]
            continue
        gap, below, _ = text[entry.colon : entry.value_start].partition("\n")
        comment = gap.rstrip("\r") if below else ""
        fragment = f" {value}" if value else " " * header.braces
        text = text[: entry.colon] + fragment + comment + text[entry.end :]
    return text
