"""What `up` and `doctor` both say about whether an alert would reach anybody."""

import subprocess
from collections.abc import Iterator

import msgspec

from sereno.config.destinations import with_delayed_push
from sereno.config.schema import Config
from sereno.errors import SerenoError
from sereno.home import delayed_push, spawn
from sereno.home.folder import Home
from sereno.home.spawn import Program


def gaps(config: Config) -> Iterator[str]:
    if not config.notifier.urls:
        places = "this terminal" if config.is_sentinel else "this terminal and a note in the reports folder"
        yield f"No destination is set, so alerts reach only {places}. Run `sereno phone`."
    if not (config.watchdog.ping_url or config.is_sentinel or with_delayed_push(config)):
        yield "Nothing would tell you that this machine has died. An ntfy destination, `ping_url` or a sentinel can."


def check_destinations(home: Home, config: Config) -> None:
    if config.notifier.urls and (problem := _printed_by(home, Program.APPRISE, "--check")):
        raise SerenoError(problem)


def try_replies(home: Home) -> dict[int, str]:
    """By the number of each destination that can be answered: what is wrong, or nothing."""
    return msgspec.json.decode(_printed_by(home, Program.ROUND_TRIP), type=dict[int, str])


def try_delayed_push(home: Home) -> str:
    return _printed_by(home, Program.DEAD_MACHINE, delayed_push.CHECK, "0")


def _printed_by(home: Home, program: Program, *arguments: str) -> str:
    ended = subprocess.run(
        spawn.python(program, *arguments), env=spawn.environment(home), capture_output=True, text=True
    )
    if ended.returncode:
        last_line = ended.stderr.strip().rpartition("\n")[2]
        raise SerenoError(f"the check itself failed: {last_line}")
    return ended.stdout
