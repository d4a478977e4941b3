"""`sereno report` and `sereno phone`."""

import re
import secrets
import sys
import time

import click

from sereno.cli import alert_checks
from sereno.config.destinations import Replying, replying_of
from sereno.config.load import load_config
from sereno.errors import SerenoError
from sereno.home import trial_push
from sereno.home.folder import Home
from sereno.text.catalogue import pushes
from sereno.text.times import DAY
from sereno.workspace.workspace import Workspace
from sereno_notifier.push.failure import Cause
from sereno_notifier.push.message import Entry, Push
from sereno_notifier.report.write import Report


@click.command()
def report() -> None:
    """Tell the last 24 hours."""
    now = time.time()
    workspace = Workspace.open(Home.find())
    text = Report(workspace, now - DAY, now).markdown()
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(text))
    else:
        click.echo(text, nl=False)


@click.command()
@click.argument("url", required=False)
@click.option("--server", default="https://ntfy.sh", show_default=True, help="The ntfy server for a new topic.")
@click.option("--replies/--no-replies", default=None, help="Whether pushes can be answered. Default: ask.")
def phone(url: str | None, server: str, replies: bool | None) -> None:
    """Save a destination for alerts, and send it a test.

    URL is any apprise URL. With none, this makes a private ntfy topic and shows its QR code.
    """
    from sereno.config.edit import editing
    from sereno_notifier.push.send import check, send

    home = Home.find()
    config = load_config(home)
    is_generated = not url
    url = url.strip() if url else _topic(server.rstrip("/"), config.notifier.urls)
    test = Entry(pushes.TEST.worded(config.language), pushes.TEST_TEXT.worded(config.language))
    is_running = home.holder("notifier") is not None
    failure = check(url) if is_running else send(url, Push(f"Sereno {config.name}", [test]))
    if failure and failure.cause is Cause.UNKNOWN_URL:
        raise SerenoError(
            f"Not saved: {failure.text}. It should look like ntfys://ntfy.sh/TOPIC or pover://USER@TOKEN."
        )
    can_reply = replying_of(url) is not Replying.ON_THE_CARD and not config.is_sentinel
    if replies is None:
        replies = config.notifier.replies or (can_reply and _wants_replies(url, config.notifier.urls, is_generated))
    if url not in config.notifier.urls or replies != config.notifier.replies:
        with editing(home) as document:
            section = document.setdefault("notifier", {})
            section["urls"] = list(dict.fromkeys([*config.notifier.urls, url]))
            if replies != config.notifier.replies:
                section["replies"] = replies
    place = list(dict.fromkeys([*config.notifier.urls, url])).index(url)
    if error := trial_push.through_service(home, place) if is_running else failure.text if failure else "":
        raise SerenoError(f"Saved, but the test failed: {error}. The URL is in {home.config_file}.")
    click.echo("Saved, and the running Sereno has sent a test." if is_running else "Saved, and a test is on its way.")
    if can_reply and replies:
        if problem := alert_checks.try_replies(home)[place + 1]:
            raise SerenoError(f"Alerts will arrive, but replies will not be heard: {problem}.")
        click.echo("Replies are on, and the way back works.")
    elif can_reply:
        click.echo("Replies are off. To answer from the phone, run this again with --replies.")


def _wants_replies(url: str, saved: tuple[str, ...], is_generated: bool) -> bool:
    """The setting covers every destination, and only a topic that was generated is known to be hard to guess."""
    others = [each for each in saved if each != url and replying_of(each) is not Replying.ON_THE_CARD]
    if is_generated and not others:
        return True
    question = "Answer cards from the phone? Whoever can read your ntfy topic could press its buttons too."
    return sys.stdin.isatty() and click.confirm(question)


def _topic(server: str, saved: tuple[str, ...]) -> str:
    """The one made before for this server, or a new one."""
    import segno

    scheme, _, host = server.rpartition("://")
    before = re.search(rf"ntfys?://{re.escape(host)}/(sereno-\w+)\?mode=private", " ".join(saved))
    topic = before[1] if before else f"sereno-{secrets.token_hex(12)}"
    address = f"{scheme or 'https'}://{host}/{topic}"
    segno.make(address).terminal(compact=True)
    click.echo(f"Install the ntfy app and subscribe to {address}\nThe topic's name is its password: keep it private.")
    return f"{'ntfy' if scheme == 'http' else 'ntfys'}://{host}/{topic}?mode=private"
