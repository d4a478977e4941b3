"""Gets one message to one destination: through a courier, or with no destination set, into a note."""

import os
import subprocess
import time

import msgspec
from msgspec import Struct

from sereno import inert, launch, times
from sereno.service import Post
from sereno.vocabulary import Shelf
from sereno_notifier.message import Message

PATIENCE = 45.0
UNKNOWN_URL = "apprise does not understand its URL"


class Parcel(Struct, frozen=True):
    url: str
    message: Message
    sender: int


def send(url: str, message: Message) -> str:
    """Returns why it failed, or nothing."""
    command, parcel = launch.python("sereno_notifier.courier"), msgspec.json.encode(Parcel(url, message, os.getpid()))
    try:
        courier = subprocess.run(command, input=parcel, capture_output=True, timeout=PATIENCE, cwd="/")
    except subprocess.TimeoutExpired:
        return "it did not answer"
    return f"apprise ended with {courier.returncode}" if courier.returncode else courier.stdout.decode()


def note_down(post: Post, message: Message) -> str:
    """One note a day, so that it never outgrows a note's limit. The watchdog has already told the terminal."""
    from sereno.desk import Desk

    if post.config.is_sentinel:
        return ""
    desk, now = Desk(post.home, post.config), post.clock()
    name = desk.language.pick("Alerts", "Avisos") + time.strftime(" %Y-%m-%d", time.localtime(now))
    path = f"{desk.board.folder(Shelf.REPORTS)}/{name}.md"
    lines = "".join(f"- {inert.escape(f'{entry.name}: {entry.text}')}\n" for entry in message.entries[:200])
    if len(message.entries) > 200:
        lines += f"- {message.more.format(len(message.entries) - 200)}\n"
    section = f"## {times.minute(now)} {inert.escape(message.title)}\n\n{lines}"
    with desk.scribe.locked():
        if desk.scribe.exists(path):
            desk.scribe.rewrite(path, lambda text: f"{text}\n{section}")
        else:
            desk.scribe.create(path, section)
    return ""
