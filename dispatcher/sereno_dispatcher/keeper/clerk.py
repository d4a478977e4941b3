"""Does what the agent asks at the door, and follows its tool calls.

It works on a thread of its own, one thing at a time, so that a long save delays no deadline and no output.
"""

import io
import os
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from queue import SimpleQueue

import msgspec

from sereno.cli import door as client
from sereno.cli.app import sereno
from sereno.errors import StoreUnavailable, explain
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.keeper.door import Answer, Door, Request
from sereno_dispatcher.runners.adapter import Call, CallEnded, Stream

MAX_WAITING = 1000


class Clerk:
    def __init__(self, workspace: Workspace, door: Door, stream: Stream | None) -> None:
        self.workspace, self.door, self.stream = workspace, door, stream
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def hear_knocks(self) -> None:
        for name in self.door.knocks():
            if self._tasks.qsize() < MAX_WAITING:
                self._tasks.put(partial(self._serve, name))
            else:
                self.door.answer(name, Answer(1, errors=b"Error: Too many commands are waiting. Try again.\n"))

    def hear_calls(self) -> None:
        while self.stream and self.stream.calls:
            self._tasks.put(partial(self._follow, self.stream.calls.pop(0)))

    def finish(self) -> None:
        """Once the agent is dead: do what it had asked for by then."""
        self.hear_knocks()
        self.door.close()
        self._tasks.put(None)
        self._thread.join()

    def _work(self) -> None:
        while task := self._tasks.get():
            try:
                task()
            except Exception:  # noqa: BLE001 - one task's fault must not leave the next unanswered
                traceback.print_exc()

    def _follow(self, call: Call | CallEnded) -> None:
        if recorder := self.workspace.recorder:
            with suppress(StoreUnavailable):  # the call's span stays open, so its changes are found at the end
                if isinstance(call, Call):
                    recorder.call_began(call.id, call.paths, call.command, call.began)
                else:
                    recorder.call_ended(call.id, failed=call.failed)

    def _serve(self, name: str) -> None:
        try:
            request = self.door.read(name)
            answer = self._hook(request) if request.arguments[:1] == ["hook"] else self._command(request)
        except Exception as error:  # noqa: BLE001 - the caller is waiting
            traceback.print_exc()
            answer = Answer(1, errors=self.workspace.redact(f"Error: {explain(error)}\n").encode(errors="replace"))
        self.door.answer(name, answer)

    def _hook(self, request: Request) -> Answer:
        """A call that could not be recorded is not made."""
        call, reply = self.stream.hook(msgspec.json.decode(request.given)) if self.stream else (None, "")
        if call and self.workspace.recorder:
            self.workspace.recorder.call_begins(call.id, call.paths, call.command)
        return Answer(0, reply.encode())

    def _command(self, request: Request) -> Answer:
        """The very command that runs outside a run, with the caller's folder and streams."""
        if not request.arguments or request.arguments[0] not in client.COMMANDS:
            return Answer(2, errors=b"Error: The keeper has no such command.\n")
        self.workspace.profiles.refresh()
        output, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", write_through=True) for _ in range(2))
        sys.stdin, code = io.TextIOWrapper(io.BytesIO(request.given)), 0
        with suppress(OSError):
            os.chdir(request.folder)
        try:
            with redirect_stdout(output), redirect_stderr(errors):
                sereno.main(request.arguments, "sereno", obj=self.workspace)
        except SystemExit as ending:
            code = ending.code if isinstance(ending.code, int) else 1
        finally:
            os.chdir("/")
        return Answer(code, output.buffer.getvalue(), errors.buffer.getvalue())
