"""The runs of a report, in sentences: each card once, and each of its runs with its own cost."""

import math
import re
from collections.abc import Iterator

from sereno.board.card import Card, origin_of
from sereno.board.transitions import Event
from sereno.home.history import RunRecord
from sereno.home.tally import Tally
from sereno.operations.overview import Item, Overview
from sereno.text import times
from sereno.text.catalogue import report as words
from sereno.text.escape import clipped, dollars, link
from sereno.text.message import Text, joined
from sereno.text.vocabulary import Result

FAILURES = (Event.FAILED, Event.EXHAUSTED)

_MOST_EARLIER_RUNS = 10
_OFTEN = 3
_ENDINGS = {
    Event.DONE: words.FINISHED,
    Event.NOTHING: words.FOUND_NOTHING,
    Event.CANCELLED: words.WAS_CANCELLED,
    **dict.fromkeys(FAILURES, words.FAILED),
    **dict.fromkeys((Event.BLOCKED, Event.UNBLOCKED), words.STOPPED),
}
_WITHOUT_RUN = {Event.MANUAL: words.CLOSED_BY_HAND, Event.CANCELLED: words.CANCELLED}


def without_slot(run: RunRecord) -> str:
    """Its card's title, but for the time that a schedule's copy has in its name."""
    return re.sub(r" \d{4}-\d\d-\d\d \d{4,6}$", "", run.title) if origin_of(run.card) else run.title


class Runs:
    def __init__(self, overview: Overview, start: float) -> None:
        self.overview, self.state, self.history = overview, overview.state, overview.state.history
        known = self.history.ended_since(start)
        keys = {run.card for run in known}
        # If the history has been lost, the closed cards still tell what was done.
        recent = self.state.index.done.changed_between(start, math.inf)
        every = sorted([*known, *(_as_run(c) for c in recent if c.closed and c.key not in keys)], key=_began)
        self.last = {run.card: run for run in every}
        self.started = [run for run in every if run.has_started]

    def what_ran(self) -> Iterator[Item]:
        by_card: dict[str, list[RunRecord]] = {}
        for run in self.started:
            by_card.setdefault(run.card, []).append(run)
        idle = self._idle_copies(by_card)
        for key, runs in by_card.items():
            alike = idle.get((origin_of(key) or ("", 0))[0], {})
            if key not in alike:
                yield self._of_card(runs)
            elif key == next(iter(alike)):
                yield Item(self._often_nothing(list(alike.values())))

    def what_did_not_run(self) -> Iterator[Text]:
        """A card that is still open is told of as it is now, and not here."""
        ran = {run.card for run in self.started}
        for key, run in self.last.items():
            name, time = self._name(run), times.near(run.ended or 0, self.state.now)
            if run.closed and not run.has_started:
                sentence = _WITHOUT_RUN.get(Event(run.outcome), words.CLOSED_WITHOUT_RUN)(name=name, time=time)
                yield from [] if key in ran else [self.overview.ended(sentence)]
            elif run.runner and key not in ran and not self.state.index.open.with_key(key):
                yield self.overview.ended(joined([words.COULD_NOT_START(name=name, time=time), run.detail], ": "))

    def changes(self) -> Tally:
        return sum(filter(None, (self.history.tallies.get(run.id) for run in self.started)), Tally())

    def _idle_copies(self, by_card: dict[str, list[RunRecord]]) -> dict[str, dict[str, RunRecord]]:
        """By schedule and by card: copies that found, cost and changed nothing, where there are several."""
        found: dict[str, dict[str, RunRecord]] = {}
        for key, (run, *others) in by_card.items():
            is_idle = run.outcome == Event.NOTHING and not (others or run.cost or self.history.tallies.has(run.id))
            if is_idle and (origin := origin_of(key)) and origin[0] in self.state.schedules:
                found.setdefault(origin[0], {})[key] = run
        return {schedule: copies for schedule, copies in found.items() if len(copies) >= _OFTEN}

    def _often_nothing(self, runs: list[RunRecord]) -> Text:
        schedule = self.state.schedules[(origin_of(runs[0].card) or ("", 0))[0]]
        first, last = (times.near(run.claimed, self.state.now) for run in (runs[0], runs[-1]))
        sentence = words.OFTEN_NOTHING(name=link(schedule.title), count=len(runs), first=first, last=last)
        return self.overview.ended(joined([sentence, runs[-1].detail], ": "))

    def _of_card(self, runs: list[RunRecord]) -> Item:
        """Its last run, and below that the earlier ones. A reason that has been given is not given again."""
        card = self._card(runs[0])
        need = self.overview.needs.get(card.path) if card else None
        told = [self.state.workspace.words(need.cause)] if need else []
        last, *earlier = reversed(runs)
        text, below = self._sentence(last, self._name(last), told), []
        for run in earlier[:_MOST_EARLIER_RUNS]:
            below.append(self._sentence(run, words.EARLIER_RUN, told))
        if rest := earlier[_MOST_EARLIER_RUNS:]:
            below.append(words.MORE_EARLIER_RUNS(count=len(rest), cost=dollars(sum(run.cost or 0 for run in rest))))
        return Item(text, below)

    def _sentence(self, run: RunRecord, name: Text, told: list[str]) -> Text:
        ended, is_done = self.overview.ended, run.outcome == Event.DONE
        facts = [times.near(run.claimed, self.state.now), "" if run.seconds is None else times.span(run.seconds)]
        facts += [dollars(run.cost)] if run.cost else []
        sentence = _ENDINGS.get(Event(run.outcome), words.WAS_INTERRUPTED)(name=name, facts=joined(facts, ", "))
        said = run.summary if is_done else "" if any(run.detail in each for each in told) else run.detail
        told.append(said)
        outputs = words.OUTPUTS(outputs=clipped(run.detail, 400)) if is_done and run.detail else ""
        changed = self.state.workspace.words(self._changed(run))
        return joined([ended(joined([sentence, said], ": ")), ended(outputs), ended(changed[:1].upper() + changed[1:])])

    def _changed(self, run: RunRecord) -> Text:
        """Nothing, if all that it did was to make the output that has just been named."""
        tally = self.history.tallies.get(run.id) or Tally()
        return "" if run.outcome == Event.DONE and tally == Tally(created=1) else tally.told(link(tally.note_name))

    def _card(self, run: RunRecord) -> Card | None:
        return next(iter(self.state.index.with_key(run.card)), None)

    def _name(self, run: RunRecord) -> str:
        card = self._card(run)
        return self.overview.name(card.title, card.path) if card else link(run.title)


def _began(run: RunRecord) -> tuple[float, float]:
    return run.claimed, run.ended or 0


def _as_run(card: Card) -> RunRecord:
    """Its `cost` is that of all its runs."""
    at = card.last_change
    return RunRecord(
        id=card.run,
        card=card.key,
        title=card.title,
        name=card.name,
        digest=card.digest,
        fingerprint="",
        serial=card.serial,
        claims=card.claims,
        claimed=card.claimed or at,
        first_write=at,
        agent=card.agent,
        ended=at,
        outcome=(card.result or Result.DONE).value,
        closed=True,
        detail=card.reason or ", ".join(card.outputs),
        summary=card.said,
        cost=card.cost,
    )
