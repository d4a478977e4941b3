"""What Codex prints."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from sereno.home.runs import Denial, RunnerFault
from sereno.text import times
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners import moments
from sereno_dispatcher.runners.adapter import Call, CallEnded, Invocation, Stream
from sereno_dispatcher.runners.codex.login import codex_home
from sereno_dispatcher.runners.codex.session_log import SessionLog
from sereno_dispatcher.runners.moments import Doing, Moment

# Its sandbox tells only the command, so a denial is known by what that prints.
_DENIED = r"Read-only file system|Permission denied|Operation not permitted|patch rejected"


_CLOCK_TICK = 0.05  # by which a file's time can lag


class CodexStream(Stream):
    def __init__(self, invocation: Invocation, redact: Callable[[str], str]) -> None:
        super().__init__(invocation, redact)
        self._log: SessionLog | None = None
        self._began = time.time() if invocation.conversation else 0.0  # its log starts with the earlier runs
        self._commands: dict[str, str] = {}  # under way, by call

    def look_around(self, *, is_over: bool = False) -> None:
        for entry in self._log.news() if self._log else ():
            if not (entry.is_answer or entry.is_serenos):
                self._commands[entry.call] = entry.text
                self.calls.append(Call(entry.call, None, entry.text, entry.at - _CLOCK_TICK))
            elif (command := self._commands.pop(entry.call, None)) is not None:
                self.calls.append(CallEnded(entry.call))
                if re.search(_DENIED, entry.text[-4000:]) and "exited with code 0" not in entry.text[:300]:
                    self.deny(Denial("shell", self.short(command), cause=outcomes.DENIED_BY_POLICY))
        if is_over and not (self._log and self._log.is_understood):  # so any change at all may be its own
            self.calls.append(Call("run", None, began=0.0))

    def read(self, event: dict[str, Any]) -> None:
        report = self.report
        match event["type"]:
            case "item.started" | "item.completed" if event["item"]["type"] != "error":
                self.working()
                self._read_item(event["item"], event["type"] == "item.completed")
            case "thread.started":
                self.joined(event["thread_id"])
                self._log = SessionLog(codex_home(self.invocation.environment), event["thread_id"], self._began)
            case "error":
                self.fail(event["message"])
            case "turn.completed":
                report.finished, report.error, report.fault = True, "", None
            case "turn.failed":
                report.finished = True
                self.fail(event["error"]["message"])

    def _read_item(self, item: dict[str, Any], is_over: bool) -> None:
        match item["type"]:
            case "agent_message":
                self.said(item["text"])
                return
            case "command_execution":
                words = item["command"]
            case "file_change":
                words = "\n".join(each["path"] for each in item["changes"])
            case "mcp_tool_call" if item["server"] != "sereno":
                words = str(item.get("arguments"))
                if is_over and "requires approval" in f"{item.get('error')} {item.get('result')}"[:500]:
                    tool, server = self.short(f"mcp__{item['server']}__{item['tool']}"), self.short(item["server"])
                    self.deny(Denial(tool, "", True, cause=outcomes.DENIED_WITHOUT_APPROVAL(server=server)))
            case _:
                return
        # The log has when a command began, and the stream when it ended, which may be long after its call.
        self.calls.append(Call(item["id"], None, words, time.time()))
        self.calls += [CallEnded(item["id"])] if is_over else []

    def fail(self, words: str, fault: RunnerFault | None = None) -> None:
        super().fail(words, fault)
        self.report.resets_at = self.report.resets_at or _stated_reset(words)


def _stated_reset(words: str) -> float | None:
    """Codex says "try again at 3:45 PM", with the date if it is not today."""
    found = re.search(r"(?i)try again at (.{0,24}?)(\d{1,2}:\d\d ?[ap]m)", words)
    with suppress(ValueError):
        return times.moment(f"{found[1] or datetime.now().date()} {found[2]}") + 60 if found else None
    return None


def moments_of(event: dict[str, Any]) -> Iterator[Moment]:
    """An item is told once, when it is complete."""
    item: dict[str, Any] = event["item"] if event["type"] == "item.completed" else {"type": ""}
    match item["type"]:
        case "agent_message":
            yield Moment(Doing.SAYS, item["text"])
        case "command_execution":
            yield moments.call("shell", {"command": item["command"]})
            if item.get("exit_code"):
                yield Moment(Doing.FAILS, f"exit {item['exit_code']}: {item.get('aggregated_output', '')[-300:]}")
        case "file_change":
            yield moments.call("edit", {"paths": [each["path"] for each in item["changes"]]})
        case "web_search":
            yield moments.call("search", {"query": item["query"]})
        case "mcp_tool_call":
            yield moments.call(f"{item['server']} {item['tool']}", item.get("arguments") or {})
            if item.get("status") == "failed":
                told = (
                    [item["error"]["message"]] if item.get("error") else [e["text"] for e in item["result"]["content"]]
                )
                yield Moment(Doing.FAILS, " ".join(told))
    if event["type"] == "turn.failed":
        yield Moment(Doing.FAILS, event["error"]["message"])
