"""Sends one message through apprise and exits, so that the idle notifier carries none of its 46 MB.

The destination comes on standard input, since a command line is public. What it prints never holds one.
"""

import json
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
from sereno.home.folder import Home
from sereno_notifier.push.endpoints import Endpoint, Ntfy, Telegram
from sereno_notifier.push.failure import Cause, Failure
from sereno_notifier.push.http_failure import failure_of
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


def endpoint_of(url: str) -> Endpoint | None:
    plugin: Any = apprise.Apprise.instantiate(url)
    service = type(plugin).__name__
    if service == "NotifyNtfy" and plugin.topics:
        own = f"{'https' if plugin.secure else 'http'}://{plugin.host}{f':{plugin.port}' if plugin.port else ''}"
        login = {"Authorization": f"Bearer {plugin.token}"} if plugin.auth == "token" else {}
        if not login and plugin.request_auth:
            signed = requests.Request("GET", "http://ntfy", auth=plugin.request_auth).prepare()
            login = {"Authorization": signed.headers["Authorization"]}
        server = plugin.cloud_notify_url if plugin.mode == "cloud" else own
        return Ntfy(server, tuple(sorted(map(str, plugin.topics))), login, plugin.verify_certificate)
    if service == "NotifyTelegram":
        chats = tuple(chat for chat, _ in plugin.targets if isinstance(chat, int) and chat > 0)
        return Telegram(f"{plugin.notify_url}{plugin.bot_token}", chats, plugin.verify_certificate) if chats else None
    return None


def addressed(url: str, service: str, message: Push) -> str:
    """The URL for this one message. Whatever the owner's URL already sets is kept."""
    wanted = {"overflow": "truncate"}
    if service in _PUSH:
        link, priority, levels = _PUSH[service]
        wanted |= {priority: levels[list(Urgency).index(message.urgency)], link: _tap(service, message)}
        wanted |= {} if service == "NotifyPushover" else {"image": "no"}
    if service == "NotifyTelegram" and message.urgency is Urgency.QUIET:
        wanted["silent"] = "yes"
    wanted["actions"] = _actions(url, message)
    given = parse_qs(url.partition("?")[2])
    added = urlencode({name: value for name, value in wanted.items() if value and name not in given}, quote_via=quote)
    return f"{url}{'&' if '?' in url else '?'}{added}" if added else url


def _actions(url: str, message: Push) -> str:
    """ntfy's buttons, which hold no login. Its server would read "=?" in a label as the start of an encoded word."""
    if not message.buttons or not isinstance(endpoint := endpoint_of(url), Ntfy):
        return ""
    actions = [
        {"action": "http", "label": button.label, "url": endpoint.address, "body": button.token, "clear": True}
        for button in message.buttons
    ]
    return json.dumps(actions).replace("=?", "=\\u003f")


def _tap(service: str, message: Push) -> str:
    """What a tap opens: the note or the page; or, if a note's link is too long, the vault."""
    longest = _LONGEST_PUSHOVER_LINK if service == "NotifyPushover" else _LONGEST_LINK
    vault = message.link.partition("&")[0] if message.link.startswith("obsidian:") else ""
    return next((link for link in (message.link, vault) if len(link) <= longest), "")


def _body(url: str, plugin: apprise.NotifyBase, message: Push) -> str:
    """As much as the service takes, measured as it will be sent: apprise cuts only after it has made text into HTML."""
    service, formats = type(plugin).__name__, plugin.notify_format
    markup = formats[0] if isinstance(formats, tuple) else formats

    def size(text: str) -> int:
        if service == "NotifyBark":  # whose server writes JSON, with these as six bytes each
            return len(msgspec.json.encode(text)) + 5 * sum(map(text.count, "<>&"))
        return len(convert_between(apprise.NotifyFormat.TEXT, markup, text).encode())  # type: ignore[no-untyped-call]

    beside = size(message.title) + _MARGIN + (size(_tap(service, message)) + _MARGIN if service == "NotifyBark" else 0)
    beside += len(_actions(url, message) + _tap(service, message)) if message.buttons else 0  # Firebase counts them too
    shows_links = service not in _PUSH and (service != "NotifyTelegram" or message.link.startswith("http"))
    return message.body(max(min(MAX_BYTES, plugin.body_maxlen) - beside, 60), size, links=shows_links)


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
            body=_body(url, plugin, message),
            title=message.title,
            notify_type=apprise.NotifyType(_TYPES[message.urgency]),
            body_format=apprise.NotifyFormat.TEXT,
        )
    return None if sent else failure_of(last_request.outcome, str(plugin.service_name))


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
    elif "--endpoints" in sys.argv:
        urls = msgspec.json.decode(sys.stdin.buffer.read(), type=list[str])
        sys.stdout.buffer.write(msgspec.json.encode(list(map(endpoint_of, urls))))
    else:
        parcel = msgspec.json.decode(sys.stdin.buffer.read(), type=Parcel)
        sys.stdout.buffer.write(msgspec.json.encode(deliver(parcel)))
