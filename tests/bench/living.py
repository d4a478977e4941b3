"""What triggers and the archive cost when nothing happens, and how soon a new note has its copy."""

import time
from statistics import median

from bench.contenders import Sereno
from bench.races import call, idle_share, megabytes, milliseconds
from harness.world import until

SETTLE = 2


def triggers(enter):
    """The idle time spans a sweep of the watched folder."""
    for count in (0, 50):
        sereno, column = enter(Sereno), f"{count} triggers"
        world = sereno.world
        world.configure(dispatcher={"settle": f"{SETTLE}s"})
        for number in range(20_000):
            world.save(world.vault / f"Clippings/{number % 50}/{number}.md", f"Clipping {number}. " * 100)
        for number in range(count):
            world.card(
                f"Trigger {number}", f"watch: Clippings{f'/{number}' * bool(number)}", column="scheduled", age=60
            )
        sereno.start()
        time.sleep(20)
        yield "Idle CPU (% of a core)", column, idle_share(sereno, 300)
        yield "Idle memory (MB PSS)", column, megabytes(sereno)
    samples = []
    for number in range(9):
        start = time.perf_counter()
        world.save(world.vault / f"Clippings/New {number}.md", f"New clipping {number}.")
        until(lambda number=number: world.path(f"Trigger 0 - New {number}"))
        samples.append(time.perf_counter() - start - SETTLE)
        time.sleep(SETTLE + 1)
    yield "A new note to its copy, past `settle`: p50 (ms)", column, median(samples) * 1000
    yield "The slowest of them (ms)", column, max(samples) * 1000


def archive(enter):
    for count in (0, 100_000):
        sereno, column = enter(Sereno), f"{count:,} archived"
        for number in range(count):
            month = sereno.world.board / f"archive/{2020 + number % 5}-{1 + number % 12:02}"
            month.mkdir(exist_ok=True)
            (month / f"Card {number}.md").write_text("---\nresult: done\n---\nDo it.\n")
        yield "List (ms)", column, milliseconds(lambda _, s=sereno: call(s, *s.listing), 41)
        sereno.start()
        time.sleep(20)
        yield "Idle CPU (% of a core)", column, idle_share(sereno, 120)
        yield "Idle memory (MB PSS)", column, megabytes(sereno)
    yield (
        "`sereno show` of an archived card (ms)",
        column,
        milliseconds(lambda n: call(sereno, "sereno", "show", f"Card {n}")),
    )
