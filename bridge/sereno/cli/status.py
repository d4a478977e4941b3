"""`status`."""

import math
import os
from contextlib import suppress
from datetime import datetime
from typing import Literal

import click
import msgspec
from msgspec import Struct

from sereno.board import pause_note
from sereno.board.folders import Board, count_by_column
from sereno.bus.topics import Alarm
from sereno.cli.table import print_table
from sereno.config.load import load_config
from sereno.config.schema import Config
from sereno.errors import BoardUnavailable, SerenoError
from sereno.home import heartbeats
from sereno.home.alerts import ActiveAlerts
from sereno.home.folder import FORMAT, FORMAT_FILE, Home
from sereno.home.history import History, Pause
from sereno.rules.waits import Hold, for_board_pause
from sereno.text import times
from sereno.text.times import Now, zoned
from sereno.text.vocabulary import Column
lazy from sereno.rules.fallback import stand_in
lazy from sereno.workspace.workspace import Workspace


class ServiceStatus(Struct, frozen=True):
    state: Literal["online", "cold", "offline"]
    pid: int | None
    beat: datetime | None
    problem: str | None


def of_service(home: Home, config: Config, name: str) -> ServiceStatus:
    """Online is alive, with a recent good pass by this very process."""
    pid, beat = home.holder(name), heartbeats.read(home, name)
    good = beat.good if beat else None
    warm = heartbeats.is_warm(home, name, config.watchdog.heartbeat_cold, Now.read())
    own = pid and good and good.wall >= os.stat(home.path(f"locks/{name}")).st_mtime
    problem = (beat.error or beat.warning) if beat and pid else ""
    state: Literal["online", "cold", "offline"] = "online" if own and warm else "cold" if pid else "offline"
    return ServiceStatus(state, pid, zoned(good.wall) if good else None, problem or None)


def _counts(config: Config) -> dict[Column, int]:
    with suppress(BoardUnavailable):
        notes = Board(config.vault, config.board, config.language).notes_in(*Column) if config.vault else []
        return count_by_column(column for _, column in notes)
    return count_by_column(())


def _pause(config: Config, now: float) -> Hold | None:
    with suppress(OSError):
        board = Board(config.vault, config.board, config.language)
        return for_board_pause(pause_note.read(board), now) if config.vault else None
    return None


def _today(home: Home, now: float) -> tuple[dict[str, float], dict[str, Pause]]:
    """The day's charges and the paused runners. If they cannot be read, an alert says so."""
    with suppress(SerenoError, OSError):
        if home.load(FORMAT_FILE, int) != FORMAT:
            Workspace.open(home, unattended=True)
        history = History(home)
        return history.charges(now), history.pauses.all()
    return {}, {}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print `services`, `counts`, `alerts` and more as JSON.")
def status(as_json: bool) -> None:
    """Show the services, the counts and the active alerts.

    It exits 0 only if every service that this home runs is warm.
    """
    home, now = Home.find(), Now.read()
    config = load_config(home, or_last_good=True)
    services = {name: of_service(home, config, name) for name in config.services}
    counts, alerts = _counts(config), (ActiveAlerts.load(home) or ActiveAlerts()).alerts
    watchdog_is_warm = heartbeats.is_warm(home, "watchdog", config.watchdog.heartbeat_cold, now)
    if services["notifier"].state == "online" and not watchdog_is_warm:  # that alert is the notifier's own
        alerts = [heartbeats.cold_alert(home, "watchdog", config.language, now), *alerts]
    spent, pauses = _today(home, now.wall)
    pause = _pause(config, now.wall)
    if as_json:
        paused = {name: {"reason": each.detail, "until": zoned(each.until)} for name, each in pauses.items()}
        today = {"runs": len(spent), "cost": round(sum(spent.values()), 4)}
        alarms = [Alarm.of(each, config.language) for each in alerts]
        facts: dict[str, object] = {"services": services, "counts": counts, "alerts": alarms}
        facts["pause"] = pause and {"until": zoned(pause.until) if pause.until < math.inf else None}
        click.echo(msgspec.json.encode({**facts, "paused": paused, "today": today, "pid": home.holder("up")}))
    else:
        rows = [
            (name, each.state, str(each.pid or ""), _ago(each.beat, now), each.problem or "")
            for name, each in services.items()
        ]
        styles = ["green" if each.state == "online" else "red" for each in services.values()]
        print_table(("SERVICE", "STATE", "PID", "LAST GOOD PASS", ""), rows, styles)
        if config.vault:
            click.echo(
                "\n" + ", ".join(f"{count} {column.spelled(config.language)}" for column, count in counts.items())
            )
            click.echo(f"Today: {len(spent)} model runs, an estimated ${sum(spent.values()):.2f} spent or reserved.")
        if pause:
            click.echo(f"Nothing starts: {pause.text}. `sereno resume` ends that.")
        for name, each in pauses.items():
            other = stand_in(name, config, pauses)
            handed_over = f" Its cards go to '{other}'." if other else ""
            click.echo(f"Runner {name} is paused until {times.minute(each.until)}: {each.detail}{handed_over}")
        if alerts:
            click.echo()
            print_table(("ALERT", "ABOUT", ""), [(alert.kind.value, alert.title, alert.message) for alert in alerts])
        if not any(each.pid for each in services.values()):
            click.echo("\nSereno is not running. Start it with `sereno up`.")
    raise SystemExit(int(any(each.state != "online" for each in services.values())))


def _ago(moment: datetime | None, now: Now) -> str:
    return f"{times.span(now.wall - moment.timestamp())} ago" if moment else "never"
