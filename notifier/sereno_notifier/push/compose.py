"""Which alerts share a message, and its words, for somebody who is half awake."""

import re

from msgspec.structs import replace

from sereno.config.destinations import Replying
from sereno.home.alerts import NEWS, URGENT, Alert, Kind
from sereno.home.questions import APPROVALS, Asks, Choice, Question
from sereno.text import times
from sereno.text.catalogue import pushes
from sereno.text.escape import clipped, one_line
from sereno.text.message import Text, worded
from sereno.text.vocabulary import Language
from sereno_notifier.push.message import Button, Entry, Push, Urgency
from sereno_notifier.push.offers import Offer

MAX_ALONE = 3
REFERENCE = re.compile(r"\(ref ([0-9a-f]{12})\)\s*\Z")  # ends a message, so that a typed reply can be matched to it

_LONGEST_LABEL = 30
_APART = (Kind.REPORT, Kind.RECEIPT, Kind.TEST)
_STATES = {
    Kind.HEARTBEAT: pushes.STOPPED,
    Kind.REMOVED: pushes.REMOVED,
    Kind.EXHAUSTED: pushes.FAILED,
    Kind.INVALID: pushes.UNUSABLE,
    Kind.CONTRACT: pushes.BREAKS_CONTRACT,
    Kind.SILENT: pushes.QUIET,
    Kind.MISSED: pushes.MISSED,
    Kind.EMPTY: pushes.FINDS_NOTHING,
    Kind.STALE: pushes.STUCK,
}
_STATES_OF_QUESTIONS = {
    Asks.QUESTION: pushes.ASKS,
    Asks.NOTES: pushes.ASKS,
    Asks.CAME_BACK: pushes.CAME_BACK,
    **dict.fromkeys(APPROVALS, pushes.ASKS_APPROVAL),
}


def in_messages(alerts: list[Alert], replying: Replying) -> list[list[Alert]]:
    """The questions go last, since an iPhone has the buttons of only its newest banner."""
    has_replies = replying is not Replying.ON_THE_CARD
    asking = [each for each in alerts if each.question and (has_replies or each.question.has_boxes)]
    alone = sorted(asking, key=_turn)[:MAX_ALONE]
    others = [each for each in alerts if each.kind not in _APART and each not in alone]
    apart = ([each for each in alerts if each.kind is kind] for kind in _APART)
    return list(filter(None, [others, *apart, *([each] for each in alone)]))


def compose(alerts: list[Alert], board: str, language: Language, now: float) -> Push:
    order = list(Kind)
    subjects: dict[str, list[Alert]] = {}
    for alert in sorted(
        alerts, key=lambda each: (order.index(each.kind), each.aged_from or now, each.since, each.title)
    ):
        subjects.setdefault(alert.path or alert.id, []).append(alert)
    entries = [_entry(about, language, now) for about in subjects.values()]
    urgency, more = _urgency({alert.kind for alert in alerts}), pushes.AND_MORE(count="{}").worded(language)
    first = next(iter(subjects.values()))[0]
    if len(entries) == 1:
        name = Kind.REPORT.spelled(language) if first.kind is Kind.REPORT else entries[0].name
        title = name if first.link and first.kind is not Kind.REPORT else f"Sereno {board}: {name}"
        push = Push(title, [replace(entries[0], name="")], urgency, more=more)
        return _asking(push, first.question, language) if first.question else push
    titles = list(dict.fromkeys(clipped(one_line(about[0].title), 40) for about in subjects.values()))
    named = ", ".join(titles[:2]) + (f" {more.format(len(titles) - 2)}" if titles[2:] else "")
    is_asking = any(alert.question and alert.question.is_put_in_words for alert in alerts)
    advice = pushes.ANSWER_ON_CARDS.worded(language) if is_asking else ""
    return Push(f"Sereno {board}: {named}", entries, urgency, advice, more)


def with_offer(push: Push, offer: Offer, replying: Replying, language: Language) -> Push:
    """The same, to be answered where it arrives."""
    question, labels = offer.question, offer.question.labels(language)
    if replying is Replying.BY_BUTTON:
        if any(len(label) > _LONGEST_LABEL for label in labels):  # the text lists them whole, by number
            labels = tuple(clipped(f"{number}. {label}", _LONGEST_LABEL) for number, label in enumerate(labels, 1))
        buttons = tuple(map(Button, labels, offer.tokens, strict=True))
        return replace(push, buttons=buttons, advice="" if question.takes_numbers else push.advice)
    if not question.takes_numbers:
        how = pushes.REPLY_IN_WORDS(retry=Choice.RETRY, cancel=Choice.CANCEL)
    else:
        how = pushes.REPLY_WITH_EITHER if question.options else pushes.REPLY_WITH_NUMBER
    advice = f"{how.worded(language)} (ref {offer.id})"
    return replace(push, options=labels if question.takes_numbers else (), advice=advice)


def _turn(alert: Alert) -> tuple[bool, bool, float]:
    """An alert that is told only once has no later turn."""
    return not alert.once, not (alert.question and alert.question.is_put_in_words), alert.aged_from or alert.since


def _asking(push: Push, question: Question, language: Language) -> Push:
    advice: Text = ""
    if question.has_boxes:
        advice = pushes.TICK_AN_OPTION
    elif question.asks is Asks.QUESTION:
        advice = pushes.WRITE_ON_CARD
    elif question.asks in (Asks.STUCK, Asks.PARTLY_RUN, Asks.SCHEDULE):
        advice = pushes.UNTICK_TO_RETRY
    return replace(push, options=question.options, advice=_plain(advice, language))


def _entry(about: list[Alert], language: Language, now: float) -> Entry:
    alert = about[0]
    state = [] if alert.kind in NEWS else [_state(alert, language)]
    state += [times.span(now - alert.aged_from)] if alert.aged_from and now - alert.aged_from >= 60 else []
    name = one_line(alert.title) + (f" ({', '.join(state)})" if state else "")
    return Entry(name, _plain(" · ".join(each.cause for each in about), language), alert.link)


def _state(alert: Alert, language: Language) -> str:
    asks = _STATES_OF_QUESTIONS.get(alert.question.asks) if alert.question else None
    return worded(asks or _STATES.get(alert.kind) or alert.kind.spelled(language), language)


def _plain(text: Text, language: Language) -> str:
    """Without the markup of links and of code, which a lock screen would show as it is."""
    unlinked = re.sub(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+)\]\]", r"\1", one_line(worded(text, language)))
    return re.sub(r"`([^`]+)`", r"“\1”", unlinked)


def _urgency(kinds: set[Kind]) -> Urgency:
    if kinds & set(URGENT):
        return Urgency.URGENT
    if kinds - set(NEWS):
        return Urgency.TROUBLE
    return Urgency.QUIET if kinds <= {Kind.CLEARED, Kind.RECEIPT} else Urgency.NEWS
