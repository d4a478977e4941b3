"""Every topic and payload on the bus. File names never go into a topic, nor a card's body into a payload."""

from datetime import datetime
from enum import StrEnum
from typing import Literal, get_args

from msgspec import Struct, field

from sereno.home.alerts import Alert, Kind
from sereno.text.times import zoned
from sereno.text.vocabulary import Column, Language, Priority, Result
lazy from sereno.board.card import Card

MAX_REQUEST = 64 * 1024


class Topics:
    """Pass "+" for any level to get the filter for all of them."""

    def __init__(self, name: str) -> None:
        self.root = f"sereno/{name}"
        self.board = f"{self.root}/board"
        self.health = f"{self.root}/health"
        self.discovery = (
            f"homeassistant/device/sereno_{name.replace('.', '_').encode('ascii', 'ignore').decode()}/config"
        )

    def card(self, key: str) -> str:
        return f"{self.root}/cards/{key}"

    def event(self, event_type: str) -> str:
        return f"{self.root}/events/{event_type}"

    def service(self, name: str) -> str:
        return f"{self.root}/services/{name}"

    def alert(self, alert_id: str) -> str:
        return f"{self.root}/alerts/{alert_id}"

    def request(self, verb: str) -> str:
        return f"{self.root}/request/{verb}"

    def response(self, verb: str) -> str:
        return f"{self.root}/response/{verb}"


class Summary(Struct, gc=False):
    """A card, without its body."""

    id: str
    title: str
    path: str
    column: Column
    since: datetime
    profile: str | None
    priority: Priority
    draft: bool
    not_before: datetime | None
    after: tuple[str, ...]
    inputs: tuple[str, ...]
    schedule: str | None
    watch: tuple[str, ...]
    notify: bool
    ask_first: bool
    blocked: bool
    reason: str | None
    outputs: tuple[str, ...]
    result: Result | None
    agent: str | None
    claimed: datetime | None
    attempts: int
    cost: float
    last_run: datetime | None


class Listed(Summary):
    """A card as `sereno list` gives it."""

    waiting: str | None = None


class Subject(Summary, omit_defaults=True):
    """The card that an event is about. `moved` adds where it was, and `invalid` what is wrong."""

    from_column: Column | None = field(default=None, name="from")
    from_path: str | None = None
    problem: str | None = None


def summary[S: Summary](shape: type[S], card: Card, since: float) -> S:
    return shape(
        card.key,
        card.title,
        card.path,
        card.column,
        zoned(since),
        card.profile or None,
        card.priority,
        card.draft,
        zoned(card.not_before) if card.not_before else None,
        card.after,
        card.inputs,
        card.schedule or None,
        card.watch,
        card.notify,
        card.ask_first,
        card.blocked,
        card.reason or None,
        card.outputs,
        card.result,
        card.agent or None,
        zoned(card.claimed) if card.claimed else None,
        card.attempts,
        card.cost,
        zoned(card.last_run) if card.last_run else None,
    )


class EventType(StrEnum):
    CREATED = "created"
    CHANGED = "changed"
    MOVED = "moved"
    DELETED = "deleted"
    ARCHIVED = "archived"
    CLAIMED = "claimed"
    LOGGED = "logged"
    BLOCKED = "blocked"
    UNBLOCKED = "unblocked"
    EXHAUSTED = "exhausted"
    DONE = "done"
    INVALID = "invalid"


class Event(Struct, frozen=True):
    """A CloudEvents 1.0 envelope."""

    specversion: Literal["1.0"]
    id: str
    source: str
    type: EventType
    subject: str
    time: datetime
    datacontenttype: Literal["application/json"]
    data: Subject


class Counts(Struct, frozen=True):
    """How many cards each column holds, and how many open ones are blocked."""

    counts: dict[Column, int]
    blocked: int


class Presence(Struct, frozen=True):
    """A service's state, and the time of its last good pass. The will has no time."""

    state: Literal["online", "offline"]
    beat: datetime | None


class Asked(Struct, frozen=True):
    """What an alert asks. An `answer` request takes its `card`, and its `id` as `question`."""

    id: str
    card: str
    choices: tuple[str, ...]
    takes_text: bool


class Alarm(Struct, frozen=True):
    """An active alert."""

    id: str
    kind: Kind
    title: str
    message: str
    since: datetime
    path: str | None
    link: str | None
    question: Asked | None

    @classmethod
    def of(cls, alert: Alert, language: Language) -> Alarm:
        asks = alert.question
        asked = Asked(asks.id, asks.card, asks.labels(language), asks.takes_text) if asks else None
        return cls(
            alert.id,
            alert.kind,
            alert.title,
            alert.message,
            zoned(alert.since),
            alert.path or None,
            alert.link or None,
            asked,
        )


class Health(Struct, frozen=True):
    """Whether any alert is active, the day's estimated cost in US dollars, and whether the board is paused."""

    problem: bool
    alerts: int
    cost_today: float
    paused: bool
    paused_until: datetime | None


Transaction = str | int | None


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    transaction: Transaction = None


class Add(Request, frozen=True):
    """Put a new card in `pending`."""

    title: str
    body: str | None = None
    profile: str | None = None


class Retry(Request, frozen=True):
    """Put a blocked or closed card back in the queue."""

    card: str


class Answer(Request, frozen=True):
    """Answer a card with a choice, its number as in "#2", or other words. With `question`, only if it asks that."""

    card: str
    text: str | int
    question: str | None = None


class Block(Request, frozen=True):
    """Block a card, and stop its agent if it has one."""

    card: str
    reason: str | None = None


class Undo(Request, frozen=True):
    """Take back what a card's last round of runs changed: at `paths`, or else all that is not shared."""

    card: str
    paths: tuple[str, ...] = ()


class Pause(Request, frozen=True):
    """Pause the board, until a date, a time or for a length of time if given. A switch resumes with `paused: false`."""

    until: str | None = None
    paused: bool = True


class Resume(Request, frozen=True):
    """End the board's pause."""


AnyRequest = Add | Answer | Retry | Block | Undo | Pause | Resume
REQUESTS: dict[str, type[AnyRequest]] = {shape.__name__.lower(): shape for shape in get_args(AnyRequest)}


class Response(Struct, frozen=True):
    """The answer to a request: the card, if it was about one, or the error."""

    status: Literal["ok", "error"]
    transaction: Transaction
    data: Summary | None = None
    error: str | None = None
