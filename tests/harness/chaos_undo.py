"""Kills keepers while they save the vault, and whoever undoes a run while they do. The vault must end as it began."""

import random
import time
from collections import Counter
from contextlib import suppress

import psutil

from harness.world import files_in, until
from sereno.system import disk

NOTES = 150
WRECKER = """\
for note in Notes/*0.md; do echo "$SERENO_RUN" >> "$note"; done
rm -f Notes/*1.md; mkdir -p Moved; mv Notes/*2.md Moved; sereno trash Notes/3.md; sereno move Notes/4.md Four.md
echo work > Work.md; sereno done Work.md
"""


def havoc(world, rounds, seed):
    """Returns the faults, and how many kills fell in a save and in an undo."""
    chance, killed, faults = random.Random(seed), Counter(), []
    world.configure(dispatcher={"max_attempts": 100})
    world.script("default", WRECKER)
    world.up()

    def kill_in_store(kind, is_over):
        """Whoever is using the store, once it has been at it for a moment."""
        while not is_over():
            if disk.is_locked(str(world.home / "locks/store")) and chance.random() < 0.3:
                time.sleep(chance.uniform(0, 0.03))
                for process in world.processes():
                    with suppress(psutil.Error):
                        if any(file.path.endswith("store.db") for file in process.open_files()):
                            process.kill()
                            killed[kind] += 1
                            return
            time.sleep(0.001)

    def is_closed(title):
        return title in world.titles("done") and not any((world.home / "live").iterdir())

    def is_undone(title):
        return "taken back" in world.text(title) and not any(world.home.glob("undo/*.json"))

    for number in range(rounds):
        for note in range(NOTES):  # so that each first save has work to do
            world.save(world.vault / f"Notes/{note}.md", f"[[4]] {note} {chance.randbytes(9000).hex()}\r\n")
        before, title = files_in(world.vault), f"Wreck {number}"
        world.card(title, body=title)
        for _ in range(2):
            kill_in_store("save", lambda title=title: is_closed(title))
        world.until(lambda title=title: is_closed(title), 90)
        command = world.start("undo", title, ".")
        until(lambda command=command: any(world.home.glob("undo/*.json")) or command.poll() is not None)
        for _ in range(2):  # first the command, and then the dispatcher that takes over
            kill_in_store("undo", lambda title=title: is_undone(title))
        world.until(lambda title=title: is_undone(title), 90)
        after = files_in(world.vault)
        if differing := [path for path in before | after if before.get(path, 0) != after.get(path, 0)]:
            faults.append(f"after '{title}' these differ: {differing[:5]}\n{world.text(title)}")
    world.sereno("down")
    return faults, killed
