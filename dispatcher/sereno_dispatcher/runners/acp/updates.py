"""The client's side of a session: it turns the agent's updates into events, and has the keeper judge its requests."""

import asyncio
import re
import sys
from typing import Any

import msgspec
from acp import schema
from msgspec.structs import replace

from sereno.cli import door
from sereno.home.runs import RunnerFault
from sereno.text.escape import clipped
from sereno_dispatcher.runners.acp.events import Event, Said, Spent, ToolCall, ToolResult, Working
from sereno_dispatcher.runners.acp.progress import Progress
from sereno_dispatcher.runners.adapter import fault_in

_LONGEST_MESSAGE = 1_100_000
_LONGEST_ARGUMENT = 2000
_MOST_OPEN_CALLS = 200
_PATH_KEYS = ("file_path", "filePath", "filepath", "path", "dir_path")
_RETRY = r"\[Retry \d+/\d+\] "  # Gemini CLI tells of one as a thought
_REFUSALS = (": Read-only file system", ": Permission denied", ": Operation not permitted", "or resource busy")

_AboutCall = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


def tell(event: Event) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
    sys.stdout.flush()


class Updates:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.is_live = False  # until the prompt is sent, they only replay an earlier run
        self.calls: dict[str, ToolCall] = {}  # announced, and not ended
        self.running: set[str] = set()  # those of them that have begun
        self._words: list[str] = []
        self._length, self._told_working = 0, 0.0

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if not self.is_live:
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self._words += [text] if self._length < _LONGEST_MESSAGE else []
                self._length += len(text)
                self._progress()
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)) if re.match(_RETRY, text):
                self.progress.complain(text[:_LONGEST_ARGUMENT], fault_in(text) or RunnerFault.OUTAGE)
            case schema.AgentThoughtChunk():
                self._progress()
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._follow(update)
            case schema.UsageUpdate(cost=schema.Cost(amount=amount, currency="USD")):
                tell(Spent(amount))

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """Never "always", which would be the last that it asks."""
        call = self._follow(tool_call)
        code, refusal, _errors = await asyncio.to_thread(door.ask, ["hook"], msgspec.json.encode(call))
        if code or refusal:
            self.calls.pop(call.id, None)
        else:
            self.running.add(call.id)
        wanted = "reject_once" if code or refusal else "allow_once"
        chosen = next((each.option_id for each in options if each.kind == wanted), None)
        if chosen is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen))

    async def write_text_file(self, session_id: str, path: str, content: str, **_: Any) -> None:
        """OpenCode shows an editor what it writes, although this client offers no such thing. It writes it too."""

    def end_message(self) -> None:
        if text := "".join(self._words).strip():
            tell(Said(text))
        self._words, self._length = [], 0

    def _progress(self) -> None:
        self.progress.make()
        if self.progress.made - self._told_working > 5:
            self._told_working = self.progress.made
            tell(Working())

    def _follow(self, update: _AboutCall) -> ToolCall:
        """An update has only what has changed."""
        self.end_message()
        self._progress()
        known = self.calls.pop(update.tool_call_id, None)
        call = _merged(known or ToolCall(update.tool_call_id), update)
        if call != known:
            tell(call)
        if update.status in ("completed", "failed"):
            tell(_result(call, update))
        elif len(self.calls) < _MOST_OPEN_CALLS:
            self.calls[call.id] = call
        self.running = self.calls.keys() & {*self.running, *([call.id] if update.status == "in_progress" else ())}
        return call


def _merged(call: ToolCall, update: _AboutCall) -> ToolCall:
    given = update.raw_input if isinstance(update.raw_input, dict) else {}
    diffs = (each.path for each in update.content or () if isinstance(each, schema.FileEditToolCallContent))
    named = (given[key] for key in _PATH_KEYS if isinstance(given.get(key), str))
    paths = dict.fromkeys([*call.paths, *(each.path for each in update.locations or ()), *diffs, *named])
    arguments = {
        name: clipped(value, _LONGEST_ARGUMENT) if isinstance(value, str) else value
        for name, value in list(given.items())[:20]
        if name != "diff" and (len(str(value)) <= _LONGEST_ARGUMENT or isinstance(value, str))
    }
    kind = call.kind if call.kind != "other" else update.kind or "other"
    title = call.title or clipped(update.title or "", _LONGEST_ARGUMENT)
    command = str(given.get("command") or call.command or (update.title or "" if kind == "execute" else ""))
    return replace(
        call,
        kind=kind,
        title=title,
        paths=tuple(paths)[:100],
        command=command[:65536],
        arguments=call.arguments | arguments,
    )


def _result(call: ToolCall, update: _AboutCall) -> ToolResult:
    """A command counts as completed whatever its exit code, so what the system refused it is its error."""
    blocks = (each.content for each in update.content or () if isinstance(each, schema.ContentToolCallContent))
    text = "\n".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))
    if update.status == "failed":
        return ToolResult(call, clipped(text, _LONGEST_ARGUMENT) or "failed")
    lines = text[-_LONGEST_ARGUMENT:].splitlines() if call.kind == "execute" else []
    return ToolResult(call, next((line for line in lines if line.endswith(_REFUSALS)), ""))
