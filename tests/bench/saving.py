"""Saving a vault, beside a shadow git; and what a run's tools and an undo take in a small vault and a large one."""

import os
import random
import sys
import time
from contextlib import suppress
from statistics import median

import psutil

from bench.contenders import Sereno
from bench.notes import write_notes
from bench.races import call, milliseconds
from harness.recording import recorded
from harness.world import until
from sereno.home.folder import Home
from sereno.workspace.workspace import Workspace

GIT = "Shadow git"


def megabytes_on_disk(*paths):
    files = (os.path.join(folder, name) for path in paths for folder, _, names in os.walk(path) for name in names)
    return sum(os.stat(file).st_blocks * 512 for file in (*files, *filter(os.path.isfile, paths))) / 1e6


def saving(enter):
    sereno, chance = enter(Sereno), random.Random(2)
    world, notes = sereno.world, write_notes(sereno.world.vault, 50_000)
    workspace = Workspace.open(Home(str(world.home)))
    git = ["git", f"--git-dir={world.root}/shadow", f"--work-tree={world.vault}", "-c", "gc.auto=0"]
    git += ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    call(sereno, *git, "init")

    def save():
        with workspace.store.opened() as store:
            workspace.store.save(store)

    def commit():
        call(sereno, *git, "add", "-A")
        call(sereno, *git, "commit", "-qm", "saved")

    samples = {save: [], commit: []}
    for _ in range(12):
        time.sleep(1.1)  # or git would read the newest files again
        for action, taken in samples.items():
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
        for note in chance.sample(notes, 10):
            note.write_text(note.read_text() + "One more line.\n")
    for kind, taken, place in ((Sereno, samples[save], "home/store.db"), (GIT, samples[commit], "shadow")):
        yield "50,000 notes: the first save (s)", kind, taken[0]
        yield "A save with ten changed (ms)", kind, median(taken[1:]) * 1000
        yield "On disk (MB)", kind, megabytes_on_disk(world.root / place)
    (world.home / "store.db").unlink()
    yield "The largest process, from a first save to an undo (MB RSS)", Sereno, _peak(sereno)
    size = megabytes_on_disk(world.home / "store.db")
    for note in (changed := chance.sample(notes, 1000)):
        with recorded(workspace):
            note.write_text(note.read_text() + "One more line.\n")
    yield "1,000 runs that each change a note: the notes (MB)", Sereno, sum(map(os.path.getsize, changed)) / 1e6
    yield "The store grows by (MB)", Sereno, megabytes_on_disk(world.home / "store.db") - size


def _peak(sereno):
    peak = 0

    def watch(condition):
        nonlocal peak
        for process in sereno.processes():
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
        return condition()

    sereno.use('sed -i 1d Notes/0/*; sereno move "Notes/1/Note 100.md" New.md; sereno done New.md')
    sereno.start()
    sereno.submit()
    until(lambda: watch(lambda: sereno.world.titles("done")), 300)
    undo = sereno.world.start("undo", "Job 1")
    until(lambda: watch(lambda: undo.poll() is not None))
    sereno.world.sereno("down")
    return peak / 1e6


# Runs as the agent, and prints the median of each command in milliseconds.
_AGENT = """
import statistics, subprocess, time
move, trash = "move Notes/0/Note_{n}.md Moved/{n}.md", "trash Notes/0/Note_1{n}.md"
for line in ("log hello", "recent 1s", move, trash, "done Moved"):
    samples = []
    for n in range(7):
        start = time.perf_counter()
        words = [word.replace("_", " ") for word in line.format(n=n).split()]
        subprocess.run(["sereno", *words], check=True, capture_output=True)
        samples.append(time.perf_counter() - start)
    print(line.split()[0], statistics.median(samples) * 1000)
"""


def tools(enter):
    for size in (1000, 50_000):
        sereno, column = enter(Sereno), f"{size:,} notes"
        write_notes(sereno.world.vault, size)
        (sereno.root / "agent.py").write_text(_AGENT)
        sereno.use(f"{sys.executable} {sereno.root}/agent.py > {sereno.root}/figures")
        sereno.start()
        sereno.submit()
        until(lambda sereno=sereno: sereno.world.titles("done"), 300)
        for name, figure in map(str.split, (sereno.root / "figures").read_text().splitlines()):
            yield f"`sereno {name}`, inside a run (ms)", column, float(figure)
        yield (
            "`sereno changes` (ms)",
            column,
            milliseconds(lambda _, s=sereno: call(s, "sereno", "changes", "Job 1"), 5),
        )
        figure = milliseconds(lambda n, s=sereno: call(s, "sereno", "undo", "Job 1", f"Moved/{n}.md"), 5)
        yield "`sereno undo` of one file (ms)", column, figure
        sereno.use(sereno.closing_command)
        sereno.next_worker()
        samples = []
        for _ in range(9):
            time.sleep(1)
            start = time.perf_counter()
            sereno.submit()
            sereno.next_worker()
            samples.append(time.perf_counter() - start)
        yield "Submit to running (ms)", column, median(samples) * 1000
