"""Whether a shell command is one that a rule of `allow` names.

Claude Code runs commands that it deems read-only without asking, and `grep -r` reads `.obsidian` past its deny rule.
So a hook asks here first. It only ever refuses: what it lets by still has to pass Claude Code's own rules.
"""

import re
from fnmatch import fnmatchcase

_WORD = r"""(?:[^\s'"\\`$;&|<>()#]|\\.|\$(?![('])|'[^']*'|"(?:[^"\\`$]|\\.|\$(?!\())*+")++"""
_COMMAND = rf"{_WORD}(?:[ \t]+(?:2>&1|{_WORD}))*+"
_SEQUENCE = rf"\s*{_COMMAND}(?:[ \t]*(?:&&|\|\||[;|\n])\s*{_COMMAND})*+\s*"


def is_plain(script: str) -> bool:
    """Whether it is just a row of commands, with no redirection or substitution."""
    return bool(re.fullmatch(_SEQUENCE, script, re.DOTALL))


def uncovered(script: str, patterns: list[str]) -> list[str]:
    """The commands of a plain script that no pattern covers."""
    return [
        command
        for command in re.findall(_COMMAND, script, re.DOTALL)
        if not any(fnmatchcase(command, each) or command == each.removesuffix(" *") for each in patterns)
    ]
