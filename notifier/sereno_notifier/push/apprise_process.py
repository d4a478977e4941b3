"""Sends one message through apprise and exits, so that the idle notifier carries none of its 46 MB.

The destination comes on standard input, since a command line is public. What it prints never holds one.
"""

import logging
import os
import sys
from urllib.parse import parse_qs, quote, urlencode

import apprise
import msgspec

from sereno.config.load import load_config
from sereno.home.folder import Home
from sereno_notifier.push.message import Push, Urgency
from sereno_notifier.push.send import UNKNOWN_URL, Parcel

MAX_BYTES = 3800  # ntfy takes 4,096, and nobody reads more on a phone

# By plugin: the parameter for a link, the one for priority, and its values from quiet to urgent.
_PUSH = {
    "NotifyNtfy": ("click", "priority", ("low", "default", "high", "max")),
    "NotifyPushover": ("url", "priority", ("moderate", "normal", "normal", "high")),
    "NotifyBark": ("click", "level", ("passive", "active", "active", "timeSensitive")),
}
_TYPES = dict(zip(Urgency, ("success", "info", "warning", "failure"), strict=True))


def addressed(url: str, service: str, message: Push) -> str:
    """The URL for this one message. Whatever the owner's URL already sets is kept."""
    wanted = {"overflow": "truncate"}
    if service in _PUSH:
        link, priority, levels = _PUSH[service]
        wanted |= {priority: levels[list(Urgency).index(message.urgency)], link: message.link}
        wanted |= {} if service == "NotifyPushover" else {"image": "no"}
    given = parse_qs(url.partition("?")[2])
    added = urlencode({name: value for name, value in wanted.items() if value and name not in given}, quote_via=quote)
    return f"{url}{'&' if '?' in url else '?'}{added}" if added else url


def deliver(parcel: Parcel) -> str:
    """Returns why it failed, or nothing."""
    url, message = parcel.url, parcel.message
    plugin = apprise.Apprise.instantiate(url)
    sender = apprise.Apprise()
    if plugin is None or not sender.add(addressed(url, type(plugin).__name__, message)):
        return UNKNOWN_URL
    if os.getppid() != parcel.sender:  # nobody would record this delivery, so it would be made twice
        return "its sender has died"
    limit = min(MAX_BYTES, plugin.body_maxlen - len(message.title) - 4)
    sent = sender.notify(
        body=message.body(limit),
        title=message.title,
        notify_type=apprise.NotifyType(_TYPES[message.urgency]),
        body_format=apprise.NotifyFormat.TEXT,
    )
    return "" if sent else f"{plugin.service_name} refused it or could not be reached"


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
        print(deliver(parcel), end="")
