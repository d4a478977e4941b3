"""`sereno show`."""

import os
import textwrap
import time

import click
import msgspec

from sereno.cli.table import print_table
from sereno.cli.views import state_in_words
from sereno.home import runs
from sereno.home.folder import Home, RecordFolder
from sereno.home.runs import Job
from sereno.operations import views
from sereno.text import times
from sereno.text.escape import clipped, dollars, one_line
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.runners.moments import Doing, Moment
lazy from sereno_dispatcher.runners.kinds import ADAPTERS

_LAST_MOMENTS = 40
_MARKS = {Doing.SAYS: "", Doing.CALLS: "→ ", Doing.FAILS: "✗ ", Doing.PRINTS: ""}
_STYLES = {Doing.CALLS: "cyan", Doing.FAILS: "red"}


@click.command()
@click.argument("card")
@click.option("--all", "whole", is_flag=True, help="Show the whole of its last transcript.")
@click.option("--json", "as_json", is_flag=True, help="Print its summary, with `text` and `runs`.")
def show(card: str, whole: bool, as_json: bool) -> None:
    """Show a card, its runs, and what its last agent said and did."""
    state = BoardState(Workspace.open(Home.find()), time.time())
    row = views.shown(state, card)
    if as_json:
        click.echo(msgspec.json.encode(row))
        return
    click.secho(one_line(f"{row.path}: {state_in_words(row, state.workspace.language)}"), bold=True)
    click.echo("\n" + _harmless(row.text) + "\n")
    if row.runs:
        cells = [
            (
                *(run.id, f"{run.started:%Y-%m-%d %H:%M}", run.agent, times.span(run.seconds or 0)),
                *("" if run.cost is None else dollars(run.cost), f"{run.outcome} {run.detail}"),
            )
            for run in row.runs
        ]
        print_table(("RUN", "STARTED", "AGENT", "TOOK", "COST", "OUTCOME"), cells)
    if transcript := next((run.transcript for run in reversed(row.runs) if run.transcript), None):
        click.secho(f"\n{transcript}", bold=True)
        _print_moments(_moments(transcript), state.workspace.config.vault, whole)


def _moments(transcript: str) -> list[Moment]:
    job = RecordFolder(os.path.dirname(transcript)).load(runs.JOB, Job)
    adapter = ADAPTERS.get(job.kind if job else "", ADAPTERS["command"])
    with open(transcript, errors="replace") as file:
        return [moment for line in file for moment in adapter.retell(line.rstrip("\n")) if moment.text.strip()]


def _print_moments(moments: list[Moment], vault: str, whole: bool) -> None:
    if not whole and moments[:-_LAST_MOMENTS]:
        click.secho(f"({len(moments) - _LAST_MOMENTS} earlier steps: add --all)", dim=True)
    for moment in moments if whole else moments[-_LAST_MOMENTS:]:
        text, mark = moment.text.replace(vault + "/", ""), _MARKS[moment.doing]
        text = text if whole else clipped(text, 2000 if moment.doing is Doing.SAYS else 300)
        indented = textwrap.indent(_harmless(text), " " * len(mark))
        click.secho(mark + indented[len(mark) :], fg=_STYLES.get(moment.doing))


def _harmless(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "\n".join(line if line.isprintable() else one_line(line) for line in text.rstrip().splitlines())
