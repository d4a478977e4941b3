"""One message for a lock screen, and how it shrinks to what a service takes."""

from bisect import bisect_right
from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct

from sereno.text.escape import clipped


class Urgency(StrEnum):
    QUIET = "quiet"
    NEWS = "news"
    TROUBLE = "trouble"
    URGENT = "urgent"


class Entry(Struct, frozen=True):
    name: str  # with its state and age; empty if the message's title is that
    text: str
    link: str = ""

    def line(self, width: int) -> str:
        return ": ".join(filter(None, (self.name, clipped(self.text, width))))


class Button(Struct, frozen=True):
    label: str
    token: str


class Push(Struct, frozen=True):
    title: str
    entries: list[Entry]
    urgency: Urgency = Urgency.NEWS
    advice: str = ""
    more: str = "+{}"
    options: tuple[str, ...] = ()  # listed by number
    buttons: tuple[Button, ...] = ()

    @property
    def link(self) -> str:
        return next((entry.link for entry in self.entries if entry.link), "")

    def body(
        self, limit: int, size: Callable[[str], int] = lambda text: len(text.encode()), *, links: bool = True
    ) -> str:
        """Within `limit`. Links go first, then reasons, then the last names, which are counted."""
        widest = 400 if self.entries[1:] else 1000
        for width, with_links in ((widest, links), (widest, False), (200, False), (60, False)):
            lines = [f"{entry.line(width)}\n{entry.link if with_links else ''}".strip() for entry in self.entries]
            lines += [f"{number}. {clipped(option, width)}" for number, option in enumerate(self.options, 1)]
            if size(text := "\n".join([*lines, self.advice]).strip()) <= limit:
                return text
        first, *others = self.entries
        lead = first.line(widest)
        room = limit - (size("\n" + self.more.format(len(others))) if others else 0)
        share = min(room, max(room // 2, size(first.name))) if others else room
        lead = lead[: bisect_right(range(1, len(lead) + 1), share, key=lambda length: size(lead[:length]))]

        def naming(count: int) -> str:
            more = [self.more.format(len(others) - count)] if count < len(others) else []
            return "\n".join([lead, *(entry.name for entry in others[:count]), *more])

        return naming(bisect_right(range(1, len(others) + 1), limit, key=lambda count: size(naming(count))))

    def plainer(self, board: str, advice: str) -> tuple[Push, Push]:
        """For a destination that has refused this: only the names; and then nothing that came from a card."""
        names = [Entry(clipped(entry.name or self.title, 60), "…") for entry in self.entries[:5]]
        names += [Entry("…", self.more.format(len(self.entries) - 5))] * (len(self.entries) > 5)
        title = f"Sereno {board}"
        return Push(title, names, self.urgency, advice), Push(title, [Entry("", advice)], self.urgency)
