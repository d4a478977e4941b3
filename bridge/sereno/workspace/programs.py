"""Where a runner's program is looked for."""

import os
import shutil

from sereno.config.redaction import variables
from sereno.config.schema import Runner
from sereno.config.trust import is_inside
from sereno.errors import SerenoError
from sereno.workspace.workspace import Workspace


def search_path(workspace: Workspace, runner: Runner) -> str:
    """The agent starts in the vault, so a relative entry would find programs there."""
    folders = variables(runner).get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)
    safe = (f for f in folders if runner.trust_vault or (os.path.isabs(f) and not is_inside(f, workspace.config.vault)))
    return os.pathsep.join([workspace.home.path("bin"), *safe])


def find(workspace: Workspace, runner: Runner) -> str:
    """Raises if it is not there, or its `env_file` cannot be read."""
    program = runner.command[0]
    if found := shutil.which(program, path=search_path(workspace, runner)):
        return found
    raise SerenoError(program + workspace.language.pick(" is missing or not executable", " falta o no es ejecutable"))
