"""`list` and `show`."""

import time

import click
import msgspec

from sereno.bus.topics import Listed
from sereno.cli.table import print_table
from sereno.home.folder import Home
from sereno.operations import views
from sereno.text import times
from sereno.text.catalogue import waits
from sereno.text.escape import one_line
from sereno.text.vocabulary import Column, Language
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace

_TRANSCRIPT_LINES = 20


def _state(row: Listed, language: Language) -> str:
    if row.waiting:
        return row.waiting
    if row.column is Column.DONE:
        return " ".join([row.result.spelled(language) if row.result else "", *row.outputs[:3]])
    if row.column is Column.RUNNING:
        return (waits.HELD_BY(agent=row.agent) if row.agent else waits.HELD_BY_NOBODY).worded(language)
    return waits.READY.worded(language)


@click.command("list")
@click.option("--all", "with_done", is_flag=True, help="Add the cards in done.")
@click.option("--json", "as_json", is_flag=True, help="Print an array of card summaries.")
def list_cards(with_done: bool, as_json: bool) -> None:
    """List the open cards, and why each one waits."""
    state = BoardState(Workspace.open(Home.find()), time.time())
    rows, language = views.listed(state, with_done=with_done), state.workspace.language
    if as_json:
        click.echo(msgspec.json.encode(rows), nl=False)  # adding the line's end would copy it all
        click.echo()
    elif not rows:
        click.echo('No open cards. Save a note in the pending folder, or run `sereno add "TITLE"`.')
    else:
        cells = [
            (
                row.column.spelled(language),
                row.title,
                times.span(state.now - row.since.timestamp()),
                _state(row, language),
            )
            for row in rows
        ]
        styles = ["red" if row.blocked else "green" if row.column is Column.RUNNING else "" for row in rows]
        print_table(("COLUMN", "CARD", "AGE", "STATE"), cells, styles)


@click.command()
@click.argument("card")
@click.option("--json", "as_json", is_flag=True, help="Print its summary, with `text` and `runs`.")
def show(card: str, as_json: bool) -> None:
    """Show a card, its runs and the end of its last transcript."""
    state = BoardState(Workspace.open(Home.find()), time.time())
    row = views.shown(state, card)
    if as_json:
        click.echo(msgspec.json.encode(row))
        return
    click.secho(one_line(f"{row.path}: {_state(row, state.workspace.language)}"), bold=True)
    click.echo("\n" + _harmless(row.text) + "\n")
    if row.runs:
        cells = [
            (
                run.id,
                f"{run.started:%Y-%m-%d %H:%M}",
                run.agent,
                times.span(run.seconds or 0),
                f"{run.outcome} {run.detail}",
            )
            for run in row.runs
        ]
        print_table(("RUN", "STARTED", "AGENT", "TOOK", "OUTCOME"), cells)
    if transcript := next((run.transcript for run in reversed(row.runs) if run.transcript), None):
        with open(transcript, errors="replace") as file:
            lines = [line[:400] for line in file.read().splitlines()[-_TRANSCRIPT_LINES:]]
        click.secho(f"\n{transcript}", bold=True)
        click.echo(_harmless("\n".join(lines)))


def _harmless(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "\n".join(line if line.isprintable() else one_line(line) for line in text.rstrip().splitlines())
