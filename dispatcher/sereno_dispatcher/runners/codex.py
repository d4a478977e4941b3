"""Codex."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from sereno.home.runs import RunnerFault
from sereno.text import times
from sereno_dispatcher.runners.adapter import Invocation, ModelAdapter, Stream


class Codex(ModelAdapter):
    program = "codex"

    def command_line(self, invocation: Invocation) -> list[str]:
        runner = invocation.runner
        settings = [
            "allow_login_shell=false",  # a login shell would reset the PATH, and lose `sereno` from it
            'approval_policy="never"',
            f'web_search="{"live" if "WebSearch" in runner.allow else "disabled"}"',
            f"sandbox_workspace_write.network_access={str('WebFetch' in runner.allow).lower()}",
        ]
        if not runner.trust_vault:
            vault = msgspec.json.encode(invocation.vault).decode()
            settings.append(f'projects={{{vault}={{trust_level="untrusted"}}}}')
        words = ["exec", "--json", "--sandbox", "workspace-write", "--skip-git-repo-check"]
        words += [word for folder in (invocation.agent_folder, *runner.add_dirs) for word in ("--add-dir", folder)]
        words += [word for setting in settings for word in ("-c", setting)]
        words += ["--model", invocation.model] if invocation.model else []
        return [*runner.command, *words, *runner.args, "-"]

    def stream(self, redact: Callable[[str], str]) -> Stream:
        return _CodexStream(redact)


class _CodexStream(Stream):
    def read(self, event: dict[str, Any]) -> None:
        report = self.report
        match event["type"]:
            case "item.started" | "item.completed" if event["item"]["type"] != "error":
                self.working()
                if event["item"]["type"] == "agent_message":
                    report.answer = self.short(event["item"]["text"])
            case "error":
                self.fail(event["message"])
            case "turn.completed":
                report.finished, report.error, report.fault = True, "", None
            case "turn.failed":
                report.finished = True
                self.fail(event["error"]["message"])

    def fail(self, words: str, fault: RunnerFault | None = None) -> None:
        super().fail(words, fault)
        self.report.resets_at = self.report.resets_at or _stated_reset(words)


def _stated_reset(words: str) -> float | None:
    """Codex says "try again at 3:45 PM", with the date if it is not today."""
    found = re.search(r"(?i)try again at (.{0,24}?)(\d{1,2}:\d\d ?[ap]m)", words)
    with suppress(ValueError):
        return times.moment(f"{found[1] or datetime.now().date()} {found[2]}") + 60 if found else None
    return None
