"""Sereno and its peers behind one small interface. Each runs the same shell script as its worker."""

import json
import os
import select
import sqlite3
import subprocess
import time
from contextlib import closing

from bench.notes import write_notes
from harness.world import SERENO, World, until
from sereno.board import state_field
from sereno.board.phases import Phase
from sereno.board.state_field import State
from sereno.text import times

PEERS = {"hermes": "hermes-agent==0.19.0", "huey": "huey==3.6.3", "backlog": "backlog.md@1.52.0"}
CLOSED = """\
---
profile: worker
tags: [blog]
id: c{n}
agent: worker
claimed: {day}T01:15:00
result: done
outputs: ["[[Article {n}]]"]
sereno: {state}
---
Write article number {n}, from the notes of the week.

## Log

- {day} 01:15 sereno: claimed by worker (run r{n})
- {day} 01:16 worker: drafted {n}
- {day} 01:17 sereno: done: [[Article {n}]]
"""


def install(folder):
    for name, package in PEERS.items():
        if name == "backlog" and not (folder / name).exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", folder / name, package], check=True)
        elif not (folder / name).exists():
            python = ["--python", "3.13"] if name == "hermes" else []  # the newest that it allows
            subprocess.run(["uv", "venv", "-q", *python, folder / name], check=True)
            subprocess.run(["uv", "pip", "install", "-q", "-p", folder / name, package], check=True)


def install_ntfy(folder):
    if not (folder / "ntfy").exists():
        subprocess.run(
            ["micromamba", "create", "-y", "-q", "-p", folder / "ntfy", "-c", "conda-forge", "ntfy"], check=True
        )


