"""A card: everything that one file says, and nothing that depends on the clock or on other cards."""

import os
import re
from contextlib import suppress
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from sereno.board import state_field
from sereno.board.phases import FINISHED
from sereno.board.state_field import State
from sereno.errors import Flaw, Flawed
from sereno.notes import body, files, header, near_misses, options
from sereno.notes.body import SERENO, Body, LogLine
from sereno.notes.fields import Fields
from sereno.notes.options import Box
from sereno.text import times
from sereno.text.catalogue import answers, flaws
from sereno.text.escape import clipped, short_hash
from sereno.text.vocabulary import Column, Field, Priority, Result, fold, squash

# Sereno ends the mtime of its own writes in these nanoseconds, so that any process can tell them
# from a person's typing. A file system that rounds them away only makes the card wait for `settle`.
OWN_WRITE = 737_300

Signature = tuple[int, int, int, int]  # inode, size, mtime and ctime: if none changed, neither did the file

NOT_AGENTS = (SERENO, answers.OWNER.english, answers.OWNER.spanish)  # who else signs a log line

_SAFE_ID = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)
_COPY_ID = re.compile(r"(.+)--(\d{9,11})")
# What editors change by themselves: a list's marker, a table's rule and a block's id.
_LAYOUT = re.compile(r"(?m)^[ \t]*+(?:[-*+](?!\S|[ \t]*+\d)|\|[-|: \t]*+\r*$)| \^[a-z0-9]{6}\r*$")


class Card(Struct, frozen=True, array_like=True, gc=False):
    path: str  # from the vault's root
    title: str
    name: str  # the title, folded for comparison
    column: Column
    signature: Signature
    key: str  # the id if it has one that is safe in a topic, else a hash
    flaw: Flaw | None = None
    id: str = ""
    profile: str = ""
    priority: Priority = Priority.NORMAL
    tags: tuple[str, ...] = ()
    draft: bool = False
    not_before: float | None = None
    after: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    schedule: str = ""
    watch: tuple[str, ...] = ()
    notify: bool = False
    blocked: bool = False
    reason: str = ""
    outputs: tuple[str, ...] = ()
    result: Result | None = None
    agent: str = ""
    claimed: float | None = None
    attempts: int = 0
    cost: float = 0.0
    last_run: float | None = None
    run_again: bool = False
    ask_first: bool = False
    boxes: tuple[Box, ...] = ()  # of the question that it asks now
    foreign_date: tuple[str, float] | None = None  # a field of another tool's that would put it off
    state: State | None = None  # its `sereno` field
    has_state_field: bool = False  # even one that belongs to another id
    claim_mark: str = ""
    digest: str = ""  # of the instructions; empty if there are none
    fingerprint: str = ""  # of its bytes and its mtime, which a rename keeps; only while it has no id
    # The log is for people. These serve to show it, to tell that it has grown, and to guess an age.
    lines: int = 0
    first_logged_at: float = 0.0
    logged_at: float = 0.0
    said: str = ""  # the last line since its claim that is not Sereno's, nor an answer
    said_at: float = 0.0

    @property
    def modified(self) -> float:
        # A synced file may carry an mtime from a clock that runs ahead.
        return min(self.signature[2], self.signature[3]) / 1e9

    @property
    def size(self) -> int:
        return self.signature[1]

    @property
    def version(self) -> tuple[int, int, int]:
        """Its signature without the ctime, and so unchanged by a move."""
        return self.signature[:3]

    @property
    def touched(self) -> float:
        """When the file was last written or moved, on this machine."""
        return self.signature[3] / 1e9

    @property
    def own_write(self) -> bool:
        return is_own_write(self.signature[2])

    @property
    def claims(self) -> int:
        return self.state.claims if self.state else 0

    @property
    def run(self) -> str:
        return self.state.run if self.state else ""

    @property
    def serial(self) -> int:
        """A card with a `result` and no state has at least got further than one with neither."""
        return self.state.serial if self.state else int(self.result is not None)

    @property
    def question_id(self) -> str:
        """Of the question that Sereno has recorded on it."""
        return self.state.question[1:] if self.state else ""

    @property
    def ticked(self) -> list[Box]:
        return [box for box in self.boxes if box.ticked]

    @property
    def shown_slot(self) -> int:
        """A card that is opened again looks for newer work, unless it is a schedule's copy, made for one slot."""
        return self.state.shown_slot if self.state and (self.copy_of or not self.recorded_as_closed) else 0

    @property
    def former(self) -> str:
        """Its folded name before a move had to add a suffix."""
        suffix = f" {self.state.suffix}" if self.state and self.state.suffix else None
        return self.name.removesuffix(suffix) if suffix and self.name.endswith(suffix) else ""

    @property
    def last_change(self) -> float:
        """When its phase began; or, for a card that Sereno has not written, a guess."""
        if self.state is None:
            return max(self.claimed or 0, self.logged_at) or self.modified
        # The field holds whole seconds. If Sereno wrote the file within that second, that is when.
        return self.modified if self.own_write and 0 <= self.modified - self.state.at < 1 else self.state.at

    @property
    def recorded_as_closed(self) -> bool:
        state = self.state
        return state is not None and state.phase in FINISHED and self.claim_mark in ("", state.closed_claim)

    @property
    def closed(self) -> bool:
        """By Sereno, and still in done."""
        return self.column is Column.DONE and self.recorded_as_closed

    @property
    def copy_of(self) -> tuple[str, int] | None:
        """The key of the schedule that made this card, and the slot."""
        return origin_of(self.id)

    @property
    def slot(self) -> int:
        return self.copy_of[1] if self.copy_of else 0


