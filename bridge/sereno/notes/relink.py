"""Keeps a note's links true when files move, as Obsidian does. Only a link's target is ever changed."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

from sereno.notes.code import body_start, code_in, is_in, templates_in
from sereno.notes.links import FileList
from sereno.text.vocabulary import fold

# [[Note]], [[Note#Part]], [[Note|shown]], and [[Note\|shown]] in a table
_WIKI = re.compile(r"(?<!\\)\[\[ *(?P<wiki>[^\[\]\n|#]{1,1000}?) *(?=(?:\\?\||#)[^\n]{0,2000}?\]\]|\]\])")
_TARGET = r"(?:<(?P<angled>[^<>\n#]++)(?:#[^<>\n]*+)?>|(?P<plain>(?:[^\s()#<]|\([^\s()]*+\))++)(?:#[^\s)]*+)?)"
# [shown](My%20note.md#Part) and [shown](<My note.md>)
_TITLE = r"""(?:\s++(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|\([^()\n]*+\)))?"""
_INLINE = re.compile(rf"(?<!\\)\]\(\s{{0,20}}{_TARGET}{_TITLE}\s*+\)")
# [label]: Note.md "title", alone on its line. The file's ending tells it from a line of a transcript.
_DEFINITION = re.compile(
    rf"(?m)^[ >*+-]*+\[[^\[\]^\n][^\[\]\n]*+\]:[ \t]*+(?:\r?\n[ \t]*+)?(?=[^\n]*\.\w){_TARGET}{_TITLE}[ \t\r]*$"
)
_CANVAS_STRING = re.compile(r'("(file|background|text)"\s*:\s*)("(?:[^"\\]|\\.)*+")')


class Relinker:
    def __init__(self, files: Collection[str], moves: Mapping[str, str]) -> None:
        """`files` are all that the vault held before the moves, which go from each old path to its new one."""
        self.moves = moves
        self.before, self.after = FileList(files), FileList(moves.get(path, path) for path in files)
        self._names = {_stem(path) for move in moves.items() for path in move}
        # One word of each name, which no link can have encoded. Most notes hold none, and need no closer look.
        words = {max(re.findall(r"[a-z0-9]+", name), key=len, default="") for name in self._names}
        self._words = words if len(words) < 50 else {""}

    def relinked(self, text: str, source: str) -> str:
        """`source` is where the note was before the moves."""
        if source not in self.moves and not any(map(fold(text).__contains__, self._words)):
            return text
        return self._in_canvas(text, source) if source.endswith(".canvas") else self._in_note(text, source)

    def _in_note(self, text: str, source: str) -> str:
        edits = sorted(self._edits(text, source)) if "[" in text else []
        code, parts, position = code_in(text) if edits else [], [], 0
        scripts = templates_in(text)  # a name that is put into one could be code
        for start, end, target in edits:
            if start >= position and not (is_in(code, start) or is_in(scripts, start)):
                parts += [text[position:start], target]
                position = end
        return "".join([*parts, text[position:]])

    def _in_canvas(self, text: str, source: str) -> str:
        """A canvas names files by their whole paths, and its text cards hold links as a note does."""

        def followed(found: re.Match[str]) -> str:
            with suppress(ValueError):
                old = json.loads(found[3])
                new = self._in_note(old, source) if found[2] == "text" else self.moves.get(old, old)
                return found[0] if new == old else found[1] + json.dumps(new, ensure_ascii=False)
            return found[0]

        return _CANVAS_STRING.sub(followed, text)

    def _edits(self, text: str, source: str) -> Iterator[tuple[int, int, str]]:
        body = body_start(text)
        for link in (each for pattern in (_WIKI, _INLINE, _DEFINITION) for each in pattern.finditer(text)):
            style = link.lastgroup or ""
            written = link[style]
            # In a header, a link in single quotes has its apostrophes doubled.
            doubles = link.start() < body and _is_single_quoted(text, link.start())
            old = written if style == "wiki" else unquote(re.sub(r"\\(\W)", r"\1", written))
            old = old.replace("''", "'") if doubles else old
            if (style == "wiki" or not re.match(r"\w[\w+.-]*:", old)) and (new := self._new_target(old, source)):
                new = new if style != "plain" else re.sub(r"[ %()]", lambda found: quote(found[0]), new)
                yield *link.span(style), new.replace("'", "''") if doubles else new

    def _new_target(self, old: str, source: str) -> str | None:
        """None if the link needs no change. A new name may also capture a link that meant another note."""
        if source not in self.moves and _stem(old) not in self._names:
            return None
        meant = self.before.resolve(old, source)
        if meant is None:
            return None
        meant, source = self.moves.get(meant, meant), self.moves.get(source, source)
        if self.after.resolve(old, source) == meant:
            return None
        name = meant.rpartition("/")[2]
        if old.startswith(("./", "../")):
            new = posixpath.relpath(meant, posixpath.dirname(source) or ".")
            new = new if new.startswith("../") else f"./{new}"
        else:
            new = name if "/" not in old and self.after.is_unique(name) else meant
        short = new if old.lower().endswith(".md") else new.removesuffix(".md")
        return short if self.after.resolve(short, source) == meant else new


def _stem(path: str) -> str:
    return fold(path.rpartition("/")[2]).removesuffix(".md")


def _is_single_quoted(text: str, position: int) -> bool:
    before = text[text.rfind("\n", 0, position) + 1 : position]
    return bool(re.search(r"(?:[:,\[-] *)'(?:[^']|'')*$", re.sub(r'"[^"]*(?:"|$)', '""', before)))
