"""Claude Code."""

import re
import shlex
import sys
from collections.abc import Callable
from typing import Any

import msgspec

from sereno.config.trust import is_inside
from sereno.home.runs import Denial, RunnerFault
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners import claude_hook
from sereno_dispatcher.runners.adapter import Invocation, ModelAdapter, Stream, fault_in

AGENT_COMMANDS = ("log", "done", "nothing", "block", "add")
MAX_DENIALS = 20

# The web tools are offered so that wanting one is a denial that gets reported, and not a silent guess.
_TOOLS = ("Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch")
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


class Claude(ModelAdapter):
    program = "claude"

    def command_line(self, invocation: Invocation) -> list[str]:
        runner = invocation.runner
        allowed = ["Edit(./**)", *(f"Bash(sereno {name} *)" for name in AGENT_COMMANDS), *runner.allow]
        allowed += [f"Edit(/{_literal(folder)}/**)" for folder in runner.add_dirs]
        guarded = [f"{_literal(invocation.board)}/**", ".*", ".*/**", "**/.*", "**/.*/**"]
        guarded += [f"{where}{name}.md" for name in ("CLAUDE", "CLAUDE.local", "AGENTS") for where in ("", "**/")]
        words = ["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk"]
        tools = dict.fromkeys([*_TOOLS, *(rule.partition("(")[0] for rule in runner.allow if "__" not in rule)])
        words += ["--tools", ",".join(tools), "--allowedTools", *allowed]
        words += ["--disallowedTools", "Read(./.obsidian/**)", *(f"Edit(./{pattern})" for pattern in guarded)]
        words += [word for folder in runner.add_dirs for word in ("--add-dir", folder)]
        words += [] if runner.trust_vault else ["--setting-sources", "user", "--strict-mcp-config"]
        words += ["--model", invocation.model] if invocation.model else []
        words += [] if {"Bash", "Bash(*)"} & set(allowed) else ["--settings", _guarded_shell(allowed)]
        return [*runner.command, *words, "--max-budget-usd", f"{invocation.cost_cap:g}", *runner.args]

    def stream(self, redact: Callable[[str], str]) -> Stream:
        return _ClaudeStream(redact)

    def allow_rule(self, denial: Denial, vault: str) -> str | None:
        if denial.tool == "Bash" and denial.subject.strip():
            program, *rest = (claude_hook.refused(denial.subject, ["sereno *", "cd *"]) or denial.subject).split()
            subcommand = rest[:1] if rest and rest[0].isalpha() and program in ("git", "gh", "npm") else []
            return None if program == "sereno" else f"Bash({' '.join([program, *subcommand])} *)"
        if denial.subject.startswith("/"):
            verb = "Edit" if denial.tool in ("Write", "Edit", "NotebookEdit") else "Read"
            return None if is_inside(denial.subject, vault) else f"{verb}(/{denial.subject})"
        return denial.tool


class _ClaudeStream(Stream):
    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__(redact)
        self._calls: dict[str, Denial] = {}

    def read(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "assistant" if event.get("error"):
                words = " ".join(block.get("text", "") for block in _blocks(event))
                self.fail(words.strip() or event["error"], _ERRORS.get(event["error"]))
            case "assistant":
                self.working()
                calls = (block for block in _blocks(event) if block.get("type") == "tool_use")
                fresh = [(call["id"], self._denial(call["name"], call.get("input"))) for call in calls]
                self._calls = dict([*self._calls.items(), *fresh][-100:])
            case "user":  # a run that is killed never lists its denials, so they are noted as they come
                for block in _blocks(event):
                    refusal = str(block["content"])[:999] if block.get("is_error") else ""
                    if re.search(r"Permission to use .* denied|denied by your", refusal):
                        self._deny(self._calls[block["tool_use_id"]])
            case "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected":
                self.report.error, self.report.fault = outcomes.PLAN_LIMIT, RunnerFault.QUOTA
                self.report.resets_at = float(event["rate_limit_info"]["resetsAt"])
            case "result":
                self._read_result(event)

    def _read_result(self, event: dict[str, Any]) -> None:
        report, subtype = self.report, event.get("subtype", "success")
        report.finished = True
        if isinstance(cost := event.get("total_cost_usd"), int | float) and 0 <= cost < 1e9:
            report.cost = float(cost)
        for denied in event.get("permission_denials") or ():
            self._deny(self._denial(denied["tool_name"], denied.get("tool_input")))
        if subtype in ("error_max_turns", "error_max_budget_usd"):
            report.error, report.fault, report.over_budget = subtype, None, subtype == "error_max_budget_usd"
        elif event.get("is_error") or subtype != "success":
            words = event.get("result") or "; ".join(event.get("errors") or ()) or str(report.error) or subtype
            self.fail(words, report.fault or fault_in(f"status {event.get('api_error_status')}"))
        else:
            report.error, report.fault, report.answer = "", None, self.short(event.get("result") or "")

    def _denial(self, tool: str, given: dict[str, Any] | None) -> Denial:
        subjects = (str(value) for key in ("command", "file_path", "url", "path") if (value := (given or {}).get(key)))
        return Denial(self.short(tool), self.short(next(subjects, "")), tool.startswith(("Web", "mcp__")))

    def _deny(self, denial: Denial) -> None:
        denials = self.report.denials
        new_tool = all(denial.tool != known.tool for known in denials)
        if denial not in denials and len(denials) < MAX_DENIALS * (5 if new_tool else 1):
            denials.append(denial)


def _blocks(event: dict[str, Any]) -> list[dict[str, Any]]:
    return [block for block in event.get("message", {}).get("content") or () if isinstance(block, dict)]


def _guarded_shell(rules: list[str]) -> str:
    patterns = [re.sub(r":\*$", " *", rule[5:-1]) for rule in rules if rule.startswith("Bash(")]
    hook = {"type": "command", "command": shlex.join([sys.executable, "-ISB", claude_hook.__file__, *patterns, "cd *"])}
    return msgspec.json.encode({"hooks": {"PreToolUse": [{"matcher": "Bash|Monitor", "hooks": [hook]}]}}).decode()


def _literal(path: str) -> str:
    return re.sub(r"[\\*?\[\]!]", r"\\\g<0>", path.rstrip("/"))
