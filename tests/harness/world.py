"""A vault and its home, driven through the real command. The agent is a shell script."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import tomlkit

from sereno.board import card as cards
from sereno.board.phases import phase_of
from sereno.home.folder import Home
from sereno.home.history import History
from sereno.text.vocabulary import Column, Folder, Language

SERENO = str(Path(sys.executable).with_name("sereno"))
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin")
FINISH = 'echo work > "out-$SERENO_CARD.md"; sereno done "out-$SERENO_CARD.md"'
ASK = 'grep -q "The owner answered" "$scripts/$title.prompt" || exec sereno block'  # and the question
HANG = "sleep 600"
GO = 'until [ -e "$scripts/go" ]; do sleep 0.05; done\n'

# No agent CLI can be found on a PATH that holds only these.
_TOOLS = "sh bash cat cp mv rm mkdir sleep touch env head tr yes grep sed wc ls date setsid flock git jq"
_TOOLS += " ln chmod ps mosquitto_sub mosquitto_pub"
_AGENT = """\
[ "$1" = sandbox ] && echo confined && exit  # it also stands in for Codex, which is probed first
title=${SERENO_CARD_PATH##*/}; title=${title%.md}
scripts=${0%/*}
cat > "$scripts/$title.prompt"
echo "$$ $title" >> "$scripts/launches"
for script in "$scripts/$title.sh" "$scripts/${title%% 2[0-9][0-9][0-9]-*}.sh" "$scripts/default.sh"; do
    if [ -f "$script" ]; then . "$script"; exit; fi
done
"""
QUICK = {
    "dispatcher": {
        "settle": "0s",
        "retry_after": "0s",
        "grace": "0.5s",
        "awake_for": "0s",
        "default_profile": "worker",
    },
    "watchdog": {"invalid_after": "0.3s", "heartbeat_every": "1s", "heartbeat_cold": "30s"},
    "notifier": {"group_for": "0.3s", "report_at": "", "max_per_hour": 1000},
}


def until(condition, seconds=30, explain=lambda: ""):
    """Wait for a condition, and return its value. A file that is being moved counts as not yet."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(FileNotFoundError):
            if value := condition():
                return value
        assert time.monotonic() < deadline, f"never came true\n{explain()}"
        time.sleep(0.02)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def files_in(vault, but=("Board", "Tablero")):
    """By path: each file's bytes, each link's target, and None for each folder. Dot-paths are left out."""
    found = {}
    for folder, folders, names in os.walk(vault):
        folders[:] = [name for name in folders if name[0] != "." and not (folder == str(vault) and name in but)]
        for path in (Path(folder, name) for name in (*folders, *names) if name[0] != "."):
            content = os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
            found[str(path.relative_to(vault))] = content
    return found


def merged(base, changes):
    nested = {key: merged(base.get(key, {}), value) for key, value in changes.items() if isinstance(value, dict)}
    return {**base, **changes, **nested}


class World:
    def __init__(self, root, language="en", furnished=True):
        self.root, self.language = Path(root).resolve(), Language(language)
        self.vault, self.home, self.scripts = (self.root / name for name in ("Vault", "home", "scripts"))
        self.board = self.vault / {"en": "Board", "es": "Tablero"}[language]
        for folder in (self.vault, self.scripts, self.root / "tools", self.root / "user"):
            folder.mkdir(parents=True)
        for tool in filter(None, map(shutil.which, _TOOLS.split())):
            (self.root / "tools" / Path(tool).name).symlink_to(tool)
        (self.root / "tools/sereno").symlink_to(SERENO)
        self.env = {"PATH": str(self.root / "tools"), "HOME": str(self.root / "user"), "SERENO_HOME": str(self.home)}
        self.env |= {"LANG": "C.UTF-8"} | {name: os.environ[name] for name in ("TZ",) if name in os.environ}
        self.program, self.started, self.config = SERENO, [], {}
        (self.scripts / "agent.sh").write_text(_AGENT)
        (self.scripts / "launches").touch()
        self.script("default", FINISH)
        if furnished:
            for role in (*Column, *Folder):
                self.folder(role).mkdir(parents=True)
            runners = {"sh": {"command": ["sh", str(self.scripts / "agent.sh")]}}
            self.configure(vault=str(self.vault), language=language, name="test", runners=runners, **QUICK)
            self.profile("worker")

    def configure(self, **changes):
        self.config = merged(self.config, changes)
        self.home.mkdir(exist_ok=True)
        (self.home / "draft").write_text(tomlkit.dumps(self.config))
        (self.home / "draft").replace(self.home / "config.toml")

    def folder(self, role):
        return self.board / (Column.read(role) or Folder.read(role)).spelled(self.language)

    def save(self, path, text, age=0):
        """In one step, as a sync tool would."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.root / "draft"
        draft.write_bytes(text.encode() if isinstance(text, str) else text)
        if age:
            os.utime(draft, (time.time() - age,) * 2)
        draft.replace(path)
        return path

    def profile(self, name, header="runner: sh", body="Do it well."):
        return self.save(self.folder("profiles") / f"{name}.md", f"---\n{header}\n---\n{body}\n")

    def script(self, title, text):
        (self.scripts / f"{title}.sh").write_text(text + "\n")

    def card(self, title, header="", body="Do it.\n", column="pending", script=None, age=0):
        if script:
            self.script(title, script)
        return self.save(self.folder(column) / f"{title}.md", f"---\n{header}\n---\n" * bool(header) + body, age)

    def path(self, title):
        for column in Column:
            if (path := self.folder(column) / f"{title}.md").exists():
                return path
        raise FileNotFoundError(title)

    def text(self, title):
        return until(lambda: self.path(title).read_bytes().decode())

    def read(self, title):
        def attempt():
            path = self.path(title)
            return cards.load(str(self.vault), str(path.relative_to(self.vault)), Column.read(path.parent.name))

        return until(attempt)

    def log(self, title):
        """As Obsidian shows it."""
        return "\n".join(line.text for line in cards.read_body(str(self.vault), self.read(title)).log)

    def phase(self, title):
        return phase_of(self.read(title))

    def history(self):
        return History(Home(str(self.home)))

    def edit(self, title, old, new):
        assert old in self.text(title)
        self.save(self.path(title), self.text(title).replace(old, new, 1))

    def drag(self, title, column):
        self.path(title).rename(self.folder(column) / f"{title}.md")

    def titles(self, column):
        return sorted(path.stem for path in self.folder(column).glob("*.md"))

    def launches(self, title=None):
        """The titles that agents were started for, in order; or for one title, those agents' process ids."""
        rows = [line.split(" ", 1) for line in (self.scripts / "launches").read_text().splitlines()]
        return [name for _, name in rows] if title is None else [int(pid) for pid, name in rows if name == title]

    def prompt(self, title):
        return (self.scripts / f"{title}.prompt").read_text()

    def journal(self):
        return "".join(path.read_text() for path in sorted(self.home.glob("logs/*")))

    def until(self, condition, seconds=30):
        return until(condition, seconds, lambda: self.journal()[-6000:])

    def wait(self, title, column, **fields):
        """For a card to be in a column, with these fields, and out of every run's hands unless it is running."""

        def arrived():
            card = self.read(title)
            free = column == "running" or not (card.run and (self.home / "live" / card.run).exists())
            return card.column == column and free and all(getattr(card, k) == v for k, v in fields.items()) and card

        return self.until(arrived)

    def working(self, title):
        """For its agent to be running. Returns the agent's process id."""
        return self.until(lambda: self.launches(title))[-1]

    def sereno(self, *arguments, ok=True, env=None, **options):
        options = {"input": "", "cwd": self.root, "timeout": 90, **options}
        command = [self.program, *map(str, arguments)]
        ended = subprocess.run(command, env=self.env | (env or {}), capture_output=True, text=True, **options)
        assert "Traceback" not in ended.stderr, ended.stderr
        assert ok is None or (ended.returncode == 0) == ok, ended.stdout + ended.stderr
        return ended

    def refusal(self, *arguments, **options):
        error = self.sereno(*arguments, ok=False, **options).stderr
        assert len(error.splitlines()) <= 2, error
        return error

    def json(self, *arguments):
        return json.loads(self.sereno(*arguments, "--json", ok=None).stdout)

    def start(self, *arguments, prefix=()):
        with open(self.root / "output", "ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.started.append(
                subprocess.Popen([*prefix, self.program, *map(str, arguments)], env=self.env, **streams)
            )
        return self.started[-1]

    def output(self):
        return (self.root / "output").read_text()

    def up(self, *arguments, prefix=()):
        before = self.journal().count("ready.")
        process = self.start("up", *arguments, prefix=prefix)
        until(lambda: self.journal().count("ready.") > before or process.poll() is not None, 60, self.output)
        assert process.poll() is None, self.output()
        return process

    def run(self, *services):
        """Each alone, with no parent to restart it."""
        started = {name: self.start("run", name) for name in services}
        self.until(lambda: all((self.home / f"beats/{name}.json").exists() for name in services if name != "broker"))
        return started

    def pid(self, role):
        return self.until(lambda: Home(str(self.home)).holder(role))

    def kill(self, role, number=signal.SIGKILL):
        os.kill(pid := self.pid(role), number)
        return pid

    def alerts(self, kind=None):
        active = json.loads((self.home / "alerts.json").read_text())["alerts"]
        return [alert for alert in active if kind in (None, alert["kind"])]

    def processes(self):
        """All that this world started, however they were orphaned."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("SERENO_HOME") == str(self.home) and process.pid != os.getpid():
                    found.append(process)
        return [process for process in found if is_alive(process.pid)]

    def close(self):
        while found := self.processes():
            for process in found:
                with suppress(psutil.Error):
                    process.kill()
        for process in self.started:
            process.kill()
            process.wait()
