"""Installs the peers, moves into a network namespace with only loopback, and prints each measure as a table."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

from bench import contenders, living, races, saving, solos

MEASURES = {
    measure.__name__: measure
    for measure in (
        *(races.pickup, races.drain, races.listing, races.speaking, races.recovery, races.idle),
        *(solos.events, solos.taps, solos.endurance, solos.queues, solos.scale, solos.interfaces),
        *(living.triggers, living.archive),
        *(saving.tools, saving.saving),  # last, since a child's peak memory starts from this process's
    )
}


class Skipped(Exception):
    pass


def run(measure, options):
    rows, entered = {}, []
    with tempfile.TemporaryDirectory() as scratch:

        def enter(kind):
            """One at a time, so that none disturbs another."""
            while entered:
                entered.pop().close()
            if options.alone and kind is not contenders.Sereno:
                raise Skipped
            entered.append(kind(tempfile.mkdtemp(dir=scratch), options.peers))
            return entered[-1]

        try:
            for row, column, figure in measure(enter):
                text = figure if isinstance(figure, str) else f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
                rows.setdefault(row, {})[getattr(column, "__name__", column)] = text
        except Skipped:
            pass
        finally:
            while entered:
                entered.pop().close()
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    print(f"\n| {measure.__name__} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row, cells in rows.items():
        print(f"| {row} | {' | '.join(cells.get(column, '') for column in columns)} |", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("measures", nargs="*", help=f"some of: {', '.join(MEASURES)}")
parser.add_argument("--peers", type=Path, default=platformdirs.user_cache_path("sereno-peers"), help="where they go")
parser.add_argument("--alone", action="store_true", help="measure only Sereno")
parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
given = parser.parse_args()
if not given.inside:
    contenders.install_ntfy(given.peers)
    if not given.alone:
        contenders.install(given.peers)
    command = ["unshare", "--net", "--map-root-user", sys.executable, "-m", "bench", *sys.argv[1:], "--inside"]
    os.execvpe("unshare", [*command, "--peers", str(given.peers)], {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"})
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
for name in given.measures or MEASURES:
    run(MEASURES[name], given)
