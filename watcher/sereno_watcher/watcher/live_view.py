"""The board at a glance, as markdown. It tells moments and no ages, so that time alone does not change it."""

import math
from collections.abc import Iterator

from sereno.board.card import Card
from sereno.home.watched import Watched
from sereno.operations.overview import Overview
from sereno.rules.waits import Wait
from sereno.text import times
from sereno.text.catalogue import overview as words
from sereno.text.escape import dollars
from sereno.text.message import Message, Text, joined
from sereno.text.vocabulary import Column
from sereno.workspace.state import BoardState
lazy from sereno.rules.slots import standing
lazy from sereno.rules.watching import places
lazy from sereno.schedule.describe import describe

MAX_LINES = 50


class LiveView:
    def __init__(self, state: BoardState) -> None:
        self.state, self.overview = state, Overview(state)

    @property
    def good_until(self) -> float:
        """When it will change though nothing is written."""
        coming = (hold.until for hold in self.overview.holds.values() if hold and hold.until > self.state.now)
        return min(times.midnight(self.state.now, days=1), min(coming, default=math.inf))

    def markdown(self) -> str:
        overview, waiting = self.overview, self.overview.waiting()
        return (
            overview.opening(MAX_LINES)
            + overview.section(words.RUNNING, overview.running(), MAX_LINES)
            + overview.section(words.WAITING, list(map(overview.wait_of, waiting[:MAX_LINES])), MAX_LINES, len(waiting))
            + overview.section(words.COMING_UP, list(self._schedules()), 2 * MAX_LINES)
            + overview.section(words.SPENDING, self._spending(), MAX_LINES)
            + overview.paragraph(words.ESTIMATES)
            + ("" if self.state.is_paused else overview.paragraph(words.HOW_TO_PAUSE(note=overview.pause_note())))
        )

    def _schedules(self) -> Iterator[Text]:
        """The soonest first."""
        overview = self.overview
        cards = [card for card in self.state.index.in_column(Column.SCHEDULED) if card.path not in overview.needs]
        active = sorted((self._next_slot(card), card.title, card.path, card) for card in cards if not card.draft)
        for slot, _, _, card in active:
            yield self._schedule(card, slot)
        if drafts := sorted(overview.name(card.title, card.path) for card in cards if card.draft):
            yield words.DRAFTS(names=", ".join(drafts[:MAX_LINES]))

    def _next_slot(self, card: Card) -> float:
        """After the pause, if there is one."""
        hold, state = self.overview.holds[card.path], self.state
        if hold and hold.wait is Wait.BOARD_PAUSED and card.schedule and hold.until < math.inf:
            return standing(card, state.schedules.get(card.key), state.now).timetable.next(hold.until - 1)
        return hold.until if hold and hold.wait is Wait.EARLY and card.schedule else math.inf

    def _schedule(self, card: Card, slot: float) -> Text:
        state, hold, name = self.state, self.overview.holds[card.path], self.overview.name(card.title, card.path)
        notes = Watched(state.history).count_waiting(card.key) if card.watch else 0
        if card.watch and not card.schedule and hold and hold.wait in (Wait.NOTES, Wait.BOARD_PAUSED):
            backlog = words.NOTES_WAIT(count=notes) if notes else ""
            return joined([words.WATCHES(name=name, places=places(card)), backlog])
        if slot == math.inf:
            return self.overview.wait_of(card)
        if card.watch and not notes:
            timetable = standing(card, state.schedules.get(card.key), state.now).timetable
            return words.NO_NEWS_YET(name=name, meaning=describe(timetable), places=places(card))
        return (words.NEXT_SLOT_FOR_NOTES if card.watch else words.NEXT_SLOT)(
            name=name, time=times.near(slot, state.now)
        )

    def _spending(self) -> list[Text]:
        def since(sentence: Message, moment: float) -> Message:
            count, cost = self.state.history.cost_since(moment)
            return sentence(cost=dollars(cost), runs=words.ONE_RUN if count == 1 else words.RUNS(count=count))

        now = self.state.now
        return [since(words.TODAY, times.midnight(now)), since(words.THIS_MONTH, times.start_of_month(now))]
