"""What each destination is owed. It is derived from what is active and what was delivered, so nothing is queued."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from sereno.config.load import quiet_hours
from sereno.config.schema import Notifier
from sereno.home.alerts import INTERRUPTIONS, NEWS, URGENT, Alert, Kind
from sereno.home.notices import KEPT_FOR
from sereno.text.catalogue import pushes
from sereno.text.escape import short_hash
from sereno.text.times import DAY, HOUR
from sereno.text.vocabulary import Language
from sereno_notifier.push.compose import MAX_ALONE


class Told(Struct, frozen=True, array_like=True):
    at: float
    kind: Kind
    title: str
    offered: bool = False  # it has gone by itself, to be answered where it arrived


class Delivered(Struct, frozen=True):
    """One destination's record of deliveries, written after each succeeds."""

    began: float
    told: dict[str, Told] = {}
    sent: tuple[float, ...] = ()  # within the hour

    @staticmethod
    def file(url: str) -> str:
        return f"outbox/{short_hash(url)}.json"


def key(alert: Alert) -> str:
    """The same trouble, cleared and raised again, is news again."""
    return alert.id if alert.kind is Kind.CLEARED else f"{alert.id}@{alert.since:.3f}"


def owed(
    record: Delivered,
    active: list[Alert],
    limits: Notifier,
    language: Language,
    now: float,
    deaf_until: float | None = None,
) -> list[Alert]:
    """What should be sent now. `deaf_until` is given where replies are heard: any from before then may be lost."""
    louder = {alert.path for alert in active if alert.kind not in (Kind.STALE, *NEWS)}
    fresh, waited = [], []
    for alert in active:
        told = record.told.get(key(alert))
        if (alert.kind is Kind.STALE and alert.path in louder) or (
            alert.kind in NEWS and alert.kind is not Kind.TEST and alert.since < record.began - 60
        ):
            continue
        if told is None:
            fresh.append(alert)
        elif not alert.once:
            waited.append((now - told.at, alert))
    if any(wait >= limits.remind_every for wait, _ in waited):  # those that are nearly due go with it
        fresh += [alert for wait, alert in waited if wait >= limits.remind_every / 2]
    fresh += _all_clear(record, active, language, now)
    is_quiet, is_capped = (
        _is_quiet(limits.quiet_hours, now),
        sum(now - at < HOUR for at in record.sent) >= limits.max_per_hour,
    )
    due = [alert for alert in fresh if alert.kind in (*URGENT, Kind.TEST, Kind.RECEIPT) or not (is_quiet or is_capped)]
    if deaf_until is None or is_quiet:
        return due
    since = deaf_until if deaf_until <= now else 0  # or the clock has been put back
    return due + [alert for alert in _to_offer(record, active, since) if alert not in due]


def next_reminder(record: Delivered, limits: Notifier, now: float) -> float:
    moments = (told.at + limits.remind_every for told in record.told.values())
    return min((moment for moment in moments if moment > now), default=float("inf"))


def delivered(
    record: Delivered, message: list[Alert], active: list[Alert], now: float, *, offered: bool = False
) -> Delivered:
    told = record.told | {key(alert): Told(now, alert.kind, alert.title, offered) for alert in message}
    current = set(map(key, active))
    renewed = {alert.id for alert in message}
    kept = {
        name: each
        for name, each in told.items()
        if name in current
        or (each.kind in (*NEWS, Kind.REMOVED) and each.kind is not Kind.CLEARED and now - each.at < KEPT_FOR + DAY)
        or (each.kind in INTERRUPTIONS and name.partition("@")[0] not in renewed)
    }
    # What the owner's own answers bring on must not use up the hour's messages.
    before = record.told.get(key(message[0]))
    counted = () if message[0].kind is Kind.RECEIPT or (offered and before and not before.offered) else (now,)
    return Delivered(record.began, kept, (*(at for at in record.sent if now - at < HOUR), *counted))


def _to_offer(record: Delivered, active: list[Alert], deaf_until: float) -> list[Alert]:
    """The questions whose answers may have been lost; and, as others are answered, those that went in a crowd."""
    asked = [(alert, told) for alert in active if alert.question and (told := record.told.get(key(alert)))]
    room = MAX_ALONE - sum(told.offered for _, told in asked)
    waiting = [alert for alert, told in asked if not told.offered and not alert.once]
    return [alert for alert, told in asked if told.offered and told.at < deaf_until] + waiting[: max(room, 0)]


def _all_clear(record: Delivered, active: list[Alert], language: Language, now: float) -> Iterator[Alert]:
    troubled = {alert.id for alert in active}
    for name, told in record.told.items():
        if told.kind in INTERRUPTIONS and name.partition("@")[0] not in troubled:
            yield Alert(name, Kind.CLEARED, told.title, pushes.WORKING_AGAIN.worded(language), now)


def _is_quiet(hours: str, now: float) -> bool:
    if not hours:
        return False
    (start, end), clock = quiet_hours(hours), tuple(datetime.fromtimestamp(now).timetuple()[3:6])
    return start <= clock < end if start <= end else not end <= clock < start
