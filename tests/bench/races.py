"""The measures that Sereno shares with its peers. Each takes `enter`, which makes a fresh contender."""

import os
import random
import signal
import subprocess
import time
from statistics import median

from bench.contenders import Backlog, Hermes, Huey, Sereno
from harness.world import until


def milliseconds(action, times=11):
    """The median, after one call that is not counted."""
    samples = []
    for number in range(times + 1):
        start = time.perf_counter()
        action(number)
        samples.append(time.perf_counter() - start)
    return median(samples[1:]) * 1000


def call(contender, *command):
    return subprocess.run(command, env=contender.env, cwd=contender.root, check=True, capture_output=True).stdout


def megabytes(contender):
    return sum(process.memory_full_info().pss for process in contender.processes()) / 2**20


def pickup(enter):
    for kind in (Sereno, Hermes, Huey):
        contender, samples, chance = enter(kind), [], random.Random(1)
        contender.seed(2000)
        contender.start()
        for _ in range(25):
            time.sleep(chance.uniform(0.5, 1.5))
            start = time.perf_counter()
            contender.submit()
            assert contender.next_worker()
            samples.append(time.perf_counter() - start)
        yield "Submit to running, p50 (ms)", kind, median(samples) * 1000


def drain(enter):
    for kind in (Sereno, Hermes, Huey):
        contender = enter(kind)
        contender.start()
        start = time.perf_counter()
        contender.submit(200)
        until(contender.is_drained, 150)
        yield "Drain, 4 workers (jobs/s)", kind, 200 / (time.perf_counter() - start)


def listing(enter):
    for kind in (Sereno, Hermes, Backlog):
        contender = enter(kind)
        contender.seed(9000, 1000)
        assert call(contender, *contender.listing).count(b'"title"') == 10_000
        yield "List 10,000 as JSON (ms)", kind, milliseconds(lambda _, c=contender: call(c, *c.listing))
        if kind is Sereno:

            def cold(_, contender=contender):
                (contender.world.home / "cache/cards").unlink()
                call(contender, *contender.listing)

            yield "The same, with its cache deleted (ms)", kind, milliseconds(cold, 3)


def speaking(enter):
    sereno = enter(Sereno)
    sereno.seed(10_000)
    for number in range(22):
        sereno.world.card(f"Mine {number}", "agent: me", column="running")
    (sereno.world.vault / "out.md").write_text("work")
    yield "Log a line (ms)", Sereno, milliseconds(lambda n: call(sereno, "sereno", "log", "--card", "Mine 0", "hi"), 21)
    yield (
        "Close a card (ms)",
        Sereno,
        milliseconds(lambda n: call(sereno, "sereno", "done", "--card", f"Mine {n}", "out.md"), 21),
    )
    hermes = enter(Hermes)
    hermes.seed(0, 22)
    tasks = hermes.ask("select group_concat(id) from tasks").split(",")
    yield (
        "Log a line (ms)",
        Hermes,
        milliseconds(lambda n: call(hermes, "hermes", "kanban", "comment", tasks[0], "hi"), 21),
    )
    yield (
        "Close a card (ms)",
        Hermes,
        milliseconds(lambda n: call(hermes, "hermes", "kanban", "complete", tasks[n]), 21),
    )


def recovery(enter):
    for kind in (Sereno, Hermes, Huey):
        contender = enter(kind)
        contender.start()
        (contender.root / "hang").touch()
        contender.submit()
        worker = contender.next_worker()
        time.sleep(1)
        start = time.perf_counter()
        contender.crash()
        os.kill(worker, signal.SIGKILL)
        rerun = contender.next_worker(70)
        yield "Dispatcher and job killed, to the rerun (s)", kind, time.perf_counter() - start if rerun else "lost"


def idle_share(contender, seconds):
    """In percent of a core, with that of the children that have ended."""

    def cpu_seconds():
        return sum(sum(each.cpu_times()[:4]) for each in contender.processes())

    before = cpu_seconds()
    time.sleep(seconds)
    return (cpu_seconds() - before) / seconds * 100


def idle(enter):
    for kind in (Sereno, Hermes, Huey):
        contender = enter(kind)
        contender.seed(200)
        contender.start()
        time.sleep(20)
        yield "Idle CPU (% of a core)", kind, idle_share(contender, 60)
        yield "Idle memory (MB PSS)", kind, megabytes(contender)
