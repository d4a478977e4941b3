"""The long-lived parent of `up`. It restarts a child that dies or freezes, and shows the log as it grows.

On Linux the services are its forks. Each has a session of its own and no pipe to this process, so it carries on if this
one is killed or frozen.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from logging import Logger
from queue import Empty, SimpleQueue

from sereno.bus import address
from sereno.config.load import load_config
from sereno.config.schema import Config
from sereno.errors import SerenoError
from sereno.home import delayed_push, forks, heartbeats, spawn
from sereno.home.folder import LOOPS, SERVICES, Home
from sereno.home.log import Follower, open_log, todays_file
from sereno.home.spawn import Program
from sereno.system import disk
from sereno.system.backoff import backoff
from sereno.system.machine import name_process
from sereno.text.times import Now

MAX_BACKOFF = 30.0
_GLANCE, _IDLE_GLANCE = 0.1, 1.0
_TIMEOUT = 12.0  # a delivery under way takes up to ten
_LEAD = 1.0
_COLOURS = {" ALERT ": 31, " not sent ": 31, " pass failed": 31, " sent to ": 33, " cleared ": 32}


class Child:
    """A service that this process started, or one that it found running and took over."""

    def __init__(self, home: Home, name: str) -> None:
        self.home, self.name = home, name
        self.process: forks.Process | None = None
        self.started = time.monotonic()
        self.failures = 0
        self.due: float | None = None if home.holder(name) else 0.0
        self.suspected = False
        self.excused = 0.0  # the last moment at which it could not have written a beat

    @property
    def pid(self) -> int | None:
        return self.process.pid if self.process and self.process.poll() is None else self.home.holder(self.name)

    @property
    def has_passed(self) -> bool:
        beat = heartbeats.read(self.home, self.name)
        return beat is not None and beat.awake_at() > self.started

    def keep_alive(self, log: Logger) -> None:
        if self.pid:
            return
        if self.due is None:
            self.failures = 0 if self.process is None or self.has_passed else self.failures + 1
            wait = backoff(self.failures, 0.5, MAX_BACKOFF) if self.failures else 0.0
            log.warning(f"{self.name} has stopped; starting it again" + (f" in {wait:g} s" if wait else ""))
            self.due = time.monotonic() + wait
        if time.monotonic() >= self.due:
            self.started, self.due, self.suspected = time.monotonic(), None, False
            self.process = _spawn(self.home, Program.of_service(self.name))

    def is_frozen(self, limit: float) -> bool:
        """Twice in a row, since a pause of the whole machine makes everybody look frozen once."""
        beat, now = heartbeats.read(self.home, self.name), time.monotonic()
        silent = now - max(self.started, self.excused, beat.turned if beat and beat.turned <= now else 0) > limit
        frozen, self.suspected = silent and self.suspected, silent
        return frozen and self.pid is not None

    def send(self, *numbers: signal.Signals) -> None:
        for number in numbers:
            with suppress(ProcessLookupError):
                if pid := self.pid:
                    os.kill(pid, number)


def _spawn(home: Home, program: Program) -> forks.Process:
    try:
        home.make("logs")
        errors = os.open(todays_file(home), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    except OSError:
        errors = os.open(os.devnull, os.O_WRONLY)
    with open(errors, "wb"):
        return forks.start(program, spawn.SUPERVISED, streams={2: errors})


def _stop(children: list[Child]) -> None:
    for numbers in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
        for child in children:
            child.send(*numbers)
        if disk.wait_until(lambda: not any(child.pid for child in children), _TIMEOUT):
            return


def stop_everything(home: Home, known: dict[str, Child]) -> None:
    """Those that would raise an alarm go first, and the watcher stays until the runs' cards are back."""
    children = {name: known.get(name) or Child(home, name) for name in SERVICES}
    _stop([children[name] for name in ("watchdog", "notifier", "dispatcher")])
    if home.names("live"):
        os.environ.update(spawn.environment(home))
        _spawn(home, Program.SHUTDOWN).wait()
    _stop([children["watcher"]])
    _stop([children["broker"]])


