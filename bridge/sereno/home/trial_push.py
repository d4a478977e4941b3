"""Has the running notifier send a test, since it may be refused what a terminal is allowed."""

import time

from sereno.home import heartbeats
from sereno.home.folder import Home
from sereno.system import disk

FILE = "test-push.json"  # holds when it was asked for, and goes once every destination has had it
_TIMEOUT = 45.0


def through_service(home: Home) -> str:
    """Returns why it failed, or nothing. The notifier goes on trying."""
    asked = time.time()
    home.save(FILE, asked)
    home.ring("notifier")
    for _ in disk.polling(_TIMEOUT, 0.1):
        beat = heartbeats.read(home, "notifier")
        if not home.has(FILE):
            return ""
        if beat and beat.warning and beat.good and beat.good.wall > asked:
            return beat.warning
    return "the notifier has not answered. See `sereno status`"
