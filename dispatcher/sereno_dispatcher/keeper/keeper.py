"""One process per run. It holds the run's lock, answers its commands, enforces its deadlines and leaves nothing alive.

It needs no other process, so a run outlives the dispatcher that started it.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from sereno.changes.recorder import Recorder
from sereno.config.redaction import Redactor, is_secret
from sereno.errors import SerenoError, explain
from sereno.home import runs
from sereno.home.folder import Home
from sereno.home.runs import Cause, Exit, Run, RunnerFault, Started, Stop
from sereno.operations import agent as operations
from sereno.system.libc import libc
from sereno.system.machine import boot_id
from sereno.text.message import Text
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.keeper.clerk import Clerk
from sereno_dispatcher.keeper.door import Door
from sereno_dispatcher.keeper.fork_client import Launch
from sereno_dispatcher.keeper.saving import save_vault
from sereno_dispatcher.keeper.transcript import STDERR, STDOUT, Transcript
from sereno_dispatcher.runners.adapter import Start, Stream
from sereno_dispatcher.runners.kinds import ADAPTERS, clear_away
lazy from sereno_dispatcher.keeper import kill, printed_answer
lazy from sereno_dispatcher.keeper.kill import Descendants

SUMMARY_TIME = 120.0  # for a model to write its summary after its verdict
_GLANCE = 0.2
_STAY_AWAKE_AFTER = 5.0
_PR_SET_CHILD_SUBREAPER = 36


class _Stopped(Exception):
    def __init__(self, cause: Cause) -> None:
        self.cause = cause


class _Unstartable(Exception):
    def __init__(self, fault: RunnerFault, text: Text) -> None:
        self.fault, self.text = fault, text


@contextmanager
def _blamed_on(fault: RunnerFault) -> Iterator[None]:
    try:
        yield
    except (SerenoError, OSError, ValueError) as error:
        raise _Unstartable(fault, explain(error)) from None


def _workspace_for(run: Run, launch: Launch) -> Workspace:
    """From here on this process is inside the run, and speaks for it."""
    os.environ.pop("TZ", None)
    os.environ.update({name: launch.environment[name] for name in ("TZ", "SERENO_RUN") if name in launch.environment})
    time.tzset()
    workspace = Workspace(Home(launch.home), launch.config, redact=Redactor(launch.secrets))
    if run.job.recorded:
        workspace.recorder = Recorder(workspace.home, launch.config, workspace.writer, run)
    return workspace


class Keeper:
    door: Door  # once the vault is saved
    transcript: Transcript  # with the clerk, once the agent is started
    clerk: Clerk

    def __init__(self, run: Run, launch: Launch) -> None:
        self.run, self.job, self.launch = run, run.job, launch
        self.runner, self.workspace = launch.config.runners[run.job.runner], _workspace_for(run, launch)
        self.stream: Stream | None = None
        self.began = time.monotonic()  # stands still during sleep
        self.pipes: dict[int, int] = {}
        self.told_to_stop = False
        self._seen: dict[str, tuple[object, float]] = {}
        self._report = b""
        self._inhibitor: subprocess.Popen[bytes] | None = None

    def keep(self) -> None:
        bell, ringer = os.pipe()
        os.set_blocking(ringer, False)
        signal.set_wakeup_fd(ringer, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        self.run.save(runs.STARTED, Started(0, boot_id(), os.getpid()))
        try:
            exit = self._attend(self._prepare(), bell)
        except _Stopped as stop:
            exit = Exit(cause=stop.cause, before_start=True)
        except _Unstartable as trouble:
            exit = Exit(cause=Cause.UNSTARTABLE, last_words=trouble.text, fault=trouble.fault)
        if self.workspace.recorder and self.run.has(runs.SAVED):
            with suppress(SerenoError, OSError):  # the card is told, and the dispatcher tries again
                self.workspace.recorder.finish()
        clear_away(self.run)
        self.run.save(runs.EXIT, exit)

    def _prepare(self) -> Start:
        adapter, redact = ADAPTERS[self.job.kind], self.workspace.redact
        with _blamed_on(RunnerFault.STORE):
            invocation = save_vault(self.workspace, self.run, self.launch, self._give_up_if_asked)
            self.door = Door(self.run.path(runs.DOOR))
        with _blamed_on(RunnerFault.SANDBOX):
            start = adapter.prepare(invocation)
            adapter.probe(invocation)
        redact.learn([*start.secrets, *(value for name, value in start.environment.items() if is_secret(name))])
        self.stream = adapter.stream(invocation, redact)
        return start

    def _give_up_if_asked(self) -> None:
        self.began = time.monotonic()  # the run's own time has not begun
        if cause := self._reason_to_stop():
            raise _Stopped(cause)

    def _attend(self, start: Start, bell: int) -> Exit:
        adopts = _adopt_orphans()
        with _blamed_on(RunnerFault.PROGRAM):
            room = 2 * printed_answer.MAX_BYTES if self.runner.answer else 0
            self.transcript = Transcript(self.run.path(runs.TRANSCRIPT), self.workspace.redact.secrets, room)
            agent = self._spawn(start)
        self.run.save(runs.STARTED, Started(agent.pid, boot_id(), os.getpid()))  # at once, in case of a kill
        self.began, self.clerk = time.monotonic(), Clerk(self.workspace, self.door, self.stream)
        self._show_life()
        cause, look_after_orphans = None, partial(_bury_orphans, agent.pid) if adopts else self._follower(agent.pid)
        while agent.poll() is None and (cause := self._reason_to_stop()) is None:
            self._relay(_GLANCE, bell, self.door.pipe)
            self._stay_awake()
            self._show_life()
            look_after_orphans()
        seconds = time.monotonic() - self.began
        dead = self._end(agent, adopts)
        self._show_life()
        self.transcript.close()
        self._follow_stream(is_over=True)
        self.clerk.finish()
        if self.stream and self.stream.unconfined and dead:
            raise _Unstartable(RunnerFault.SANDBOX, self.stream.unconfined)
        exit = Exit(agent.poll(), cause, seconds, self.transcript.last_words(), not dead)
        return self._with_answer_kept(exit) if dead and not self.run.has(runs.VERDICT) else exit

    def _with_answer_kept(self, exit: Exit) -> Exit:
        """For an agent that gave no verdict: a model's last message, or all that a command with `answer` printed."""
        note = ""
        try:
            if self.stream and self.stream.report.finished and not self.stream.report.error:
                note = printed_answer.keep(self.workspace, self.job, self.runner, self.stream.last_message)
            elif self.runner.answer and exit.code == 0 and exit.cause is None:
                text = self.transcript.output.decode(errors="replace")
                if note := printed_answer.keep(self.workspace, self.job, self.runner, text):
                    operations.done(self.workspace, None, [note])
        except (SerenoError, OSError) as error:
            return replace(exit, printed_note=note, not_kept=explain(error))
        return replace(exit, printed_note=note)

    def _follower(self, agent: int) -> Callable[[], None]:
        descendants, last = Descendants(self.run, agent), -_GLANCE

        def follow() -> None:
            nonlocal last
            if time.monotonic() - last >= _GLANCE / 2:  # a flood of output must not cost a look for each line
                descendants.follow()
                last = time.monotonic()

        return follow

    def _show_life(self) -> None:
        """Should this process be killed, what changes in the vault much later is not the run's alone."""
        with suppress(OSError):
            os.utime(self.run.path(runs.LOCK))

    def _on_signal(self, number: int, _frame: object) -> None:
        self.told_to_stop |= number != signal.SIGCHLD

    def _spawn(self, start: Start) -> subprocess.Popen[bytes]:
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        self.pipes = {out: STDOUT, err: STDERR}
        with open(self.run.path(runs.PROMPT), "rb") as prompt, open(out_end, "wb"), open(err_end, "wb"):
            return subprocess.Popen(
                start.command,
                stdin=prompt,
                stdout=out_end,
                stderr=err_end,
                cwd=self.launch.config.vault,
                env=start.environment,
                start_new_session=True,
            )

    def _relay(self, seconds: float, *others: int) -> bool:
        """Pass on what the agent prints within `seconds`. Returns whether there was anything."""
        ready = select.select([*self.pipes, *others], [], [], seconds)[0]
        for pipe in ready:
            if pipe == self.door.pipe:
                self.clerk.hear_knocks()
                continue
            data = os.read(pipe, 65536)
            if self.stream and self.pipes.get(pipe) == STDOUT:
                self.stream.feed(data or b"\n")
            if pipe in self.pipes and data:
                self.transcript.write(self.pipes[pipe], data)
            elif pipe in self.pipes:
                del self.pipes[pipe]
        self._follow_stream()
        return bool(ready)

    def _follow_stream(self, *, is_over: bool = False) -> None:
        if self.stream:
            self.stream.look_around(is_over=is_over)
            self.clerk.hear_calls()
            if (report := msgspec.json.encode(self.stream.report)) != self._report:
                self._report = report
                with suppress(OSError):
                    self.run.write(runs.REPORT, report)

    def _reason_to_stop(self) -> Cause | None:
        job, stop = self.job, self.run.load(runs.STOP, Stop)
        if self.told_to_stop:
            return Cause.SHUTDOWN
        if self.stream and self.stream.unconfined:
            return Cause.UNSTARTABLE
        if self.stream and self.stream.must_stop:
            return Cause.OVER_BUDGET
        asked_for = self._held_for("stop", stop)
        if stop and asked_for >= stop.delay:
            return stop.cause
        to_sum_up = SUMMARY_TIME if self.stream else 0
        if self._held_for("verdict", self.run.has(runs.VERDICT)) >= job.grace + to_sum_up:
            return Cause.LINGERED
        if self._held_for("last event", self.stream and self.stream.report.finished) >= job.grace:
            return Cause.LINGERED
        return Cause.TIMEOUT if time.monotonic() - self.began >= job.timeout else None

    def _held_for(self, name: str, state: object) -> float:
        """For how many seconds `state` has been what it is; or -1, if it is false."""
        if name not in self._seen or self._seen[name][0] != state:
            self._seen[name] = state, time.monotonic()
        return time.monotonic() - self._seen[name][1] if state else -1

    def _end(self, agent: subprocess.Popen[bytes], adopts: bool) -> bool:
        if self._inhibitor:
            self._inhibitor.terminate()
        # Every orphan of the run becomes this process's child, so no children means no survivors.
        dead = adopts and agent.returncode is not None and not _has_children()
        if not dead:
            dead = kill.end_all(self.run, min(self.job.grace, kill.KILL_AFTER), descendants=True)
        deadline = time.monotonic() + 2
        while self.pipes and self._relay(0) and time.monotonic() < deadline:
            pass
        return dead

    def _stay_awake(self) -> None:
        """The inhibitor reads a pipe from this process, and so ends with it."""
        if self._inhibitor is None and time.monotonic() - self.began > _STAY_AWAKE_AFTER:
            inhibit = ["systemd-inhibit", "--what=idle", "--who=Sereno", "--why=An agent is running"]
            command = ["caffeinate", "-i"] if sys.platform == "darwin" else inhibit
            if shutil.which(command[0]):
                quiet = subprocess.DEVNULL
                self._inhibitor = subprocess.Popen([*command, "cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)


def _adopt_orphans() -> bool:
    """Returns whether the system will make this process the parent of the run's orphans."""
    return sys.platform == "linux" and not libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _bury_orphans(agent: int) -> None:
    """Reap orphans, so that the agent does not see them as alive."""
    while (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)) and ended.si_pid != agent:
        os.waitpid(ended.si_pid, 0)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