class Supervisor:
    def __init__(self, home: Home, config: Config) -> None:
        self.home, self.config = home, config
        self.log, self.follower = open_log(home, "up"), Follower(home)
        self.children = {name: Child(home, name) for name in config.services}
        self.broker = self._broker()
        self.signals: SimpleQueue[int] = SimpleQueue()

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
            if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:  # as under nohup
                signal.signal(number, lambda heard, _frame: self.signals.put(heard))
        loops = [Program.of_service(name) for name in self.children if name in LOOPS]
        forks.load([*loops, *([Program.FORK_SERVER] if Program.DISPATCHER in loops else [])])
        if found := [name for name, child in self.children.items() if child.pid]:
            self.log.info(f"taking over {', '.join(found)}")
        ready, reviewed, heard = False, time.monotonic(), int(signal.SIGCHLD)
        while heard == signal.SIGCHLD:
            for child in self.children.values():
                with suppress(OSError):  # as when the system is out of processes; its heartbeat tells
                    if child.process or self._may_start(child):
                        child.keep_alive(self.log)
            if not ready and (ready := all(self._is_warm(child) for child in self.children.values())):
                self.log.info("ready. Ctrl-C stops everything.")
            if time.monotonic() - reviewed > min(self.config.watchdog.heartbeat_every, 5):
                reviewed = time.monotonic()
                with suppress(OSError, SerenoError):  # the services report a bad config or an unwritable home
                    self._review()
            busy = self._show() or not ready
            with suppress(Empty):
                heard = self.signals.get(timeout=_GLANCE if busy else _IDLE_GLANCE)
        self.log.info("stopping")
        self._show()
        stop_everything(self.home, self.children)
        # Ctrl-C is meant. A machine that shuts down, or a terminal that is lost, may never come back.
        if heard == signal.SIGINT and (warning := delayed_push.withdraw(self.home)):
            self.log.warning(warning)
        self.log.info("stopped")
        self._show()

    def _may_start(self, child: Child) -> bool:
        """The watcher gets a short lead, so that subscribers hear of the first claims."""
        ahead = (self._is_warm(each) for name, each in self.children.items() if name in ("broker", "watcher"))
        return (
            child.name != "dispatcher"
            or time.monotonic() - child.started > _LEAD
            or child.pid is not None
            or all(ahead)
        )

    def _is_warm(self, child: Child) -> bool:
        taken_over = child.process is None and heartbeats.is_warm(self.home, child.name, self._limit, Now.read())
        return taken_over or child.has_passed

    @property
    def _limit(self) -> float:
        """Long enough for the alert about a frozen service to have gone out before it is mended."""
        return (
            self.config.watchdog.heartbeat_cold + self.config.watchdog.heartbeat_every + self.config.notifier.group_for
        )

    def _broker(self) -> object:
        return self.config.services, self.config.name, self.config.broker.engine, address.url(self.home, self.config)

    def _review(self) -> None:
        try:
            self.home.reoccupy("up")
            self.home.require_writable("up")
        except OSError:  # then no child can write its beat either
            for child in self.children.values():
                child.excused = time.monotonic()
            raise
        for child in self.children.values():
            if child.is_frozen(self._limit):
                self.log.info(f"{child.name} is frozen; killing it")
                child.send(signal.SIGKILL)
        self.config = load_config(self.home)
        if self._broker() != self.broker:
            self.log.info("the broker has changed; starting the services again")
            _stop(list(self.children.values()))
            self.children = {name: Child(self.home, name) for name in self.config.services}
            self.broker = self._broker()

    def _show(self) -> bool:
        """Returns whether there was anything new."""
        line = None
        with suppress(OSError):  # the terminal has gone
            for line in self.follower.lines():
                colour = next((code for word, code in _COLOURS.items() if word in line[:32]), None)
                print(f"\x1b[{colour}m{line}\x1b[0m" if colour and sys.stdout.isatty() else line, flush=True)
        return line is not None


if __name__ == "__main__":
    name_process("up")  # before the environment changes, by which the library finds the command line
    found_home = Home.find()
    Supervisor(found_home, load_config(found_home, or_last_good=True)).run()
