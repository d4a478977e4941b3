"""Makes inert what a model has added to the vault that would make Obsidian fetch an address or run a script."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress

from msgspec import Struct

from sereno.board.writer import BoardWriter
from sereno.changes.change import Change
from sereno.errors import SerenoError, explain
from sereno.notes import files
from sereno.notes.active import Active, active_in, made_inert
from sereno.store import contents
from sereno.store.database import Store
from sereno.text import escape
from sereno.text.catalogue import changes as words
from sereno.text.message import Message

_MAX_SEARCHED = 500  # past so many, the rest count as new


class _File(Struct, frozen=True):
    path: str
    texts: set[str]  # of all that is active in it


class Defuser:
    def __init__(self, store: Store, writer: BoardWriter, *, embeds: bool) -> None:
        """Scripts are always made inert; remote embeds only with `embeds`."""
        self.store, self.writer, self.embeds = store, writer, embeds
        self.remarks: list[Message] = []

    def defuse(self, changes: list[Change], last_content: int) -> list[str]:
        """`last_content` is the newest that the store held before the run. Returns the paths that it rewrote."""
        edited = [each for each in changes if each.path.lower().endswith((".md", ".canvas")) and self._is_file(each)]
        found = [file for change in edited if (file := self._look_at(change.path))]
        earlier = [claim.step.before.content for each in changes for claim in each.claims if claim.step.before]
        known = self._in_vault_before({text for file in found for text in file.texts}, earlier, last_content)
        rewritten = [file.path for file in found if file.texts - known and self._rewrite(file.path, known)]
        if rewritten:
            names = ", ".join(escape.link(escape.printable(path)) for path in rewritten[:10])
            self.remarks.append(words.MADE_INERT(names=names + (", …" if rewritten[10:] else "")))
        return rewritten

    def _is_file(self, change: Change) -> bool:
        new = change.claims[-1].step.after
        return new is not None and not new.is_link

    def _look_at(self, path: str) -> _File | None:
        texts: set[str] = set()

        def note(found: list[Active]) -> list[Active]:
            texts.update(text for each in found for text in each.texts)
            return []

        with suppress(OSError, SerenoError):
            data = files.read_bytes(self.writer.board.absolute(path), files.MAX_NOTE_BYTES)[0]
            if len(data) > files.MAX_NOTE_BYTES:
                self.remarks.append(words.NOT_MADE_INERT(path=escape.printable(path), cause=words.TOO_LARGE_TO_CHECK))
                return None
            self._inert(path, files.losslessly_decoded(data), note)
        return _File(path, texts) if texts else None

    def _rewrite(self, path: str, known: set[str]) -> bool:
        def new_among(found: list[Active]) -> list[Active]:
            return [each for each in found if not known.issuperset(each.texts)]

        try:
            self.writer.rewrite_any_note(path, lambda text: self._inert(path, text, new_among))
        except (OSError, SerenoError) as error:
            self.remarks.append(words.NOT_MADE_INERT(path=escape.printable(path), cause=explain(error)))
            return False
        return True

    def _inert(self, path: str, text: str, choose: Callable[[list[Active]], list[Active]]) -> str:
        if path.lower().endswith(".canvas"):
            return self._inert_canvas(text, choose)
        # Making one thing inert can uncover another, such as a tag inside a tag.
        while chosen := choose([each for each in active_in(text) if each.is_script or self.embeds]):
            text = made_inert(text, chosen)
        return text

    def _inert_canvas(self, text: str, choose: Callable[[list[Active]], list[Active]]) -> str:
        """A web page on a canvas becomes a card that holds its address."""
        with suppress(ValueError, AttributeError, TypeError, RecursionError):  # then Obsidian cannot open it either
            canvas = json.loads(text.removeprefix("\ufeff"))
            before = json.dumps(canvas)
            for node in (each for each in canvas.get("nodes", ()) if isinstance(each, dict)):
                if self.embeds and "url" in node and choose([Active(False, (str(node["url"]),), 0, 0, "")]):
                    node.update(type="text", text=str(node.pop("url")))
                if isinstance(node.get("text"), str):
                    node["text"] = self._inert(".md", node["text"], choose)
            return text if json.dumps(canvas) == before else json.dumps(canvas, indent="\t")
        return text

    def _in_vault_before(self, texts: set[str], earlier: Iterable[int], last_content: int) -> set[str]:
        """The earlier versions of the run's own files are searched first, since most is found there."""
        wanted = {text.encode(errors="replace"): text for text in texts}
        statement = "select id from contents where is_note and files > 0 and id <= ?"
        own = dict.fromkeys(content for content in earlier if 0 < content <= last_content)
        others = (content for (content,) in self.store.execute(statement, [last_content]).fetchall()) if texts else ()
        for content in (*own, *others):
            if not wanted or (len(wanted) > _MAX_SEARCHED and content not in own):
                break
            data = contents.read_small(self.store, content, files.MAX_NOTE_BYTES) or b""
            for needle in [each for each in wanted if each in data]:
                del wanted[needle]
        return texts - set(wanted.values())
