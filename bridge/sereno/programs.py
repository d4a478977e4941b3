"""Where a runner's program is looked for."""

import os
import shutil

from sereno.confinement import is_inside
from sereno.desk import Desk
from sereno.errors import SerenoError
from sereno.secrets import variables
from sereno.settings import Runner


def search_path(desk: Desk, runner: Runner) -> str:
    """The agent starts in the vault, so a relative entry would find programs there."""
    folders = variables(runner).get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)
    safe = (f for f in folders if runner.trust_vault or (os.path.isabs(f) and not is_inside(f, desk.config.vault)))
    return os.pathsep.join([desk.home.path("bin"), *safe])


def find(desk: Desk, runner: Runner) -> str:
    """Raises if it is not there, or its `env_file` cannot be read."""
    program = runner.command[0]
    if found := shutil.which(program, path=search_path(desk, runner)):
        return found
    raise SerenoError(program + desk.language.pick(" is missing or not executable", " falta o no es ejecutable"))
