"""Codex's command line, and the probe of its sandbox."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from sereno.config.policy import TRASH, Policy
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.adapter import Invocation, ModelAdapter, Start, Stream, Unconfined, check_sandbox
from sereno_dispatcher.runners.codex.login import owners_login
from sereno_dispatcher.runners.codex.profile import profile, stubs
from sereno_dispatcher.runners.codex.stream import CodexStream, moments_of
from sereno_dispatcher.runners.door_programs import tools_server
from sereno_dispatcher.runners.moments import Moment
from sereno_dispatcher.runners.sandbox_paths import temporary_folder

# Each of these reaches past the sandbox or past the record of its calls, with no line of `allow` to ask for it.
_FEATURES_OFF = (
    "multi_agent",
    "apps",
    "plugins",
    "browser_use",
    "computer_use",
    "image_generation",
    "skill_mcp_dependency_install",
)


class Codex(ModelAdapter):
    program = "codex"

    def stubs(self, policy: Policy, protected: list[str]) -> list[str]:
        return stubs(policy, protected)

    def prepare(self, invocation: Invocation) -> Start:
        runner, policy = invocation.runner, invocation.policy
        # What is absent is guarded by a stub, which must be a folder if the `trash` tool is to use it.
        os.makedirs(f"{policy.vault}/{TRASH}", exist_ok=True)
        login, secrets = owners_login(invocation.environment)
        environment = invocation.environment | secrets | {"TMPDIR": temporary_folder(invocation)}
        keys = [each.get("env_key") for each in login.get("model_providers", {}).values()]
        passed = [name for name in environment if not (name.startswith(("OPENAI_", "CODEX_")) or name in keys)]
        server = tools_server(environment) | {"required": True, "default_tools_approval_mode": "approve"}
        settings = login | {"permissions.sereno": profile(invocation)}
        settings |= {
            "default_permissions": "sereno",
            "allow_login_shell": False,  # a login shell would reset the PATH, and lose `sereno` from it
            "approval_policy": "never",
            "web_search": "live" if "WebSearch" in runner.allow else "disabled",
            "shell_environment_policy": {"inherit": "all", "ignore_default_excludes": True, "include_only": passed},
            "mcp_servers.sereno": server | {"startup_timeout_sec": 60, "tool_timeout_sec": 600},
            "projects": {policy.vault: {"trust_level": "trusted" if runner.trust_vault else "untrusted"}},
            **{f"features.{name}": False for name in (*_FEATURES_OFF, *(() if runner.trust_vault else ["hooks"]))},
        }
        words = ["exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"]
        words += ["--model", invocation.model] if invocation.model else []
        resume = ["resume", invocation.conversation.session] if invocation.conversation else []
        return Start([*runner.command, *words, *_options(settings), *runner.args, *resume, "-"], environment)

    def probe(self, invocation: Invocation, *, thorough: bool = False) -> None:
        """Where its sandbox cannot start, every command fails and the run still exits 0."""
        policy = invocation.policy
        words = ["sandbox", "-P", "sereno", "-C", policy.vault, *_options({"permissions.sereno": profile(invocation)})]
        # With a config folder of its own, so that none of the owner's settings counts here that would not in the run.
        environment = invocation.environment | {"CODEX_HOME": temporary_folder(invocation, "probe")}
        if cause := check_sandbox([*invocation.runner.command, *words, "--"], environment, policy):
            raise Unconfined(outcomes.SANDBOX_FAILS(cause=cause))

    def moments(self, event: dict[str, Any]) -> Iterator[Moment]:
        return moments_of(event)

    def stream(self, invocation: Invocation, redact: Callable[[str], str]) -> Stream:
        return CodexStream(invocation, redact)


def _options(settings: dict[str, Any]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]


def _toml(value: object) -> str:
    """On one line. TOML reads JSON's strings, numbers and booleans."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return msgspec.json.encode(value).decode()
