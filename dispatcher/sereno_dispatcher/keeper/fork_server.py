"""Forks keepers. A fork takes a millisecond where a new interpreter takes fifty, and needs a parent with no threads."""

import gc
import os
import signal
import socket
import traceback

import msgspec

from sereno.home.runs import Run
from sereno.system.machine import name_process, release_memory
from sereno_dispatcher.keeper.fork_client import Launch
from sereno_dispatcher.keeper.keeper import Keeper
from sereno_dispatcher.keeper.warm_up import warm_up

warm_up()  # on import, so that the services, which are forks of the same parent, share it


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    line = socket.socket(fileno=0)
    line.setblocking(True)
    gc.freeze()
    release_memory()
    while True:
        length, locks, _, _ = socket.recv_fds(line, 4, 1)
        message = line.recv(int.from_bytes(length), socket.MSG_WAITALL) if locks else b""
        if not message or len(message) < int.from_bytes(length):
            return
        order = msgspec.msgpack.decode(message, type=Launch)  # here, where what it learns of the types is kept
        if os.fork() == 0:
            _become_keeper(order, locks[0])
        os.close(locks[0])


def _become_keeper(order: Launch, lock: int) -> None:
    try:
        os.setsid()
        name_process("keeper")
        nowhere = os.open(os.devnull, os.O_RDWR)
        errors = os.open(f"{order.folder}/keeper.log", os.O_WRONLY | os.O_CREAT, 0o600)
        for source, standard in ((nowhere, 0), (nowhere, 1), (errors, 2)):
            os.dup2(source, standard)
        if run := Run.at(order.folder):
            Keeper(run, order).keep()
        os.close(lock)  # the next card need not wait while this process is taken down
    except Exception:  # noqa: BLE001 - the dispatcher finds the keeper lost, and ends the run
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
