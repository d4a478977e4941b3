"""Gets one message to one destination: through apprise, or with no destination set, into a note."""

import os
import subprocess
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from sereno.home import spawn
from sereno.home.spawn import Program
from sereno.service.loop import ServiceContext
from sereno.text import escape, times
from sereno.text.catalogue import names
from sereno.text.vocabulary import Folder
from sereno_notifier.push.endpoints import Endpoint
from sereno_notifier.push.failure import Cause, Failure
from sereno_notifier.push.message import Push
lazy from sereno.workspace.workspace import Workspace

TIMEOUT = 45.0
UNKNOWN_URL = "apprise does not understand its URL"


class Parcel(Struct, frozen=True):
    url: str
    message: Push
    sender: int


def check(url: str) -> Failure | None:
    """Whether apprise understands the URL. Nothing is sent."""
    return send(url, Push("", []))


def endpoints(urls: Sequence[str]) -> list[Endpoint | None]:
    """For each URL, as apprise reads it."""
    command, given = spawn.python(Program.APPRISE, "--endpoints"), msgspec.json.encode(urls)
    printed = subprocess.run(command, input=given, capture_output=True, timeout=TIMEOUT, cwd="/", check=True).stdout
    return msgspec.json.decode(printed, type=list[Endpoint | None])


def send(url: str, message: Push) -> Failure | None:
    command, parcel = spawn.python(Program.APPRISE), msgspec.json.encode(Parcel(url, message, os.getpid()))
    try:
        sender = subprocess.run(command, input=parcel, capture_output=True, timeout=TIMEOUT, cwd="/")
    except subprocess.TimeoutExpired:
        return Failure(Cause.OTHER, "it did not answer")
    if sender.returncode:
        return Failure(Cause.OTHER, f"apprise ended with {sender.returncode}")
    failure: Failure | None = msgspec.json.decode(sender.stdout, type=Failure | None)
    return failure


def note_down(context: ServiceContext, message: Push) -> None:
    """One note a day, so that it never outgrows a note's limit. The watchdog has already told the terminal."""
    if context.config.is_sentinel:
        return
    workspace, now = Workspace(context.home, context.config), context.clock()
    name = workspace.words(names.ALERTS_NOTE(day=times.day(now)))
    path = f"{workspace.board.folder(Folder.REPORTS)}/{name}.md"
    lines = "".join(f"- {escape.markdown(entry.line(400))}\n" for entry in message.entries[:200])
    if len(message.entries) > 200:
        lines += f"- {message.more.format(len(message.entries) - 200)}\n"
    section = f"## {times.minute(now)} {escape.markdown(message.title)}\n\n{lines}"
    with workspace.writer.locked():
        if workspace.writer.exists(path):
            workspace.writer.rewrite(path, lambda text: f"{text}\n{section}")
        else:
            workspace.writer.create(path, section)
