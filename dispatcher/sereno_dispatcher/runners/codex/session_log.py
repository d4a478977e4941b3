"""Codex's own log of a session. Its stream leaves out any command that the sandbox refused, whatever that changed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from glob import escape, glob
from typing import Any

import msgspec
from msgspec import Struct

from sereno_dispatcher.runners.adapter import MAX_LINE


class Entry(Struct, frozen=True):
    """A call, or its answer."""

    call: str
    at: float
    is_answer: bool
    text: str
    is_serenos: bool = False  # a call of one of Sereno's own tools


class SessionLog:
    def __init__(self, codex_home: str, thread: str, since: float) -> None:
        self._pattern = f"{escape(codex_home)}/sessions/*/*/*/*{escape(thread)}.jsonl"
        self._path, self._position, self._since = "", 0, since
        self.is_understood = False

    def news(self) -> Iterator[Entry]:
        self._path = self._path or next(iter(glob(self._pattern)), "")
        with suppress(OSError), open(self._path, "rb") as file:
            file.seek(self._position)
            while (line := file.readline(MAX_LINE)).endswith(b"\n") or len(line) == MAX_LINE:
                self._position += len(line)
                with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                    yield from self._read(msgspec.json.decode(line))

    def _read(self, record: dict[str, Any]) -> Iterator[Entry]:
        if record["type"] != "response_item":
            return
        item, at = record["payload"], datetime.fromisoformat(record["timestamp"]).timestamp()
        self.is_understood = True
        if re.search(r"_call(_output)?$", item["type"]) and "call_id" in item and at >= self._since:
            text = next((item[key] for key in ("arguments", "input", "output", "action") if key in item), "")
            with suppress(ValueError, TypeError, KeyError):
                text = msgspec.json.decode(text)["cmd"]
            is_serenos = "mcp__sereno" in f"{item.get('namespace')} {item.get('name')}"
            yield Entry(item["call_id"], at, item["type"].endswith("_output"), str(text), is_serenos)
