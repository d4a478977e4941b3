"""Finds and ends what a run started: its process group, and whatever left the group carrying `SERENO_RUN`."""

import os
import signal
from contextlib import suppress

import psutil

from sereno.home.runs import STARTED, Run, Started
from sereno.system import disk
from sereno.system.machine import boot_id

_UNKILLABLE_AFTER = 5.0


def end_all(run: Run, timeout: float, *, descendants: bool = False) -> bool:
    """Ask, wait `timeout`, then kill. Returns whether the run is known to be dead."""
    for number, seconds in ((signal.SIGTERM, timeout), (signal.SIGKILL, _UNKILLABLE_AFTER)):
        told: set[psutil.Process] = set()
        quiet_looks = 0
        for _ in disk.polling(seconds + 0.02, 0.01):
            found = _alive(run, descendants)
            quiet_looks = 0 if found else quiet_looks + 1
            if quiet_looks == 2:  # a process in the middle of an exec shows no environment
                return True
            for process in found - told:
                with suppress(psutil.Error):
                    process.send_signal(number)
            told |= found
    return False


def _alive(run: Run, descendants: bool) -> set[psutil.Process]:
    found = set(psutil.Process().children(recursive=True)) if descendants else set()
    group = _group(run)
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if os.getpgid(pid) == group or process.environ().get("SERENO_RUN") == run.job.run:
                found.add(process)
    return {process for process in found if process.pid != os.getpid() and not _has_ended(process)}


def _has_ended(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.Error:
        return True


def _group(run: Run) -> int | None:
    """The agent's process group, unless its number has since gone to somebody else."""
    started = run.load(STARTED, Started)
    if started is None or not started.pid or started.boot != boot_id():
        return None
    with suppress(psutil.NoSuchProcess):
        if psutil.Process(started.pid).create_time() > os.stat(run.path(STARTED)).st_mtime + 2:
            return None
    return started.pid
