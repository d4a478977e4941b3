"""The variables that an agent starts with."""

import os
import re

from sereno.config import programs
from sereno.config.schema import Runner
from sereno.config.variables import variables
from sereno.home.runs import DOOR, Job
from sereno.workspace.workspace import Workspace

_INHERITED = (
    r"HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|(?i:(?:https?|all|no)_proxy)"
    r"|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS"
)


def environment(workspace: Workspace, runner: Runner, job: Job, folder: str) -> dict[str, str]:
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
        "SERENO_CARD": job.card,
        "SERENO_CARD_PATH": workspace.board.absolute(job.path),
        "SERENO_RUN": job.run,
        "SERENO_DOOR": f"{folder}/{DOOR}",
    }
