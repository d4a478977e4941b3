"""The command line and the environment with which each kind of runner starts."""

import os
import re
import shlex
import sys

import msgspec

from sereno.board.profiles import Profile
from sereno.config.redaction import variables
from sereno.config.schema import Runner
from sereno.config.trust import is_inside
from sereno.home.runs import Denial, Run
from sereno.workspace import programs
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.runners import claude_hook

AGENT_COMMANDS = ("log", "done", "nothing", "block", "add")

_INHERITED = (
    r"HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|(?i:(?:https?|all|no)_proxy)"
    r"|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS"
)
_OF_ITS_CLI = {"claude": r"|ANTHROPIC_\w+|CLAUDE_\w+", "codex": r"|OPENAI_\w+|CODEX_\w+", "command": ""}
# The web tools are offered so that wanting one is a denial that gets reported, and not a silent guess.
_CLAUDE_TOOLS = ("Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch")
_SHIM = "bin/sereno"


def command_line(workspace: Workspace, profile: Profile, run: Run) -> list[str]:
    runner = workspace.profiles.runner(profile)
    if runner.kind == "claude":
        return [*runner.command, *_claude(workspace, runner, profile, run), *runner.args]
    if runner.kind == "codex":
        return [*runner.command, *_codex(workspace, runner, profile, run), *runner.args, "-"]
    return [*runner.command, *runner.args]


def _claude(workspace: Workspace, runner: Runner, profile: Profile, run: Run) -> list[str]:
    allowed = ["Edit(./**)", *(f"Bash(sereno {name} *)" for name in AGENT_COMMANDS), *runner.allow]
    allowed += [f"Edit(/{_literal(folder)}/**)" for folder in runner.add_dirs]
    guarded = [f"{_literal(workspace.board.name)}/**", ".*", ".*/**", "**/.*", "**/.*/**"]
    guarded += [f"{where}{name}.md" for name in ("CLAUDE", "CLAUDE.local", "AGENTS") for where in ("", "**/")]
    words = ["-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk"]
    tools = dict.fromkeys([*_CLAUDE_TOOLS, *(rule.partition("(")[0] for rule in runner.allow if "__" not in rule)])
    words += ["--tools", ",".join(tools), "--allowedTools", *allowed]
    words += ["--disallowedTools", "Read(./.obsidian/**)", *(f"Edit(./{pattern})" for pattern in guarded)]
    words += [word for folder in runner.add_dirs for word in ("--add-dir", folder)]
    words += [] if runner.trust_vault else ["--setting-sources", "user", "--strict-mcp-config"]
    words += ["--model", profile.model] if profile.model else []
    words += [] if {"Bash", "Bash(*)"} & set(allowed) else ["--settings", _guarded_shell(allowed)]
    return [*words, "--max-budget-usd", f"{run.job.cost_cap:g}"]


def _guarded_shell(rules: list[str]) -> str:
    patterns = [re.sub(r":\*$", " *", rule[5:-1]) for rule in rules if rule.startswith("Bash(")]
    hook = {"type": "command", "command": shlex.join([sys.executable, "-ISB", claude_hook.__file__, *patterns, "cd *"])}
    return msgspec.json.encode({"hooks": {"PreToolUse": [{"matcher": "Bash|Monitor", "hooks": [hook]}]}}).decode()


def _literal(path: str) -> str:
    return re.sub(r"[\\*?\[\]!]", r"\\\g<0>", path.rstrip("/"))


def _codex(workspace: Workspace, runner: Runner, profile: Profile, run: Run) -> list[str]:
    # A login shell would reset the PATH, and lose `sereno` from it.
    settings = [
        "allow_login_shell=false",
        'approval_policy="never"',
        f'web_search="{"live" if "WebSearch" in runner.allow else "disabled"}"',
    ]
    settings.append(f"sandbox_workspace_write.network_access={str('WebFetch' in runner.allow).lower()}")
    if not runner.trust_vault:
        vault = msgspec.json.encode(workspace.config.vault).decode()
        settings.append(f'projects={{{vault}={{trust_level="untrusted"}}}}')
    words = ["exec", "--json", "--sandbox", "workspace-write", "--skip-git-repo-check"]
    words += [word for folder in (run.path("agent"), *runner.add_dirs) for word in ("--add-dir", folder)]
    words += [word for setting in settings for word in ("-c", setting)]
    return words + (["--model", profile.model] if profile.model else [])


def allow_rule(denial: Denial, vault: str) -> str | None:
    """The entry of `allow` that would have permitted this, if any would."""
    if denial.tool == "Bash" and denial.subject.strip():
        program, *rest = (claude_hook.refused(denial.subject, ["sereno *", "cd *"]) or denial.subject).split()
        subcommand = rest[:1] if rest and rest[0].isalpha() and program in ("git", "gh", "npm") else []
        return None if program == "sereno" else f"Bash({' '.join([program, *subcommand])} *)"
    if denial.subject.startswith("/"):
        verb = "Edit" if denial.tool in ("Write", "Edit", "NotebookEdit") else "Read"
        return None if is_inside(denial.subject, vault) else f"{verb}(/{denial.subject})"
    return denial.tool


def environment(workspace: Workspace, runner: Runner, run: Run) -> dict[str, str]:
    inherited, own = re.compile(_INHERITED + _OF_ITS_CLI[runner.kind]), variables(runner)
    workspace.redact.learn(own.values())  # its `env_file` may have changed
    found = {name: value for name, value in os.environ.items() if inherited.fullmatch(name)}
    if not runner.trust_vault:
        # Python would import from its working folder, and git would run a monitor that the vault's config names.
        found |= {"PYTHONSAFEPATH": "1", "GIT_CONFIG_PARAMETERS": "'core.fsmonitor=false'"}
        if script := next((word for word in runner.command if word.endswith(".py") and os.path.isabs(word)), None):
            found["PYTHONPATH"] = os.path.dirname(script)  # which PYTHONSAFEPATH would take from it
    return {
        **found,
        **own,
        "PATH": programs.search_path(workspace, runner),
        "SERENO_HOME": workspace.home.root,
        "SERENO_VAULT": workspace.config.vault,
        "SERENO_CARD": run.job.card,
        "SERENO_CARD_PATH": workspace.board.absolute(run.job.path),
        "SERENO_RUN": run.job.run,
    }


def provide_sereno(workspace: Workspace, *, afresh: bool = False) -> None:
    """Put this very installation's command on the agents' PATH, and nothing else of its environment."""
    if afresh or not workspace.home.has(_SHIM):
        script = f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -c 'from sereno.cli import main; main()' \"$@\"\n"
        workspace.home.write(_SHIM, script.encode(), mode=0o700)
