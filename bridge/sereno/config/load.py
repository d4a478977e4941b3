"""Reads `config.toml`, and refuses what is wrong in it by name. No error repeats a secret."""

import os
import re
import time
import tomllib
from contextlib import suppress
from typing import Any, TypeVar, get_args
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sereno.config.schema import Config, Duration, Period, Runner
from sereno.config.trust import is_inside, script_in
from sereno.errors import SerenoError, did_you_mean
from sereno.home.folder import Home
from sereno.notes.links import target
from sereno.text import times
from sereno.text.vocabulary import Answer, Language, squash, unaccented

S = TypeVar("S", bound=Struct)

LAST_GOOD = "last-good-config"


class _Wrong(Exception):
    """One key's trouble."""


def load_config(home: Home, *, or_last_good: bool = False) -> Config:
    """The home's config. It also sets this process's time zone, since cards hold local times.

    `or_last_good` is for a process that nobody is watching: a typo must not stop its own alert, or a run's verdict.
    """
    try:
        return _read(home, home.config_file)
    except SerenoError:
        if not (or_last_good and home.has(LAST_GOOD)):
            raise
        return _read(home, home.path(LAST_GOOD))


def remember_config(home: Home) -> None:
    with suppress(OSError, SerenoError, UnicodeError), open(home.config_file, encoding="utf-8-sig") as file:
        parse_config(text := file.read(), home)
        home.write(LAST_GOOD, text.encode())


def _read(home: Home, path: str) -> Config:
    try:
        with open(path, encoding="utf-8-sig") as file:
            config = parse_config(file.read(), home)
    except FileNotFoundError:
        raise SerenoError(f"There is no config at {path}. Run `sereno init VAULT` first.") from None
    except UnicodeDecodeError:
        raise SerenoError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    # The system's zone is kept aside, since a service keeps its environment when it starts afresh on a new config.
    if config.timezone or "SERENO_SYSTEM_TZ" in os.environ:
        system = os.environ.setdefault("SERENO_SYSTEM_TZ", os.environ.pop("TZ", ""))
        os.environ.update({"TZ": zone} if (zone := config.timezone or system) else {})
        time.tzset()
    return config


def parse_config(text: str, home: Home) -> Config:
    try:
        return _completed(_table(Config, tomllib.loads(text), ""), home)
    except tomllib.TOMLDecodeError as error:
        advice = 'Text goes in straight quotes, as settle = "30s", and each key and [section] appears once.'
        raise SerenoError(f"{home.config_file} is not valid TOML: {error}.\n{advice}") from None
    except _Wrong as error:
        raise SerenoError(f"{home.config_file}: {error}") from None


def _table(shape: type[S], table: object, prefix: str) -> S:
    if not isinstance(table, dict):
        raise _Wrong(f"`{prefix[:-1]}` must be a section, as [{prefix[:-1]}].")
    kinds = shape.__annotations__
    values = {}
    for key, value in table.items():
        name = key if key in kinds else next((name for name in kinds if squash(name) == squash(key)), None)
        if name is None:
            raise _Wrong(f"unknown key `{prefix}{key}`.{_where_it_belongs(key) or did_you_mean(key, kinds)}")
        if name in values:
            raise _Wrong(f"`{prefix}{name}` is set twice. Delete one.")
        values[name] = _value(kinds[name], value, prefix + name)
    return shape(**values)


def _where_it_belongs(key: str) -> str:
    for section, shape in Config.__annotations__.items():
        if key in getattr(shape, "__struct_fields__", ()):
            return f" It belongs under [{section}]."
    return " It belongs above the first [section]." if key in Config.__annotations__ else ""


def _value(kind: Any, value: Any, key: str) -> object:
    if isinstance(kind, type) and issubclass(kind, Struct):
        return _table(kind, value, key + ".")
    if key == "runners" and isinstance(value, dict):
        return {name: _table(Runner, table, f"runners.{name}.") for name, table in value.items()}
    try:
        return msgspec.convert(_as_meant(kind, value, key), kind, strict=False)
    except ValueError as error:
        raise _Wrong(f"`{key}` must be {_expected(kind, error)}.") from None


def _as_meant(kind: Any, value: Any, key: str) -> object:
    if kind == tuple[str, ...]:
        if isinstance(value, str) and key.endswith((".command", ".args")):
            raise _Wrong(f'`{key}` must be a list of arguments, as ["sh", "~/bin/job.sh"], not a shell string.')
        return [value] if isinstance(value, str) and value else value or []
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if kind in (Duration, Period):
        return times.duration(str(value))
    if kind is str and hasattr(value, "hour"):  # TOML's own time of day
        return str(value)
    if not isinstance(value, str):
        return value
    if kind is bool and (answer := Answer.read(value)):
        return answer is Answer.YES
    if kind is Language:
        return Language.read(value.partition("-")[0].partition("_")[0])
    return value.strip().lower() if get_args(kind) else value.strip()


def _expected(kind: Any, error: ValueError) -> str:
    if kind in (Duration, Period):
        return f'a duration{" above zero" * (kind == Period)}, as "30s": a number and ms, s, m, h or d'
    choices = [each for each in (Language if kind is Language else get_args(kind)) if isinstance(each, str)]
    if choices:
        return "one of " + ", ".join(f'"{choice}"' for choice in choices)
    wanted = str(error).removeprefix("Expected ").partition(", got")[0]
    plain = {"int": "a whole number", "float": "a number", "str": "text in quotes", "bool": "true or false"}
    plain |= {"array": "a list", "object": "a table"}
    return re.sub(r"`(\w+)`", lambda found: plain.get(found[1], found[1]), wanted)


