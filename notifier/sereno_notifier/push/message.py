"""One message for a lock screen: each card once, with its age, its reason and its link."""

from collections import Counter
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

    def body(self, limit: int) -> str:
        """Within `limit` bytes. Links go first, then reasons, then the last names."""
        for lines in (
            [f"{entry.name}: {entry.text}\n{entry.link}".strip() for entry in self.entries],
            [f"{entry.name}: {entry.text}" for entry in self.entries],
            [f"{entry.name}: {clipped(entry.text, 60)}" for entry in self.entries],
        ):
            if len((text := "\n".join([*lines, self.advice]).strip()).encode()) <= limit:
                return text
        first, *others = self.entries
        lines = [f"{first.name}: {first.text}".encode()[: max(limit // 2, limit - 60)].decode(errors="ignore")]
        room = limit - len(lines[0].encode()) - len(self.more.encode()) - 8
        for entry in others:
            if (room := room - len(entry.name.encode()) - 1) < 0:
                return "\n".join([*lines, self.more.format(len(self.entries) - len(lines))])
            lines.append(entry.name)
        return "\n".join(lines)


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
