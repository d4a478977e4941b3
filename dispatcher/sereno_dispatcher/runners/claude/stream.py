"""What Claude Code prints, and what its hook asks."""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from sereno.home.runs import Denial, RunnerFault
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners import moments
from sereno_dispatcher.runners.adapter import Call, CallEnded, Invocation, Stream, fault_in
from sereno_dispatcher.runners.claude import permissions
from sereno_dispatcher.runners.moments import Doing, Moment

_LATE_NEWS = 3.0  # how long after a call has begun the stream may tell of it
_DENIED = r"Permission to use .* denied|denied by your|No such tool available: (?:Bash|Monitor)"
_ERRORS = {
    "authentication_failed": RunnerFault.LOGIN,
    "oauth_org_not_allowed": RunnerFault.LOGIN,
    "cloud_credential_error": RunnerFault.LOGIN,
    "account_on_hold": RunnerFault.LOGIN,
    "billing_error": RunnerFault.QUOTA,
    "rate_limit": RunnerFault.QUOTA,
    "overloaded": RunnerFault.OUTAGE,
    "server_error": RunnerFault.OUTAGE,
}


class ClaudeStream(Stream):
    def __init__(self, invocation: Invocation, redact: Callable[[str], str]) -> None:
        super().__init__(invocation, redact)
        self._unanswered: dict[str, tuple[str, dict[str, Any]]] = {}  # by id: each call's tool and what it is about
        self._denied: set[str] = set()
        self._has_hooks = False

    def hook(self, event: dict[str, Any]) -> tuple[Call | None, str]:
        self._has_hooks = True
        if event["hook_event_name"] != "PreToolUse":
            return None, ""
        tool, given = event["tool_name"], event.get("tool_input") or {}
        if reason := permissions.refusal(tool, given, self.invocation):
            decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
            return None, msgspec.json.encode({"hookSpecificOutput": decision}).decode()
        return self._call(event["tool_use_id"], tool, given), ""

    def read(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "system" if event.get("subtype") == "init":
                self.joined(str(event.get("session_id") or ""))
                self._check(event)
            case "assistant" if event.get("error"):
                words = " ".join(block.get("text", "") for block in _blocks(event))
                self.fail(words.strip() or event["error"], _ERRORS.get(event["error"]))
            case "assistant":
                self.working()
                for block in (each for each in _blocks(event) if each.get("type") == "tool_use"):
                    self._read_call(block["id"], block["name"], block.get("input") or {})
            case "user":
                for block in (each for each in _blocks(event) if each.get("tool_use_id") in self._unanswered):
                    self._read_answer(block, event.get("tool_use_result"))
            case "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected":
                self.report.error, self.report.fault = outcomes.PLAN_LIMIT, RunnerFault.QUOTA
                self.report.resets_at = float(event["rate_limit_info"]["resetsAt"])
            case "result":
                self._read_result(event)

    def _check(self, event: dict[str, Any]) -> None:
        """An organisation's settings come before Sereno's."""
        servers = {server["name"]: server["status"] for server in event.get("mcp_servers", ())}
        has_shell = "Bash" in event.get("tools", ())
        if servers.get("sereno", "absent") not in ("connected", "pending") and "mcp_servers" in event:
            self.unconfined = outcomes.NO_TOOLS(status=servers.get("sereno", "absent"))
        elif has_shell and "mcp_servers" in event and not self._has_hooks:
            self.unconfined = outcomes.NO_HOOKS

    def _read_call(self, name: str, tool: str, given: dict[str, Any]) -> None:
        self._unanswered[name] = tool, {"command": permissions.subject_of(given)}
        if not self._has_hooks and (call := self._call(name, tool, given)):
            self.calls.append(replace(call, began=time.time() - _LATE_NEWS))

    def _read_answer(self, block: dict[str, Any], result: object) -> None:
        """A run that is killed never lists its denials, so they are noted as they come."""
        name, failed = block["tool_use_id"], bool(block.get("is_error"))
        tool, given = self._unanswered.pop(name)
        if failed and re.search(_DENIED, str(block["content"])[:999]):
            self._deny(name, tool, given)
        if tool != "Monitor" and not (isinstance(result, dict) and result.get("backgroundTaskId")):  # those go on
            self.calls.append(CallEnded(name, failed))

    def _read_result(self, event: dict[str, Any]) -> None:
        report, subtype = self.report, event.get("subtype", "success")
        report.finished = True
        self.spent(event.get("total_cost_usd"))
        for denied in event.get("permission_denials") or ():
            if denied.get("tool_use_id") not in self._denied:
                self._deny("", denied["tool_name"], denied.get("tool_input") or {})
        if subtype in ("error_max_turns", "error_max_budget_usd"):
            report.error, report.fault, report.over_budget = subtype, None, subtype == "error_max_budget_usd"
        elif event.get("is_error") or subtype != "success":
            words = event.get("result") or "; ".join(event.get("errors") or ()) or str(report.error) or subtype
            self.fail(words, report.fault or fault_in(f"status {event.get('api_error_status')}"))
        else:
            report.error, report.fault = "", None
            self.said(event.get("result") or "")

    def _call(self, name: str, tool: str, given: dict[str, Any]) -> Call | None:
        if tool in permissions.WRITERS:
            paths = self.in_vault([permissions.subject_of(given)])
            return Call(name, paths) if paths else None
        could_write = re.match(permissions.ASKED_ABOUT, tool)
        return Call(name, None, str(given.get("command") or given)) if could_write else None

    def _deny(self, name: str, tool: str, given: dict[str, Any]) -> None:
        self._denied.add(name)
        rules, cause = permissions.remedy(tool, given, self.invocation)
        subject = permissions.subject_of(given).removeprefix(self.invocation.policy.vault + "/")
        is_source = tool.startswith(("Web", "mcp__"))
        self.deny(Denial(self.short(tool), self.short(subject), is_source, tuple(map(self.redact, rules[:10])), cause))


def moments_of(event: dict[str, Any]) -> Iterator[Moment]:
    """A run's `result` only repeats its last message, unless it is an error."""
    for block in _blocks(event) if event["type"] in ("assistant", "user") else ():
        if block["type"] == "text" and event["type"] == "assistant":
            yield Moment(Doing.FAILS if event.get("error") else Doing.SAYS, block["text"])
        elif block["type"] == "tool_use":
            yield moments.call(block["name"].removeprefix("mcp__").replace("__", " "), block.get("input") or {})
        elif block.get("is_error"):
            said = block["content"]
            yield Moment(
                Doing.FAILS, said if isinstance(said, str) else " ".join(each.get("text", "") for each in said)
            )
    if event["type"] == "result" and event.get("subtype", "success") != "success":
        yield Moment(Doing.FAILS, "; ".join(event.get("errors") or ()) or event["subtype"])


def _blocks(event: dict[str, Any]) -> list[dict[str, Any]]:
    return [block for block in event.get("message", {}).get("content") or () if isinstance(block, dict)]
