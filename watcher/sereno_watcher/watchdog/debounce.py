"""Which findings have lasted long enough to be alerts, counting only the time that the machine was awake."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from sereno.config.schema import Watchdog
from sereno.home.alerts import ASLEEP, STOPPED, Alert, Kind, Outage
from sereno.text.times import DAY, Now, Span, covered
from sereno_watcher.watchdog.findings import Delay, Finding


class AlertTracker:
    def __init__(self, limits: Watchdog, active: Iterable[Alert], outages: list[Outage]) -> None:
        self.delays = {
            Delay.NONE: 0.0,
            Delay.INVALID_AFTER: limits.invalid_after,
            Delay.STALE_AFTER: limits.stale_after,
            Delay.A_PASS: min(2 * limits.heartbeat_every, limits.heartbeat_cold),
        }
        self.active = {alert.id: alert for alert in active}
        self.outages = outages
        self.next_due = math.inf
        self.now = Now(0, 0)
        self._first_seen: dict[str, float] = {}

    def tick(self, now: Now) -> None:
        if slept := now.slept_since(self.now):
            self.outages = [*self.outages, Outage(ASLEEP, now.wall - slept, now.wall)]
        self.outages = [outage for outage in self.outages if outage.end > now.wall - 7 * DAY][-500:]
        self.now = now

    def awake_since(self, moment: float, but_for: Iterable[Span] = ()) -> float:
        sleeps = ((each.start, each.end) for each in self.outages if each.what in (ASLEEP, STOPPED))
        return self.now.wall - moment - covered([*sleeps, *but_for], moment, self.now.wall)

    def judge(self, findings: Iterable[Finding]) -> None:
        """An alert that is already active stays so, with its `since`, across a restart too."""
        active, first_seen, self.next_due = {}, {}, math.inf
        unreadable: set[str] = set()
        for finding in findings:
            alert = finding.alert
            if known := self.active.get(alert.id):
                active[alert.id] = replace(alert, since=known.since)
                continue
            first_seen[alert.id] = self._first_seen.get(alert.id, self.now.awake)
            lasted = min(self.now.awake - first_seen[alert.id], max(0, self.now.wall - finding.edited))
            if (left := self.delays[finding.delay] - lasted) <= 0:
                active[alert.id] = alert
            else:
                self.next_due = min(self.next_due, left)
                unreadable |= {alert.path} if alert.kind is Kind.INVALID and alert.path else set()
        # A header that is broken for a moment, as while typing, does not make its card's trouble new.
        active = {key: each for key, each in self.active.items() if each.path in unreadable} | active
        self.active, self._first_seen = active, first_seen
