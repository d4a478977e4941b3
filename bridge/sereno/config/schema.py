"""Every key of `config.toml`, with its type and its default."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from sereno.config.kinds import KINDS, Abilities
from sereno.home.folder import LOOPS, SERVICES
from sereno.text.times import DAY, HOUR
from sereno.text.vocabulary import Language

Duration = Annotated[float, Meta(ge=0)]
Period = Annotated[float, Meta(gt=0)]
DeadAfter = Annotated[float, Meta(ge=0, le=60 * HOUR)] | None  # ntfy delays a message for three days at most
PeriodOrNever = Annotated[float, Meta(ge=0, le=36500 * DAY)]  # 0 for never
Count = Annotated[int, Meta(ge=1)]
Size = Annotated[int, Meta(ge=250_000)]  # in bytes
Dollars = Annotated[float, Meta(ge=0, le=1e9)]


class Broker(Struct, frozen=True):
    url: str = ""
    ca_file: str = ""
    engine: Literal["auto", "mosquitto", "embedded"] = "auto"
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    accept_commands: bool = False
    home_assistant: bool = False


class Dispatcher(Struct, frozen=True):
    concurrency: Count = 2
    settle: Duration = 30.0
    max_attempts: Count = 2
    retry_after: Duration = 60.0
    timeout: Period = HOUR
    grace: Duration = 10.0
    awake_for: Duration = 90.0
    max_cost_usd: Dollars = 5.0
    daily_budget_usd: Dollars = 50.0
    daily_runs: Annotated[int, Meta(ge=0)] = 100
    default_profile: str = ""
    archive_after: PeriodOrNever = 0.0


class Watchdog(Struct, frozen=True):
    stale_after: Period = DAY
    silent_after: Period = 1800.0
    invalid_after: Duration = 120.0
    empty_runs: Count = 3
    empty_for: Duration = 36 * HOUR
    heartbeat_every: Period = 15.0
    heartbeat_cold: Period = 120.0
    ping_url: str = ""
    dead_after: DeadAfter = None  # which leaves it to the kind of machine; 0 for never


class Notifier(Struct, frozen=True):
    urls: tuple[str, ...] = ()
    group_for: Duration = 5.0
    remind_every: Period = DAY
    max_per_hour: Count = 10
    report_at: str = "08:00"
    quiet_hours: str = ""
    replies: bool = False


class History(Struct, frozen=True):
    keep: Period = 30 * DAY
    max_size: Size = 2 * 10**9
    max_removed: Annotated[int, Meta(ge=0)] = 2


class Runner(Struct, frozen=True):
    kind: Literal["claude", "codex", "gemini", "opencode", "acp", "command"] = "command"
    command: tuple[str, ...] = ()  # with a `kind`, the CLI's program
    args: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    add_dirs: tuple[str, ...] = ()
    env: dict[str, str] = {}
    env_file: str = ""
    trust_vault: bool = False
    record: bool = True
    hosts: tuple[str, ...] = ()
    confine: bool = True
    fallback: str = ""
    answer: bool = False

    @property
    def abilities(self) -> Abilities:
        return KINDS[self.kind]

    @property
    def is_model(self) -> bool:
        return self.abilities.is_model

    @property
    def reaches_outside(self) -> bool:
        """Whether a model may change anything beyond the vault."""
        beyond_reading = any(not re.fullmatch(self.abilities.harmless_rules, rule) for rule in self.allow)
        is_widened = bool(self.add_dirs) or self.passes("--add-dir") or self.lifts_permissions
        return self.is_model and (beyond_reading or is_widened or not self.confine)

    @property
    def arguments(self) -> tuple[str, ...]:
        """All that its config passes to its program."""
        return *self.command[1:], *self.args

    @property
    def lifts_permissions(self) -> bool:
        """By a flag of its CLI's own."""
        return self.passes("--allowed-?[tT]ools|--dangerously-|--yolo|bypassPermissions|danger-full-access")

    def passes(self, pattern: str) -> bool:
        return any(re.search(pattern, word) for word in self.arguments)

    @property
    def is_confined(self) -> bool:
        return self.is_model and self.confine

    @property
    def names_servers(self) -> bool:
        """MCP servers, besides Sereno's own."""
        return self.passes("mcp[-_](config|servers)")

    @property
    def has_network(self) -> bool:
        return any(rule.startswith(("WebFetch", "WebSearch")) for rule in self.allow)

    @property
    def works_only_in_vault(self) -> bool:
        """Whether all that it can produce is a file there."""
        return self.is_model and not (
            self.has_network or self.reaches_outside or self.trust_vault or self.names_servers
        )


class Config(Struct, frozen=True):
    vault: str = ""
    board: str = ""
    language: Language = Language.EN
    name: str = ""
    timezone: str = ""
    broker: Broker = field(default_factory=Broker)
    dispatcher: Dispatcher = field(default_factory=Dispatcher)
    watchdog: Watchdog = field(default_factory=Watchdog)
    notifier: Notifier = field(default_factory=Notifier)
    history: History = field(default_factory=History)
    runners: dict[str, Runner] = {}

    @property
    def is_sentinel(self) -> bool:
        return not self.vault

    @property
    def services(self) -> tuple[str, ...]:
        """The ones that this home runs."""
        if self.is_sentinel:
            return "watchdog", "notifier"
        return LOOPS if self.broker.url else SERVICES
