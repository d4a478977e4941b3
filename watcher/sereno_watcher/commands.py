"""`sereno check`."""

import time

import click
import msgspec

from sereno.alerts import Bulletin
from sereno.cli.table import print_table
from sereno.desk import Desk
from sereno.home import Home
from sereno.survey import Survey
from sereno.times import Now
from sereno.topics import Alarm
from sereno_watcher.findings import findings
from sereno_watcher.patience import Vigil


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print an array of alerts.")
def check(as_json: bool) -> None:
    """List what is wrong with the board's notes, at once.

    It needs no service, and exits 1 if it finds anything.
    """
    desk = Desk.open(Home.find())
    survey = Survey(desk, time.time())
    vigil = Vigil(desk.config.watchdog, [], (Bulletin.load(desk.home) or Bulletin()).outages)
    vigil.tick(Now.read())
    alerts = [each.alert for each in findings(survey, vigil.awake_since) if each.alert.path]
    if as_json:
        click.echo(msgspec.json.encode(list(map(Alarm.of, alerts))))
    elif alerts:
        rows = [(each.kind.value, each.path, each.cause) for each in alerts]
        print_table(("KIND", "NOTE", "WHAT IS WRONG"), rows)
    else:
        click.echo(
            f"Nothing is wrong with the board's {len(survey.index.open)} open cards, its profiles or its contracts."
        )
    raise SystemExit(int(bool(alerts)))
