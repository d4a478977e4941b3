"""Starts one of Sereno's programs as a fork, which shares the memory of all that its parent has imported.

macOS's system libraries do not survive a fork, and no lock survives one beside a thread. There it starts afresh.
"""

import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from sereno.home import spawn
from sereno.home.spawn import Program
from sereno.system.machine import name_process, release_memory

_HANDLED = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD}


class Fork:
    """As much of a `Popen` as is used."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._status: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        if self._status is None and (ended := os.waitpid(self.pid, options))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status


type Process = Fork | subprocess.Popen[bytes]

_loaded: dict[Program, object] = {}  # with the version of each one's file


def load(programs: Iterable[Program]) -> None:
    """From now on these start as forks. One that cannot be imported starts afresh, and says why itself."""
    for program in programs if sys.platform == "linux" else ():
        with suppress(Exception):
            _loaded[program] = _version(program)
    gc.collect()
    gc.freeze()  # or a child's collector would write to every page, and so copy it
    release_memory()


def _version(program: Program) -> object:
    status = os.stat(import_module(program).__file__ or "")
    return status.st_ino, status.st_mtime_ns


def _can_fork(program: Program) -> bool:
    """After an upgrade, a fork would mix the old code with whatever it imports later."""
    with suppress(OSError):
        return program in _loaded and threading.active_count() == 1 and _loaded[program] == _version(program)
    return False


def start(program: Program, *arguments: str, streams: Mapping[int, int]) -> Process:
    """In a session of its own. `streams` has descriptors by their standard number; any other leads nowhere."""
    if not _can_fork(program):
        stdin, stdout, stderr = (streams.get(number, subprocess.DEVNULL) for number in range(3))
        command = spawn.python(program, *arguments)
        return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, cwd="/", start_new_session=True)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED)  # until the child has dropped its parent's handlers
    try:
        if not (pid := os.fork()):
            _become(program, arguments, streams)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    return Fork(pid)


def _become(program: Program, arguments: tuple[str, ...], streams: Mapping[int, int]) -> NoReturn:
    code = 1
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for number in range(3):
            os.dup2(streams.get(number, nowhere), number)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # its parent's lock is among them
        for handled in _HANDLED:
            signal.signal(handled, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _HANDLED)
        sys.argv, sys.orig_argv = [program, *arguments], spawn.python(program, *arguments)
        name_process(program.name.lower())
        import_module(program).main()
        code = 0
    except SystemExit as ending:
        print(ending.code, file=sys.stderr)
    except Exception:  # noqa: BLE001 - it must never return into its parent's code
        traceback.print_exc()
    finally:
        os._exit(code)
