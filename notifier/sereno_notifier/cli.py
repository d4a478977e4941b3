"""`sereno report` and `sereno phone`."""

import re
import secrets
import sys
import time

import click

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
def phone(url: str | None, server: str) -> None:
    """Save a destination for alerts, and send it a test.

    URL is any apprise URL. With none, this makes a private ntfy topic and shows its QR code.
    """
    from sereno.config.edit import editing
    from sereno_notifier.push.send import check, send

    home = Home.find()
    config = load_config(home)
    url = url.strip() if url else _topic(server.rstrip("/"), config.notifier.urls)
    test = Entry(pushes.TEST.worded(config.language), pushes.TEST_TEXT.worded(config.language))
    is_running = home.holder("notifier") is not None
    failure = check(url) if is_running else send(url, Push(f"Sereno {config.name}", [test]))
    if failure and failure.cause is Cause.UNKNOWN_URL:
        raise SerenoError(
            f"Not saved: {failure.text}. It should look like ntfys://ntfy.sh/TOPIC or pover://USER@TOKEN."
        )
    if url not in config.notifier.urls:
        with editing(home) as document:
            document.setdefault("notifier", {})["urls"] = [*config.notifier.urls, url]
    place = list(dict.fromkeys([*config.notifier.urls, url])).index(url)
    if error := trial_push.through_service(home, place) if is_running else failure.text if failure else "":
        raise SerenoError(f"Saved, but the test failed: {error}. The URL is in {home.config_file}.")
    click.echo("Saved, and the running Sereno has sent a test." if is_running else "Saved, and a test is on its way.")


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
