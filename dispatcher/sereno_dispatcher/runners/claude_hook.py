"""A Claude Code hook that refuses any shell command that no rule allows.

Claude Code runs commands that it deems read-only without asking, and `grep -r` reads `.obsidian` past its deny rule.
This only ever refuses: what it lets by still has to pass Claude Code's own rules.
"""

import json
import re
import sys
from fnmatch import fnmatchcase

_WORD = r"""(?:[^\s'"\\`$;&|<>()#]|\\.|\$(?![('])|'[^']*'|"(?:[^"\\`$]|\\.|\$(?!\())*+")++"""
_COMMAND = rf"{_WORD}(?:[ \t]+(?:2>&1|{_WORD}))*+"
_SEQUENCE = rf"\s*{_COMMAND}(?:[ \t]*(?:&&|\|\||[;|\n])\s*{_COMMAND})*+\s*"


def refused(script: str, patterns: list[str]) -> str | None:
    """The first command that no pattern covers; or the whole script, if it is more than a row of plain commands."""
    if not re.fullmatch(_SEQUENCE, script, re.DOTALL):
        return script
    for command in re.findall(_COMMAND, script, re.DOTALL):
        if not any(fnmatchcase(command, each) or command == each.removesuffix(" *") for each in patterns):
            return str(command)
    return None


if __name__ == "__main__":
    if command := refused(json.load(sys.stdin)["tool_input"].get("command", ""), sys.argv[1:]):
        reason = (
            f"Permission to use Bash for `{command[:200]}` has been denied. Only these may run, with no redirection "
            f"or substitution: {', '.join(sys.argv[1:])}. To read and search, use the Read, Glob and Grep tools."
        )
        decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        print(json.dumps({"hookSpecificOutput": decision}))
