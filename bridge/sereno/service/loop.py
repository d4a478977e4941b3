"""The one loop that all four services run: wait for a reason to look, make a pass, and record how it went."""

import gc
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Protocol

import msgspec
from msgspec import Struct

from sereno.bus import address
from sereno.bus.client import Arrival, Bus, Connected, Received, Refused
from sereno.bus.topics import Presence, Topics
from sereno.config.load import load_config, remember_config
from sereno.config.redaction import Redactor
from sereno.config.schema import Config
from sereno.errors import SerenoError, cause_of, explain
from sereno.home import heartbeats
from sereno.home.folder import BELL, Home
from sereno.home.heartbeats import Beat
from sereno.home.log import open_log
from sereno.home.spawn import SUPERVISED
from sereno.system.machine import boot_id, release_memory
from sereno.text.message import Text, worded
from sereno.text.times import Now, zoned


class _Place(Struct):
    path: str
    from_path: str | None = None


class _Doorbell(Struct):
    data: _Place


class Wakeup(Struct, frozen=True):
    """What came since the last pass. It says where to look; only the disk says what to do."""

    arrivals: list[Arrival] = []
    sweep: bool = True

    @property
    def connected(self) -> bool:
        return Connected() in self.arrivals

    def messages(self, topic_filter: str) -> list[Received]:
        """For a filter that ends in "+"."""
        return [
            each for each in self.arrivals if isinstance(each, Received) and each.topic.startswith(topic_filter[:-1])
        ]

    def paths(self, topics: Topics) -> set[str] | None:
        """The cards that events have named, or None if it is time to look at all of them."""
        paths = set()
        for message in self.messages(topics.event("+")):
            with suppress(ValueError, RecursionError):
                place = msgspec.json.decode(message.payload, type=_Doorbell).data
                paths |= {place.path, place.from_path or place.path}
        return None if self.sweep else paths


class ServiceContext:
    """What a service is given. Until `serve` connects its bus, what it publishes goes nowhere."""

    def __init__(self, name: str, home: Home, config: Config, clock: Callable[[], float] = time.time) -> None:
        self.name, self.home, self.config, self.clock = name, home, config, clock
        self.topics = Topics(config.name)
        self.inbox: SimpleQueue[Arrival | None] = SimpleQueue()
        self.redact = Redactor.of(config, home)
        self.bus = Bus(name, self.inbox.put)
        self.log = open_log(home, name, self.redact, echo=SUPERVISED not in sys.argv)
        self.warning, self.cut_off = "", False  # these go into the beat
        self.config_error: Text = ""  # why the config on disk is not the one in use
        self.home_error: Text = ""  # why the last beat could not be written

    def words(self, text: Text) -> str:
        """In the board's language, and with no secret."""
        return self.redact(worded(text, self.config.language))

    def wake(self, *_: object) -> None:
        """Ask for a pass. Safe from any thread and from a signal handler."""
        self.inbox.put(None)


class Service(Protocol):
    rest: float  # the least time between two passes
    lag: float  # after a message, for which the dispatcher and its keeper have the cores to themselves

    def filters(self) -> Iterable[str]: ...

    def step(self, now: Now, wakeup: Wakeup) -> float:
        """Make one pass. Returns the seconds until the next deadline."""

    def close(self) -> None: ...


