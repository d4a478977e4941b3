"""Keeps a note's links true when files move, as Obsidian does. Only a link's target is ever changed."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from urllib.parse import quote, unquote

from sereno.notes.code import body_start, code_in
from sereno.notes.links import FileList
from sereno.text.vocabulary import fold

_LINK = re.compile(
    r"(?<!\\)\[\[ *(?P<wiki>[^\[\]\n|#]{1,1000}?) *(?=(?:\\?\||#)[^\n]{0,2000}?\]\]|\]\])"
    r"|(?:\]\(\s{0,20}|^ {0,3}\[[^\[\]^\n][^\[\]\n]*+\]: *+)"
    r"(?:<(?P<angled>[^<>\n#]++)|(?P<plain>(?:[^\s()#<]|\([^\s()]*+\))++))",
    re.MULTILINE,
)
_CANVAS_FILE = re.compile(r'("(?:file|background)"\s*:\s*")((?:[^"\\]|\\.)*+)')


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
        if source.endswith(".canvas"):
            return self._in_canvas(text, source)
        edits = list(self._edits(text, source)) if "[" in text else []
        code = code_in(text) if edits else []
        for start, end, target in reversed(edits):
            if not any(each.start <= start < each.end for each in code):
                text = text[:start] + target + text[end:]
        return text

    def _in_canvas(self, text: str, source: str) -> str:
        """A canvas names files by their whole paths, and its text cards hold links as a note does."""

        def followed(found: re.Match[str]) -> str:
            return found[1] + self.moves.get(found[2], found[2])

        text = _CANVAS_FILE.sub(followed, text)
        for start, end, target in reversed(list(self._edits(text, source))):
            text = text[:start] + target + text[end:]
        return text

    def _edits(self, text: str, source: str) -> Iterator[tuple[int, int, str]]:
        body = body_start(text)
        for link in _LINK.finditer(text):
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
