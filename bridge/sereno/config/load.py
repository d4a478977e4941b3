"""Reads `config.toml`, and refuses what is wrong in it by name. No error repeats a secret."""

import os
import re
import time
import tomllib
from contextlib import suppress
from urllib.parse import urlsplit
lazy from zoneinfo import ZoneInfo

from msgspec.structs import replace

from sereno.config.convert import WrongKey, must_be, section
from sereno.config.runners import completed_runners
from sereno.config.schema import Config
from sereno.config.trust import is_inside
from sereno.errors import SerenoError
from sereno.home.folder import Home
from sereno.notes.links import target
from sereno.text import times
from sereno.text.catalogue import config_errors, names
from sereno.text.vocabulary import squash, unaccented

LAST_GOOD = "last-good-config"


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
        raise SerenoError(config_errors.MISSING(path=path)) from None
    except UnicodeDecodeError:
        raise SerenoError(config_errors.NOT_UTF8(path=path)) from None
    # The system's zone is kept aside, since a service keeps its environment when it starts afresh on a new config.
    if config.timezone or "SERENO_SYSTEM_TZ" in os.environ:
        system = os.environ.setdefault("SERENO_SYSTEM_TZ", os.environ.pop("TZ", ""))
        os.environ.update({"TZ": zone} if (zone := config.timezone or system) else {})
        time.tzset()
    return config


def parse_config(text: str, home: Home) -> Config:
    try:
        config = section(Config, written := tomllib.loads(text))
        runners = {squash(key): value for key, value in written.items()}.get("runners", {})
        return _completed(config, {name for name, table in runners.items() if "kind" in map(squash, table)}, home)
    except tomllib.TOMLDecodeError as error:
        raise SerenoError(config_errors.NOT_TOML(path=home.config_file, error=error)) from None
    except WrongKey as error:
        raise SerenoError(config_errors.IN_FILE(path=home.config_file, cause=error.text)) from None


def topic_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", unaccented(text)).strip("-")[:64] or "vault"


def _completed(config: Config, with_kind: set[str], home: Home) -> Config:
    vault = os.path.realpath(home.expand(config.vault)) if config.vault else ""
    if not vault and not (config.broker.url and config.name):
        raise WrongKey(config_errors.NO_VAULT)
    if vault and is_inside(home.root, vault):
        raise WrongKey(config_errors.HOME_IN_VAULT)
    board = os.path.normpath(config.board or names.BOARD.worded(config.language)).rstrip("/")
    if board.startswith(("/", ".")) or not board:
        raise must_be("board", config_errors.A_VAULT_FOLDER)
    if config.name and not re.fullmatch(r"[\w.-]{1,64}", config.name):
        raise WrongKey(config_errors.BAD_NAME)
    if config.watchdog.heartbeat_cold <= config.watchdog.heartbeat_every:
        raise must_be("watchdog.heartbeat_cold", config_errors.LONGER_THAN(key="heartbeat_every"))
    _check_url("broker.url", config.broker.url, "mqtt", "mqtts")
    _check_url("watchdog.ping_url", config.watchdog.ping_url, "http", "https")
    _check_times(config)
    if wrong := [number for number, url in enumerate(config.notifier.urls, 1) if "://" not in url]:
        raise WrongKey(config_errors.BAD_DESTINATION(number=wrong[0]))
    return replace(
        config,
        vault=vault,
        board=board,
        name=config.name or topic_name(os.path.basename(vault)),
        broker=replace(config.broker, ca_file=config.broker.ca_file and home.expand(config.broker.ca_file)),
        dispatcher=replace(config.dispatcher, default_profile=target(config.dispatcher.default_profile)),
        runners=completed_runners(config.runners, with_kind, home, vault),
    )


def _check_url(key: str, url: str, *schemes: str) -> None:
    try:
        parts = urlsplit(url)
        valid = not url or (parts.scheme in schemes and parts.hostname and parts.port != 0)
    except ValueError:
        valid = False
    if not valid:
        raise must_be(key, config_errors.A_URL(schemes=", ".join(f"{scheme}://" for scheme in schemes)))


def quiet_hours(text: str) -> list[tuple[int, int, int]]:
    start, end = re.split(r"[-–—]| to ", text)
    return [times.time_of_day(start), times.time_of_day(end)]


def _check_times(config: Config) -> None:
    for key, text, read, form in (
        ("notifier.report_at", config.notifier.report_at, times.time_of_day, config_errors.A_TIME),
        ("notifier.quiet_hours", config.notifier.quiet_hours, quiet_hours, config_errors.TWO_TIMES),
        ("timezone", config.timezone, _zone, config_errors.A_ZONE),
    ):
        try:
            if text:
                read(text)
        except ValueError, KeyError, OSError:
            raise must_be(key, form) from None


def _zone(name: str) -> object:
    return ZoneInfo(name)