def serve(name: str, build: Callable[[ServiceContext], Service]) -> None:
    try:
        home = Home.find()
        config = load_config(home, or_last_good=SUPERVISED in sys.argv)
        if name not in config.services:
            raise SerenoError(f"This home is a sentinel, which runs no {name}.")
        home.occupy(name)
        remember_config(home)
        where = address.of(home, config)
        context = ServiceContext(name, home, config)
        Loop(context, build(context)).run(where)
    except (SerenoError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")


def _zone() -> object:
    """As the system has it now. A laptop that travels changes it under a running service."""
    time.tzset()
    return time.tzname, time.timezone


class Loop:
    def __init__(self, context: ServiceContext, service: Service) -> None:
        self.context, self.service = context, service
        self.every = context.config.watchdog.heartbeat_every
        self.presence = context.topics.service(context.name)
        self.speaks = not context.config.is_sentinel
        self.stopping = self.rung = False
        self.config_seen, self.zone = -1, _zone()
        last = heartbeats.read(context.home, context.name)
        self.beat = Beat(os.getpid(), boot_id(), last.good if last and last.boot == boot_id() else None, -math.inf)

    def run(self, where: address.Address) -> None:
        context = self.context
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, BELL):
            signal.signal(number, self._on_signal)
        will = (self.presence, Presence("offline", None)) if self.speaks else None
        keepalive = int(min(30, max(2, context.config.watchdog.heartbeat_cold / 2)))
        context.bus.start(where, [self.presence, *self.service.filters()], keepalive, will)
        gc.freeze()
        due = sweep_due = 0.0
        reconfigured = False
        while not reconfigured:
            arrivals = self._wait(min(due, sweep_due))
            if arrivals:
                time.sleep(self.service.lag)
            if self.stopping:
                break
            now = Now.read()
            sweep = now.awake >= sweep_due or self.rung or bool(self.beat.error) or Connected() in arrivals
            if sweep:
                sweep_due, self.rung = now.awake + self.every, False
            due = now.awake + self._pass(now, Wakeup(arrivals, sweep))
            if sweep:
                reconfigured = self._reconfigured() or _zone() != self.zone
                release_memory()
            time.sleep(self.service.rest)
        self.service.close()
        context.bus.close(will)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # or one that came now would be forgotten
        if reconfigured and not self.stopping:
            os.execv(sys.executable, sys.orig_argv)

    def _on_signal(self, number: int, _frame: object) -> None:
        self.rung |= number == BELL
        self.stopping |= number != BELL
        self.context.wake()

    def _wait(self, deadline: float) -> list[Arrival]:
        """Until the deadline, or until something that matters arrives; then take all that has."""
        arrivals: list[Arrival] = []
        with suppress(Empty):
            while True:
                arrival = self.context.inbox.get(timeout=max(0, deadline - time.monotonic()))
                if self.speaks and isinstance(arrival, Received) and arrival.topic == self.presence:
                    self._heard_own_beat(arrival)
                    continue
                if isinstance(arrival, Refused) and self.context.config.broker.url:
                    self.context.log.warning(arrival.cause)
                deadline = 0
                arrivals += [arrival] if arrival else []
                if len(arrivals) > 20_000:
                    break
        return arrivals

    def _heard_own_beat(self, message: Received) -> None:
        """The broker's heartbeat is a message that went through it and came back."""
        if not message.retained:
            now = Now.read()
            with suppress(OSError):
                heartbeats.write(self.context.home, "broker", Beat(0, boot_id(), now, now.awake))

    def _pass(self, now: Now, wakeup: Wakeup) -> float:
        error, wait = "", min(self.every, 2.0)
        try:
            wait = self.service.step(now, wakeup)
        except Exception as failure:
            error = self.context.words(explain(failure))
            if error != self.beat.error:
                self.context.log.error(f"pass failed: {error}", exc_info=not isinstance(failure, SerenoError))
        if wakeup.sweep or error or self.context.warning != self.beat.warning:
            self._report(error)
        return wait

    def _report(self, error: str) -> None:
        context, now = self.context, Now.read()
        self.beat = Beat(
            os.getpid(), boot_id(), self.beat.good if error else now, now.awake, error, context.warning, context.cut_off
        )
        try:
            context.home.reoccupy(context.name)
            heartbeats.write(context.home, context.name, self.beat)
            context.home.require_space()
            context.home_error = ""
        except OSError as failure:
            context.home_error = cause_of(failure)
        if self.speaks and not error:
            context.bus.publish(self.presence, Presence("online", zoned(now.wall)), retain=True)

    def _config_mtime(self) -> int:
        with suppress(OSError):
            return os.stat(self.context.home.config_file).st_mtime_ns
        return 0

    def _reconfigured(self) -> bool:
        """A service starts afresh on a new config, and keeps the old one for as long as the new is wrong."""
        seen, self.config_seen = self.config_seen, self._config_mtime()
        if seen == self.config_seen:
            return False
        try:
            self.context.config_error = ""
            return load_config(self.context.home) != self.context.config
        except (SerenoError, OSError) as error:
            self.context.config_error = explain(error)
            return False
