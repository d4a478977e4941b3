"""The open cards in sentences, for the live view and the report alike. Each card is named in one place only."""

from collections.abc import Sequence

from msgspec import Struct

from sereno.board.card import Card
from sereno.board.phases import Phase
from sereno.home.alerts import ActiveAlerts, Alert, Kind
from sereno.home.questions import APPROVALS, Asks
from sereno.rules.questions import asked_by
from sereno.rules.readiness import in_turn, why_waiting
from sereno.rules.waits import Hold, Wait, for_board_pause
from sereno.text import times
from sereno.text.catalogue import overview as words
from sereno.text.catalogue import waits
from sereno.text.escape import clipped, link, markdown
from sereno.text.message import Message, Text, joined
from sereno.text.vocabulary import Column
from sereno.workspace.state import BoardState

_LONGEST_SENTENCE, _LONGEST_LINE = 600, 2000
_OF_QUESTIONS = {Asks.QUESTION: words.ASKS, Asks.NOTES: words.ASKS, **dict.fromkeys(APPROVALS, words.ASKS_APPROVAL)}
_OF_ALERTS = {Kind.STALE: words.IS_STUCK, Kind.PAUSED: words.IS_PAUSED}


class Need(Struct, frozen=True):
    sentence: Message
    name: str
    cause: Text
    since: float


class Item(Struct, frozen=True):
    """Of a list, with those that stand below it."""

    text: Text
    below: Sequence[Text] = ()


class Overview:
    def __init__(self, state: BoardState) -> None:
        self.state, self.workspace = state, state.workspace
        self.published = ActiveAlerts.load(state.workspace.home) or ActiveAlerts()
        with state.history.database.held_still():
            self.holds = {card.path: why_waiting(card, state) for card in state.index.open}
        self.needs = self._needs()

    def name(self, title: str, path: str) -> str:
        return link(self.state.link_to(title, path))

    def pause_note(self) -> str:
        """By its path, since the vault may have other notes of that name."""
        path = self.state.pause_note.path[:-3]
        return f"[[{path}|{path.rpartition('/')[2]}]]" if link(path) != path else path

    def opening(self, limit: int) -> str:
        """The pause, if there is one, and what needs the owner."""
        hold = for_board_pause(self.state.pause_note, self.state.now)
        paused = words.PAUSED if self.state.pause_note.ticked else words.PAUSED_BY_UNTIL
        pause = self.paragraph(paused(cause=hold.text, note=self.pause_note())) if hold else ""
        lines = [
            joined([self.ended(need.sentence(name=need.name, cause=need.cause)), self._since(need)])
            for need in self.needs.values()
        ]
        if not lines:
            return pause + self.heading(words.NEEDS_YOU) + self.paragraph(words.NOTHING_NEEDS_YOU)
        is_asked = any(need.sentence in (*_OF_QUESTIONS.values(), words.IS_BLOCKED) for need in self.needs.values())
        advice = self.paragraph(words.HOW_TO_ANSWER) if is_asked else ""
        return pause + self.section(words.NEEDS_YOU, lines, limit) + advice

    def running(self) -> list[Text]:
        cards = sorted(self._others(self.state.index.in_column(Column.RUNNING)), key=lambda card: card.claimed or 0)
        return list(map(self._held, cards))

    def waiting(self) -> list[Card]:
        """In their turn."""
        return self._others(in_turn(self.state))

    def wait_of(self, card: Card) -> Text:
        hold = self.holds[card.path]
        return self.ended(words.WAITS(name=self.name(card.title, card.path), cause=hold.text if hold else waits.READY))

    def ended(self, text: Text) -> str:
        """In the board's language, with a full stop unless it has its own ending."""
        sentence = clipped(self.workspace.words(text).strip(), _LONGEST_SENTENCE)
        return sentence if not sentence or sentence.rstrip('”»")').endswith((".", "?", "!", "…")) else sentence + "."

    def heading(self, title: Text) -> str:
        return f"\n## {self.workspace.words(title)}\n"

    def paragraph(self, text: Text) -> str:
        return f"\n{self.line(text)}\n"

    def line(self, text: Text) -> str:
        return markdown(clipped(self.workspace.words(text), _LONGEST_LINE))

    def section(self, title: Text, items: Sequence[Text | Item], limit: int, total: int = 0) -> str:
        """Nothing, if it has no items. Give `total` if they are only the first of so many."""
        left_out = max(total, len(items)) - limit
        shown = [*items[:limit], *([words.AND_MORE(count=left_out)] if left_out > 0 else [])]
        lines = [
            f"{'    ' * depth}- {self.line(text)}\n"
            for item in (each if isinstance(each, Item) else Item(each) for each in shown)
            for depth, text in ((0, item.text), *((1, each) for each in item.below))
        ]
        return f"{self.heading(title)}\n{''.join(lines)}" if lines else ""

    def _others(self, cards: list[Card]) -> list[Card]:
        return [card for card in cards if card.path not in self.needs]

    def _held(self, card: Card) -> Text:
        name, now = self.name(card.title, card.path), self.state.now
        if not card.agent:
            return words.NOBODY_HAS_IT(name=name)
        since = times.near(card.claimed or self.state.ages.since(card), now)
        said = words.LAST_MILESTONE(time=times.near(card.said_at, now), words=card.said) if card.said else ""
        return joined([words.HAS_IT(name=name, agent=card.agent, time=since), self.ended(said)])

    def _since(self, need: Need) -> Message:
        return words.SINCE(time=times.near(need.since, self.state.now))

    def _needs(self) -> dict[str, Need]:
        """By path. The cards come from the disk, which is ahead of the watchdog and is there when that is not."""
        alerts = sorted(self.published.alerts, key=lambda each: list(Kind).index(each.kind))
        needs = {each.id: self._of_alert(each) for each in alerts if not each.path}
        held = ((card, hold) for card in self.state.index.open if (hold := self.holds[card.path]))
        of_cards = {card.path: need for card, hold in held if (need := self._of_card(card, hold))}
        needs |= dict(sorted(of_cards.items(), key=lambda each: (each[1].since, each[0])))
        for alert in alerts:
            if (
                alert.path
                and alert.kind not in (Kind.BLOCKED, Kind.EXHAUSTED)
                and self.workspace.writer.exists(alert.path)
            ):
                needs.setdefault(alert.path, self._of_alert(alert))
        return needs

    def _of_card(self, card: Card, hold: Hold) -> Need | None:
        name = self.name(card.title, card.path)
        if hold.wait is Wait.INVALID:
            return Need(words.NEEDS_A_LOOK, name, hold.text, card.modified)
        if hold.wait is not Wait.BLOCKED:
            return None
        is_spent = card.state and card.state.phase is Phase.EXHAUSTED
        sentence = words.GAVE_UP if is_spent else _OF_QUESTIONS.get(asked_by(card).asks, words.IS_BLOCKED)
        return Need(
            sentence, name, card.reason or waits.NO_REASON, card.last_change if card.question_id else card.modified
        )

    def _of_alert(self, alert: Alert) -> Need:
        is_card = self.workspace.board.column_of(alert.path)
        name = (
            self.name(alert.title, alert.path)
            if is_card
            else link(alert.path[:-3])
            if alert.path
            else f"**{alert.title}**"
        )
        since = min(alert.aged_from or alert.since, alert.since)
        return Need(_OF_ALERTS.get(alert.kind, words.NEEDS_A_LOOK), name, alert.cause, since)
