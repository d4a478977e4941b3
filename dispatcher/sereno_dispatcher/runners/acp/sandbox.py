"""The policy, as the settings of `srt`, Anthropic's sandbox runtime: bubblewrap on Linux, Seatbelt on macOS."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence

from msgspec import Struct

from sereno.config.policy import Access
from sereno.home.folder import RecordFolder
from sereno.home.runs import CLI_FILES, DOOR
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.adapter import Invocation, Unconfined
from sereno_dispatcher.runners.door_programs import needed_by_shim, needed_by_tools
from sereno_dispatcher.runners.sandbox_paths import guarded, program_folders, temporary_folder

_SOCKETS = "sockets.json"
_SYSTEM = r"s?bin|lib\w*|usr|etc|opt|nix|gnu|snap|proc|sys|dev|System|Library|Applications"
_SYSTEM_ON_MAC = ("/private/etc", "/private/var/db", "/private/var/select", "/private/var/run")


class Needs(Struct, frozen=True):
    """What one CLI asks of the sandbox, beyond the policy."""

    hosts: Sequence[str] = ()  # unless its runner names others
    its_code: Sequence[str] = ()  # what it would run from the vault
    has_own_server: bool = False  # it talks to itself over loopback


def wrapper(invocation: Invocation, home: str, needs: Needs) -> list[str]:
    """What goes before a command, and before any more variables for it. Raises Unconfined."""
    program = shutil.which("srt", path=invocation.environment["PATH"])
    if program is None:
        raise Unconfined(outcomes.NO_OUTER_SANDBOX)
    if not (invocation.runner.hosts or needs.hosts):
        raise Unconfined(outcomes.NO_HOSTS)
    network = {
        "allowedDomains": [*(invocation.runner.hosts or needs.hosts)],
        "deniedDomains": [],
        "strictAllowlist": True,
    }
    files = RecordFolder(f"{invocation.folder}/{CLI_FILES}")
    settings = {"network": network | {"allowLocalBinding": needs.has_own_server}}
    files.save("sandbox.json", settings | {"filesystem": _filesystem(invocation, program, home, needs)})
    # It has a loopback of its own, so this machine's is reached through its proxy, which it tells programs not to use.
    direct = "127.0.0.1" if needs.has_own_server else ""
    variables = f"NO_PROXY={direct}", f"no_proxy={direct}", f"TMPDIR={temporary_folder(invocation)}"
    # It searches its working folder, and would put stubs of its own there, so it enters the vault only from inside.
    sockets = _sockets(invocation)
    outside = [*_from(sockets), "/usr/bin/env", f"TMPDIR={sockets}", program, "--settings", files.path("sandbox.json")]
    return [
        *outside,
        "--",
        *_from(invocation.policy.vault),
        "/usr/bin/env",
        f"PATH={_real_path(invocation)}",
        *variables,
    ]


def _real_path(invocation: Invocation) -> str:
    """A version manager puts Node on the PATH through links, in folders that the sandbox hides."""
    path = invocation.environment["PATH"]
    node = [os.path.dirname(os.path.realpath(found))] if (found := shutil.which("node", path=path)) else []
    return os.pathsep.join([*map(os.path.realpath, path.split(os.pathsep)), *node])


def clear_away(run_folder: str) -> None:
    if folder := RecordFolder(f"{run_folder}/{CLI_FILES}").load(_SOCKETS, str):
        shutil.rmtree(folder, ignore_errors=True)


def _sockets(invocation: Invocation) -> str:
    """The folder for those of its proxy. The run's own has too long a path for a socket."""
    files = RecordFolder(f"{invocation.folder}/{CLI_FILES}")
    if (folder := files.load(_SOCKETS, str)) is None:
        files.save(_SOCKETS, folder := os.path.realpath(tempfile.mkdtemp(prefix="sereno-", dir="/tmp")))
    return folder


def _from(folder: str) -> list[str]:
    return ["/bin/sh", "-c", 'cd "$0" && exec "$@"', folder]


def _filesystem(invocation: Invocation, srt: str, home: str, needs: Needs) -> dict[str, object]:
    policy, its_code = invocation.policy, () if invocation.runner.trust_vault else needs.its_code
    access = guarded(policy, invocation.protected) | {name.rstrip("/"): Access.HIDDEN for name in its_code}
    in_vault = {
        f"{policy.vault}/{path}": each for path, each in access.items() if os.path.lexists(f"{policy.vault}/{path}")
    }
    writable = [policy.vault, *policy.add_dirs, home, f"{invocation.folder}/{DOOR}", temporary_folder(invocation)]
    hidden = [*_private_places(invocation), *(path for path, each in in_vault.items() if each is Access.HIDDEN)]
    return {
        "denyRead": _literal(hidden),
        "allowRead": _literal([*writable, _sockets(invocation), *_programs(invocation, srt)]),
        "allowWrite": _literal(writable),
        # Its own temporary folder is shared by every sandbox on the machine.
        "denyWrite": _literal([*in_vault, *filter(os.path.isdir, ["/tmp/claude"])]),
    }


def _literal(paths: Sequence[str]) -> list[object]:
    return [{"path": path, "literal": True} for path in dict.fromkeys(paths)]


def _private_places(invocation: Invocation) -> Iterator[str]:
    """Everything but the system's own folders."""
    for entry in os.scandir("/"):
        if not re.fullmatch(_SYSTEM, entry.name) and entry.is_dir(follow_symlinks=False):
            yield entry.path
    yield invocation.policy.home
    if (user := os.path.realpath(invocation.environment.get("HOME", "/"))) != "/":
        yield user


def _programs(invocation: Invocation, srt: str) -> Iterator[str]:
    """The agent's own, the sandbox's, and the Python that runs Sereno's tools."""
    runner, path = invocation.runner, invocation.environment["PATH"]
    found = filter(None, (shutil.which(name, path=path) for name in (runner.command[0], "node", "bash", "socat", "rg")))
    arguments = (word for word in (*runner.command[1:], *runner.args) if os.path.isabs(word) and os.path.isfile(word))
    for file in (srt, *found, *arguments):
        yield from _installation(os.path.realpath(file))
    yield from (*program_folders(invocation), *needed_by_shim(invocation.policy.home))
    yield from (*needed_by_tools(), os.path.realpath(f"{sys.base_prefix}/lib"))
    yield from filter(os.path.isdir, _SYSTEM_ON_MAC)


def _installation(file: str) -> Iterator[str]:
    """Its npm packages, or its Python environment; or else the file alone."""
    prefix = os.path.dirname(os.path.dirname(file))
    if packages := re.match(r".*?/node_modules(?=/)", file):
        yield packages[0]
    elif os.path.exists(f"{prefix}/pyvenv.cfg"):
        python = os.path.dirname(os.path.dirname(os.path.realpath(f"{prefix}/bin/python")))
        # uv reaches each of its Pythons through a link beside it.
        yield from (
            prefix,
            os.path.dirname(python) if os.path.dirname(python).endswith("/uv/python") else f"{python}/bin",
        )
        yield f"{python}/lib"
    else:
        yield file
