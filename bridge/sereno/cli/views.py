"""`list`."""

import time

import click
import msgspec

from sereno.bus.topics import Listed
from sereno.cli.table import print_table
from sereno.home.folder import Home
from sereno.operations import views
from sereno.text import times
from sereno.text.catalogue import waits
from sereno.text.vocabulary import Column, Language
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace


def state_in_words(row: Listed, language: Language) -> str:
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
                state_in_words(row, language),
            )
            for row in rows
        ]
        styles = ["red" if row.blocked else "green" if row.column is Column.RUNNING else "" for row in rows]
        print_table(("COLUMN", "CARD", "AGE", "STATE"), cells, styles)
