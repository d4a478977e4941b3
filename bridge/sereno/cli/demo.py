"""`demo`: a bad night in a scratch vault. The processes are real; the agent and the phone are scripted."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.resources import files
from pathlib import Path

import click

from sereno.errors import SerenoError
from sereno.home import spawn
from sereno.home.spawn import Program
from sereno.system import disk
from sereno.text.times import HOUR

_TIMEOUT = 25.0
_DONE = "Board/done/Publish the next post.md"
_INBOX = ("Call the plumber", "Idea for a talk", "Trains to Porto")
_CARDS = {
    "pending/Summarise the reading list": "Sum up this week's reading in one note.\n",
    "pending/Publish the next post": "Publish the next draft on the blog.\n",
    "pending/Clear the inbox": "File the notes in Inbox.\n",
    "pending/Sift the trends": "Pick three trends from the feed.\n",
    "pending/Plan the trip": "---\nreason: dates: still open\n---\nFind trains to Porto.\n",
    "in progress/Tidy the archive": "Somebody began this and walked away.\n",
}
_ALERTS = (
    "Publish the next post (needs an answer",
    "Clear the inbox (removed notes",
    "Sift the trends (failed",
    "Plan the trip (needs a look",
    "Tidy the archive (stuck",
)
_CONFIG = """\
vault = "../Vault"
name = "demo"
dispatcher = {{ settle = "0s", concurrency = 1, retry_after = "1s", default_profile = "assistant" }}
watchdog = {{ invalid_after = "1s" }}
notifier = {{ urls = ["json://127.0.0.1:{port}"], group_for = "3s", report_at = "" }}
runners.scripted.command = ["sh", "agent.sh"]
"""


class _Phone(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Push)
        self.pushes: list[dict[str, str]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def lacks(self) -> list[str]:
        return [alert for alert in _ALERTS if not any(alert in push["title"] + push["message"] for push in self.pushes)]


class _Push(BaseHTTPRequestHandler):
    server: _Phone

    def do_POST(self) -> None:
        push = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
        self.server.pushes.append(push)

    def log_message(self, *_: object) -> None:
        pass


def _stage(root: Path, port: int) -> None:
    notes = {**_CARDS, "profiles/assistant": "---\nrunner: scripted\n---\nDo what the card says.\n"}
    for name, text in notes.items():
        path = root / f"Vault/Board/{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (root / "Vault/Inbox").mkdir()
    for name in _INBOX:
        (root / f"Vault/Inbox/{name}.md").write_text(f"{name}.\n")
    yesterday = time.time() - 26.5 * HOUR
    os.utime(root / "Vault/Board/in progress/Tidy the archive.md", (yesterday, yesterday))
    (root / "home").mkdir(0o700)
    (root / "home/config.toml").write_text(_CONFIG.format(port=port))
    (root / "home/agent.sh").write_bytes(files("sereno").joinpath("cli/demo_agent.sh").read_bytes())


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)


class _Play:
    def __init__(self, root: Path, phone: _Phone) -> None:
        self.vault, self.phone = root / "Vault", phone
        self.sereno = spawn.python(Program.COMMAND, "--home", str(root / "home"))

    def night(self) -> None:
        _heading("The night: six cards, and five of them need you.")
        self._run_until(lambda: not self.phone.lacks(), output=None)
        _heading("The phone:")
        for push in self.phone.pushes:
            click.secho(f"  {push['title']}", fg="yellow")
            lines = (line for line in push["message"].splitlines() if not line.startswith("obsidian:"))
            click.echo("".join(f"    {line}\n" for line in lines), nl=False)

    def morning(self) -> None:
        _heading("The morning. On ntfy, each of these is a button.")
        self._type("answer", "Publish the next post", "2")
        self._type("undo", "Clear the inbox")
        click.echo(f"Inbox holds: {', '.join(sorted(note.stem for note in (self.vault / 'Inbox').iterdir()))}")
        self._run_until((self.vault / _DONE).exists, output=subprocess.DEVNULL)
        self._type("list", "--all")
        _heading(f"{_DONE}:")
        click.echo((self.vault / _DONE).read_text())

    def _run_until(self, condition: Callable[[], bool], output: int | None) -> None:
        with subprocess.Popen([*self.sereno, "up"], stdout=output, env={**os.environ, "no_proxy": "127.0.0.1"}) as up:
            try:
                disk.wait_until(lambda: up.poll() is not None or condition(), _TIMEOUT, 0.1)
            finally:
                up.terminate()
        if not condition():
            raise SerenoError("It did not go as scripted. The lines above say what happened instead.")

    def _type(self, *arguments: str) -> None:
        click.secho(f"$ sereno {shlex.join(arguments)}", fg="cyan")
        subprocess.run([*self.sereno, *arguments], check=True)


@click.command()
@click.option("--keep", is_flag=True, help="Keep the scratch vault, to open it in Obsidian.")
def demo(keep: bool) -> None:
    """Play a bad night in a scratch vault. It needs no account and no network."""
    root, phone = Path(tempfile.mkdtemp(prefix="sereno-demo-")), _Phone()
    try:
        _stage(root, phone.server_port)
        play = _Play(root, phone)
        play.night()
        play.morning()
        click.echo(f"The vault is in {root / 'Vault'}." if keep else "For your own vault: sereno up ~/Vault")
    finally:
        phone.shutdown()
        phone.server_close()
        if not keep:
            shutil.rmtree(root)
