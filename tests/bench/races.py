"""The measures that Sereno shares with its peers. Each takes `enter`, which makes a fresh contender."""

import os
import random
import signal
import subprocess
import time
from contextlib import closing
from itertools import batched
from statistics import median

from bench.contenders import Backlog, Hermes, Huey, Sereno
from harness.subscriber import Subscriber
from harness.world import until
from sereno.home.folder import Home
from sereno.operations.add import add
from sereno.workspace.workspace import Workspace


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


def until_running(contender, submit, times=25):
    samples, chance = [], random.Random(1)
    for number in range(times):
        time.sleep(chance.uniform(0.5, 1.5))
        start = time.perf_counter()
        submit(number)
        assert contender.next_worker()
        samples.append(time.perf_counter() - start)
    return median(samples) * 1000


def pickup(enter):
    sereno = enter(Sereno)
    sereno.seed(2000)
    sereno.world.configure(broker={"accept_commands": True})
    sereno.start()
    yield from ((f"{way}, to running (ms)", Sereno, figure) for way, figure in _ways_in(sereno))
    for kind in (Hermes, Huey):
        peer = enter(kind)
        peer.seed(2000)
        peer.start()
        yield "`add`, to running (ms)", kind, until_running(peer, lambda _, peer=peer: peer.submit())


def _ways_in(sereno):
    """`add` is called as a peer's library is: from a process that is already running."""
    world, workspace = sereno.world, Workspace.open(Home(str(sereno.world.home)))
    yield "`add`", until_running(sereno, lambda n: add(workspace, f"Added {n}"))
    with closing(Subscriber(world.sereno("bus").stdout, "response/+").ready()) as tool:
        yield "A bus request", until_running(sereno, lambda n: tool.publish("request/add", {"title": f"Asked {n}"}))
    yield "The whole command `sereno add`", until_running(sereno, lambda n: world.start("add", f"Typed {n}"))
    yield "A dropped file", until_running(sereno, lambda _: sereno.submit())
    until(sereno.is_drained)
    sereno.use("exec sereno block 'Which one?'")
    cards = [(add(workspace, f"Asking {number}").id, sereno.next_worker())[0] for number in range(25)]
    with closing(Subscriber(world.sereno("bus").stdout, "response/+").ready()) as tool:
        yield (
            "An answer",
            until_running(sereno, lambda n: tool.publish("request/answer", {"card": cards[n], "text": "A"})),
        )
    sereno.use(f"sleep 0.5; (\n{sereno.closing_command}\n); date +%s.%N > {sereno.root}/ended")
    for number in reversed(range(26)):
        world.card(f"Link {number}", f'after: "[[Link {number - 1}]]"' * bool(number), age=60)
    sereno.next_worker()
    gaps = [sereno.next_worker() and time.time() - float((sereno.root / "ended").read_text()) for _ in range(25)]
    yield "The end of the card before", median(gaps) * 1000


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
        assert call(contender, *contender.listing).count(b'"title"') >= 10_000
        yield "List 10,000 as JSON (ms)", kind, milliseconds(lambda _, c=contender: call(c, *c.listing))
        if kind is Sereno:

            def cold(_, contender=contender):
                (contender.world.home / "cache/cards").unlink()
                call(contender, *contender.listing)

            yield "The same, with its cache deleted (ms)", kind, milliseconds(cold, 3)


def speaking(enter):
    """The whole command, as an agent calls it inside its run."""
    for kind, log, close in (
        (Sereno, "sereno log hi", 'sereno done "out-$SERENO_CARD.md"'),
        (Hermes, 'hermes kanban comment "$HERMES_KANBAN_TASK" hi', 'hermes kanban complete "$HERMES_KANBAN_TASK"'),
    ):
        contender = enter(kind)
        contender.start()
        stamp = f"date +%s.%N >> {contender.root}/stamps"
        contender.use(f'echo work > "out-$SERENO_CARD.md"; {stamp}; {log}; {stamp}; {close}; {stamp}')
        for number in range(1, 22):
            contender.submit()
            until(lambda c=contender, n=number: len((c.root / "stamps").read_text().split()) == 3 * n)
            time.sleep(0.3)
        stamps = list(batched(map(float, (contender.root / "stamps").read_text().split()), 3, strict=True))
        yield "A run's `log` (ms)", kind, median(logged - began for began, logged, _ in stamps) * 1000
        yield "A run's `done` (ms)", kind, median(closed - logged for _, logged, closed in stamps) * 1000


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
