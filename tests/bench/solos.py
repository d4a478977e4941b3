"""The measures that only Sereno has."""

import asyncio
import os
import random
import shutil
import subprocess
import time
from contextlib import closing
from statistics import median

import psutil
from mcp import Client, StdioServerParameters, stdio_client

from bench.contenders import Sereno
from bench.races import call, megabytes, milliseconds
from harness.ntfy import Ntfy
from harness.phone import Phone
from harness.subscriber import Subscriber
from harness.world import SERENO, until

# The quickest way to many runs.
_CLOSE_BY_MOVING = 'sed -i "2i outputs: https://example.com/" "$SERENO_CARD_PATH"; mv "$SERENO_CARD_PATH" Board/done/'


def events(enter):
    sereno, chance = enter(Sereno), random.Random(1)
    sereno.seed(2000)
    with closing(Phone()) as phone:
        sereno.world.configure(notifier={"urls": [phone.url]})
        sereno.start()
        with closing(Subscriber(sereno.world.sereno("bus").stdout, "events/created").ready()) as heard:
            samples = []
            for number in range(50):
                time.sleep(chance.uniform(0.1, 0.2))
                start = time.monotonic()
                (sereno.world.folder("pending") / f"Draft {number}.md").write_text("---\ndraft: true\n---\nSome day.\n")
                samples.append(until(lambda number=number: heard.messages[number:])[0][2] - start)
            yield "A save to its event, p50 (ms)", Sereno, median(samples) * 1000
        samples = []
        for number in range(5):
            time.sleep(1)
            start = time.monotonic()
            sereno.world.edit(f"Draft {number}", "draft", "blocked")
            samples.append(phone.hears(f"Draft {number}")["at"] - start - 5)
        yield "Blocked to the phone, past `group_for` (s)", Sereno, median(samples)


def taps(enter):
    """The agent asks again at once, so each tap is followed by a new push."""
    sereno = enter(Sereno)
    sereno.seed(2000)
    sereno.use("exec sereno block 'Which one?' --option This --option That")
    with closing(Ntfy(sereno.peers / "ntfy/bin/ntfy", sereno.root / "ntfy")) as server:
        sereno.world.configure(notifier={"urls": [server.url()], "replies": True, "max_per_hour": 100})
        sereno.start()
        sereno.submit(1)
        sereno.next_worker()
        samples = []
        for count in range(1, 12):
            push = server.hears("Which one?", count)
            time.sleep(1)
            start = time.perf_counter()
            server.tap(push, "That")
            sereno.next_worker()
            samples.append(time.perf_counter() - start)
        yield "A tap to its agent running, p50 (ms)", Sereno, median(samples) * 1000
        yield "The slowest of them (ms)", Sereno, max(samples) * 1000
        time.sleep(20)
        yield "Memory with replies on (MB PSS)", Sereno, megabytes(sereno)


def endurance(enter):
    sereno = enter(Sereno)
    sereno.use(_CLOSE_BY_MOVING)
    sereno.start()
    for batch in range(1, 21):
        sereno.submit(500)
        until(lambda: sereno.is_drained() and not os.listdir(sereno.world.home / "live"), 300)
        sereno.next_worker()
        if batch in (2, 20):
            time.sleep(16)
            yield f"Memory after {batch * 500:,} runs, their cards kept in done (MB PSS)", Sereno, megabytes(sereno)


def queues(enter):
    """The dispatcher's own CPU for each run, with few cards waiting and with many."""
    for shape, header in (("A chain", 'after: "[[Link {}]]"'), ("A heap", "")):
        for size in (100, 2000):
            sereno = enter(Sereno)
            sereno.use(_CLOSE_BY_MOVING)
            sereno.world.sereno("pause")
            for number in range(size):
                sereno.world.card(f"Link {number}", header.format(number - 1) * bool(number), age=60)
            sereno.start()
            time.sleep(2)
            dispatcher = psutil.Process(sereno.world.pid("dispatcher"))
            before = sum(dispatcher.cpu_times()[:2])
            sereno.world.sereno("resume")
            until(sereno.is_drained, 900)
            yield (
                f"{shape}: CPU for each run (ms)",
                f"{size:,} cards",
                (sum(dispatcher.cpu_times()[:2]) - before) / size * 1000,
            )


