"""The variables that an agent starts with, and the `sereno` command on its PATH."""

import os
import re
import shlex
import sys

from sereno.config import programs
from sereno.config.schema import Runner
from sereno.config.variables import variables
from sereno.home.runs import Run
from sereno.workspace.workspace import Workspace

_INHERITED = (
    r"HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|(?i:(?:https?|all|no)_proxy)"
    r"|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS"
)
_SHIM = "bin/sereno"


def environment(workspace: Workspace, runner: Runner, run: Run) -> dict[str, str]:
    own, account = variables(runner), runner.abilities.account
    inherited = re.compile(f"{_INHERITED}|{account({**os.environ, **own}).variables}" if account else _INHERITED)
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
        "PATH": programs.search_path(runner, workspace.home, workspace.config.vault),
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
