"""Tells an outside monitor that all is well, so that it can notice a machine that says nothing."""

import math
import threading
from http.client import HTTPException
from logging import Logger
from urllib.request import urlopen

from sereno.errors import cause_of


class Ping:
    def __init__(self, url: str, every: float, log: Logger) -> None:
        self.url, self.every, self.log = url, every, log
        self._last = -math.inf
        self._failing = False
        self._thread: threading.Thread | None = None

    def send(self, awake: float) -> None:
        busy = self._thread is not None and self._thread.is_alive()
        if self.url and not busy and awake - self._last >= 0.9 * self.every:
            self._last = awake
            self._thread = threading.Thread(target=self._fetch, daemon=True)
            self._thread.start()

    def _fetch(self) -> None:
        try:
            urlopen(self.url, timeout=10).close()
            self._failing = False
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", type(error).__name__)
            if not self._failing:
                self.log.warning(
                    f"the outside ping failed: {cause_of(reason) if isinstance(reason, OSError) else reason}"
                )
            self._failing = True