def is_own_write(mtime_ns: int) -> bool:
    return mtime_ns % 1_000_000 == OWN_WRITE


def copy_id(schedule: Card, slot: float) -> str:
    return f"{schedule.key}--{int(slot)}"


def origin_of(card_id: str) -> tuple[str, int] | None:
    """What `copy_id` was given, if this is the id of a copy."""
    found = _COPY_ID.fullmatch(card_id) if "--" in card_id else None
    return (found[1], int(found[2])) if found else None


def new_id() -> str:
    noise = os.urandom(10)
    return "abcdefghjk"[noise[0] % 10] + "".join("abcdefghjkmnpqrstuvwxyz23456789"[n % 31] for n in noise[1:])


def key_of(card_id: str) -> str:
    return card_id if _SAFE_ID.fullmatch(card_id) else short_hash(card_id)


def signature_of(status: os.stat_result) -> Signature:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def blank(path: str, column: Column, signature: Signature, flaw: Flaw | None = None) -> Card:
    title = path.rpartition("/")[2][:-3]
    return Card(path, title, fold(title), column, signature, short_hash(fold(path)), flaw)


def load(vault: str, path: str, column: Column) -> Card:
    """Read a card. Only a file that is not there raises; any other trouble is the card's flaw."""
    try:
        data, status = files.read_bytes(f"{vault}/{path}")
    except FileNotFoundError, NotADirectoryError:
        raise
    except (OSError, Flawed) as error:
        inode, _, mtime, ctime = signature_of(os.lstat(f"{vault}/{path}"))
        return blank(path, column, (inode, -1, mtime, ctime), files.unreadable(error))  # never current
    return parse(path, column, signature_of(status), data)


def read_body(vault: str, card: Card) -> Body:
    """Empty if the card has gone, or cannot be read."""
    with suppress(OSError, Flawed):
        text = files.read_text(f"{vault}/{card.path}")
        return body.read(text, header.read(text).body)
    return Body("", [], None)


