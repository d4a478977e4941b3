"""Keeps the home to 30 days of logs and runs."""

import os
import shutil
from contextlib import suppress

from sereno.home.folder import Home
from sereno.text.times import DAY

KEPT_FOR = 30 * DAY


def prune(home: Home, now: float) -> None:
    def is_old(name: str) -> bool:
        return now - os.stat(home.path(name)).st_mtime > KEPT_FOR

    for name in home.names("logs"):
        with suppress(OSError):
            if is_old(f"logs/{name}"):
                home.delete(f"logs/{name}")
    live = set(home.names("live"))
    for card in home.names("runs"):
        with suppress(OSError):
            names = home.names(f"runs/{card}")
            old = [run for run in names if run not in live and is_old(f"runs/{card}/{run}")]
            for run in old:
                shutil.rmtree(home.path(f"runs/{card}/{run}"))
            if old == names:
                os.rmdir(home.path(f"runs/{card}"))
