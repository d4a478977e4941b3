"""Gets one message to one destination: through a courier, or with no destination set, into a note."""

import os
import subprocess
import time

import msgspec
from msgspec import Struct

from sereno.home import spawn
from sereno.service.loop import ServiceContext
from sereno.text import escape, times
from sereno.text.vocabulary import Folder
from sereno_notifier.push.message import Message

TIMEOUT = 45.0
UNKNOWN_URL = "apprise does not understand its URL"


class Parcel(Struct, frozen=True):
    url: str
    message: Message
    sender: int


def send(url: str, message: Message) -> str:
    """Returns why it failed, or nothing."""
    command, parcel = (
        spawn.python("sereno_notifier.push.apprise_process"),
        msgspec.json.encode(Parcel(url, message, os.getpid())),
    )
    try:
        courier = subprocess.run(command, input=parcel, capture_output=True, timeout=TIMEOUT, cwd="/")
    except subprocess.TimeoutExpired:
        return "it did not answer"
    return f"apprise ended with {courier.returncode}" if courier.returncode else courier.stdout.decode()


def note_down(context: ServiceContext, message: Message) -> str:
    """One note a day, so that it never outgrows a note's limit. The watchdog has already told the terminal."""
    from sereno.workspace.workspace import Workspace

    if context.config.is_sentinel:
        return ""
    workspace, now = Workspace(context.home, context.config), context.clock()
    name = workspace.language.pick("Alerts", "Avisos") + time.strftime(" %Y-%m-%d", time.localtime(now))
    path = f"{workspace.board.folder(Folder.REPORTS)}/{name}.md"
    lines = "".join(f"- {escape.markdown(f'{entry.name}: {entry.text}')}\n" for entry in message.entries[:200])
    if len(message.entries) > 200:
        lines += f"- {message.more.format(len(message.entries) - 200)}\n"
    section = f"## {times.minute(now)} {escape.markdown(message.title)}\n\n{lines}"
    with workspace.writer.locked():
        if workspace.writer.exists(path):
            workspace.writer.rewrite(path, lambda text: f"{text}\n{section}")
        else:
            workspace.writer.create(path, section)
    return ""
