"""A card: everything that one file says, and nothing that depends on the clock or on other cards."""

import os
import re
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from sereno.errors import Flaw, Flawed
from sereno.notes import body, fields, header, near_misses
from sereno.notes.body import SERENO, LogLine
from sereno.notes.fields import Fields, decode, read_text, unreadable
from sereno.text.escape import clipped, short_hash
from sereno.text.vocabulary import CLOSING, Column, Field, Mark, Priority, Result, fold, squash

# Sereno ends the mtime of its own writes in these nanoseconds, so that any process can tell them
# from a person's typing. A file system that rounds them away only makes the card wait for `settle`.
OWN_WRITE = 737_300

Signature = tuple[int, int, int, int]  # inode, size, mtime and ctime: if none changed, neither did the file

_MINUTE = 61  # with a second for the write
_SAFE_ID = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)
_COPY_ID = re.compile(r"(.+)--(\d{9,11})")
_MARKS = {spelling: mark for mark in Mark for spelling in mark.spellings}
_MARK = re.compile(f"({'|'.join(_MARKS)})\\b")
_RENAMED = re.compile(r"(?:renamed|renombrada): .*?'(.+)'")
# What editors change by themselves: a list's marker, a table's rule and a block's id.
_LAYOUT = re.compile(r"(?m)^[ \t]*+(?:[-*+](?!\S|[ \t]*+\d)|\|[-|: \t]*+\r*$)| \^[a-z0-9]{6}\r*$")
_RUN = re.compile(r"\((?:run|ejecución) ([a-z0-9]+)\)$")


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
    digest: str = ""  # of the instructions; empty if there are none
    lines: int = 0  # in the log
    first_logged_at: float = 0.0
    logged_at: float = 0.0
    mark: Mark | None = None
    marked_at: float = 0.0
    claims: int = 0
    run: str = ""  # the run that its last claim names
    said: str = ""  # the last line since that claim that is not Sereno's
    former: str = ""  # its folded name before a move had to add a suffix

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
        return self.signature[2] % 1_000_000 == OWN_WRITE

    @property
    def changed_state(self) -> float:
        """When its last mark was logged."""
        return self.to_the_second(self.marked_at)

    def to_the_second(self, minute: float) -> float:
        """A log line has only its minute. If Sereno wrote the file within that minute, that is when."""
        return self.modified if self.own_write and 0 <= self.modified - minute < _MINUTE else minute

    @property
    def last_change(self) -> float:
        """The best that the file alone can say of when it came to where it is."""
        return self.changed_state or self.logged_at or self.modified

    @property
    def closed(self) -> bool:
        return self.mark in CLOSING and self.column is Column.DONE

    @property
    def copy_of(self) -> tuple[str, int] | None:
        """The key of the schedule that made this card, and the slot."""
        found = _COPY_ID.fullmatch(self.id) if "--" in self.id else None
        return (found[1], int(found[2])) if found else None

    @property
    def slot(self) -> int:
        return self.copy_of[1] if self.copy_of else 0


def copy_id(schedule: Card, slot: float) -> str:
    return f"{schedule.key}--{int(slot)}"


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
        data, status = fields.read_bytes(f"{vault}/{path}")
    except (FileNotFoundError, NotADirectoryError):
        raise
    except (OSError, Flawed) as error:
        inode, _, mtime, ctime = signature_of(os.lstat(f"{vault}/{path}"))
        return blank(path, column, (inode, -1, mtime, ctime), unreadable(error))  # never current
    return parse(path, column, signature_of(status), data)


def read_log(vault: str, card: Card) -> list[LogLine]:
    """Empty if the card has gone, or cannot be read."""
    with suppress(OSError, Flawed):
        text = read_text(f"{vault}/{card.path}")
        return body.read(text, header.read(text).body).log
    return []


def parse(path: str, column: Column, signature: Signature, data: bytes) -> Card:
    card = blank(path, column, signature)
    try:
        text = decode(data)
        parsed = header.read(text)
        values = Fields(parsed, Field)
    except Flawed as error:
        return replace(card, flaw=error.flaw)
    content = body.read(text, parsed.body)
    card = _with_log(_with_fields(card, values), content.log)
    flaw = values.flaw or near_misses.in_header(values.others) or near_misses.in_body(text, parsed)
    return replace(card, flaw=flaw, digest=_digest(content.instructions))


def _with_fields(card: Card, values: Fields[Field]) -> Card:
    if not values.entries:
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
    )


def _blocking_text(values: Fields[Field]) -> str:
    """Any value but empty, false or no blocks; and a sentence there is also the reason."""
    if Field.BLOCKED not in values.entries:
        return ""
    value = values.entries[Field.BLOCKED].value
    text = "yes" if value is None else (value if isinstance(value, str) else ", ".join(value)).strip()
    return "" if squash(text) in ("false", "no", "falso", "falsa") else text


def mark_of(line: LogLine) -> Mark | None:
    found = _MARK.match(line.text) if line.who == SERENO else None
    return _MARKS[found[1]] if found else None


def _with_log(card: Card, log: list[LogLine]) -> Card:
    if not log:
        return card
    last, marked_at, claims, run, said, former = None, 0.0, 0, "", "", ""
    for line in log:
        if line.who != SERENO:
            said = line.text
        elif mark := mark_of(line):
            last, marked_at = mark, line.at
            if mark is Mark.CLAIMED:
                named = _RUN.search(line.text)
                claims, run, said = claims + 1, named[1] if named else "", ""
        elif renamed := _RENAMED.fullmatch(line.text):
            former = fold(renamed[1])
    if last in CLOSING and (card.claimed or 0) > marked_at + _MINUTE:  # an agent has since taken it by hand
        last = None
    return replace(
        card,
        lines=len(log),
        first_logged_at=log[0].at,
        logged_at=max(line.at for line in log),
        mark=last,
        marked_at=marked_at,
        claims=claims,
        run=run,
        said=clipped(said, 400),
        former=former,
    )


def _digest(instructions: str) -> str:
    if "[" in instructions:  # ticking a box, and the date that the Tasks plugin adds, change nothing
        instructions = re.sub(r"✅ \d{4}-\d\d-\d\d", "", re.sub(r"\[[xX/-]\]", "[]", instructions))
    words = "".join(_LAYOUT.sub("", instructions).split())
    return short_hash(words) if words else ""
