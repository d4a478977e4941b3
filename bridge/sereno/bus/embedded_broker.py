"""The broker for a machine without Mosquitto."""

import asyncio
import hmac
import logging
import signal
from collections import deque
from dataclasses import dataclass
from typing import Any

from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session

from sereno.bus.address import Address

MAX_UNACKNOWLEDGED = 10_000


class Password(BaseAuthPlugin):
    @dataclass
    class Config:
        login: str = ""

    async def authenticate(self, *, session: Session) -> bool:
        given = f"{session.username}:{session.password}"
        return hmac.compare_digest(given.encode(), self._get_config_option("login").encode())


class _Broker(Broker):
    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        # On connect, amqtt would send a client the retained messages of everybody's subscriptions.
        if any(holder is session for holder, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _run_broadcast(self, running_tasks: deque[asyncio.Task[Any]]) -> None:
        # amqtt keeps every delivery behind the oldest unfinished one, so a deaf client would fill the memory.
        if len(running_tasks) > MAX_UNACKNOWLEDGED:
            running_tasks.popleft().cancel()
        await super()._run_broadcast(running_tasks)


async def _run(address: Address) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": str(address)}},
        "plugins": {f"{__name__}.Password": {"login": f"{address.user}:{address.password}"}},
        "session_expiry_interval": 3600,
    }
    await _Broker(settings).start()
    await stop.wait()


def serve(address: Address) -> None:
    logging.disable(logging.CRITICAL)  # it logs every refused or dropped client with a traceback
    asyncio.new_event_loop().run_until_complete(_run(address))
