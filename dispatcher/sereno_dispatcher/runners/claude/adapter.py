"""The policy, as Claude Code's permission rules and settings."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from sereno.config.accounts import claude_settings
from sereno.config.policy import INSTRUCTION_FILES, OBSIDIAN
from sereno.config.trust import is_inside
from sereno.home.folder import RecordFolder
from sereno.home.runs import CLI_FILES, AgentReport, Exit, RunnerFault
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.adapter import (
    Invocation,
    ModelAdapter,
    Start,
    Stream,
    Unavailable,
    Unconfined,
    run_probe,
)
from sereno_dispatcher.runners.claude.permissions import ASKED_ABOUT, literal, rules_of
from sereno_dispatcher.runners.claude.stream import ClaudeStream, moments_of
from sereno_dispatcher.runners.door_programs import SHIM, tools_server
from sereno_dispatcher.runners.moments import Moment

# The web tools are offered so that wanting one is a denial that gets reported, and not a silent guess.
_TOOLS = ("Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch")
# Of the owner's own settings, only those that say who logs in, and to what.
_CARRIED = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "model",
    "modelOverrides",
    "effortLevel",
)
_NETWORK_VARIABLES = r"(?i:(?:https?|all|no)_proxy)|NODE_EXTRA_CA_CERTS|API_TIMEOUT_MS|DISABLE_\w+"
# It would attach any file that a card names after an `@`, past every rule; and keep notes of its own outside the vault.
_SWITCHES = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}
_NO_SETTINGS, _VAULTS_SETTINGS = ("--setting-sources=", "--strict-mcp-config"), ("--setting-sources", "project,local")
_NEEDED_OPTIONS = ("dontAsk", "--setting-sources", "--strict-mcp-config", "--tools")


class Claude(ModelAdapter):
    program = "claude"

    def prepare(self, invocation: Invocation) -> Start:
        runner, owners = invocation.runner, claude_settings(invocation.environment)
        allowed = ["Edit(./**)", *(f"Edit(/{literal(folder)}/**)" for folder in runner.add_dirs), *rules_of(runner)]
        tools = dict.fromkeys([*_TOOLS, *(rule.partition("(")[0] for rule in runner.allow if "__" not in rule)])
        servers = {"mcpServers": {"sereno": tools_server(invocation.environment)}}
        # In a file, since a helper's command may hold a key, and anybody can read a command line.
        files = RecordFolder(f"{invocation.folder}/{CLI_FILES}")
        files.save("settings.json", _settings(invocation, owners))
        words = ["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk"]
        words += ["--tools", ",".join(tools), "--allowedTools", *allowed]
        words += ["--disallowedTools", *_denied(invocation, ".")]
        words += [word for folder in runner.add_dirs for word in ("--add-dir", folder)]
        words += ["--mcp-config", msgspec.json.encode(servers).decode()]
        words += _VAULTS_SETTINGS if runner.trust_vault else _NO_SETTINGS
        words += ["--model", invocation.model] if invocation.model else []
        words += ["--resume", invocation.conversation.session] if invocation.conversation else []
        words += ["--settings", files.path("settings.json"), "--max-budget-usd", f"{invocation.cost_cap:g}"]
        environment = _login_variables(invocation, owners) | invocation.environment
        return Start([*runner.command, *words, *runner.args], environment | _SWITCHES)

    def probe(self, invocation: Invocation, *, thorough: bool = False) -> None:
        """Before each run it is the stream that is checked, since its first event says what the CLI has accepted."""
        if thorough:
            manual = run_probe([*invocation.runner.command, "--help"], invocation.environment, invocation.folder).stdout
            missing = [option for option in _NEEDED_OPTIONS if option not in manual]
            if missing and "--print" in manual:  # a wrapper may have no help to give
                raise Unconfined(outcomes.TOO_OLD(program=self.program, cause=f"--help lacks {missing[0]}"))

    def moments(self, event: dict[str, Any]) -> Iterator[Moment]:
        return moments_of(event)

    def stream(self, invocation: Invocation, redact: Callable[[str], str]) -> Stream:
        return ClaudeStream(invocation, redact)

    def unavailability(self, exit: Exit, report: AgentReport) -> Unavailable | None:
        if not report.began and re.match(r"error: (unknown )?option", str(exit.last_words)):
            return Unavailable(RunnerFault.SANDBOX, outcomes.TOO_OLD(program=self.program, cause=exit.last_words))
        return super().unavailability(exit, report)


def _settings(invocation: Invocation, owners: dict[str, object]) -> dict[str, object]:
    """The command line's rules start at the working folder, which a `cd` moves. These start at the root.

    What the owner denies at the keyboard stays denied, since that can only narrow a run.
    """
    vault, permissions = f"/{literal(invocation.policy.vault)}", owners.get("permissions")
    owners_denials = permissions.get("deny") if isinstance(permissions, dict) else None
    denied = _denied(invocation, vault) + (owners_denials if isinstance(owners_denials, list) else [])
    login = {key: owners[key] for key in _CARRIED if key in owners}
    return login | _hooks(invocation.policy.home) | {"permissions": {"allow": [f"Edit({vault}/**)"], "deny": denied}}


def _denied(invocation: Invocation, vault: str) -> list[str]:
    policy = invocation.policy
    hidden = [f"{vault}/{where}{OBSIDIAN}*{inside}" for where in ("", "**/") for inside in ("", "/**")]
    if not any(is_inside(folder, policy.home) for folder in policy.add_dirs):
        hidden.append(f"/{literal(policy.home)}/**")
    read_only = [f"{literal(policy.board)}/**", ".*", ".*/**", "**/.*", "**/.*/**"]
    read_only += [f"{where}{name}" for name in INSTRUCTION_FILES for where in ("", "**/")]
    unseen = [f"{verb}({path})" for path in hidden for verb in ("Read", "Edit")]
    return [*unseen, *(f"Edit({vault}/{each})" for each in read_only)]


def _hooks(home: str) -> dict[str, object]:
    """Exit 2 stops the call, so none is made that the keeper has not heard of."""
    hooks = [{"type": "command", "command": f"{shlex.quote(os.path.join(home, SHIM))} hook || exit 2", "timeout": 3600}]
    return {"hooks": {"SessionStart": [{"hooks": hooks}], "PreToolUse": [{"matcher": ASKED_ABOUT, "hooks": hooks}]}}


def _login_variables(invocation: Invocation, owners: dict[str, object]) -> dict[str, str]:
    given, account = owners.get("env"), invocation.runner.abilities.account
    if not (isinstance(given, dict) and account):
        return {}
    wanted = re.compile(f"{account(invocation.environment).variables}|{_NETWORK_VARIABLES}")
    return {name: str(value) for name, value in given.items() if wanted.fullmatch(name)}
