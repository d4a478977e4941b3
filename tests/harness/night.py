"""The real services, stepped by hand under a scripted clock. Keepers and agents are real processes."""

import time
from datetime import datetime

from harness.world import until
from sereno.config.load import load_config
from sereno.home import heartbeats
from sereno.home.folder import SERVICES, Home
from sereno.home.heartbeats import Beat
from sereno.service.loop import ServiceContext, Wakeup
from sereno.system.machine import boot_id
from sereno.text.times import Now
from sereno_dispatcher.service import Dispatcher
from sereno_notifier.service import Notifier
from sereno_watcher.watchdog.service import Watchdog
from sereno_watcher.watcher.service import Watcher


class Night:
    def __init__(self, world, start=None):
        self.world, self.home = world, Home(str(world.home))
        self.wall = datetime.fromisoformat(start).timestamp() if start else None
        self.awake = time.monotonic()
        self.services = {}

    def clock(self):
        return self.wall or time.time()

    @property
    def now(self):
        return Now(self.clock(), self.awake if self.wall else time.monotonic())

    def passes(self, seconds):
        self.wall, self.awake = self.clock() + seconds, self.awake + seconds

    def sleeps(self, seconds):
        self.wall = self.clock() + seconds

    def service(self, kind):
        if kind not in self.services:
            self.services[kind] = kind(
                ServiceContext(kind.__name__.lower(), self.home, load_config(self.home), self.clock)
            )
        return self.services[kind]

    def step(self):
        return self.service(Dispatcher).step(self.now, Wakeup())

    def dispatch(self, seconds=30):
        """Until the dispatcher has nothing more to do at this moment."""
        until(lambda: self.step() > 0 and not self.service(Dispatcher).state.working, seconds)

    def watch(self, cut_off=False):
        """One pass of the watchdog, with every heartbeat warm. Returns the active alerts."""
        for name in SERVICES:
            heartbeats.write(self.home, name, Beat(0, boot_id(), self.now, self.now.awake, cut_off=cut_off))
        self.service(Watchdog).step(self.now, Wakeup())
        return list(self.service(Watchdog).tracker.active.values())

    def listen(self):
        """One pass of the watcher, which finds by its sweep what it has not heard."""
        watcher = self.service(Watcher)
        watcher.step(self.now, Wakeup())
        watcher.folders.step(self.now, None)

    def tend(self, seconds=1):
        """The watcher and the dispatcher see what has been saved, and again once that much time has passed."""
        for wait in (seconds, 0):
            self.listen()
            self.dispatch()
            self.passes(wait)
        self.listen()

    def notify(self):
        notifier = self.service(Notifier)
        notifier.step(self.now, Wakeup())
        if notifier.morning.writer:
            notifier.morning.writer.wait()
            notifier.step(self.now, Wakeup())
        if notifier.dead_machine.process:
            notifier.dead_machine.process.wait()
            notifier.step(self.now, Wakeup())
        for destination in notifier.destinations:
            destination.finish(30)

    def restart(self):
        while self.services:
            self.services.popitem()[1].close()
