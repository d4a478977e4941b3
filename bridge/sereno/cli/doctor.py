"""`doctor`: checks each thing that a night depends on, and gives the fix for any that is wrong."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial

import click

from sereno import address, broker, owner, programs
from sereno import config as configuration
from sereno.bus import listening
from sereno.cli import advice
from sereno.cli.status import of_service
from sereno.cli.unit import Unit
from sereno.desk import Desk
from sereno.errors import SerenoError, explain
from sereno.home import Home
from sereno.ledger import Ledger
from sereno.runs import Trouble


class _Doubt(Exception):
    """Worth knowing, though the board can run."""


def _vault(desk: Desk) -> str:
    desk.require_board()
    desk.board.require_writable()
    owner.check(desk)
    return f"{desk.board.root} can be read and written"


def _profiles(desk: Desk) -> str:
    default, profiles = desk.config.dispatcher.default_profile, desk.shelves.profiles.values()
    if default and not desk.shelves.profile_named(default):
        raise SerenoError(f"`default_profile`: {desk.shelves.no_such_profile(default, desk.language)} Write it.")
    if flawed := next((each for each in profiles if each.flaw), None):
        raise SerenoError(f"{flawed.path} cannot be used. `sereno check` says why.")
    if not profiles:
        raise SerenoError("there are none, so no card can run. `sereno init VAULT` adds one.")
    return ", ".join(each.name for each in profiles)


def _broker(desk: Desk) -> str:
    home, config = desk.home, desk.config
    where = address.of(home, config)
    if config.broker.url or home.holder("broker"):
        with listening(where):
            return f"{where} accepts the login"
    broker.check(home, config)
    return f"{'Mosquitto' if broker.mosquitto(config) else 'the embedded broker'} will listen on {where}"


def _runner(desk: Desk, name: str) -> str:
    try:
        program = programs.find(desk, desk.config.runners[name])
    except SerenoError as error:
        raise SerenoError(f"{error}. Install it, or mend [runners.{name}].") from None
    if (pause := Ledger.load(desk.home).pauses.get(name)) and pause.trouble is not Trouble.PROGRAM:
        raise SerenoError(f"it is paused: {pause.detail} `sereno retry CARD` tries it at once.")
    return program


def _destinations(desk: Desk) -> str:
    advice.check_destinations(desk.home, desk.config)
    if problem := of_service(desk.home, desk.config, "notifier").problem:
        raise SerenoError(f"{problem}. Check the network, and the URL in {desk.home.config_file}.")
    if gaps := list(advice.gaps(desk.config)):
        raise _Doubt(" ".join(gaps))
    return f"{len(desk.config.notifier.urls)} set; `sereno phone URL` sends one a test"


def _services(desk: Desk) -> str:
    states = {name: of_service(desk.home, desk.config, name) for name in desk.config.services}
    if not any(each.pid for each in states.values()):
        raise _Doubt("Sereno is not running. Start it with `sereno up`.")
    for name, each in states.items():
        if each.state != "online":
            cause = each.problem or f"See {desk.home.path('logs')}, then run `sereno down` and `sereno up`."
            raise SerenoError(f"{name} is {each.state}. {cause}")
    return "all are warm"


def _unit(desk: Desk) -> str:
    unit = Unit.here(desk.home)
    if not unit.is_installed:
        raise _Doubt("none is installed, so nothing starts Sereno after a reboot. Run `sereno service install`.")
    if sys.executable not in unit.file.read_text():
        raise SerenoError(f"{unit.file} starts another installation of Sereno. Run `sereno service install` again.")
    if not desk.home.holder("up"):
        raise SerenoError(f"{unit.file} is there, but Sereno is not running. Run `sereno service install` again.")
    return str(unit.file)


def _checks(desk: Desk) -> Iterator[tuple[str, Callable[[Desk], str]]]:
    if not desk.config.is_sentinel:
        yield "vault", _vault
        has_board = os.path.isdir(desk.board.root)
        if has_board:
            yield "profiles", _profiles
        used = {each.runner for each in desk.shelves.profiles.values()} if has_board else set()
        for name in desk.config.runners:
            if name in used or name not in ("claude", "codex"):
                yield f"runner {name}", partial(_runner, name=name)
    yield from (("broker", _broker), ("destinations", _destinations), ("services", _services), ("service unit", _unit))


@click.command()
def doctor() -> None:
    """Check the set-up, and say how to mend it.

    It exits 1 if anything would stop a card from running or an alert from arriving.
    """
    home = Home.find()
    desk, failed = Desk(home, configuration.load(home)), False
    click.echo(f"{click.style('ok  ', fg='green')}  config: {home.config_file}")
    for subject, check in _checks(desk):
        try:
            verdict, text = click.style("ok  ", fg="green"), check(desk)
        except _Doubt as doubt:
            verdict, text = click.style("note", fg="yellow"), str(doubt)
        except (SerenoError, OSError) as error:
            verdict, text, failed = click.style("FAIL", fg="red"), explain(error), True
        click.echo(f"{verdict}  {subject}: {desk.redact(text)}")
    raise SystemExit(int(failed))
