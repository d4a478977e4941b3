"""The history: a row for each run, and the few other things that Sereno must remember across a restart.

Losing it loses the memory of old runs and the day's spending, and never a card.
"""

from collections.abc import Mapping
from functools import cached_property

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from sereno.home.folder import Home
from sereno.home.runs import Conversation, RunnerFault, Window
from sereno.home.tally import Tally
from sereno.text import times
lazy from sereno.home.database import Database

KEPT_FOR = 400 * times.DAY
MAX_INSTRUCTIONS = 16_000
_KEPT_ANSWERS = 5000
_HELD_FILE = "held file"
_FAR_FUTURE = 1e12  # JSON has no infinity


class RunRecord(Struct, frozen=True):
    """One run. A card that Sereno closes or first writes without a run gets a row too, to know it if it comes back."""

    id: str
    card: str  # its key
    title: str
    name: str  # the title, folded
    digest: str
    fingerprint: str  # of the file as it was taken, if it had no id yet
    serial: int  # in the card's `sereno` field, as this run left it
    claims: int
    claimed: float
    first_write: float  # with `last_write`, its span by the file system's clock
    agent: str = ""
    runner: str = ""
    last_write: float | None = None
    ended: float | None = None
    seconds: float | None = None
    outcome: str = ""  # the event that ended it
    closed: bool = False
    detail: str = ""
    summary: str = ""
    cost: float | None = None  # as the agent's CLI reported it
    charged: float | None = None  # against the day's budget: its cap while it lives; None if it reached no model
    fault: str | None = None  # its runner's, if that is what ended it
    excused: bool = False  # it cost no attempt, though it might have
    missing_after: float | None = None  # its card left the board between this and `missing_by`
    missing_by: float | None = None

    @property
    def has_started(self) -> bool:
        """Whether an agent worked on the card, and was not turned away by its runner's fault."""
        return bool(self.agent) and (self.fault is None or self.charged is not None)


class Pause(Struct, frozen=True):
    """After `until`, one run at a time tries the runner; the first that works ends the pause."""

    fault: RunnerFault
    detail: str
    since: float
    until: float
    strikes: int = 1
    slow: bool = False  # the fault took long to show, so a run that lasts proves nothing
    card: str = ""  # the key of the only card that has met it, if only one has


class BoardPause(Struct, frozen=True):
    """A stretch for which the owner paused the whole board."""

    since: float
    ended: float | None = None
    until: float | None = None  # with `ticked`, what the pause note said when it was last read
    ticked: bool = False


class ScheduleRecord(Struct, frozen=True):
    title: str
    path: str
    words: str  # its `schedule` when last seen; empty while it is paused
    last_slot: float = 0.0
    understood: bool = False  # its slots have been checked against how `words` is read today
    cycle: tuple[str, int] | None = None  # its unit and its length at its last slot, and that slot's local date
    cycle_day: int = 1
    removed: float | None = None
    skipped: int = 0  # the slots skipped in a row, the first of them, and the log line that tells of them
    first_skipped: float = 0.0
    skip_line: str = ""
    skip_cause: str = ""  # its sentence, unfilled


class OldCopy(Struct, frozen=True):
    """What is known of a card that has come back: which card it was, and when Sereno took that."""

    title: str
    at: float
    stale_run_again: bool = False  # it came with this answer, which does not count until it is given anew
    stale_cancel: bool = False


class Approval(Struct, frozen=True):
    """What a card with `ask_first` last asked about."""

    question: str
    orders: str  # a hash of the card's instructions, its profile and its inputs
    work: str  # a hash of what the cards that it comes after had produced
    outputs: tuple[str, ...]  # as they were shown
    granted_at: int | None = None  # the card's serial then


class Answered(Struct, frozen=True):
    question: str
    answer: str
    serial: int  # with `claims`, how far the card had got
    claims: int


_COLUMNS = ", ".join(RunRecord.__struct_fields__)
_SCHEMA = f"""
create table runs ({_COLUMNS}, instructions, unique (id));
create index runs_by_card on runs (card);
create index runs_by_name on runs (name);
create index runs_by_fingerprint on runs (fingerprint) where fingerprint != '';
create index runs_by_claim on runs (claimed);
create table records (kind, key, value, primary key (kind, key))
"""
# See `watched`. An earlier history lacks these.
_WATCHED_SCHEMA = """
create table if not exists notes (path primary key, inode, size, mtime, digest, written, saved, gone, moved);
create index if not exists notes_by_digest on notes (digest);
create table if not exists arrivals (path, trigger, is_new, written, came, consent, slot, is_made);
create unique index if not exists arrivals_waiting on arrivals (path, trigger) where slot is null;
create index if not exists arrivals_by_copy on arrivals (trigger, slot);
create index if not exists arrivals_promised on arrivals (trigger, slot) where slot is not null and not is_made;
create table if not exists writes (
    path, digest, is_new, is_certain, trigger, slot, began, ended, primary key (path, trigger, began)
)
"""
_UPDATES = ", ".join(f"{column} = excluded.{column}" for column in RunRecord.__struct_fields__[1:])


