"""The programs through which an agent reaches its keeper: the `sereno` on its PATH, and the tools' server."""

import os
import shlex
import sys
import sysconfig

from sereno.cli import door
from sereno.home.folder import Home
from sereno.home.spawn import Program

SHIM = "bin/sereno"

_PYTHON = os.path.realpath(sys.executable)  # with no environment of its own to load


def provide_sereno(home: Home, *, afresh: bool = False) -> None:
    """Put this very installation's command on the agents' PATH, and nothing else of its environment."""
    if afresh or not home.has(SHIM):
        script = f"""\
#!/bin/sh
case "${{SERENO_RUN:+$1}}" in {"|".join(door.COMMANDS)}) exec {shlex.join([_PYTHON, "-IS", door.__file__])} "$@";; esac
exec {shlex.quote(sys.executable)} -P -c 'from sereno.cli import main; main()' "$@"
"""
        home.write(SHIM, script.encode(), mode=0o700)


def needed_by_shim(home: str) -> list[str]:
    """What a sandbox must let it read."""
    library = os.path.realpath(sysconfig.get_path("stdlib"))
    shared = f"{os.path.dirname(library)}/{sysconfig.get_config_var('INSTSONAME')}"
    paths = [f"{home}/bin", door.__file__, _PYTHON, library, shared, f"{sys.base_prefix}/Python"]
    return [path for path in paths if os.path.exists(path)]


def needed_by_tools() -> list[str]:
    """Where Sereno and its libraries are."""
    return [os.path.realpath(folder) for folder in sys.path if os.path.isabs(folder) and os.path.isdir(folder)]


def tools_command() -> list[str]:
    """By real paths alone: the way to a virtual environment's Python leads through links, which a sandbox hides."""
    start = f"import runpy, sys; sys.path[:] = sys.argv[1:]; runpy.run_module('{Program.RUN_TOOLS}', None, '__main__')"
    return [_PYTHON, "-IS", "-c", start, *needed_by_tools()]


def tools_server(environment: dict[str, str]) -> dict[str, object]:
    """As the CLIs describe an MCP server."""
    program, *arguments = tools_command()
    variables = {name: environment[name] for name in ("SERENO_DOOR", "SERENO_RUN", "SERENO_HOME")}
    return {"command": program, "args": arguments, "env": variables}
