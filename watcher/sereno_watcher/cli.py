"""`sereno check`."""

import time

import click
import msgspec

from sereno.bus.topics import Alarm
from sereno.cli.table import print_table
from sereno.home.alerts import ActiveAlerts
from sereno.home.folder import Home
from sereno.text.times import Now
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_watcher.watchdog.debounce import AlertTracker
from sereno_watcher.watchdog.findings import findings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print an array of alerts.")
def check(as_json: bool) -> None:
    """List what is wrong with the board's notes, at once.

    It needs no service, and exits 1 if it finds anything.
    """
    workspace = Workspace.open(Home.find())
    state = BoardState(workspace, time.time())
    tracker = AlertTracker(workspace.config.watchdog, [], (ActiveAlerts.load(workspace.home) or ActiveAlerts()).outages)
    tracker.tick(Now.read())
    with state.history.database.held_still():
        alerts = [each.alert for each in findings(state, tracker.awake_since) if each.alert.path]
    if as_json:
        click.echo(msgspec.json.encode([Alarm.of(each, workspace.language) for each in alerts]))
    elif alerts:
        rows = [(each.kind.value, each.path, each.cause) for each in alerts]
        print_table(("KIND", "NOTE", "WHAT IS WRONG"), rows)
    else:
        click.echo(
            f"Nothing is wrong with the board's {len(state.index.open)} open cards, its profiles or its contracts."
        )
    raise SystemExit(int(bool(alerts)))
