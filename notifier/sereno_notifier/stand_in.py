"""Sends the alerts while the notifier is cold. The watchdog starts it, and ends it by closing its standard input."""

import select
import sys

from sereno import config as configuration
from sereno.home import Home
from sereno.service import Post
from sereno.times import Now
from sereno_notifier.notifier import Notifier


def stand_in(home: Home) -> None:
    post = Post("stand-in", home, configuration.load(home, or_last_good=True))
    notifier, wait = Notifier(post), 0.0
    while not select.select([sys.stdin], [], [], wait)[0]:
        try:
            home.write("beats/stand-in", b"")
            post.home_error = ""
        except OSError as error:
            post.home_error = error.strerror or str(error)
        wait = max(0, min(0.5, notifier.deliver([], Now.read(), sweep=False)))
    notifier.close()


if __name__ == "__main__":
    stand_in(Home.find())
