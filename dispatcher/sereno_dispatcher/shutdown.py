"""For `sereno down`: ends the live runs and hands their cards back, once the dispatcher has stopped."""

import os
import signal
import sys
from contextlib import suppress

from sereno.config.load import load_config
from sereno.errors import SerenoError, explain
from sereno.home import runs
from sereno.home.folder import Home
from sereno.home.runs import Cause, Started, Stop
from sereno.service.loop import ServiceContext
from sereno.system import disk
from sereno_dispatcher.run.monitor import ExitWaiter
from sereno_dispatcher.service import Dispatcher

TIMEOUT = 12.0


def shut_down(home: Home) -> None:
    """The runs are ended first, since that needs neither the config nor the board."""
    home.occupy("dispatcher")
    live, exits = list(runs.live(home).values()), ExitWaiter(lambda: None, home)
    for run in live:
        run.save(runs.STOP, Stop(Cause.SHUTDOWN, 0))

    def all_ended() -> bool:
        known = [exits.exit_of(run) for run in live]  # asking is what starts each wait
        return all(known)

    if not disk.wait_until(all_ended, TIMEOUT):
        for run in live:
            if run.is_kept and (started := run.load(runs.STARTED, Started)):  # its keeper is frozen
                with suppress(ProcessLookupError):
                    os.kill(started.keeper, signal.SIGKILL)
        disk.wait_until(all_ended, TIMEOUT)
    dispatcher = Dispatcher(ServiceContext("dispatcher", home, load_config(home, or_last_good=True)))
    dispatcher.exits = exits
    dispatcher.look(None)
    dispatcher.oversee()
    dispatcher.close()


if __name__ == "__main__":
    try:
        shut_down(Home.find())
    except (SerenoError, OSError) as error:
        sys.exit(f"The runs were ended, but their cards were not told: {explain(error)}")
