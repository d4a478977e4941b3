"""What an undo was about to do to each file, written just before it does it. A merge must not be made twice.

The store is told how the changes went only now and then, since each commit waits for the disk.
"""

import os
import re
from collections.abc import Container
from contextlib import suppress

from sereno.changes.change import Change
from sereno.home.folder import Home

_FILE = "undo/intents"


class Intents:
    """Only for the store's holder."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._earlier: dict[str, str] = {}  # of an undo that was killed
        with suppress(FileNotFoundError), open(home.path(_FILE), errors="replace") as file:
            self._earlier = dict(re.findall(r"(?m)^(\d+ \S+ \w+) (\w+)$", file.read()))

    def note(self, change: Change, action: str, mark: str) -> None:
        """`mark` is one word, by which it can be told later whether the action was taken."""
        self.home.make(os.path.dirname(_FILE))
        with open(self.home.path(_FILE), "a") as file:
            file.write(f"\n{_key(change, action)} {mark}")

    def noted(self, change: Change, action: str) -> str | None:
        """None unless an undo that was killed had come to this action."""
        return self._earlier.get(_key(change, action))

    def forget(self, settled: Container[int]) -> None:
        """Drop the intents whose outcome the store now has. Another card's undo may still be unfinished."""
        kept = [f"{key} {mark}" for key, mark in self._earlier.items() if _step_of(key) not in settled]
        if kept:
            self.home.write(_FILE, "\n".join(kept).encode())
        else:
            self.home.delete(_FILE)


def _step_of(key: str) -> int:
    return int(key.split()[0])


def _key(change: Change, action: str) -> str:
    step = change.claims[0].step
    return f"{step.id} {step.at} {action}"
