"""Alerts about something that happened once. Each is a file, which goes when every destination has been told."""

import time

from sereno.home.alerts import Alert
from sereno.home.folder import Home
from sereno.text.times import DAY

KEPT_FOR = 7 * DAY  # news waits that long for a machine that sleeps, or a destination that is down


def post(home: Home, alert: Alert) -> None:
    home.save(f"notices/{alert.id}.json", alert, durable=True)
    home.ring("watchdog")


def posted(home: Home) -> list[Alert]:
    found = (home.load(f"notices/{name}", Alert) for name in home.names("notices") if name.endswith(".json"))
    alerts = list(filter(None, found))
    for alert in alerts:
        if time.time() - alert.since > KEPT_FOR:
            withdraw(home, alert)
    return alerts


def withdraw(home: Home, alert: Alert) -> None:
    if home.has(name := f"notices/{alert.id}.json"):
        home.delete(name)
        home.ring("watchdog")
