"""Any agent that speaks the Agent Client Protocol. The protocol confines nothing, so an outer sandbox does."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from sereno.config.policy import Policy
from sereno.home import spawn
from sereno.home.runs import AGENTS_HOME
from sereno.home.spawn import Program
from sereno.text.catalogue import outcomes
from sereno.text.escape import clipped, one_line
from sereno_dispatcher.runners.acp import sandbox, settings
from sereno_dispatcher.runners.acp.events import ORDER, Order
from sereno_dispatcher.runners.acp.sandbox import Needs
from sereno_dispatcher.runners.acp.stream import AcpStream, moments_of
from sereno_dispatcher.runners.adapter import (
    Invocation,
    ModelAdapter,
    Start,
    Stream,
    Unconfined,
    check_sandbox,
    run_probe,
)
from sereno_dispatcher.runners.door_programs import tools_command, tools_server
from sereno_dispatcher.runners.moments import Moment
from sereno_dispatcher.runners.sandbox_paths import GUARDED_FILES, GUARDED_FOLDERS, GUARDED_IF_ABSENT

_LONGEST_PATIENCE = 400.0  # a local model may take minutes to read its prompt


class Setup(Struct, frozen=True):
    """What one CLI needs."""

    needs: Needs = Needs()
    arguments: list[str] = []
    variables: dict[str, str] = {}
    secrets: list[str] = []
    has_own_home: bool = True
    chooses_model: bool = False  # by those, and not over the protocol


class Acp(ModelAdapter):
    program = "the agent"
    its_code: tuple[str, ...] = ()  # what it would run from the vault; a folder ends in a slash
    logins: tuple[str, ...] = ()  # the copies of the owner's that it is given, in its home
    reader = AcpStream

    def setup(self, invocation: Invocation, home: str) -> Setup:
        """`home` is the agent's own, where it may write files. Raises Unconfined."""
        keeps_owners = "HOME" in invocation.runner.env or not invocation.runner.confine
        return Setup(has_own_home=not keeps_owners)

    def stubs(self, policy: Policy, protected: list[str]) -> list[str]:
        return [*GUARDED_IF_ABSENT, *self._its_names]

    def prepare(self, invocation: Invocation) -> Start:
        runner, home, earlier = invocation.runner, agents_home(invocation.folder), invocation.conversation
        if earlier is None:
            shutil.rmtree(home, ignore_errors=True)
        os.makedirs(home, 0o700, exist_ok=True)
        os.utime(home)  # by which it is kept
        self._put_stubs(invocation)
        setup, word = self.setup(invocation, home), runner.abilities.acp_word
        program = os.path.realpath(shutil.which(runner.command[0], path=invocation.environment["PATH"]) or "")
        given = [*runner.command[1:], *runner.args]
        command = [
            _as_called(runner.command[0], program),
            *runner.command[1:],
            *([word] if word and word not in given else []),
        ]
        order = Order(
            [*self._wrapper(invocation, setup), *command, *setup.arguments, *runner.args],
            tools_server(invocation.environment),
            earlier.session if earlier else "",
            "" if setup.chooses_model else invocation.model,
            min(_LONGEST_PATIENCE, invocation.timeout / 4),
        )
        variables = invocation.environment | setup.variables | {ORDER: msgspec.json.encode(order).decode()}
        return Start(spawn.python(Program.ACP_CLIENT), variables, setup.secrets)

    def probe(self, invocation: Invocation, *, thorough: bool = False) -> None:
        if invocation.runner.confine:
            wrapper = self._wrapper(invocation, self._described(invocation))
            if cause := check_sandbox(wrapper, invocation.environment, invocation.policy):
                raise Unconfined(outcomes.OUTER_SANDBOX_FAILS(cause=cause))
            # A CLI goes on without the tools if their server fails, and its agent could then close no card.
            tools = run_probe([*wrapper, *tools_command()], invocation.environment, invocation.policy.vault)
            if tools.returncode:
                raise Unconfined(outcomes.OUTER_SANDBOX_FAILS(cause=clipped(one_line(tools.stderr[-200:]), 200)))

    def remark(self, invocation: Invocation) -> str:
        hosts = invocation.runner.hosts or self._described(invocation).needs.hosts
        return f"Its CLI can reach {', '.join(hosts)}." if invocation.runner.confine else ""

    def clear_away(self, folder: str) -> None:
        sandbox.clear_away(folder)
        for path in self.logins:
            settings.remove(agents_home(folder), path)

    def moments(self, event: dict[str, Any]) -> Iterator[Moment]:
        return moments_of(event)

    def stream(self, invocation: Invocation, redact: Callable[[str], str]) -> Stream:
        return self.reader(invocation, redact, () if invocation.runner.trust_vault else self._its_names)

    def _put_stubs(self, invocation: Invocation) -> None:
        """The sandbox guards only what is there. An agent that asks before each write needs no more than that."""
        runner, vault = invocation.runner, invocation.policy.vault
        if runner.confine and ("Bash" in runner.allow or not runner.abilities.tells_its_calls):
            for name in (*GUARDED_FOLDERS, *GUARDED_FILES, *self.its_code):
                with suppress(FileExistsError):
                    is_folder = name in GUARDED_FOLDERS or name.endswith("/")
                    os.mkdir(f"{vault}/{name}") if is_folder else open(f"{vault}/{name}", "x").close()

    @property
    def _its_names(self) -> tuple[str, ...]:
        return tuple(name.rstrip("/") for name in self.its_code)

    def _described(self, invocation: Invocation) -> Setup:
        os.makedirs(home := agents_home(invocation.folder), 0o700, exist_ok=True)
        return self.setup(invocation, home)

    def _wrapper(self, invocation: Invocation, setup: Setup) -> list[str]:
        """The agent can write in its home, so the sandbox's own program must not take that for its own."""
        home, is_confined = agents_home(invocation.folder), invocation.runner.confine
        outer = sandbox.wrapper(invocation, home, setup.needs) if is_confined else ["/usr/bin/env"]
        return [*outer, f"HOME={home}"] if setup.has_own_home else outer


def agents_home(folder: str) -> str:
    """One for each card, so that no run can read another card's conversation, or leave anything for another to run."""
    return f"{os.path.dirname(folder)}/{AGENTS_HOME}"


def _as_called(name: str, real: str) -> str:
    """A link on the PATH may lie in a folder that the sandbox hides. A virtual environment's Python needs its link."""
    return name if os.path.exists(f"{os.path.dirname(os.path.dirname(name))}/pyvenv.cfg") else real
