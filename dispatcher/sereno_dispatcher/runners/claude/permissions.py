"""Whether a call of Claude Code's must be refused, and what would have permitted one that was."""

import os
import re
from typing import Any

from sereno.cli import door
from sereno.config.policy import Access
from sereno.config.schema import Runner
from sereno.config.trust import is_inside
from sereno.text.catalogue import outcomes
from sereno.text.message import Text
from sereno_dispatcher.runners.adapter import Invocation
from sereno_dispatcher.runners.claude import shell_rules

SHELLS = ("Bash", "Monitor")
WRITERS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
OWN_TOOLS = "mcp__sereno"
ASKED_ABOUT = f"^({'|'.join(SHELLS + WRITERS)}|mcp__(?!sereno__).*)$"

_READERS = ("Read", "Glob", "Grep")
_OWN_COMMANDS = tuple(name for name in door.COMMANDS if name != "hook")
_WITH_SUBCOMMANDS = ("git", "gh", "npm")


def rules_of(runner: Runner) -> list[str]:
    """Beyond editing. Where it has a shell at all, it may also speak through Sereno's commands."""
    has_shell = any(rule.partition("(")[0] in SHELLS for rule in runner.allow)
    return [OWN_TOOLS, *(f"Bash(sereno {name} *)" for name in _OWN_COMMANDS if has_shell), *runner.allow]


def subject_of(given: dict[str, Any]) -> str:
    keys = ("command", "file_path", "notebook_path", "url", "path")
    pattern = str(given.get("pattern") or "")  # Glob's may name its own folder
    folder = os.path.dirname(re.split(r"[*?\[{]", pattern)[0]) if pattern.startswith(("/", "~", "..")) else ""
    return next((str(given[key]) for key in keys if given.get(key)), folder)


def refusal(tool: str, given: dict[str, Any], invocation: Invocation) -> str:
    """What the hook tells the model; or nothing, to leave the call to Claude Code's own rules."""
    subject, policy, patterns = subject_of(given), invocation.policy, _shell_patterns(invocation.runner)
    if tool in SHELLS and "*" not in patterns:
        if not shell_rules.is_plain(subject) or shell_rules.uncovered(subject, patterns):
            return (
                f"Permission to use {tool} has been denied. Only these may run, with no redirection or substitution: "
                f"{', '.join(patterns)}. To read and search, use the Read, Glob and Grep tools."
            )
    elif tool in WRITERS and _is_in_vault(subject, policy.vault) and policy.access(subject) is not Access.WRITABLE:
        return f"Permission to use {tool} has been denied. The board, dot-paths and instruction files are read-only."
    return ""


def remedy(tool: str, given: dict[str, Any], invocation: Invocation) -> tuple[tuple[str, ...], Text]:
    """The entries of `allow` that would permit a call that was denied; or else why none would."""
    subject, policy = subject_of(given), invocation.policy
    if tool in SHELLS and subject.strip():
        return _for_shell(subject, invocation.runner)
    if not subject and tool in (*WRITERS, *_READERS):  # the tool's bare name would permit it everywhere
        return (), outcomes.DENIED_BY_CLI
    if tool.startswith(("Web", "mcp__")) or not subject:
        return ((tool,), "") if tool not in invocation.runner.allow else ((), outcomes.DENIED_BY_CLI)
    path = os.path.realpath(os.path.join(policy.vault, os.path.expanduser(subject)))
    if _is_in_vault(subject, policy.vault) or is_inside(path, policy.home):
        is_open = policy.access(subject) is Access.WRITABLE
        return (), outcomes.DENIED_BY_CLI if is_open else outcomes.DENIED_BY_POLICY
    inside = "/**" if os.path.isdir(path) else ""
    return (f"{'Edit' if tool in WRITERS else 'Read'}(/{literal(path)}{inside})",), ""


def literal(path: str) -> str:
    """As a rule's pattern. Claude Code has no escape for `?`."""
    return re.sub(r"[\\*\[\]!]", r"\\\g<0>", path.rstrip("/"))


def _for_shell(script: str, runner: Runner) -> tuple[tuple[str, ...], Text]:
    if not shell_rules.is_plain(script):
        return (), outcomes.DENIED_FOR_ITS_SHAPE
    commands = [command.split() for command in shell_rules.uncovered(script, _shell_patterns(runner))]
    if any(words[0] == "sereno" for words in commands):
        return (), outcomes.DENIED_USE_TOOLS
    rules = [f"Bash({_beginning(words)} *)" for words in commands]
    return tuple(dict.fromkeys(rules)), "" if rules else outcomes.DENIED_BY_CLI


def _beginning(words: list[str]) -> str:
    """Up to its program; or its subcommand, as in `git -C ~/blog status`."""
    end = next((place for place, word in enumerate(words) if not re.match(r"\w+=", word)), 0)
    if words[end] in _WITH_SUBCOMMANDS:
        later = range(end + 1, len(words))
        end = next((each for each in later if words[each].isalpha() and words[each - 1] not in ("-C", "-c")), end)
    return " ".join(words[: end + 1])


def _shell_patterns(runner: Runner) -> list[str]:
    rules = (rule for rule in rules_of(runner) if rule.partition("(")[0] == "Bash")
    return [*(re.sub(r":\*$", " *", rule[5:-1]) or "*" for rule in rules), "cd *"]


def _is_in_vault(path: str, vault: str) -> bool:
    written = os.path.normpath(os.path.join(vault, os.path.expanduser(path)))
    return written.startswith(vault + "/") or is_inside(written, vault)
