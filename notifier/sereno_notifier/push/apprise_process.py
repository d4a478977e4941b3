"""Sends one message through apprise and exits, so that the idle notifier carries none of its 46 MB.

The destination comes on standard input, since a command line is public. What it prints never holds one.
"""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, quote, urlencode

import apprise
import msgspec
import requests
from apprise.conversion import convert_between

from sereno.config.load import load_config
from sereno.errors import cause_of
from sereno.home.folder import Home
from sereno_notifier.push.failure import Cause, Failure
from sereno_notifier.push.message import Push, Urgency
from sereno_notifier.push.send import UNKNOWN_URL, Parcel

MAX_BYTES = 3800  # ntfy takes 4,096, and nobody reads more on a phone
_MARGIN = 24  # for what a service puts around a title or a link
_LONGEST_LINK, _LONGEST_PUSHOVER_LINK = 1200, 512

# By plugin: the parameter for a link, the one for priority, and its values from quiet to urgent.
_PUSH = {
    "NotifyNtfy": ("click", "priority", ("low", "default", "high", "max")),
    "NotifyPushover": ("url", "priority", ("moderate", "normal", "normal", "high")),
    "NotifyBark": ("click", "level", ("passive", "active", "active", "timeSensitive")),
}
_TYPES = dict(zip(Urgency, ("success", "info", "warning", "failure"), strict=True))


class _LastRequest:
    """apprise says only that a delivery failed. This hears what the server answered, or why it did not."""

    def __init__(self) -> None:
        self.outcome: requests.Response | Exception | None = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        send = requests.Session.send

        def noting(session: requests.Session, request: requests.PreparedRequest, **options: Any) -> requests.Response:
            try:
                self.outcome = response = send(session, request, **options)
            except Exception as error:
                self.outcome = error
                raise
            return response

        requests.Session.send = noting  # type: ignore[assignment,method-assign]
        try:
            yield
        finally:
            requests.Session.send = send  # type: ignore[method-assign]

    def failure(self, service: str) -> Failure:
        outcome = self.outcome
        if isinstance(outcome, requests.ConnectionError | requests.Timeout):
            return Failure(Cause.UNREACHABLE, f"{service} cannot be reached ({_root_cause(outcome)})")
        if not isinstance(outcome, requests.Response) or outcome.ok:
            return Failure(Cause.OTHER, f"{service} did not take it")
        status, asked = outcome.status_code, outcome.headers.get("Retry-After", "")
        if status in (401, 403, 407):
            return Failure(Cause.LOGIN, f"{service} refused the password or the token (HTTP {status})")
        if status == 429:
            wait = float(asked) if asked.isdecimal() else 0.0
            return Failure(Cause.TOO_MANY, f"{service} is getting too many messages (HTTP 429), so Sereno waits", wait)
        if status < 500:
            return Failure(Cause.REFUSED, f"{service} refused the message or its address (HTTP {status})")
        return Failure(Cause.OTHER, f"{service} has an error of its own (HTTP {status})")


def _root_cause(error: BaseException) -> str:
    """The system's own error. Those that wrap it name the URL."""
    if isinstance(error, requests.Timeout):
        return "it does not answer"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(cause_of(error)) if isinstance(error, OSError) and error.strerror else type(error).__name__


def addressed(url: str, service: str, message: Push) -> str:
    """The URL for this one message. Whatever the owner's URL already sets is kept."""
    wanted = {"overflow": "truncate"}
    if service in _PUSH:
        link, priority, levels = _PUSH[service]
        wanted |= {priority: levels[list(Urgency).index(message.urgency)], link: _tap(service, message)}
        wanted |= {} if service == "NotifyPushover" else {"image": "no"}
    given = parse_qs(url.partition("?")[2])
    added = urlencode({name: value for name, value in wanted.items() if value and name not in given}, quote_via=quote)
    return f"{url}{'&' if '?' in url else '?'}{added}" if added else url


def _tap(service: str, message: Push) -> str:
    """What a tap opens: the card; or, if its link is too long, the vault."""
    longest = _LONGEST_PUSHOVER_LINK if service == "NotifyPushover" else _LONGEST_LINK
    return next((link for link in (message.link, message.link.partition("&")[0]) if len(link) <= longest), "")


def _body(plugin: apprise.NotifyBase, message: Push) -> str:
    """As much as the service takes, measured as it will be sent: apprise cuts only after it has made text into HTML."""
    service, formats = type(plugin).__name__, plugin.notify_format
    markup = formats[0] if isinstance(formats, tuple) else formats

    def size(text: str) -> int:
        if service == "NotifyBark":  # whose server writes JSON, with these as six bytes each
            return len(msgspec.json.encode(text)) + 5 * sum(map(text.count, "<>&"))
        return len(convert_between(apprise.NotifyFormat.TEXT, markup, text).encode())  # type: ignore[no-untyped-call]

    beside = size(message.title) + _MARGIN + (size(_tap(service, message)) + _MARGIN if service == "NotifyBark" else 0)
    return message.body(max(min(MAX_BYTES, plugin.body_maxlen) - beside, 60), size)


def deliver(parcel: Parcel) -> Failure | None:
    url, message = parcel.url, parcel.message
    plugin, sender, last_request = apprise.Apprise.instantiate(url), apprise.Apprise(), _LastRequest()
    if plugin is None or not sender.add(addressed(url, type(plugin).__name__, message)):
        return Failure(Cause.UNKNOWN_URL, UNKNOWN_URL)
    if not message.entries:  # only the URL was to be checked
        return None
    if os.getppid() != parcel.sender:  # nobody would record this delivery, so it would be made twice
        return Failure(Cause.OTHER, "its sender has died")
    with last_request.listening():
        sent = sender.notify(
            body=_body(plugin, message),
            title=message.title,
            notify_type=apprise.NotifyType(_TYPES[message.urgency]),
            body_format=apprise.NotifyFormat.TEXT,
        )
    return None if sent else last_request.failure(str(plugin.service_name))


def _check() -> str:
    home = Home.find()
    for number, url in enumerate(load_config(home).notifier.urls, 1):
        if apprise.Apprise.instantiate(url) is None:
            return (
                f"{home.config_file}: entry {number} of `notifier.urls`: {UNKNOWN_URL}. Mend it, or use `sereno phone`."
            )
    return ""


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)  # apprise logs topics and tokens
    if "--check" in sys.argv:
        print(_check(), end="")
    else:
        parcel = msgspec.json.decode(sys.stdin.buffer.read(), type=Parcel)
        sys.stdout.buffer.write(msgspec.json.encode(deliver(parcel)))
