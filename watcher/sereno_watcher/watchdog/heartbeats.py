"""Whose heartbeat is cold: read from the home, or on a sentinel, heard over the bus."""

import math
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from sereno.bus.topics import Presence
from sereno.home import heartbeats
from sereno.home.alerts import Alert, Kind
from sereno.home.folder import LOOPS, SERVICES
from sereno.home.heartbeats import alert_id
from sereno.service.loop import ServiceContext, Wakeup
from sereno.text import times
from sereno.text.catalogue import pushes
from sereno.text.times import Now


class Heartbeats:
    def __init__(self, context: ServiceContext, began: Now) -> None:
        self.context, self.began = context, began
        self.limit = context.config.watchdog.heartbeat_cold
        self.next_due = math.inf
        self._heard: dict[str, Now] = {}
        self._excused: dict[str, Now] = {}

    def excuse(self, services: Iterable[str], now: Now) -> None:
        """Their allowance starts again, as at a start."""
        self._excused |= dict.fromkeys(services, now)

    def cold(self, now: Now, wakeup: Wakeup, active: dict[str, Alert]) -> list[Alert]:
        self.next_due = math.inf
        config, alerts = self.context.config, []
        for service in ("notifier",) if config.is_sentinel else SERVICES:
            beat = heartbeats.read(self.context.home, service)
            last = Now(beat.good.wall, beat.awake_at()) if beat and beat.good else None
            start = self._excused.get(service, self.began)
            if service != "watchdog" and self._is_cold(last, start, now, active.get(alert_id(service))):
                cause = self.context.bus.problem if service == "broker" else ""
                alerts.append(heartbeats.cold_alert(self.context.home, service, config.language, now, cause))
        return alerts + (self._afar(now, wakeup, active.get(alert_id("board"))) if config.is_sentinel else [])

    def all_warm(self, now: Now) -> bool:
        """Unlike an alert, this gives a service that has not started yet no benefit of the doubt."""
        config = self.context.config
        local = set(config.services) - {"watchdog"} | (set() if config.is_sentinel else {"broker"})
        return all(heartbeats.is_warm(self.context.home, service, self.limit, now) for service in local)

    def _is_cold(self, last: Now | None, start: Now, now: Now, active: Alert | None) -> bool:
        unanswered = active is not None and (last is None or last.wall <= active.since)
        last_good = -math.inf if last is None or unanswered else last.awake
        left = heartbeats.time_left(last_good, start.awake, self.limit, now.awake, alerted=unanswered)
        self.next_due = min(self.next_due, left) if left > 0 else self.next_due
        return left <= 0

    def _afar(self, now: Now, wakeup: Wakeup, active: Alert | None) -> list[Alert]:
        """One alert, however many of the board's services have gone quiet: from here it is one failure."""
        for message in wakeup.messages(self.context.topics.service("+")):
            with suppress(ValueError, RecursionError):
                online = msgspec.json.decode(message.payload, type=Presence).state == "online"
                if online and not message.retained and message.last_level in LOOPS:
                    self._heard[message.last_level] = now
        quiet = [
            name
            for name in LOOPS
            if self._is_cold(self._heard.get(name), self.began, now, None if name in self._heard else active)
        ]
        if not quiet:
            return []
        last = min(self._heard.get(name, self.began).wall for name in quiet)
        advice = self.context.bus.problem or pushes.CHECK_MACHINE
        silence = pushes.QUIET_FROM_AFAR(services=", ".join(quiet), time=times.minute(last), advice=advice)
        return [
            Alert(alert_id("board"), Kind.HEARTBEAT, self.context.config.name, self.context.words(silence), now.wall)
        ]