def topic_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", unaccented(text)).strip("-")[:64] or "vault"


def _completed(config: Config, home: Home) -> Config:
    vault = os.path.realpath(home.expand(config.vault)) if config.vault else ""
    if not vault and not (config.broker.url and config.name):
        raise _Wrong("`vault` is not set. Run `sereno init VAULT`; or, for a sentinel, set `name` and `broker.url`.")
    if vault and is_inside(home.root, vault):
        raise _Wrong("the home is inside the vault, where its secrets would be synced. Choose another --home.")
    board = os.path.normpath(config.board or config.language.pick("Board", "Tablero")).rstrip("/")
    if board.startswith(("/", ".")) or not board:
        raise _Wrong('`board` must be a folder inside the vault, as "Board".')
    if config.name and not re.fullmatch(r"[\w.-]{1,64}", config.name):
        raise _Wrong("`name` goes into topics, so it may hold only letters, digits, dots, - and _.")
    if config.watchdog.heartbeat_cold <= config.watchdog.heartbeat_every:
        raise _Wrong("`watchdog.heartbeat_cold` must be longer than `heartbeat_every`.")
    _check_url("broker.url", config.broker.url, "mqtt", "mqtts")
    _check_url("watchdog.ping_url", config.watchdog.ping_url, "http", "https")
    _check_times(config)
    if wrong := [number for number, url in enumerate(config.notifier.urls, 1) if "://" not in url]:
        raise _Wrong(f"entry {wrong[0]} of `notifier.urls` must be an apprise URL, as ntfys://ntfy.sh/topic.")
    runners = {"claude": Runner(), "codex": Runner()} | config.runners
    return replace(
        config,
        vault=vault,
        board=board,
        name=config.name or topic_name(os.path.basename(vault)),
        broker=replace(config.broker, ca_file=config.broker.ca_file and home.expand(config.broker.ca_file)),
        dispatcher=replace(config.dispatcher, default_profile=target(config.dispatcher.default_profile)),
        runners={name: _runner(name, runner, home, vault) for name, runner in runners.items()},
    )


def _check_url(key: str, url: str, *schemes: str) -> None:
    try:
        parts = urlsplit(url)
        valid = not url or (parts.scheme in schemes and parts.hostname and parts.port != 0)
    except ValueError:
        valid = False
    if not valid:
        form = " or ".join(f"{scheme}://" for scheme in schemes)
        raise _Wrong(f"`{key}` must be a URL that starts with {form}. Percent-encode any / # ? or @ in a password.")


def quiet_hours(text: str) -> list[tuple[int, int, int]]:
    start, end = re.split(r"[-–—]| to ", text)
    return [times.time_of_day(start), times.time_of_day(end)]


def _check_times(config: Config) -> None:
    for key, text, read, form in (
        ("notifier.report_at", config.notifier.report_at, times.time_of_day, 'a time, as "08:00", or ""'),
        ("notifier.quiet_hours", config.notifier.quiet_hours, quiet_hours, 'two times, as "23:00-07:00"'),
        ("timezone", config.timezone, _zone, 'a zone, as "Europe/Madrid"'),
    ):
        try:
            if text:
                read(text)
        except (ValueError, KeyError, OSError):
            raise _Wrong(f"`{key}` must be {form}.") from None


def _zone(name: str) -> object:
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def _runner(name: str, runner: Runner, home: Home, vault: str) -> Runner:
    # Saying only where the CLI is must not start it without its safe permissions.
    is_the_cli = len(runner.command) <= 1 and all(os.path.basename(word).startswith(name) for word in runner.command)
    if name in ("claude", "codex") and is_the_cli and not runner.is_model:
        runner = replace(runner, kind=name)
    if not runner.is_model and not runner.command:
        raise _Wrong(f'`runners.{name}` needs a `command`, or a `kind` of "claude" or "codex".')
    if not runner.is_model and (runner.allow or runner.add_dirs):
        raise _Wrong(f"`runners.{name}` is a command, which `allow` and `add_dirs` do not confine. Delete them.")
    command = [_argument(word, place, home) for place, word in enumerate(runner.command or (runner.kind,))]
    args = tuple(_argument(word, 1, home) for word in runner.args)
    if (
        vault
        and not runner.trust_vault
        and (script := script_in(vault, [*command, *(() if runner.is_model else args)]))
    ):
        raise _Wrong(
            f"`runners.{name}.command` names {script}, which is not in {home.root}. It would be run from the vault, "
            "where any agent can write it. "
            "Put it in the home or elsewhere outside the vault, or set `trust_vault = true` on the runner."
        )
    return replace(
        runner,
        command=tuple(command),
        args=args,
        add_dirs=tuple(map(home.expand, runner.add_dirs)),
        env_file=runner.env_file and home.expand(runner.env_file),
    )


def _argument(word: str, place: int, home: Home) -> str:
    """The agent starts in the vault, so a relative path is made to start at the home here."""
    word = os.path.expanduser(word)
    is_path = "/" in word if place == 0 else os.path.isfile(home.expand(word))
    return home.expand(word) if is_path else word
