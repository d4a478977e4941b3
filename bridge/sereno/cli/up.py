"""`up`, `down` and `run`."""

import os
import signal
import sys
from typing import NoReturn

import click

from sereno.bus import address, broker
from sereno.cli import alert_checks
from sereno.cli.init import set_up
from sereno.cli.install import Unit
from sereno.config.edit import read_document
from sereno.config.load import load_config
from sereno.config.schema import Config
from sereno.errors import SerenoError, explain
from sereno.home import delayed_push, runs, spawn
from sereno.home.folder import SERVICES, Home
from sereno.home.spawn import Program
from sereno.service.supervisor import stop_everything
from sereno.system import disk
from sereno.workspace import dispatch_lock
from sereno.workspace.workspace import Workspace


def _become(home: Home, program: Program) -> NoReturn:
    """A fresh interpreter, which need not carry what the checks imported."""
    sys.stdout.flush()
    os.chdir("/")
    os.execve(sys.executable, spawn.python(program), spawn.environment(home))


@click.command()
@click.argument("vault", required=False)
@click.option("--take-over", is_flag=True, help="Dispatch this board although it names another home.")
@click.option("--yes", is_flag=True, help="Adopt an existing board without asking.")
@click.option("--service", "unattended", is_flag=True, help="Start even if a check fails, so that alerts go out.")
def up(vault: str | None, take_over: bool, yes: bool, unattended: bool) -> None:
    """Run the broker and the services until Ctrl-C.

    With a VAULT that the config does not name yet, it does `init` first.
    """
    home = Home.find()
    named = str(read_document(home).get("vault", "")) if vault else ""
    if vault and not (named and os.path.realpath(home.expand(named)) == os.path.realpath(os.path.expanduser(vault))):
        set_up(home, vault, yes=yes)
    config = load_config(home, or_last_good=unattended)
    lock = home.occupy("up")
    try:
        _check(home, config, take_over)
    except (SerenoError, OSError) as error:
        if not unattended:
            raise
        click.echo(f"Starting all the same: {explain(error)}", err=True)
    where = address.of(home, config)
    subject = f"a sentinel for '{config.name}'" if config.is_sentinel else f"{config.vault}/{config.board}"
    click.echo(f"Sereno is watching {subject}, with the broker at {where}.")
    for line in alert_checks.gaps(config):
        click.echo(line)
    os.set_inheritable(lock, True)
    _become(home, Program.SUPERVISOR)


def _check(home: Home, config: Config, take_over: bool) -> None:
    if not config.is_sentinel:
        workspace = Workspace(home, config)
        workspace.require_board()
        dispatch_lock.acquire(workspace, take_over=take_over)
        workspace.require_current_format()
    if "broker" in config.services and not home.holder("broker"):
        broker.check(home, config)
    alert_checks.check_destinations(home, config)


@click.command()
def down() -> None:
    """Stop everything. The runs that it cuts short spend no attempt."""
    home = Home.find()
    was_running = any(map(home.holder, ("up", *SERVICES))) or home.names("live")
    for number, timeout in ((signal.SIGTERM, 60), (signal.SIGKILL, 5)):
        home.send("up", number)
        home.send("up", signal.SIGCONT)
        disk.wait_until(lambda: not home.holder("up"), timeout)
    stop_everything(home, {})
    if warning := delayed_push.withdraw(home):
        click.echo(warning, err=True)
    if alive := [run.job.title for run in runs.live(home).values() if not run.has(runs.EXIT)]:
        raise SerenoError(f"The services are stopped, but the run of '{alive[0]}' is not. Run `sereno down` again.")
    click.echo("Stopped." if was_running else "Sereno was not running.")
    if Unit.here(home).is_installed:
        click.echo("The system will start it again. To keep it stopped, run `sereno service uninstall`.")


@click.command()
@click.argument("service", type=click.Choice(SERVICES))
def run(service: str) -> None:
    """Run one service alone, with nothing to restart it."""
    _become(Home.find(), Program.of_service(service))