class Records[T]:
    """Records of one kind, by key."""

    def __init__(self, history: History, kind: str, shape: type[T]) -> None:
        self.database, self.kind, self.shape = history.database, kind, shape

    def all(self) -> dict[str, T]:
        rows = self.database.execute("select key, value from records where kind = ?", [self.kind])
        return {key: msgspec.json.decode(value, type=self.shape) for key, value in rows}

    def get(self, key: str) -> T | None:
        rows = self.database.execute("select value from records where kind = ? and key = ?", [self.kind, key])
        return msgspec.json.decode(rows[0][0], type=self.shape) if rows else None

    def has(self, key: str) -> bool:
        return bool(self.database.execute("select 1 from records where kind = ? and key = ?", [self.kind, key]))

    def keys(self) -> set[str]:
        return {key for (key,) in self.database.execute("select key from records where kind = ?", [self.kind])}

    def put(self, key: str, record: T) -> None:
        self.database.execute("replace into records values (?, ?, ?)", [self.kind, key, msgspec.json.encode(record)])

    def delete(self, key: str) -> None:
        self.database.execute("delete from records where kind = ? and key = ?", [self.kind, key])

    def keep_latest(self, count: int) -> None:
        latest = "select rowid from records where kind = ?1 order by rowid desc limit ?2"
        self.database.execute(f"delete from records where kind = ?1 and rowid not in ({latest})", [self.kind, count])

    def become(self, wanted: Mapping[str, T]) -> bool:
        """Write only what differs. Returns whether anything did."""
        stored = self.all()
        for key in stored.keys() - wanted.keys():
            self.delete(key)
        for key, record in wanted.items():
            if stored.get(key) != record:
                self.put(key, record)
        return stored != wanted


