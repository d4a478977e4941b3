"""The process that the keeper takes for the agent. It starts the real one, and puts its own standard input to it."""

import asyncio
import logging
import os
import sys
import time
from contextlib import suppress
from typing import cast

import acp
import msgspec
from acp import schema
from pydantic import ValidationError

from sereno.home.runs import RunnerFault
from sereno.text import times
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.acp.events import ORDER, End, Order, Session
from sereno_dispatcher.runners.acp.pipe import MAX_LINE, Pipe
from sereno_dispatcher.runners.acp.progress import Failure, Progress
from sereno_dispatcher.runners.acp.updates import Updates, tell
from sereno_dispatcher.runners.adapter import fault_in

_RETRYING = 60.0  # a refusal that passes within this many seconds is none
_LONGEST_SILENCE = 120.0  # of the agent itself, which is asked for a sign of life after half of that
_FAULTS = {-32000: RunnerFault.LOGIN, 401: RunnerFault.LOGIN, 429: RunnerFault.QUOTA}  # by JSON-RPC's code


class Talk:
    """One turn of one session."""

    def __init__(self, order: Order, process: asyncio.subprocess.Process) -> None:
        self.order, self.process, self.progress = order, process, Progress()
        self.pipe, self.updates = Pipe(process, self.progress), Updates(self.progress)
        self.agent = acp.connect_to_agent(cast(acp.Client, self.updates), self.pipe)

    async def hold(self, prompt: str) -> End:
        errors, turn = asyncio.create_task(self.pipe.relay_errors()), asyncio.create_task(self._turn(prompt))
        guard = asyncio.create_task(self._guard())
        try:
            [first, *_] = (await asyncio.wait([turn, guard], return_when=asyncio.FIRST_COMPLETED))[0]
            first.result()
        except Failure as failure:
            return End(failure.text, failure.fault)
        except acp.RequestError as error:
            words = f"{error} {error.data or ''}".strip()
            if "blocked by network allowlist" in words:
                return End(outcomes.HOST_REFUSED, RunnerFault.SANDBOX)
            return End(words, _FAULTS.get(error.code) or fault_in(words))
        except ValidationError as error:
            return End(outcomes.BROKEN_PROTOCOL(cause=error.errors()[0]["msg"]))
        except ConnectionError:
            await asyncio.wait([errors, asyncio.create_task(self.process.wait())], timeout=1)
            return self._hung_up()
        finally:
            self.updates.end_message()
        return End()

    async def _turn(self, prompt: str) -> None:
        session = await self._session()
        tell(Session(session))
        self.updates.is_live = True
        self.progress.make()
        text = schema.TextContentBlock(type="text", text=prompt)
        reason = (await self.agent.prompt(session_id=session, prompt=[text])).stop_reason
        if reason != "end_turn":
            raise Failure(outcomes.STOPPED_EARLY(reason=reason))

    async def _session(self) -> str:
        """The one to continue; or a new one, if the agent has lost that or cannot load any."""
        order, greeting = self.order, await self.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        variables = [{"name": name, "value": value} for name, value in cast(dict[str, str], order.tools["env"]).items()]
        tools = schema.McpServerStdio.model_validate(order.tools | {"name": "sereno", "env": variables})
        if order.session and greeting.agent_capabilities and greeting.agent_capabilities.load_session:
            with suppress(acp.RequestError):
                await self.agent.load_session(cwd=os.getcwd(), session_id=order.session, mcp_servers=[tools])
                await self._let_replay_end()
                return order.session
        made = await self.agent.new_session(cwd=os.getcwd(), mcp_servers=[tools])
        if order.model:
            await self._choose_model(made)
        return made.session_id

    async def _let_replay_end(self) -> None:
        """Gemini CLI answers first, and replays the conversation afterwards."""
        while time.monotonic() - self.pipe.heard < 0.3:
            await asyncio.sleep(0.05)

    async def _choose_model(self, made: schema.NewSessionResponse) -> None:
        for option in (each for each in made.config_options or () if each.category == "model"):
            with suppress(acp.RequestError):
                await self.agent.set_config_option(
                    config_id=option.id, session_id=made.session_id, value=self.order.model
                )
                return
        raise Failure(outcomes.NO_SUCH_MODEL(model=self.order.model))

    async def _guard(self) -> None:
        """An agent that answers and gets nowhere is waiting for its model. One that does not answer is broken."""
        pipe, updates, progress, patience = self.pipe, self.updates, self.progress, self.order.patience
        silence, asking = min(_LONGEST_SILENCE, patience), None
        while pipe.failure is None:
            await asyncio.sleep(0.1)
            quiet, stalled = (time.monotonic() - moment for moment in (pipe.heard, progress.made))
            complained = time.monotonic() - progress.complaining_since
            if progress.complaint and not updates.running and complained > min(_RETRYING, patience):
                raise progress.complaint
            if updates.calls:  # a tool may take long, and the run's timeout bounds that
                continue
            if quiet > silence:
                stray = outcomes.BROKEN_PROTOCOL(cause=pipe.stray_line) if pipe.stray_line else None
                raise Failure(stray or outcomes.STOPPED_ANSWERING(span=times.span(silence)))
            if quiet > silence / 2 and updates.is_live and (asking is None or asking.done()):
                asking = asyncio.create_task(self._ask_for_sign_of_life())
            if stalled > 1.5 * patience and updates.is_live:
                raise Failure(outcomes.GETS_NO_REPLY(span=times.span(stalled)), RunnerFault.OUTAGE)
        raise pipe.failure

    async def _ask_for_sign_of_life(self) -> None:
        """That it knows no such method is answer enough."""
        with suppress(acp.RequestError, ConnectionError):
            await self.agent.ext_method("sereno/ping", {})

    def _hung_up(self) -> End:
        pipe = self.pipe
        if failure := pipe.failure or self.progress.complaint:
            return End(failure.text, failure.fault)
        if self.process.returncode in (126, 127) and not self.updates.is_live:
            return End(outcomes.NOT_IN_SANDBOX(words=pipe.last_words), RunnerFault.SANDBOX)
        return End(outcomes.HUNG_UP(words=pipe.last_words or pipe.stray_line or "—"))


async def _main() -> None:
    order, prompt = msgspec.json.decode(os.environ.pop(ORDER), type=Order), sys.stdin.buffer.read().decode()
    piped = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *order.command, stdin=piped, stdout=piped, stderr=piped, limit=MAX_LINE
    )
    talk = Talk(order, process)
    tell(end := await talk.hold(prompt))
    await talk.pipe.close()
    if not end.error:  # it may still be saving the conversation. The keeper ends whatever is left.
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 3)
    os._exit(bool(end.error))


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)  # the SDK logs a traceback for each message that it cannot read
    asyncio.run(_main())
