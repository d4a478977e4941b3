"""`sereno report` and `sereno phone`."""

import re
import secrets
import sys
import time

import click
lazy import segno
lazy from rich.console import Console
lazy from rich.markdown import Markdown

from sereno.cli import alert_checks
from sereno.config.destinations import Replying, numbered, replying_of
from sereno.config.load import load_config
from sereno.config.schema import Config
from sereno.errors import SerenoError
from sereno.home import trial_push
from sereno.home.folder import Home
from sereno.text.catalogue import pushes
from sereno.text.times import DAY
from sereno.workspace.workspace import Workspace
from sereno_notifier.push.failure import Cause
from sereno_notifier.push.message import Entry, Push
from sereno_notifier.push.send import check, send
from sereno_notifier.report.night import Report
from sereno_notifier.report.totals import totals
lazy from sereno.config.edit import editing


@click.command()
@click.option("--days", type=click.IntRange(1, 400), help="Add runs, failures and cost over so many days.")
def report(days: int | None) -> None:
    """Tell the last 24 hours."""
    now = time.time()
    night = Report(Workspace.open(Home.find()), now - DAY, now)
    text = night.markdown(with_chart=not sys.stdout.isatty()) + (totals(night.overview, days) if days else "")
    if sys.stdout.isatty():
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
    home = Home.find()
    config = load_config(home)
    is_generated = not url
    url = url.strip() if url else _topic(server.rstrip("/"), config.notifier.urls)
    if (failure := check(url)) and failure.cause is Cause.UNKNOWN_URL:
        raise SerenoError(
            f"Not saved: {failure.text}. It should look like ntfys://ntfy.sh/TOPIC or pover://USER@TOKEN."
        )
    can_reply = replying_of(url) is not Replying.ON_THE_CARD and not config.is_sentinel
    if replies is None and can_reply:
        replies = _wants_replies(url, config, is_generated)
    config = _save(home, config, url, replies)
    number, is_running = numbered(config)[url], home.holder("notifier") is not None
    if error := trial_push.through_service(home, number - 1) if is_running else _send_test(url, config):
        raise SerenoError(f"Saved, but the test failed: {error}. The URL is in {home.config_file}.")
    click.echo("Saved, and the running Sereno has sent a test." if is_running else "Saved, and a test is on its way.")
    if can_reply and config.notifier.replies:
        if problem := alert_checks.try_replies(home)[number]:
            raise SerenoError(f"Alerts will arrive, but replies will not be heard: {problem}.")
        click.echo("Replies are on, and the way back works.")
    elif can_reply:
        click.echo("Replies are off. To answer from the phone, run this again with --replies.")


def _wants_replies(url: str, config: Config, is_generated: bool) -> bool:
    """The setting covers every destination, and only a topic that was just generated is known to be hard to guess."""
    saved, is_on = config.notifier.urls, config.notifier.replies
    is_new_topic = url not in saved and replying_of(url) is Replying.BY_BUTTON
    if is_on and (is_generated or not is_new_topic):
        return True
    if is_generated and is_new_topic and all(replying_of(each) is Replying.ON_THE_CARD for each in saved):
        return True
    if sys.stdin.isatty():
        return click.confirm(
            "Have replies on, for every destination? Whoever can read an ntfy topic can press its buttons."
        )
    if is_on:
        raise SerenoError(
            "Not saved: whoever can read this topic could press its buttons. Add --replies or --no-replies."
        )
    return False


def _save(home: Home, config: Config, url: str, replies: bool | None) -> Config:
    changes: dict[str, object] = {} if url in config.notifier.urls else {"urls": [*config.notifier.urls, url]}
    changes |= {} if replies in (None, config.notifier.replies) else {"replies": replies}
    if changes:
        with editing(home) as document:
            document.setdefault("notifier", {}).update(changes)
    return load_config(home)


def _send_test(url: str, config: Config) -> str:
    test = Entry(pushes.TEST.worded(config.language), pushes.TEST_TEXT.worded(config.language))
    failure = send(url, Push(f"Sereno {config.name}", [test]))
    return failure.text if failure else ""


def _topic(server: str, saved: tuple[str, ...]) -> str:
    """The one made before for this server, or a new one."""
    scheme, _, host = server.rpartition("://")
    before = re.search(rf"ntfys?://{re.escape(host)}/(sereno-\w+)\?mode=private", " ".join(saved))
    topic = before[1] if before else f"sereno-{secrets.token_hex(12)}"
    address = f"{scheme or 'https'}://{host}/{topic}"
    segno.make(address).terminal(compact=True)
    click.echo(f"Install the ntfy app and subscribe to {address}\nThe topic's name is its password: keep it private.")
    return f"{'ntfy' if scheme == 'http' else 'ntfys'}://{host}/{topic}?mode=private"