def parse(path: str, column: Column, signature: Signature, data: bytes) -> Card:
    card = blank(path, column, signature)
    try:
        text = files.decode(data)
        parsed = header.read(text)
        values = Fields(parsed.entries, Field)
    except Flawed as error:
        return replace(card, flaw=error.flaw)
    content = body.read(text, parsed.body)
    card = _with_log(_with_fields(card, values), content.log)
    if card.question_id:
        card = replace(card, boxes=options.read(text, card.question_id))
    flaw = values.flaw or near_misses.in_header(values.others) or near_misses.in_body(text)
    if len(data) > files.MAX_BYTES and len(content.instructions.encode()) > files.MAX_BYTES:
        flaw = Flaw(0, flaws.TOO_LARGE)
    fingerprint = "" if card.id else f"{crc32(data):x} {len(data)} {signature[2]}"
    return replace(card, flaw=flaw, digest=digest_of(content.instructions), fingerprint=fingerprint)


def _with_fields(card: Card, values: Fields[Field]) -> Card:
    if not (values.entries or values.others):
        return card
    card_id = values.text(Field.ID)
    blocked = _blocking_text(values)
    return replace(
        card,
        key=key_of(card_id) if card_id else card.key,
        id=card_id,
        profile=values.name(Field.PROFILE),
        priority=values.choice(Field.PRIORITY, Priority) or Priority.NORMAL,
        tags=values.tags(Field.TAGS),
        draft=values.flag(Field.DRAFT),
        not_before=values.moment(Field.NOT_BEFORE),
        after=values.links(Field.AFTER),
        inputs=values.links(Field.INPUTS),
        schedule=",".join(values.links(Field.SCHEDULE)),
        watch=values.links(Field.WATCH),
        notify=values.flag(Field.NOTIFY),
        blocked=bool(blocked),
        reason="; ".join(values.links(Field.REASON)) or (blocked if " " in blocked else ""),
        outputs=values.links(Field.OUTPUTS),
        result=values.choice(Field.RESULT, Result),
        agent=values.text(Field.AGENT),
        claimed=values.moment(Field.CLAIMED),
        attempts=values.count(Field.ATTEMPTS) or 0,
        cost=values.dollars(Field.COST) or 0.0,
        last_run=values.moment(Field.LAST_RUN),
        run_again=values.flag(Field.RUN_AGAIN),
        ask_first=values.flag(Field.ASK_FIRST),
        foreign_date=near_misses.foreign_date(values.others),
        state=_state(values, card_id),
        has_state_field=Field.SERENO in values.entries,
        claim_mark=state_field.claim_mark(values.text(Field.CLAIMED)),
    )


def _blocking_text(values: Fields[Field]) -> str:
    """Any value but empty, false or no blocks; and a sentence there is also the reason."""
    if Field.BLOCKED not in values.entries:
        return ""
    value = values.entries[Field.BLOCKED].value
    text = "yes" if value is None else (value if isinstance(value, str) else ", ".join(value)).strip()
    return "" if squash(text) in ("false", "no", "falso", "falsa") else text


def _state(values: Fields[Field], card_id: str) -> State | None:
    text = values.text(Field.SERENO)
    state = state_field.read(text, card_id) if text else None
    if text and state is None and not state_field.is_serenos(text):  # which the next write would erase
        values.reject(Field.SERENO, flaws.SERENOS_OWN)
    return state


def _with_log(card: Card, log: list[LogLine]) -> Card:
    if not log:
        return card
    since = times.as_logged(card.claimed) if card.claimed else 0
    spoken = next(
        (line for line in reversed(log) if line.who not in NOT_AGENTS and line.at >= since), LogLine(0.0, "", "")
    )
    logged_at = max(line.at for line in log)
    return replace(
        card,
        lines=len(log),
        first_logged_at=log[0].at,
        logged_at=logged_at,
        said=clipped(spoken.text, 400),
        said_at=spoken.at,
    )


def digest_of(instructions: str) -> str:
    if "[" in instructions:  # ticking a box, and the date that the Tasks plugin adds, change nothing
        instructions = re.sub(r"✅ \d{4}-\d\d-\d\d", "", re.sub(r"\[[xX/-]\]", "[]", instructions))
    words = "".join(_LAYOUT.sub("", instructions).split())
    return short_hash(words) if words else ""
