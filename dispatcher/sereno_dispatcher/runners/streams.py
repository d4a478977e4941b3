"""Reads the JSON streams of Claude Code and Codex. Their exit codes say too little: a denied tool exits 0."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from sereno.home.runs import AgentReport, Denial, RunnerFault
from sereno.text import times
from sereno.text.escape import clipped, one_line

MAX_LINE = 16 * 1024 * 1024
MAX_DENIALS = 20

_CLAUDE_ERRORS = {
    "authentication_failed": RunnerFault.LOGIN,
    "billing_error": RunnerFault.QUOTA,
    "rate_limit": RunnerFault.QUOTA,
    "overloaded": RunnerFault.OUTAGE,
    "server_error": RunnerFault.OUTAGE,
}
_WORDINGS = {
    RunnerFault.LOGIN: r"\b401\b|unauthorized|not logged in|/login|(?:log|sign) in again|invalid api key|refresh token",
    RunnerFault.QUOTA: r"\b429\b|usage limit|hit your limit|rate limit|quota|credit balance",
    RunnerFault.OUTAGE: r"(?:status|error):? 5\d\d\b|overloaded|high demand|at capacity|stream disconnected"
    r"|error sending request|connection (?:refused|reset|failed|error)|unable to connect|timed out",
}


class Stream:
    def __init__(self, kind: str, redact: Callable[[str], str]) -> None:
        self.account, self.redact = AgentReport(), redact
        self._read = self._claude if kind == "claude" else self._codex
        self._line = bytearray()
        self._calls: dict[str, Denial] = {}

    def feed(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for part in whole:
            self._line += part
            with suppress(ValueError, TypeError, AttributeError, KeyError, RecursionError):  # not an event
                self._read(msgspec.json.decode(self._line))
            self._line.clear()
        if len(self._line) < MAX_LINE:
            self._line += rest

    def _claude(self, event: dict[str, Any]) -> None:
        account = self.account
        match event["type"]:
            case "assistant" if event.get("error"):
                words = " ".join(block.get("text", "") for block in _blocks(event))
                self._fail(words.strip() or event["error"], _CLAUDE_ERRORS.get(event["error"]))
            case "assistant":
                self._working()
                calls = (block for block in _blocks(event) if block.get("type") == "tool_use")
                fresh = [(call["id"], self._denial(call["name"], call.get("input"))) for call in calls]
                self._calls = dict([*self._calls.items(), *fresh][-100:])
            case "user":  # a run that is killed never lists its denials, so they are noted as they come
                for block in _blocks(event):
                    if block.get("is_error") and re.search(
                        r"Permission to use .* denied|denied by your", str(block["content"])[:999]
                    ):
                        self._deny(self._calls[block["tool_use_id"]])
            case "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected":
                self._fail("the plan's limit is reached", RunnerFault.QUOTA)
                account.resets_at = float(event["rate_limit_info"]["resetsAt"])
            case "result":
                self._claude_result(event)

    def _claude_result(self, event: dict[str, Any]) -> None:
        account, subtype = self.account, event.get("subtype", "success")
        account.finished = True
        if isinstance(cost := event.get("total_cost_usd"), int | float) and 0 <= cost < 1e9:
            account.cost = float(cost)
        for denied in event.get("permission_denials") or ():
            self._deny(self._denial(denied["tool_name"], denied.get("tool_input")))
        if subtype in ("error_max_turns", "error_max_budget_usd"):
            account.error, account.trouble = subtype, None
        elif event.get("is_error") or subtype != "success":
            words = event.get("result") or "; ".join(event.get("errors") or ()) or account.error or subtype
            self._fail(words, account.trouble or _trouble(f"status {event.get('api_error_status')}"))
        else:
            account.error, account.trouble, account.answer = "", None, self._short(event.get("result") or "")

    def _codex(self, event: dict[str, Any]) -> None:
        account = self.account
        match event["type"]:
            case "item.started" | "item.completed" if event["item"]["type"] != "error":
                self._working()
                if event["item"]["type"] == "agent_message":
                    account.answer = self._short(event["item"]["text"])
            case "error":
                self._fail(event["message"])
            case "turn.completed":
                account.finished, account.error, account.trouble = True, "", None
            case "turn.failed":
                account.finished = True
                self._fail(event["error"]["message"])

    def _working(self) -> None:
        account = self.account
        account.began, account.finished, account.error, account.trouble = True, False, "", None
        account.resets_at = None

    def _fail(self, words: str, trouble: RunnerFault | None = None) -> None:
        account = self.account
        account.error, account.trouble = self._short(words), trouble or _trouble(words)
        account.resets_at = account.resets_at or _stated_reset(words)

    def _denial(self, tool: str, given: dict[str, Any] | None) -> Denial:
        subjects = (str(value) for key in ("command", "file_path", "url", "path") if (value := (given or {}).get(key)))
        return Denial(self._short(tool), self._short(next(subjects, "")))

    def _deny(self, denial: Denial) -> None:
        denials = self.account.denials
        new_tool = all(denial.tool != known.tool for known in denials)
        if denial not in denials and len(denials) < MAX_DENIALS * (5 if new_tool else 1):
            denials.append(denial)

    def _short(self, text: str) -> str:
        return clipped(one_line(self.redact(text)), 300)


def _blocks(event: dict[str, Any]) -> list[dict[str, Any]]:
    return [block for block in event.get("message", {}).get("content") or () if isinstance(block, dict)]


def _trouble(words: str) -> RunnerFault | None:
    return next((trouble for trouble, pattern in _WORDINGS.items() if re.search(pattern, words[:2000], re.I)), None)


def _stated_reset(words: str) -> float | None:
    """Codex says "try again at 3:45 PM", with the date if it is not today."""
    found = re.search(r"(?i)try again at (.{0,24}?)(\d{1,2}:\d\d ?[ap]m)", words)
    with suppress(ValueError):
        return times.moment(f"{found[1] or datetime.now().date()} {found[2]}") + 60 if found else None
    return None
