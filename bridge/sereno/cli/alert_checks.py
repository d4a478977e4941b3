"""What `up` and `doctor` both say about whether an alert would reach anybody."""

import subprocess
from collections.abc import Iterator

from sereno.config.schema import Config
from sereno.errors import SerenoError
from sereno.home import spawn
from sereno.home.folder import Home
from sereno.home.spawn import Program


def gaps(config: Config) -> Iterator[str]:
    if not config.notifier.urls:
        places = "this terminal" if config.is_sentinel else "this terminal and a note in the reports folder"
        yield f"No destination is set, so alerts reach only {places}. Run `sereno phone`."
    if not config.watchdog.ping_url and not config.is_sentinel:
        yield "No `ping_url` is set. Only an outside monitor or a sentinel can tell you that this machine has died."


def check_destinations(home: Home, config: Config) -> None:
    if config.notifier.urls:
        command = spawn.python(Program.APPRISE, "--check")
        if problem := subprocess.run(command, env=spawn.environment(home), capture_output=True, text=True).stdout:
            raise SerenoError(problem)
