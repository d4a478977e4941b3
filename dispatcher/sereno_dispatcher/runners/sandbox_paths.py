"""The paths that any sandbox must guard or let through, whichever program builds it."""

import os
from collections.abc import Iterator

from sereno.config.policy import INSTRUCTION_FILES, OBSIDIAN, TRASH, Access, Policy, is_litter
from sereno.config.trust import is_inside
from sereno.home.runs import CLI_FILES
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.adapter import Invocation, Unconfined

MAX_PROTECTED = 600  # each is a mount, and a part of one argument
GUARDED_FOLDERS, GUARDED_FILES = (OBSIDIAN, TRASH, ".claude"), (".mcp.json", *INSTRUCTION_FILES)
GUARDED_IF_ABSENT = (*GUARDED_FOLDERS, *GUARDED_FILES)


def worth_guarding(protected: list[str]) -> list[str]:
    return [path for path in protected if not is_litter(os.path.basename(path))]


def guarded(policy: Policy, protected: list[str]) -> dict[str, Access]:
    """From the vault's root. Raises Unconfined. A sandbox cannot guard a symbolic link, only what that leads to."""
    protected, access = worth_guarding(protected), dict[str, Access]()
    if len(protected) > MAX_PROTECTED:
        raise Unconfined(outcomes.TOO_MANY_PROTECTED(count=MAX_PROTECTED, path=protected[-1]))
    for path in (policy.board, *GUARDED_IF_ABSENT, *protected):
        real = os.path.realpath(f"{policy.vault}/{path}").removeprefix(policy.vault + "/")
        if real != path and (path == policy.board or os.path.basename(path).startswith(OBSIDIAN)):
            raise Unconfined(outcomes.LINKED_CONFIG(name=path))
        if not os.path.isabs(real):
            access[real] = min(policy.access(path), access.get(real, Access.WRITABLE))
    return access


def program_folders(invocation: Invocation) -> Iterator[str]:
    """Those on the PATH that are not among the owner's own files."""
    policy, user = invocation.policy, os.path.realpath(invocation.environment.get("HOME", "/"))
    for folder in map(os.path.realpath, invocation.environment["PATH"].split(os.pathsep)):
        private = (user, policy.home, policy.vault)
        if os.path.isdir(folder) and not any(is_inside(folder, each) or is_inside(each, folder) for each in private):
            yield folder


def temporary_folder(invocation: Invocation, name: str = "tmp") -> str:
    os.makedirs(folder := f"{invocation.folder}/{CLI_FILES}/{name}", 0o700, exist_ok=True)
    return folder