class History:
    def __init__(self, home: Home) -> None:
        self.home = home

    @cached_property
    def database(self) -> Database:
        return Database(self.home, [_SCHEMA, _WATCHED_SCHEMA])

    @property
    def pauses(self) -> Records[Pause]:
        """By runner."""
        return Records(self, "pause", Pause)

    @property
    def board_pauses(self) -> Records[BoardPause]:
        """By the moment at which each began."""
        return Records(self, "board pause", BoardPause)

    @property
    def archived(self) -> Records[str]:
        """By the card's key: its path in the archive."""
        return Records(self, "archived", str)

    @property
    def errors(self) -> Records[str]:
        """By path: what went wrong when the dispatcher last tried the card."""
        return Records(self, "error", str)

    @property
    def old_copies(self) -> Records[OldCopy]:
        """By path: the cards that are held as having come back. They stay held, whatever is then done to their text."""
        return Records(self, "old copy", OldCopy)

    @property
    def held_files(self) -> Records[OldCopy]:
        """The same by fingerprint, for a rename that reaches Sereno as one card going and another coming."""
        return Records(self, _HELD_FILE, OldCopy)

    @property
    def schedules(self) -> Records[ScheduleRecord]:
        """By the schedule's key."""
        return Records(self, "schedule", ScheduleRecord)

    @property
    def tallies(self) -> Records[Tally]:
        """By run, for those that changed a file or were denied something."""
        return Records(self, "tally", Tally)

    @property
    def approvals(self) -> Records[Approval]:
        """By the card's key."""
        return Records(self, "approval", Approval)

    @property
    def overwriters(self) -> Records[tuple[str, ...]]:
        """By the key of a card whose work has been shown for approval: those of the cards that wrote over it."""
        return Records(self, "overwriters", tuple[str, ...])

    @property
    def answers(self) -> Records[Answered]:
        """By the card's key: the last that its owner gave in words."""
        return Records(self, "answer", Answered)

    @property
    def conversations(self) -> Records[Conversation]:
        """By the card's key: its agent's latest."""
        return Records(self, "conversation", Conversation)

    @property
    def spent_offers(self) -> Records[tuple[str, str]]:
        """By their id: the reply that used the buttons of a push, and what came of it."""
        return Records(self, "spent offer", tuple[str, str])

    @property
    def transactions(self) -> Records[str]:
        """The responses to the bus requests that have acted, by their verb and their `transaction`."""
        return Records(self, "transaction", str)

    @property
    def moments(self) -> Records[float]:
        """When something last happened to the machine, such as "woke"."""
        return Records(self, "moment", float)

    @property
    def topics(self) -> Records[str]:
        """Retained topics that must be cleared if the config stops naming them."""
        return Records(self, "topic", str)

    def save(self, run: RunRecord, instructions: str = "") -> None:
        """Add a run, or bring its row up to date. Its instructions are those of its first save."""
        places = ", ".join("?" * (len(RunRecord.__struct_fields__) + 1))
        statement = f"insert into runs values ({places}) on conflict (id) do update set {_UPDATES}"
        self.database.execute(statement, [*astuple(run), instructions[:MAX_INSTRUCTIONS]])

    def forget(self, run: str) -> None:
        self.database.execute("delete from runs where id = ?", [run])

    def prune(self, now: float) -> None:
        self.database.execute("delete from runs where claimed < ?", [now - KEPT_FOR])
        self.database.execute("delete from records where kind = 'tally' and key not in (select id from runs)")
        for records in (self.approvals, self.overwriters, self.answers, self.conversations, self.spent_offers):
            records.keep_latest(_KEPT_ANSWERS)

    def run(self, name: str) -> RunRecord | None:
        return next(iter(self._where("id = ?", name)), None)

    def instructions(self, run: str) -> str:
        return "".join(text for (text,) in self.database.execute("select instructions from runs where id = ?", [run]))

    def runs_of(self, key: str) -> list[RunRecord]:
        """Oldest first."""
        return self._where("card = ? order by rowid", key)

    def last_round(self, key: str) -> list[RunRecord]:
        """The card's last run by Sereno, and the attempts before it since the card had closed. Oldest first."""
        rounds: list[list[RunRecord]] = [[]]
        for run in self.runs_of(key):
            rounds[-1] += [run] if run.runner else []
            rounds += [[]] if run.closed else []
        return next(filter(None, reversed(rounds)), [])

    def latest(self, key: str) -> RunRecord | None:
        return next(iter(self._where("card = ? order by rowid desc limit 1", key)), None)

    def is_ahead_of(self, key: str, serial: int) -> bool:
        """Whether the card has been further than a copy with this serial."""
        return bool(self.database.execute("select 1 from runs where card = ? and serial > ? limit 1", [key, serial]))

    def has_closed_since(self, key: str, serial: int) -> bool:
        return bool(self._where("card = ? and serial > ? and closed limit 1", key, serial))

    def named(self, name: str) -> list[RunRecord]:
        """The latest runs of cards with this folded name, newest first."""
        return self._where("name = ? order by rowid desc limit 50", name)

    def has_met(self, name: str, fingerprint: str) -> bool:
        """Whether `named`, `with_fingerprint` or `held_files` has anything. For most cards one query says no."""
        statement = """select 1 where exists (select 1 from runs where name = ?1)
            or exists (select 1 from runs where fingerprint = ?2 and fingerprint != '')
            or exists (select 1 from records where kind = ?3 and key = ?2)"""
        return bool(self.database.execute(statement, [name, fingerprint, _HELD_FILE]))

    def with_fingerprint(self, fingerprint: str) -> list[RunRecord]:
        return self._where("fingerprint = ? and fingerprint != ''", fingerprint)

    def ended_since(self, moment: float) -> list[RunRecord]:
        return self._where("ended >= ? order by ended, rowid", moment)

    def cost_since(self, moment: float) -> tuple[int, float]:
        """How many runs that have started have ended since then, and what their agents reported as the cost."""
        has_started = "agent != '' and (fault is null or charged is not null)"
        statement = (
            f"select count(*), total(cost) from runs where ended >= ?1 and claimed >= ?1 - 86400 and {has_started}"
        )
        found: tuple[int, float] = self.database.execute(statement, [moment])[0]
        return found

    def work_since_last_close(self, key: str) -> tuple[Window, ...]:
        """An outside agent's claim that has not ended lasts until now."""
        windows: list[Window] = []
        for run in self.runs_of(key):
            windows = [] if run.closed else [*windows, (run.first_write, run.last_write or _FAR_FUTURE)]
        return tuple(windows[-100:])

    def has_worked(self, runner: str, since: float, but_for: str) -> bool:
        """Whether a run of another card, claimed since then, got an answer from this runner."""
        condition = "claimed >= ? and runner = ? and card != ? and fault is null and outcome not in ('', 'returned')"
        return bool(self._where(f"{condition} limit 1", since, runner, but_for))

    def charges(self, now: float) -> dict[str, float]:
        """By run: what today's model runs have cost or reserved."""
        statement = "select id, charged from runs where claimed >= ? and claimed < ? and charged is not null"
        return dict(self.database.execute(statement, [times.midnight(now), times.midnight(now, days=1)]))

    def known_cards(self) -> dict[str, bool]:
        """By key: whether each card in the history is known to have left the board."""
        return dict(self.database.execute("select card, max(missing_by is not null) from runs group by 1"))

    def note_missing(self, key: str, after: float | None, by: float | None) -> None:
        """A card left the board between those moments; or, given None, it is back."""
        statement = "update runs set missing_after = ?, missing_by = ? where card = ? and missing_by is not ?"
        self.database.execute(statement, [after, by, key, by])

    def _where(self, condition: str, *values: object) -> list[RunRecord]:
        rows = self.database.execute(f"select {_COLUMNS} from runs where {condition}", values)
        return [RunRecord(*row) for row in rows]
