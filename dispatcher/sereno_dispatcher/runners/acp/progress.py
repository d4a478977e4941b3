"""Whether an agent gets anywhere. One that is refused by its model may retry for an hour, and hardly say so."""

import time

from sereno.home.runs import RunnerFault
from sereno.text.message import Text


class Failure(Exception):
    def __init__(self, text: Text, fault: RunnerFault | None = None) -> None:
        self.text, self.fault = text, fault


class Progress:
    def __init__(self) -> None:
        self.made = time.monotonic()  # when the model last wrote, thought or called a tool
        self.complaint: Failure | None = None  # of a quota, a login or an outage, since then
        self.complaining_since = 0.0

    def make(self) -> None:
        self.made, self.complaint = time.monotonic(), None

    def complain(self, words: str, fault: RunnerFault) -> None:
        """An outage is the vaguest cause, so it replaces no other."""
        if self.complaint is None:
            self.complaining_since = time.monotonic()
        if self.complaint is None or fault is not RunnerFault.OUTAGE:
            self.complaint = Failure(words, fault)
