"""The policy, as a permission profile of Codex's sandbox."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from sereno.config.policy import INSTRUCTION_FILES, OBSIDIAN, TRASH, Access
from sereno.config.trust import is_inside
from sereno.home.runs import CLI_FILES, DOOR
from sereno.text.catalogue import outcomes
from sereno.text.escape import clipped, one_line
from sereno_dispatcher.runners.adapter import Invocation, ModelAdapter, Start, Stream, Unconfined, run_probe
from sereno_dispatcher.runners.codex.login import owners_login
from sereno_dispatcher.runners.codex.stream import CodexStream
from sereno_dispatcher.runners.door_programs import needed_by_shim, tools_server

MAX_PROTECTED = 600  # each is a mount, and a part of one argument

_GUARDED_IF_ABSENT = (OBSIDIAN, TRASH, ".claude", ".mcp.json", *INSTRUCTION_FILES)
_WORDS = {Access.HIDDEN: "deny", Access.READ_ONLY: "read", Access.WRITABLE: "write"}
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
_PROBE = 'test -r "$1" && echo "reads $1"; test -w "$2" && echo "writes $2"; test -w "$3" && echo confined'


class Codex(ModelAdapter):
    program = "codex"
    stubs = (*_GUARDED_IF_ABSENT, ".git", ".codex", ".agents", ".aws")

    def prepare(self, invocation: Invocation) -> Start:
        runner, policy = invocation.runner, invocation.policy
        # What is absent is guarded by a stub, which must be a folder if the `trash` tool is to use it.
        os.makedirs(f"{policy.vault}/{TRASH}", exist_ok=True)
        login, secrets = owners_login(invocation.environment)
        environment = invocation.environment | secrets | {"TMPDIR": _temporary_folder(invocation)}
        keys = [each.get("env_key") for each in login.get("model_providers", {}).values()]
        passed = [name for name in environment if not (name.startswith(("OPENAI_", "CODEX_")) or name in keys)]
        server = tools_server(environment) | {"required": True, "default_tools_approval_mode": "approve"}
        settings = login | _permissions(invocation)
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
        return Start([*runner.command, *words, *_options(settings), *runner.args, "-"], environment)

    def probe(self, invocation: Invocation, *, thorough: bool = False) -> None:
        """Where its sandbox cannot start, every command fails and the run still exits 0."""
        policy = invocation.policy
        places = f"{policy.home}/config.toml", f"{policy.vault}/{policy.board}", policy.vault
        words = ["sandbox", "-P", "sereno", "-C", policy.vault, *_options(_permissions(invocation))]
        command = [*invocation.runner.command, *words, "--", "/bin/sh", "-c", _PROBE, "probe", *places]
        # With a config folder of its own, so that none of the owner's settings counts here that would not in the run.
        environment = invocation.environment | {"CODEX_HOME": _temporary_folder(invocation, "probe")}
        probe = run_probe(command, environment, policy.vault)
        if probe.stdout.split() != ["confined"]:
            said = [
                line for line in (probe.stdout or probe.stderr).splitlines() if line and not line.startswith("WARN")
            ]
            cause = clipped(one_line(" ".join(said[:2])), 200) or f"exit {probe.returncode}"
            raise Unconfined(outcomes.SANDBOX_FAILS(cause=cause.rstrip(".")))

    def stream(self, invocation: Invocation, redact: Callable[[str], str]) -> Stream:
        return CodexStream(invocation, redact)


def _permissions(invocation: Invocation) -> dict[str, Any]:
    policy = invocation.policy
    protected = [path for path in invocation.protected if not os.path.basename(path).startswith((".DS_Store", "._"))]
    if len(protected) > MAX_PROTECTED:
        raise Unconfined(outcomes.TOO_MANY_PROTECTED(count=MAX_PROTECTED, path=protected[-1]))
    paths = {":minimal": "read"}
    # What is not listed is hidden. Denying the home outright takes the `sereno` command away, and leaves the tools.
    if any(is_inside(policy.home, folder) for folder in (*policy.add_dirs, "/usr", "/etc")):
        paths[policy.home] = "deny"
    paths |= dict.fromkeys(
        [_own_files(invocation), *_program_folders(invocation), *needed_by_shim(policy.home)], "read"
    )
    writable = [policy.vault, *policy.add_dirs, f"{invocation.folder}/{DOOR}", _temporary_folder(invocation)]
    paths |= dict.fromkeys(writable, "write")
    for path in (policy.board, *_GUARDED_IF_ABSENT, *protected):
        # It cannot guard a symbolic link, only what that leads to. One that is replaced is named on the card.
        whole, access = os.path.realpath(f"{policy.vault}/{path}"), policy.access(path)
        if path.startswith(OBSIDIAN) and whole != f"{policy.vault}/{path}":
            raise Unconfined(outcomes.LINKED_CONFIG(name=path))
        if whole.startswith(policy.vault + "/") and paths.get(whole) != _WORDS[Access.HIDDEN]:
            paths[whole] = _WORDS[access]
    return {"permissions.sereno": {"filesystem": paths, "network": {"enabled": "WebFetch" in invocation.runner.allow}}}


def _own_files(invocation: Invocation) -> str:
    """Codex starts itself again inside the sandbox."""
    program = os.path.realpath(shutil.which(invocation.runner.command[0], path=invocation.environment["PATH"]) or "")
    package = re.match(r".*?/@openai(?=/)", program)
    release = os.path.dirname(os.path.dirname(program))
    return package[0] if package else release if os.path.isdir(f"{release}/codex-resources") else program


def _program_folders(invocation: Invocation) -> Iterator[str]:
    """Those on the PATH that are not among the owner's own files."""
    policy, user = invocation.policy, os.path.realpath(invocation.environment.get("HOME", "/"))
    for folder in map(os.path.realpath, invocation.environment["PATH"].split(os.pathsep)):
        private = (user, policy.home, policy.vault)
        if os.path.isdir(folder) and not any(is_inside(folder, each) or is_inside(each, folder) for each in private):
            yield folder


def _temporary_folder(invocation: Invocation, name: str = "tmp") -> str:
    os.makedirs(folder := f"{invocation.folder}/{CLI_FILES}/{name}", 0o700, exist_ok=True)
    return folder


def _options(settings: dict[str, Any]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]


def _toml(value: object) -> str:
    """On one line. TOML reads JSON's strings, numbers and booleans."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return msgspec.json.encode(value).decode()
