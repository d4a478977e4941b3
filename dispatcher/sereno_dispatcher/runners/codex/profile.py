"""The policy, as a permission profile of Codex's sandbox. What the profile does not list is hidden."""

import os
import re
import shutil
from typing import Any

from sereno.changes.change import folders_above
from sereno.config.policy import Access, Policy
from sereno.config.trust import is_inside
from sereno.home.runs import DOOR
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.adapter import Invocation, Unconfined
from sereno_dispatcher.runners.door_programs import needed_by_shim
from sereno_dispatcher.runners.sandbox_paths import (
    GUARDED_IF_ABSENT,
    guarded,
    program_folders,
    temporary_folder,
    worth_guarding,
)

_GUARDED_BY_CODEX = (".git", ".codex", ".agents", ".aws")  # in each folder that is listed as writable
_WORDS = {Access.HIDDEN: "deny", Access.READ_ONLY: "read", Access.WRITABLE: "write"}
_PATTERN = r"[*?\[\]]"  # Codex takes a path with one of these for a pattern, and has no way to escape it


def profile(invocation: Invocation) -> dict[str, Any]:
    """Raises Unconfined."""
    outside, inside = _outside_vault(invocation), _in_vault(invocation.policy, invocation.protected)
    if pattern := next((path for path in (*outside, *inside) if re.search(_PATTERN, path)), None):
        raise Unconfined(outcomes.NAME_IS_PATTERN(path=pattern))
    network = {"enabled": "WebFetch" in invocation.runner.allow}
    return {"filesystem": {":minimal": "read", **outside, ":workspace_roots": inside}, "network": network}


def stubs(policy: Policy, protected: list[str]) -> list[str]:
    folders = ["", *_pinned_folders(policy, protected)]
    return [*GUARDED_IF_ABSENT, *(folder + name for folder in folders for name in _GUARDED_BY_CODEX)]


def _outside_vault(invocation: Invocation) -> dict[str, str]:
    policy = invocation.policy
    readable = [_own_files(invocation), *program_folders(invocation), *needed_by_shim(policy.home)]
    writable = [*policy.add_dirs, f"{invocation.folder}/{DOOR}", temporary_folder(invocation)]
    paths = dict.fromkeys(readable, "read") | dict.fromkeys(writable, "write")
    # Denying the home outright takes the `sereno` command away, and leaves the tools.
    is_exposed = any(is_inside(policy.home, folder) for folder in (*policy.add_dirs, "/usr", "/etc"))
    return paths | ({policy.home: "deny"} if is_exposed else {})


def _in_vault(policy: Policy, protected: list[str]) -> dict[str, str]:
    pinned = {folder[:-1]: Access.WRITABLE for folder in _pinned_folders(policy, protected)}
    return {path: _WORDS[each] for path, each in ({".": Access.WRITABLE} | pinned | guarded(policy, protected)).items()}


def _pinned_folders(policy: Policy, protected: list[str]) -> list[str]:
    """Those above what is guarded. Unless they are listed, a rename takes the guard away and breaks the sandbox."""
    above = dict.fromkeys(
        folder for path in (policy.board, *worth_guarding(protected)) for folder in folders_above(path)
    )
    return [folder for folder in above if policy.access(folder) is Access.WRITABLE]


def _own_files(invocation: Invocation) -> str:
    """Codex starts itself again inside the sandbox."""
    program = os.path.realpath(shutil.which(invocation.runner.command[0], path=invocation.environment["PATH"]) or "")
    package = re.match(r".*?/@openai(?=/)", program)
    release = os.path.dirname(os.path.dirname(program))
    return package[0] if package else release if os.path.isdir(f"{release}/codex-resources") else program
