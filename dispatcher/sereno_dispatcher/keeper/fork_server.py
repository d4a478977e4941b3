"""Forks keepers. A fork takes a millisecond where a new interpreter takes fifty, and needs a parent with no threads."""

import gc
import os
import signal
import socket
import subprocess
import traceback
from importlib import import_module

import msgspec

from sereno.home import spawn
from sereno.home.runs import Run
from sereno.home.spawn import Program
from sereno_dispatcher.keeper.keeper import Keeper
from sereno_dispatcher.keeper.launch import Launch

_AGENTS_COMMANDS = ("sereno.cli.agent", "sereno.cli.user")  # loaded once here, and not by each keeper


class ForkServer:
    """The dispatcher's end. The process ends when this end closes, and its keepers carry on."""

    def __init__(self) -> None:
        self._line: socket.socket | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def ensure(self) -> socket.socket:
        if self._line is None or self._process is None or self._process.poll() is not None:
            self.close()
            self._line, far_end = socket.socketpair()
            self._line.settimeout(10)
            with far_end:
                command = spawn.python(Program.FORK_SERVER)
                self._process = subprocess.Popen(command, stdin=far_end.fileno(), cwd="/", start_new_session=True)
        return self._line

    def start(self, order: Launch, lock: int) -> None:
        """The run's lock travels with the order, so there is no instant in which nobody holds it."""
        message = msgspec.msgpack.encode(order)
        try:
            line = self.ensure()
            socket.send_fds(line, [len(message).to_bytes(4)], [lock])
            line.sendall(message)
        except OSError:  # it has just died: the lock falls free, and the card is handed back
            self.close()

    def close(self) -> None:
        if self._line and self._process:
            self._line.close()
            self._process.kill()
            self._process.wait()
        self._line = self._process = None


def _serve() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    line = socket.socket(fileno=0)
    line.setblocking(True)
    for module in _AGENTS_COMMANDS:
        import_module(module)
    gc.freeze()
    while True:
        length, locks, _, _ = socket.recv_fds(line, 4, 1)
        message = line.recv(int.from_bytes(length), socket.MSG_WAITALL) if locks else b""
        if not message or len(message) < int.from_bytes(length):
            return
        if os.fork() == 0:
            _become_keeper(msgspec.msgpack.decode(message, type=Launch))
        os.close(locks[0])


def _become_keeper(order: Launch) -> None:
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        errors = os.open(f"{order.folder}/keeper.log", os.O_WRONLY | os.O_CREAT, 0o600)
        for source, standard in ((nowhere, 0), (nowhere, 1), (errors, 2)):
            os.dup2(source, standard)
        if run := Run.at(order.folder):
            Keeper(run, order).keep()
    except Exception:  # noqa: BLE001 - the dispatcher finds the keeper lost, and ends the run
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
