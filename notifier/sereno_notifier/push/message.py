"""One message for a lock screen: each card once, with its age, its reason and its link."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct

from sereno.home.alerts import NEWS, URGENT, Alert, Kind
from sereno.text import times
from sereno.text.catalogue import pushes
from sereno.text.escape import clipped, one_line
from sereno.text.vocabulary import Language


class Urgency(StrEnum):
    QUIET = "quiet"
    NEWS = "news"
    TROUBLE = "trouble"
    URGENT = "urgent"


class Entry(Struct, frozen=True):
    name: str  # with its state and age
    text: str
    link: str = ""


class Push(Struct, frozen=True):
    title: str
    entries: list[Entry]
    urgency: Urgency = Urgency.NEWS
    advice: str = ""
    more: str = "+{}"

    @property
    def link(self) -> str:
        return next((entry.link for entry in self.entries if entry.link), "")

    def body(self, limit: int, size: Callable[[str], int] = lambda text: len(text.encode())) -> str:
        """Within `limit`. Links go first, then reasons, then the last names, which are counted."""
        for lines in (
            [f"{entry.name}: {entry.text}\n{entry.link}".strip() for entry in self.entries],
            [f"{entry.name}: {entry.text}" for entry in self.entries],
            [f"{entry.name}: {clipped(entry.text, 60)}" for entry in self.entries],
        ):
            if size(text := "\n".join([*lines, self.advice]).strip()) <= limit:
                return text
        first, *others = self.entries
        lead = f"{first.name}: {first.text}"
        room = limit - (size("\n" + self.more.format(len(others))) if others else 0)
        share = min(room, max(room // 2, size(first.name))) if others else room
        lead = lead[: bisect_right(range(1, len(lead) + 1), share, key=lambda length: size(lead[:length]))]

        def naming(count: int) -> str:
            more = [self.more.format(len(others) - count)] if count < len(others) else []
            return "\n".join([lead, *(entry.name for entry in others[:count]), *more])

        return naming(bisect_right(range(1, len(others) + 1), limit, key=lambda count: size(naming(count))))

    def plainer(self, board: str, advice: str) -> tuple["Push", "Push"]:
        """For a destination that has refused this: only the names; and then nothing that came from a card."""
        names = [Entry(clipped(entry.name, 60), "…") for entry in self.entries[:5]]
        names += [Entry("…", self.more.format(len(self.entries) - 5))] * (len(self.entries) > 5)
        bare = Push(f"Sereno {board}", [Entry(self.title, advice)], self.urgency)
        return Push(bare.title, names, self.urgency, advice), bare


def compose(alerts: list[Alert], board: str, language: Language, now: float) -> Push:
    order = list(Kind)
    subjects: dict[str, list[Alert]] = {}
    for alert in sorted(alerts, key=lambda each: (order.index(each.kind), each.aged_from or now, each.title)):
        subjects.setdefault(alert.path or alert.id, []).append(alert)
    kinds = Counter(about[0].kind for about in subjects.values())
    tally = ", ".join(f"{kind.spelled(language)}{f' ({count})' * (count > 1)}" for kind, count in kinds.items())
    return Push(
        f"Sereno {board}: {tally}",
        [_entry(about, language, now) for about in subjects.values()],
        _urgency(set(kinds)),
        pushes.HOW_TO_ANSWER.worded(language) if Kind.BLOCKED in kinds or Kind.EXHAUSTED in kinds else "",
        pushes.AND_MORE(count="{}").worded(language),
    )


def _entry(about: list[Alert], language: Language, now: float) -> Entry:
    alert = about[0]
    state = [] if alert.kind in NEWS else [alert.kind.spelled(language)]
    state += [times.span(now - alert.aged_from)] if alert.aged_from else []
    name = one_line(alert.title) + (f" ({', '.join(state)})" if state else "")
    texts = (each.cause for each in about)
    return Entry(name, clipped(one_line(" · ".join(texts)), 400), alert.link)


def _urgency(kinds: set[Kind]) -> Urgency:
    if kinds & set(URGENT):
        return Urgency.URGENT
    if kinds - set(NEWS):
        return Urgency.TROUBLE
    return Urgency.QUIET if kinds == {Kind.CLEARED} else Urgency.NEWS
