"""Does what a run's keeper would have done, had it not been killed."""

import math
from contextlib import suppress

from sereno.changes.recorder import Recorder
from sereno.config.load import load_config
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.folder import Home
from sereno.home.runs import Cause, Exit, Run, Stop
from sereno.system.machine import boot_id
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.keeper import kill
from sereno_dispatcher.runners.kinds import clear_away

_LAST_MOMENT = 1.0  # a keeper shows life several times a second


def end_without_keeper(run: Run, home: Home) -> Exit:
    if run.job.boot == boot_id() and not run.job.rebuilt and run.has(runs.JOB) and not run.has(runs.STARTED):
        return Exit(cause=Cause.UNLAUNCHED)
    last_seen = max(map(run.changed, (runs.LOCK, runs.SAVED))) + _LAST_MOMENT
    ended = math.inf if kill.is_any_alive(run) else last_seen
    stop, dead = run.load(runs.STOP, Stop), kill.end_all(run, min(run.job.grace, kill.KILL_AFTER))
    cause = Cause.SHUTDOWN if stop and stop.cause is Cause.SHUTDOWN else Cause.KEEPER_LOST
    if run.has(runs.SAVED) and not run.has(runs.RECORDED):
        with suppress(SerenoError, OSError):  # the card is told, and the dispatcher tries again
            workspace = Workspace(home, load_config(home, or_last_good=True))
            recorder = Recorder(home, workspace.config, workspace.writer, run)
            if recorder.is_model:  # whose last calls nobody has followed
                recorder.call_began("unwatched", None, "", run.changed(runs.TRANSCRIPT) - 1)
            recorder.finish(ended)
    clear_away(run)
    exit = Exit(cause=cause, survivors=not dead)
    with suppress(OSError):
        run.save(runs.EXIT, exit)
    return exit
