"""The agent's standard streams, as the SDK's transport. Its own would read any line, and any amount, for ever."""

import asyncio
import re
import sys
import time
from contextlib import suppress
from typing import Any, cast

import msgspec

from sereno.home.runs import RunnerFault
from sereno.text.catalogue import outcomes
from sereno.text.escape import one_line
from sereno_dispatcher.runners.acp.progress import Failure, Progress
from sereno_dispatcher.runners.adapter import decoded, fault_in

MAX_LINE = 8 * 1024 * 1024

_MOST_BYTES, _MOST_LINES, _WINDOW = 128 * 1024 * 1024, 100_000, 60.0  # more than that within so many seconds is a flood
_MOST_STRAY_LINES = 50  # a program may print a banner


class Pipe:
    def __init__(self, process: asyncio.subprocess.Process, progress: Progress) -> None:
        self._progress = progress
        self._input = cast(asyncio.StreamWriter, process.stdin)
        self._output, self._errors = (cast(asyncio.StreamReader, each) for each in (process.stdout, process.stderr))
        self.failure: Failure | None = None
        self.heard = time.monotonic()  # when a message last came
        self.last_words = self.stray_line = ""
        self._window, self._bytes, self._lines, self._stray_lines = self.heard, 0, 0, 0

    async def send(self, message: dict[str, Any]) -> None:
        self._input.write(msgspec.json.encode(message) + b"\n")
        await self._input.drain()

    async def receive(self) -> dict[str, Any] | None:
        while line := await self._read(self._output):
            with suppress(msgspec.DecodeError, RecursionError):
                message = decoded(line)
                if message.keys() & {"method", "result", "error"}:
                    self.heard, self.stray_line = time.monotonic(), ""
                    return message
            if line.strip():
                self._note_stray(line)
        return None

    async def close(self) -> None:
        self._input.close()

    async def relay_errors(self) -> None:
        """OpenCode says only here why it retries."""
        while line := await self._read(self._errors):
            sys.stderr.buffer.write(line)
            sys.stderr.flush()
            text = _as_text(line)
            self.last_words = text if re.search(r"\w", text) else self.last_words
            if fault := fault_in(text):
                self._progress.complain(text, fault)

    async def _read(self, stream: asyncio.StreamReader) -> bytes:
        await asyncio.sleep(0)  # or a full buffer would keep the messages that were read from being handled
        head = b""
        while not self.failure:
            try:
                line = self._counted(await stream.readuntil())
            except asyncio.IncompleteReadError as end:
                line = self._counted(end.partial)
            except asyncio.LimitOverrunError as overrun:
                part = self._counted(await stream.readexactly(overrun.consumed))
                head = head or part[:4096]
                continue
            return _in_place_of(head) if head else line
        return b""

    def _counted(self, data: bytes) -> bytes:
        if time.monotonic() - self._window > _WINDOW:
            self._window, self._bytes, self._lines = time.monotonic(), 0, 0
        self._bytes, self._lines = self._bytes + len(data), self._lines + 1
        if self._bytes > _MOST_BYTES or self._lines > _MOST_LINES:
            self.failure = Failure(outcomes.FLOODS)
        return data

    def _note_stray(self, line: bytes) -> None:
        self.stray_line = _as_text(line)
        self._stray_lines += 1
        if line.lstrip().startswith(b"https://") and fault_in(self.stray_line) is RunnerFault.LOGIN:
            self.failure = Failure(outcomes.ASKS_TO_LOG_IN, RunnerFault.LOGIN)
        elif line.startswith(b"{") or self._stray_lines > _MOST_STRAY_LINES:
            self.failure = Failure(outcomes.BROKEN_PROTOCOL(cause=self.stray_line))


def _as_text(line: bytes) -> str:
    """The keeper shortens it, once its secrets are out."""
    return one_line(line[:2000].decode(errors="replace"))


def _in_place_of(head: bytes) -> bytes:
    """For a line that is too long to hold. A call's result may have a whole PDF in it, which Sereno does not need."""
    found = re.findall(rb'"(sessionUpdate|toolCallId|status|kind|title|path)": ?("[^"\\]*")', head)
    fields = {name.decode(): msgspec.Raw(value) for name, value in reversed(found)}
    if not {"sessionUpdate", "toolCallId"} <= fields.keys():
        return head
    update = {"status": "completed", **fields, "locations": [{"path": fields["path"]}] if "path" in fields else None}
    return msgspec.json.encode({"method": "session/update", "params": {"sessionId": "", "update": update}})
