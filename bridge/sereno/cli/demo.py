"""`demo`: a bad night in a scratch vault. The processes are real; the agent and the phone are scripted."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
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
_DONE = "Board/done/Summarise the reading list.md"
_CARDS = {
    "pending/Summarise the reading list": "Sum up this week's reading in one note.\n",
    "pending/Publish the next post": "Publish the next draft on the blog.\n",
    "pending/Sift the trends": "Pick three trends from the feed.\n",
    "pending/Plan the trip": "---\nreason: dates: still open\n---\nFind trains to Porto.\n",
    "in progress/Tidy the archive": "Somebody began this and walked away.\n",
}
_ALERTS = (
    "Publish the next post (blocked",
    "Sift the trends (exhausted",
    "Plan the trip (invalid",
    "Tidy the archive (stale",
)
_CONFIG = """\
vault = "../Vault"
name = "demo"
dispatcher = {{ settle = "0s", retry_after = "1s", default_profile = "assistant" }}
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
        return [alert for alert in _ALERTS if not any(alert in push["message"] for push in self.pushes)]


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
    yesterday = time.time() - 26.5 * HOUR
    os.utime(root / "Vault/Board/in progress/Tidy the archive.md", (yesterday, yesterday))
    (root / "home").mkdir(0o700)
    (root / "home/config.toml").write_text(_CONFIG.format(port=port))
    (root / "home/agent.sh").write_bytes(files("sereno").joinpath("cli/demo_agent.sh").read_bytes())


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)


@click.command()
@click.option("--keep", is_flag=True, help="Keep the scratch vault, to open it in Obsidian.")
def demo(keep: bool) -> None:
    """Play a bad night in a scratch vault. It needs no account and no network."""
    root, phone = Path(tempfile.mkdtemp(prefix="sereno-demo-")), _Phone()
    sereno = spawn.python(Program.COMMAND, "--home", str(root / "home"))

    def has_played() -> bool:
        return not phone.lacks() and (root / "Vault" / _DONE).exists()

    try:
        _stage(root, phone.server_port)
        _heading("The night: five cards, and four of them go wrong.")
        with subprocess.Popen([*sereno, "up"], env={**os.environ, "no_proxy": "127.0.0.1"}) as up:
            try:
                disk.wait_until(lambda: up.poll() is not None or has_played(), _TIMEOUT, 0.1)
            finally:
                up.terminate()
        _heading("The phone:")
        for push in phone.pushes:
            click.secho(f"  {push['title']}", fg="yellow")
            click.echo("".join(f"  {line}\n" for line in push["message"].splitlines()), nl=False)
        if not has_played():
            raise SerenoError("The night did not go as scripted. The lines above say what happened instead.")
        _heading("The morning: `sereno list --all`")
        subprocess.run([*sereno, "list", "--all"], check=True)
        _heading(f"{_DONE}:")
        click.echo((root / "Vault" / _DONE).read_text())
        click.echo(f"The vault is in {root / 'Vault'}." if keep else "For your own vault: sereno up ~/Vault")
    finally:
        phone.shutdown()
        phone.server_close()
        if not keep:
            shutil.rmtree(root)
