"""`service install` and `service uninstall`: a launchd agent or a systemd user unit that keeps `up` running."""

import os
import plistlib
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click

from sereno.config.load import load_config
from sereno.errors import SerenoError
from sereno.home import delayed_push, spawn, trial_push
from sereno.home.folder import Home
from sereno.home.spawn import Program
from sereno.system import disk

_EXIT_TIMEOUT = 70
_BOOTSTRAP_TIMEOUT = 10.0
_SYSTEMD = """\
[Unit]
Description=Sereno, for the board {name}
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Environment={path}
Restart=always
RestartSec=2
TimeoutStopSec={timeout}
# The services and the agents outlive their parent, and the next one takes them over.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


class Unit:
    """One for each board's name, so that a sentinel or a second board can have its own."""

    def __init__(self, home: Home, name: str, launchd: bool) -> None:
        self.home, self.name, self.launchd = home, name, launchd
        self.label = f"md.sereno.{name}" if launchd else f"sereno-{name}.service"
        units = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
        self.file = Path.home() / f"Library/LaunchAgents/{self.label}.plist" if launchd else units / self.label

    @classmethod
    def here(cls, home: Home) -> Unit:
        name = ""
        with suppress(SerenoError):  # `down` must work with a broken config
            name = load_config(home, or_last_good=True).name
        return cls(home, name, sys.platform == "darwin")

    @property
    def is_installed(self) -> bool:
        return self.file.exists() and self._is_ours

    @property
    def _is_ours(self) -> bool:
        text = self.file.read_text()
        return (
            self.home.root in plistlib.loads(text.encode())["ProgramArguments"]
            if self.launchd
            else _argument(self.home.root) in text
        )

    def text(self) -> str:
        """A job gets a bare PATH, so the unit holds absolute paths and the PATH of this moment."""
        command = spawn.python(Program.COMMAND, "--home", self.home.root, "up", "--service")
        path = os.environ.get("PATH", os.defpath)
        if not self.launchd:
            words = " ".join(map(_argument, command))
            return _SYSTEMD.format(name=self.name, timeout=_EXIT_TIMEOUT, command=words, path=_quoted(f"PATH={path}"))
        settings = {
            "Label": self.label,
            "ProgramArguments": command,
            "EnvironmentVariables": {"PATH": path},
            "RunAtLoad": True,
            "KeepAlive": True,
            "AbandonProcessGroup": True,
            "MaterializeDatalessFiles": True,
            "ExitTimeOut": _EXIT_TIMEOUT,
            "StandardErrorPath": self.home.path("launchd.log"),
        }
        return plistlib.dumps(settings).decode()

    def steps(self, *, starting: bool) -> list[list[str]]:
        domain, systemctl = f"gui/{os.getuid()}", ["systemctl", "--user"]
        if self.launchd:
            # kickstart works even when launchd has stopped starting jobs by itself.
            start = [
                ["launchctl", "bootstrap", domain, str(self.file)],
                ["launchctl", "kickstart", f"{domain}/{self.label}"],
            ]
            return start if starting else [["launchctl", "bootout", f"{domain}/{self.label}"]]
        start = [
            [*systemctl, "daemon-reload"],
            [*systemctl, "enable", "--now", self.label],
            ["loginctl", "enable-linger"],
        ]
        return start if starting else [[*systemctl, "disable", "--now", self.label]]

    def install(self, *, start: bool) -> None:
        if self.file.exists() and not self._is_ours:
            raise SerenoError(f"{self.file} serves another home. Give this one another `name` in its config.")
        if self.file.exists() and start:
            self.stop()
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(self.text())
        click.echo(f"Wrote {self.file}.")
        if start and (failure := self._start()):
            raise SerenoError(f"It is not set to run yet: {failure}\nRun that yourself, from a normal login session.")

    def stop(self) -> str | None:
        """`launchctl bootout` returns before the job has gone, which takes as long as its runs take to end."""
        failure = _perform(self.steps(starting=False))
        if self.launchd:
            is_loaded = [["launchctl", "print", f"gui/{os.getuid()}/{self.label}"]]
            disk.wait_until(lambda: _perform(is_loaded), _EXIT_TIMEOUT + 5, 0.2)
        return failure

    def _start(self) -> str | None:
        """For a moment after that, `bootstrap` can still fail."""
        first, *others = self.steps(starting=True)
        for _ in disk.polling(_BOOTSTRAP_TIMEOUT if self.launchd else 0, 0.5):
            if (failure := _perform([first])) is None:
                return _perform(others)
        return failure


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n") + '"'


def _argument(word: str) -> str:
    return _quoted(word).replace("$", "$$")


def _perform(steps: list[list[str]]) -> str | None:
    """Returns the first failure."""
    for step in steps:
        try:
            ended = subprocess.run(step, capture_output=True, text=True)
        except FileNotFoundError:
            return f"`{' '.join(step)}` needs {step[0]}, which is not installed."
        if ended.returncode:
            return f"`{' '.join(step)}` failed: {' '.join(ended.stderr.split())}"
    return None


@click.group()
def service() -> None:
    """Keep Sereno running, under launchd or systemd."""


@service.command()
@click.option(
    "--print",
    "show",
    type=click.Choice(["launchd", "systemd"]),
    is_flag=False,
    flag_value="launchd" if sys.platform == "darwin" else "systemd",
    help="Only print this kind of unit.",
)
@click.option("--start/--no-start", default=True, help="Whether to load and start the unit after writing it.")
def install(show: str | None, start: bool) -> None:
    """Write the unit, and start it."""
    home = Home.find()
    config = load_config(home)
    if show:
        click.echo(Unit(home, config.name, show == "launchd").text(), nl=False)
        return
    was_running = home.holder("up") and not Unit.here(home).is_installed
    Unit.here(home).install(start=start)
    if start:
        click.echo("Sereno now starts by itself, once any `sereno up` of yours has ended. See `sereno status`.")
    if start and config.notifier.urls and not was_running:
        # A service can be refused what a terminal is allowed, such as the local network on macOS.
        if failure := trial_push.through_service(home):
            raise SerenoError(f"The service could not send its test: {failure}.")
        click.echo("It has sent a test to your phone.")


@service.command()
def uninstall() -> None:
    """Stop the unit, and remove it."""
    unit = Unit.here(Home.find())
    if not unit.is_installed:
        raise SerenoError(f"No service is installed for this home: there is no {unit.file} that names it.")
    failure = unit.stop()
    unit.file.unlink()
    if not failure and (warning := delayed_push.withdraw(unit.home)):
        click.echo(warning, err=True)
    click.echo(f"Removed {unit.file}." + (f" If it still runs, use `sereno down`: {failure}" if failure else ""))
