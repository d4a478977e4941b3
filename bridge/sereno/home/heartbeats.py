"""Heartbeats on disk, where they can be read with the broker dead. Only a good pass makes one warm."""

from msgspec import Struct

from sereno.home.alerts import Alert, Kind
from sereno.home.folder import Home
from sereno.system.machine import boot_id
from sereno.text import times
from sereno.text.catalogue import pushes, troubles
from sereno.text.message import Text, worded
from sereno.text.times import Now
from sereno.text.vocabulary import Language

HOME_ALERT = "vault-home"


class Beat(Struct, frozen=True):
    pid: int
    boot: str
    good: Now | None  # the last good pass
    turned: float  # awake time of the last pass, good or not: a frozen service stops turning
    error: str = ""  # why the last pass failed
    warning: str = ""  # what is wrong although it passed
    cut_off: bool = False  # no destination takes the notifier's alerts

    def awake_at(self) -> float:
        """The last good pass in awake time, which means nothing across a reboot."""
        return self.good.awake if self.good and self.boot == boot_id() else float("-inf")


def read(home: Home, service: str) -> Beat | None:
    return home.load(f"beats/{service}.json", Beat)


def write(home: Home, service: str, beat: Beat) -> None:
    home.save(f"beats/{service}.json", beat)


def is_warm(home: Home, service: str, limit: float, now: Now) -> bool:
    beat = read(home, service)
    return beat is not None and now.awake - beat.awake_at() < limit


def time_left(last_good: float, watched_since: float, limit: float, now: float, *, alerted: bool) -> float:
    """Seconds of awake time until a heartbeat is cold.

    A watcher that has just started gives it a full allowance, but that clears no alert that no beat has answered.
    """
    return (last_good if alerted else max(last_good, watched_since)) + limit - now


def cold_alert(home: Home, service: str, language: Language, now: Now, cause: Text = "") -> Alert:
    beat = read(home, service)
    if beat and beat.error and not cause:
        cause = pushes.FAILING(error=beat.error)
    why = worded(cause or (pushes.FROZEN if home.holder(service) else pushes.NOT_RUNNING), language).rstrip(".")
    last = beat.good if beat else None
    message = pushes.COLD_SINCE(time=times.minute(last.wall), cause=why) if last else pushes.NEVER_WARM(cause=why)
    return Alert(alert_id(service), Kind.HEARTBEAT, service, message.worded(language), now.wall)


def unwritable_alert(home: Home, cause: Text, language: Language, now: Now) -> Alert:
    message = troubles.HOME_UNWRITABLE(path=home.root, cause=cause).worded(language)
    return Alert(HOME_ALERT, Kind.VAULT, pushes.THE_HOME.worded(language), message, now.wall)


def alert_id(service: str) -> str:
    return f"heartbeat-{service}"