def scale(enter):
    for size in (10_000, 100_000):
        sereno = enter(Sereno)
        sereno.seed(size * 9 // 10, size // 10)
        yield f"{size:,} cards: list (ms)", Sereno, milliseconds(lambda _, s=sereno: call(s, *s.listing), 3)
        lister = subprocess.Popen(sereno.listing, env=sereno.env, stdout=subprocess.DEVNULL)
        yield f"{size:,} cards: list, peak memory (MB)", Sereno, os.wait4(lister.pid, 0)[2].ru_maxrss / 1024
        shutil.rmtree(sereno.world.home / "cache")
        start = time.perf_counter()
        sereno.start()
        yield f"{size:,} cards: first start (s)", Sereno, time.perf_counter() - start
        time.sleep(20)
        yield f"{size:,} cards: services (MB PSS)", Sereno, megabytes(sereno)


def interfaces(enter):
    for size in (10, 10_000):
        sereno = enter(Sereno)
        sereno.seed(size * 9 // 10, size // 10)
        sereno.world.configure(broker={"accept_commands": True}, dispatcher={"settle": "0s", "default_profile": ""})
        sereno.start()
        for name, figure in (*_commands(sereno), *_requests(sereno), *asyncio.run(_tools(sereno))):
            yield f"{name} (ms)", f"{size:,} cards", figure


def _commands(sereno):
    for line in (
        "add Mine{n}",
        "claim Mine{n} --agent me",
        "log --card Mine{n} hello",
        "block --card Mine{n} why",
        "answer Mine{n} because",
        "block --card Mine{n} why",
        "retry Mine{n}",
        "nothing --card Mine{n} why",
        "show Mine{n}",
        "scar worker lesson",
        "list",
        "status",
        "check",
        "report",
        "report --days 30",
        "pause",
        "resume",
        "doctor",
        "bus",
    ):
        figure = milliseconds(
            lambda n, line=line: sereno.world.sereno(
                *line.format(n=n).split(), ok=None if line in ("check", "doctor") else True
            ),
            5,
        )
        yield f"`sereno {line.split(' Mine')[0].split(' --card')[0]}`", figure


def _requests(sereno):
    with closing(Subscriber(sereno.world.sereno("bus").stdout, "response/+").ready()) as tool:
        named, steps = lambda number: {"card": f"Asked {number}"}, ("block", "retry", "block")
        for verb, request in (
            ("add", lambda number: {"title": f"Asked {number}"}),
            *((each, named) for each in steps),
            ("answer", lambda number: named(number) | {"text": "because"}),
            ("pause", lambda _: {}),
            ("resume", lambda _: {}),
        ):
            samples = []
            for number in range(9):
                time.sleep(0.1)
                start = time.monotonic()
                assert tool.ask(verb, request(number))["status"] == "ok"
                samples.append(tool.messages[-1][2] - start)
            yield f"bus `{verb}`", median(samples) * 1000


async def _tools(sereno):
    figures = []
    async with Client(stdio_client(StdioServerParameters(command=SERENO, args=["mcp"], env=sereno.env))) as client:
        for tool, arguments in (
            ("add", lambda card: {"title": card}),
            ("claim", lambda card: {"card": card, "agent": "me"}),
            ("log", lambda card: {"card": card, "text": "hello"}),
            ("show", lambda card: {"card": card}),
            ("done", lambda card: {"card": card, "outputs": ["https://example.com/"]}),
            ("list", lambda card: {}),
        ):
            samples = []
            for number in range(9):
                start = time.perf_counter()
                assert not (await client.call_tool(tool, arguments(f"Called {number}"))).is_error
                samples.append(time.perf_counter() - start)
            figures.append((f"MCP `{tool}`", median(samples) * 1000))
    return figures
