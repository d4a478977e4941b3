"""Sends the alerts while the notifier is cold. The watchdog starts it, and ends it by closing its standard input."""

import select
import sys

from sereno.config.load import load_config
from sereno.errors import cause_of
from sereno.home.folder import Home
from sereno.service.loop import ServiceContext
from sereno.text.times import Now
from sereno_notifier.service import Notifier


def cover_for_notifier(home: Home) -> None:
    context = ServiceContext("fallback", home, load_config(home, or_last_good=True))
    notifier, wait = Notifier(context), 0.0
    while not select.select([sys.stdin], [], [], wait)[0]:
        try:
            home.require_writable("fallback")
            context.home_error = ""
        except OSError as error:
            context.home_error = cause_of(error)
        wait = max(0, min(0.5, notifier.deliver([], Now.read(), sweep=False)))
    notifier.close()


if __name__ == "__main__":
    cover_for_notifier(Home.find())
