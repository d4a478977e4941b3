"""Finds and ends what a run started: its process group, and whatever has left the group."""

import os
import signal
from collections.abc import Iterator
from contextlib import suppress

import psutil

from sereno.home.runs import DESCENDANTS, STARTED, Run, Started
from sereno.system import disk
from sereno.system.machine import boot_id

KILL_AFTER = 5.0  # between SIGTERM and SIGKILL
_UNKILLABLE_AFTER = 5.0
_UNSEEN = (psutil.Error, OSError, SystemError)  # on macOS psutil can raise the last, for a system program


class Descendants:
    """Follows an agent's descendants while it runs, where the system does not hand a keeper their orphans.

    macOS shows no environment for its own programs, so afterwards nothing else would tell a detached one.
    """

    def __init__(self, run: Run, agent: int) -> None:
        self.run = run
        self._known = {agent: 0.0}  # each one's time of birth, by which a reused id is told

    def follow(self) -> None:
        children: dict[int, list[psutil.Process]] = {}
        for process in _everybody():
            with suppress(*_UNSEEN):
                children.setdefault(process.ppid(), []).append(process)
        known, frontier = {}, _still_there(self._known)
        while frontier:
            process = frontier.pop()
            with suppress(*_UNSEEN):
                if process.pid not in known:
                    known[process.pid] = process.create_time()
                    frontier += children.get(process.pid, [])
        if known != self._known:
            self._known = known
            with suppress(OSError):
                self.run.save(DESCENDANTS, known)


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
                with suppress(*_UNSEEN):
                    process.send_signal(number)
            told |= found
    return False


def is_any_alive(run: Run) -> bool:
    return bool(_alive(run, descendants=False))


def _alive(run: Run, descendants: bool) -> set[psutil.Process]:
    found = set(psutil.Process().children(recursive=True)) if descendants else set()
    if run.job.boot == boot_id():
        found.update(_still_there(run.load(DESCENDANTS, dict[int, float]) or {}))
    group = _group(run)
    for process in _everybody():
        with suppress(*_UNSEEN):
            if os.getpgid(process.pid) == group or process.environ().get("SERENO_RUN") == run.job.run:
                found.add(process)
    return {process for process in found if process.pid != os.getpid() and not _has_ended(process)}


def _everybody() -> Iterator[psutil.Process]:
    for pid in psutil.pids():
        with suppress(*_UNSEEN):
            yield psutil.Process(pid)


def _still_there(born: dict[int, float]) -> list[psutil.Process]:
    found = []
    for pid, birth in born.items():
        with suppress(*_UNSEEN):
            process = psutil.Process(pid)
            found += [process] if not birth or abs(process.create_time() - birth) < 2 else []
    return found


def _has_ended(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except _UNSEEN:
        return True


def _group(run: Run) -> int | None:
    """The agent's process group, unless its number has since gone to somebody else."""
    started = run.load(STARTED, Started)
    if started is None or not started.pid or started.boot != boot_id():
        return None
    with suppress(*_UNSEEN):
        if psutil.Process(started.pid).create_time() > os.stat(run.path(STARTED)).st_mtime + 2:
            return None
    return started.pid