class Contender:
    """Its worker writes its process id to a pipe, hangs if told to, and closes its job."""

    closing_command = ":"

    def __init__(self, root, peers):
        self.world, self.peers = World(root, furnished=False), peers
        self.root, self.env, self.worker = self.world.root, self.world.env, self.world.root / "worker"
        self.env["PATH"] += f":{peers}/hermes/bin"
        os.mkfifo(self.root / "starts")
        self.starts = os.open(self.root / "starts", os.O_RDWR)
        self.added = 0
        self.use(self.closing_command)

    def use(self, ending):
        self.worker.write_text(
            f"#!/bin/sh\necho $$ > {self.root}/starts\n[ -e {self.root}/hang ] && exec sleep 600\n{ending}\n"
        )
        self.worker.chmod(0o755)

    def next_worker(self, patience=100):
        return (
            int(os.read(self.starts, 65536).split()[-1]) if select.select([self.starts], [], [], patience)[0] else None
        )

    def spawn(self, *command, **streams):
        streams = streams or {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        self.world.started.append(
            subprocess.Popen(command, env=self.env, cwd=self.root, stderr=subprocess.DEVNULL, **streams)
        )
        return self.world.started[-1]

    def processes(self):
        return self.world.processes()

    def close(self):
        self.world.close()
        os.close(self.starts)


class Sereno(Contender):
    closing_command = 'echo work > "out-$SERENO_CARD.md"; exec sereno done "out-$SERENO_CARD.md"'
    vault_size = 1000

    def __init__(self, root, peers):
        super().__init__(root, peers)
        self.world.sereno("init", self.world.vault)
        limits = {"concurrency": 4, "retry_after": "0s", "default_profile": "worker"}
        self.world.configure(
            vault=str(self.world.vault), name="test", dispatcher=limits, runners={"sh": {"command": [str(self.worker)]}}
        )
        self.world.profile("worker")
        self.notes = write_notes(self.world.vault, self.vault_size)
        self.listing = [SERENO, "list", "--all", "--json"]

    def seed(self, done, waiting=0):
        day = times.day(time.time() - 3 * times.DAY)
        claim = state_field.claim_mark(f"{day}T01:15")
        closed = State(Phase.CLOSED, 2, 1, int(times.moment(f"{day}T01:17")), run="h815aev3adcufqk", closed_claim=claim)
        for number in range(done):
            text = CLOSED.format(n=number, day=day, state=state_field.written(closed, f"c{number}"))
            (self.world.folder("done") / f"Article {number}.md").write_text(text)
        for number in range(waiting):
            self.world.card(f"Idea {number}", "not_before: 2999-01-01", f"Think about {number}.\n")

    def start(self):
        self.world.up()

    def submit(self, count=1):
        for _ in range(count):
            self.added += 1
            self.world.card(f"Job {self.added}", age=60)

    def is_drained(self):
        return not any(os.listdir(self.world.folder(column)) for column in ("pending", "running", "pending"))

    def crash(self):
        self.world.kill("dispatcher")


class Peer(Contender):
    """Jobs go in through the peer's own library, from a process that is already running."""

    feeder = None

    def feed(self, line):
        if self.feeder is None:
            python = self.peers / type(self).__name__.lower() / "bin/python"
            self.feeder = self.spawn(python, "-uc", self.FEEDER, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        os.write(self.feeder.stdin.fileno(), f"{line}\n".encode())
        assert self.feeder.stdout.readline()

    def submit(self, count=1):
        self.feed(f"0 {count}")

    def seed(self, done, waiting=0):
        self.feed(f"{done} {waiting}")

    def processes(self):
        return [process for process in super().processes() if process.pid != self.feeder.pid]

    def crash(self):
        self.daemon.kill()
        self.daemon.wait()
        self.launch()

    def start(self):
        self.launch()
        self.submit()
        assert self.next_worker()
        until(self.is_drained, 100)


class Hermes(Peer):
    closing_command = 'exec hermes kanban complete "$HERMES_KANBAN_TASK" --result done'
    FEEDER = """
import sys
from hermes_cli import kanban_db as kanban
for line in sys.stdin:
    board = kanban.connect()
    done, waiting = map(int, line.split())
    for number in range(done + waiting):
        task = kanban.create_task(board, title=f"Article {number}", body="Write it.", assignee="default")
        if number < done:
            kanban.complete_task(board, task, result="done")
    board.close()
    print()
"""

    def __init__(self, root, peers):
        super().__init__(root, peers)
        self.env |= {"HERMES_HOME": str(self.root / "hermes"), "HERMES_BIN": str(self.worker)}
        kanban = {"dispatch_interval_seconds": 1, "max_in_progress": 4, "auto_decompose": False}
        security = {"tirith_enabled": False, "allow_lazy_installs": False}
        settings = {"kanban": kanban, "security": security, "model_catalog": {"enabled": False}}
        self.world.save(self.root / "hermes/config.yaml", json.dumps(settings))
        self.listing = ["hermes", "kanban", "list", "--json"]

    def launch(self):
        self.daemon = self.spawn("hermes", "gateway", "run")

    def ask(self, query):
        with closing(sqlite3.connect(f"file:{self.root}/hermes/kanban.db?mode=ro", uri=True)) as board:
            return board.execute(query).fetchone()[0]

    def is_drained(self):
        return not self.ask("select count(*) from tasks where status != 'done'")


class Huey(Peer):
    JOBS = """
import subprocess, huey
queue = huey.SqliteHuey(filename="queue.db")
@queue.task()
def work():
    subprocess.run("./worker")
"""
    FEEDER = (
        "import sys, jobs\nfor line in sys.stdin:\n    [jobs.work() for _ in range(int(line.split()[1]))]\n    print()"
    )

    def __init__(self, root, peers):
        super().__init__(root, peers)
        (self.root / "jobs.py").write_text(self.JOBS)

    def launch(self):
        self.daemon = self.spawn(self.peers / "huey/bin/huey_consumer", "jobs.queue", "--workers", "4")

    def is_drained(self):
        with closing(sqlite3.connect(self.root / "queue.db")) as queue:
            return not queue.execute("select count(*) from task").fetchone()[0]


class Backlog(Contender):
    def __init__(self, root, peers):
        super().__init__(root, peers)
        [program] = peers.glob("backlog/node_modules/backlog.md-*/backlog")  # without its Node launcher
        for command in (["git", "init"], [program, "init", "bench", "--defaults", "--integration-mode", "none"]):
            subprocess.run(command, env=self.env, cwd=self.root, check=True, capture_output=True)
        self.listing = [program, "task", "list", "--json"]

    def seed(self, done, waiting=0):
        for n in range(1, done + waiting + 1):
            status = "Done" if n <= done else "To Do"
            header = f"id: TASK-{n}\ntitle: Article {n}\nstatus: {status}\ncreated_date: '2026-09-24'"
            (self.root / f"backlog/tasks/task-{n} - Article-{n}.md").write_text(
                f"---\n{header}\n---\n\n## Description\n\nWrite it.\n"
            )
