"""A night on disks that fill up: before a save, during a run and during an undo. It needs a mount namespace."""

import os
import random
import subprocess
import sys
from contextlib import closing, suppress

from harness.night import Night
from harness.world import FINISH, GO, World, files_in


def on_small_disk(folder, size):
    subprocess.run(
        [
            "sh",
            "-ec",
            'mv "$0" "$0.old"; mkdir "$0"; mount -t tmpfs -o size=$1 none "$0"; cp -a "$0.old/." "$0"',
            folder,
            size,
        ],
        check=True,
    )


def fill(folder, leave):
    with suppress(OSError), open(folder / ".filler", "wb", 0) as filler:
        while True:
            filler.write(bytes(65536))
    os.truncate(folder / ".filler", (folder / ".filler").stat().st_size - leave)


def play(world, night):
    for number in range(3):
        (world.vault / f"{number}.md").write_bytes(random.Random(number).randbytes(1_000_000))
    before = files_in(world.vault)
    world.configure(dispatcher={"retry_after": "1m"})
    world.script("Card", f'rm 0.md 1.md; cat "$scripts/new" > 2.md\n{GO}{FINISH}')
    (world.scripts / "new").write_bytes(random.Random(9).randbytes(3_000_000))
    (world.folder("pending") / "Card.md").write_text("Do it.")

    fill(world.home, 1_500_000)
    night.dispatch()
    assert (world.launches(), world.read("Card").attempts) == ([], 0)
    assert ["is full. Free some space" in alert.message for alert in night.watch()] == [True]

    (world.home / ".filler").unlink()
    night.passes(61)
    night.step()
    world.working("Card")
    fill(world.home, 1_500_000)
    (world.scripts / "go").touch()
    night.dispatch()
    assert "could not be recorded: the disk under" in world.text("Card")
    (world.home / ".filler").unlink()
    night.passes(3600)
    night.dispatch()
    assert "changed 1 note, removed 2" in world.text("Card")

    fill(world.vault, 100_000)
    after = files_in(world.vault)
    refused = world.sereno("undo", "Card", "0.md", "2.md", ok=False)
    assert "0.md was left alone: No space left" in refused.stdout, refused
    assert files_in(world.vault) == after
    (world.vault / ".filler").unlink()
    world.sereno("undo", "Card")
    assert files_in(world.vault) == before


if __name__ == "__main__":
    with closing(World(sys.argv[1])) as place:
        on_small_disk(place.home, "20m")
        on_small_disk(place.vault, "20m")
        os.environ.update(place.env)
        play(place, Night(place))
