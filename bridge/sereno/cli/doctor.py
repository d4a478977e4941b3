"""`doctor`: checks each thing that a night depends on, and gives the fix for any that is wrong."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import click

from sereno.bus import address, broker
from sereno.bus.client import listening
from sereno.cli import alert_checks
from sereno.cli.install import Unit
from sereno.cli.status import of_service
from sereno.config import programs
from sereno.config.destinations import with_delayed_push
from sereno.config.kinds import BUILT_IN
from sereno.config.load import load_config
from sereno.config.policy import Policy
from sereno.config.variables import variables
from sereno.errors import SerenoError, explain
from sereno.home import spawn
from sereno.home.folder import STORE, Home
from sereno.home.runs import RunnerFault
from sereno.home.spawn import Program
from sereno.store import database, save
from sereno.store.database import StoreBusy
from sereno.text import sizes
from sereno.text.escape import printable
from sereno.workspace import dispatch_lock
from sereno.workspace.workspace import Workspace


class _Doubt(Exception):
    """Worth knowing, though the board can run."""


def _vault(workspace: Workspace) -> str:
    workspace.require_board()
    workspace.board.require_writable()
    dispatch_lock.check(workspace)
    workspace.require_current_format()
    return f"{workspace.board.root} can be read and written"


def _profiles(workspace: Workspace) -> str:
    default, profiles = workspace.config.dispatcher.default_profile, workspace.profiles.by_name.values()
    if default and not workspace.profiles.profile_named(default):
        raise SerenoError(f"`default_profile`: {workspace.profiles.no_such_profile(default)} Write it.")
    if flawed := next((each for each in profiles if each.flaw), None):
        raise SerenoError(f"{flawed.path} cannot be used. `sereno check` says why.")
    if not profiles:
        raise SerenoError("there are none, so no card can run. `sereno init VAULT` adds one.")
    return ", ".join(each.name for each in profiles if not each.is_draft)


def _broker(workspace: Workspace) -> str:
    home, config = workspace.home, workspace.config
    where = address.of(home, config)
    if config.broker.url or home.holder("broker"):
        with listening(where):
            return f"{where} accepts the login"
    broker.check(home, config)
    return f"{'Mosquitto' if broker.mosquitto(config) else 'the embedded broker'} will listen on {where}"


def _runner(workspace: Workspace, name: str) -> str:
    try:
        program = programs.find(workspace.config.runners[name], workspace.home, workspace.config.vault)
    except SerenoError as error:
        raise SerenoError(f"{error}. Install it, or mend [runners.{name}].") from None
    if (pause := workspace.history.pauses.get(name)) and pause.fault is not RunnerFault.PROGRAM:
        raise SerenoError(f"it is paused: {pause.detail} `sereno retry CARD` tries it at once.")
    runner = workspace.config.runners[name]
    if runner.abilities.account is None:
        return program
    here, as_service = (runner.abilities.account({**base, **variables(runner)}) for base in (os.environ, _bare()))
    other = (
        ""
        if here == as_service
        else f" As a service, without this terminal's variables, it uses {as_service.description}."
    )
    return f"{program}. A run uses {here.description}.{other}"


def _policy(workspace: Workspace, name: str) -> str:
    home, runner = workspace.home, workspace.config.runners[name]
    command = spawn.python(Program.PROBE, name)
    probe = subprocess.run(command, env=spawn.environment(home), cwd="/", capture_output=True, text=True)
    if probe.returncode:
        raise SerenoError(f"{probe.stderr.strip().rpartition('\n')[2] or 'the probe was killed'}.")
    if not runner.confine:
        raise _Doubt("`confine = false`, so nothing but its own requests for permission holds it to the policy.")
    wider = [f"`allow` adds {', '.join(runner.allow)}." if runner.allow else ""]
    wider += [probe.stdout.strip()]
    has_shell = any(rule.startswith("Bash") for rule in runner.allow) and not runner.abilities.in_outer_sandbox
    wider += ["Those commands run with all your rights, and can reach the network." if has_shell else ""]
    wider += ["With `trust_vault`, the vault's own hooks, servers and settings apply." if runner.trust_vault else ""]
    wider += ["Its `args` come last, and can widen this." if runner.args else ""]
    return " ".join(filter(None, [Policy.of(runner, workspace.config, home.root).explained(), *wider]))


def _store(workspace: Workspace) -> str:
    limit = sizes.written(workspace.config.history.max_size)
    if not workspace.home.has(STORE):
        return f"the vault will be saved before the first run, in at most {limit}"
    try:
        with workspace.store.opened(5) as store:
            database.check(store)
            size, left_out = sizes.written(database.used(store)), save.left_out(store)
            (runs,) = store.execute("select count(distinct run) from claims").fetchone()
    except StoreBusy:
        raise _Doubt("a run is saving the vault just now.") from None
    state = f"it takes {size} of {limit}. Runs that can be undone: {runs}."
    if not left_out:
        return state
    names = [f"{printable(path)} ({sizes.written(status.size)})" for path, status, _ in reversed(left_out[-20:])]
    more = f", and {len(left_out) - 20} smaller ones" if left_out[20:] else ""
    raise _Doubt(
        f"{state} A change to these cannot be undone, since they do not fit in `max_size` or on the disk, cannot be "
        f"read or are not downloaded: {', '.join(names)}{more}."
    )


def _is_installed(workspace: Workspace, name: str) -> bool:
    with suppress(SerenoError):
        return bool(programs.find(workspace.config.runners[name], workspace.home, workspace.config.vault))
    return False


def _bare() -> dict[str, str]:
    return {"HOME": os.path.expanduser("~")}


def _destinations(workspace: Workspace) -> str:
    alert_checks.check_destinations(workspace.home, workspace.config)
    if problem := of_service(workspace.home, workspace.config, "notifier").problem:
        raise SerenoError(f"{problem}. Check the network, and the URL in {workspace.home.config_file}.")
    if gaps := list(alert_checks.gaps(workspace.config)):
        raise _Doubt(" ".join(gaps))
    return f"{len(workspace.config.notifier.urls)} set; `sereno phone URL` sends one a test"


def _replies(workspace: Workspace) -> str:
    if not workspace.config.notifier.replies:
        raise _Doubt(
            "they are off, so no push has buttons. Set `replies = true` under [notifier], for ntfy or Telegram."
        )
    tried = alert_checks.try_replies(workspace.home)
    if not tried:
        raise _Doubt(
            "no destination can be answered. That takes ntfy, or Telegram with your private chat's id in its URL."
        )
    if problems := [f"destination {number}: {problem}." for number, problem in tried.items() if problem]:
        raise SerenoError(" ".join(problems))
    return f"they come back from destination {', '.join(map(str, tried))}"


def _dead_machine(workspace: Workspace) -> str:
    if problem := alert_checks.try_delayed_push(workspace.home):
        raise _Doubt(f"{problem}.")
    return "ntfy will tell you if this machine falls silent while it has work"


def _services(workspace: Workspace) -> str:
    states = {name: of_service(workspace.home, workspace.config, name) for name in workspace.config.services}
    if not any(each.pid for each in states.values()):
        raise _Doubt("Sereno is not running. Start it with `sereno up`.")
    for name, each in states.items():
        if each.state != "online":
            cause = each.problem or f"See {workspace.home.path('logs')}, then run `sereno down` and `sereno up`."
            raise SerenoError(f"{name} is {each.state}. {cause}")
    return "all are warm"


def _unit(workspace: Workspace) -> str:
    unit = Unit.here(workspace.home)
    if not unit.is_installed:
        raise _Doubt("none is installed, so nothing starts Sereno after a reboot. Run `sereno service install`.")
    if sys.executable not in unit.file.read_text():
        raise SerenoError(f"{unit.file} starts another installation of Sereno. Run `sereno service install` again.")
    if not workspace.home.holder("up"):
        raise SerenoError(f"{unit.file} is there, but Sereno is not running. Run `sereno service install` again.")
    return str(unit.file)


def _checks(workspace: Workspace) -> Iterator[tuple[str, Callable[[Workspace], str]]]:
    if not workspace.config.is_sentinel:
        yield "vault", _vault
        has_board = os.path.isdir(workspace.board.root)
        if has_board:
            yield "profiles", _profiles
        used = {each.runner for each in workspace.profiles.by_name.values()} if has_board else set()
        used |= {each.fallback for each in workspace.config.runners.values()}
        for name in workspace.config.runners:
            if name in used or name not in BUILT_IN:
                yield f"runner {name}", partial(_runner, name=name)
                if workspace.config.runners[name].is_model and _is_installed(workspace, name):
                    yield f"policy of {name}", partial(_policy, name=name)
        yield "store", _store
    yield from (("broker", _broker), ("destinations", _destinations))
    if workspace.config.notifier.urls and not workspace.config.is_sentinel:
        yield "replies", _replies
    if with_delayed_push(workspace.config):
        yield "dead machine", _dead_machine
    yield from (("services", _services), ("service unit", _unit))


@click.command()
def doctor() -> None:
    """Check the set-up, and say how to mend it.

    It exits 1 if anything would stop a card from running or an alert from arriving.
    """
    home = Home.find()
    workspace, failed = Workspace(home, load_config(home)), False
    click.echo(f"{click.style('ok  ', fg='green')}  config: {home.config_file}")
    for subject, check in _checks(workspace):
        try:
            verdict, text = click.style("ok  ", fg="green"), check(workspace)
        except _Doubt as doubt:
            verdict, text = click.style("note", fg="yellow"), str(doubt)
        except (SerenoError, OSError) as error:
            verdict, text, failed = click.style("FAIL", fg="red"), str(explain(error)), True
        click.echo(f"{verdict}  {subject}: {workspace.redact(text)}")
    raise SystemExit(int(failed))
