"""Where a runner's program is looked for."""

import os
import shutil

from sereno.config.schema import Runner
from sereno.config.trust import is_inside
from sereno.config.variables import variables
from sereno.errors import SerenoError
from sereno.home.folder import Home
from sereno.text.catalogue import outcomes


def search_path(runner: Runner, home: Home, vault: str) -> str:
    """The agent starts in the vault, so a relative entry would find programs there."""
    folders = variables(runner).get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)
    safe = (each for each in folders if runner.trust_vault or (os.path.isabs(each) and not is_inside(each, vault)))
    return os.pathsep.join([home.path("bin"), *safe])


def find(runner: Runner, home: Home, vault: str) -> str:
    """Raises if it is not there, or its `env_file` cannot be read."""
    if found := shutil.which(runner.command[0], path=search_path(runner, home, vault)):
        return found
    raise SerenoError(outcomes.PROGRAM_MISSING(program=runner.command[0]))
