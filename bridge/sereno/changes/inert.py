"""Makes inert what a model has added to the vault that would make Obsidian fetch an address or run a script."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from sereno.board.writer import BoardWriter
from sereno.changes.change import Change
from sereno.errors import SerenoError, explain
from sereno.notes import files
from sereno.notes.active import Active, active_in, inert
from sereno.store import contents
from sereno.store.database import Store
from sereno.text import escape
from sereno.text.catalogue import changes as words
from sereno.text.message import Message

_MAX_SEARCHED = 500  # past so many, the rest count as new


class Defuser:
    def __init__(self, store: Store, writer: BoardWriter, *, embeds: bool) -> None:
        """Scripts are always made inert; remote embeds only with `embeds`."""
        self.store, self.writer, self.embeds = store, writer, embeds
        self.remarks: list[Message] = []

    def defuse(self, changes: list[Change], last_content: int, ended: float) -> list[str]:
        """Returns the paths that it rewrote. `last_content` is the newest that the store held before the run.

        A file that was saved after the run `ended` is only named, since what is new in it may be its owner's.
        """
        notes = [change for change in changes if change.path.lower().endswith((".md", ".canvas"))]
        added = {change.path: texts for change in notes if (texts := self._added_by(change))}
        earlier = [claim.step.before.content for each in notes for claim in each.claims if claim.step.before]
        new = self._never_in_vault(set().union(*added.values()), earlier, last_content) if added else set()
        active = [path for path, texts in added.items() if texts & new]
        late = {change.path for change in notes if change.claims[-1].step.at > ended}
        for path in [path for path in active if path in late][:20]:
            self.remarks.append(words.NOT_MADE_INERT(path=escape.printable(path), cause=words.SAVED_AFTER_RUN))
        rewritten = [path for path in active if path not in late and self._rewrite(path, added[path] & new)]
        if rewritten:
            names = ", ".join(escape.link(escape.printable(path)) for path in rewritten[:10])
            self.remarks.append(words.MADE_INERT(names=names + (", …" if rewritten[10:] else "")))
        return rewritten

    def _added_by(self, change: Change) -> set[str]:
        """The addresses and scripts that the file did not have before."""
        path, first, last = change.path, change.claims[0].step.before, change.claims[-1].step.after
        if last is None or last.is_link:
            return set()
        try:
            data = files.read_bytes(self.writer.board.absolute(path), files.MAX_NOTE_BYTES)[0]
        except OSError, SerenoError:
            return set()
        if len(data) > files.MAX_NOTE_BYTES:
            self.remarks.append(words.NOT_MADE_INERT(path=escape.printable(path), cause=words.TOO_LARGE_TO_CHECK))
            return set()
        now = self._active_texts(path, data)
        old = contents.read_small(self.store, first.content, files.MAX_NOTE_BYTES) if now and first else None
        return now - self._active_texts(path, old or b"")

    def _active_texts(self, path: str, data: bytes) -> set[str]:
        text = files.losslessly_decoded(data)
        nodes = _nodes(_canvas(text)) if _is_canvas(path) else [{"text": text}]
        found = [each for node in nodes for each in active_in(str(node.get("text", ""))) if self._counts(each)]
        pages = {str(node["url"]) for node in nodes if "url" in node and self.embeds}
        return pages | {text for each in found for text in each.texts}

    def _counts(self, active: Active) -> bool:
        return active.is_script or self.embeds

    def _rewrite(self, path: str, new: set[str]) -> bool:
        def change(text: str) -> str:
            known = self._active_texts(path, files.losslessly_encoded(text)) - new
            defused = partial(inert, choose=lambda each: self._counts(each) and not known.issuperset(each.texts))
            return _inert_canvas(text, defused, new) if _is_canvas(path) else defused(text)

        try:
            self.writer.rewrite_any_note(path, change)
        except (OSError, SerenoError) as error:
            self.remarks.append(words.NOT_MADE_INERT(path=escape.printable(path), cause=explain(error)))
            return False
        return True

    def _never_in_vault(self, texts: set[str], earlier: list[int], last_content: int) -> set[str]:
        """`earlier` are the old contents of the run's own files, which the vault no longer holds."""
        wanted = {text.encode(errors="replace"): text for text in texts}
        statement = "select id from contents where is_note and files > 0 and id <= ?"
        own = dict.fromkeys(content for content in earlier if content <= last_content)
        for content in (*own, *(content for (content,) in self.store.execute(statement, [last_content]).fetchall())):
            if not wanted or (len(wanted) > _MAX_SEARCHED and content not in own):
                break
            data = contents.read_small(self.store, content, files.MAX_NOTE_BYTES) or b""
            for needle in [each for each in wanted if each in data]:
                del wanted[needle]
        return set(wanted.values())


def _is_canvas(path: str) -> bool:
    return path.lower().endswith(".canvas")


def _canvas(text: str) -> Any:
    with suppress(ValueError, RecursionError):  # then Obsidian cannot open it either
        return json.loads(text.removeprefix("\ufeff"))
    return None


def _nodes(canvas: Any) -> list[dict[str, Any]]:
    nodes = canvas.get("nodes") if isinstance(canvas, dict) else None
    return [node for node in nodes if isinstance(node, dict)] if isinstance(nodes, list) else []


def _inert_canvas(text: str, defused: Callable[[str], str], new: set[str]) -> str:
    """A web page on a canvas becomes a card that holds its address."""
    canvas = _canvas(text)
    for node in _nodes(canvas):
        if str(node.get("url")) in new:
            node.update(type="text", text=str(node.pop("url")))
        if "text" in node:
            node["text"] = defused(str(node["text"]))
    written = json.dumps(canvas, indent="\t", ensure_ascii=False)
    return text if canvas is None else written.encode(errors="backslashreplace").decode()
