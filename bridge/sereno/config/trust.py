"""Whether a path lies in the vault, from which nothing may be executed."""

import os
import re
from itertools import pairwise

_SCRIPTS = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua")
_INTERPRETER = r"(?:ba|z|da|k|fi)?sh|python[\d.]*|node|deno|bun|ruby|perl|php|lua|osascript"


def is_within(path: str, folder: str) -> bool:
    """By their names alone."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def is_inside(path: str, folder: str) -> bool:
    """Wherever the path's symbolic links lead."""
    return is_within(os.path.realpath(path), folder)


def script_in(vault: str, command: list[str]) -> str | None:
    """The word of a command that would be run from the vault, where it starts."""
    if "/" in command[0] and is_inside(command[0], vault):
        return command[0]
    for before, argument in pairwise(command):
        executed = before == "-c" or re.fullmatch(_INTERPRETER, os.path.basename(before))
        for word in (argument, *(argument.split()[:1] if before == "-c" else ())):
            path = os.path.join(vault, os.path.expanduser(word))
            # A script that is not there yet counts too: a card could have an agent write it.
            named_as_script = word.endswith(_SCRIPTS) and (" " not in word or word.startswith("/"))
            if (
                named_as_script or (executed and (os.path.isfile(path) or (before != "-c" and "/" in word)))
            ) and is_inside(path, vault):
                return word
    return None
