"""The MQTT client. Its callbacks only hand on what they get, since an exception there would end its thread."""

import os
import socket
import ssl
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import msgspec
from msgspec import Struct
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from sereno.bus.address import Address
from sereno.errors import SerenoError, cause_of
from sereno.text.catalogue import troubles
from sereno.text.message import Message, Text

MAX_BACKLOG = 2000


class Received(Struct, frozen=True):
    topic: str
    payload: bytes
    retained: bool

    @property
    def last_level(self) -> str:
        return self.topic.rpartition("/")[2]


class Connected(Struct, frozen=True):
    pass


class Subscribed(Struct, frozen=True):
    ticket: int


class Refused(Struct, frozen=True):
    cause: Message


Arrival = Received | Connected | Subscribed | Refused


class Bus:
    def __init__(self, name: str, deliver: Callable[[Arrival], None]) -> None:
        self.deliver = deliver
        self.connected = False
        self.problem: Text = ""
        self._filters: list[str] = []
        self._sent = self._acknowledged = 0
        # Two clients with one id would evict each other for ever.
        self._client = Client(CallbackAPIVersion.VERSION2, f"sereno-{name}-{os.urandom(4).hex()}")

    def start(
        self, address: Address, filters: Iterable[str], keepalive: int = 30, will: tuple[str, object] | None = None
    ) -> None:
        """Connects in the background, and again whenever the connection drops."""
        self._address, self._filters, client = address, list(filters), self._client
        if address.user:
            client.username_pw_set(address.user, address.password)
        if address.tls:
            try:
                client.tls_set_context(ssl.create_default_context(cafile=address.ca_file or None))
            except OSError as error:
                raise SerenoError(
                    f"`broker.ca_file` {address.ca_file} is not a readable certificate: {error.strerror}"
                ) from None
        if will:
            client.will_set(will[0], msgspec.json.encode(will[1]), qos=1, retain=True)
        client.reconnect_delay_set(0.1, 2)  # type: ignore[arg-type]
        client.max_inflight_messages_set(200)
        client.suppress_exceptions = True
        client.on_socket_open = self._on_socket_open
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_message
        client.on_publish = self._on_publish
        client.on_subscribe = lambda _client, _data, ticket, *_: self.deliver(Subscribed(ticket))
        client.connect_async(address.host, address.port, keepalive)
        client.loop_start()

    def close(self, farewell: tuple[str, object] | None = None) -> None:
        if farewell and self.connected:
            sent = self._client.publish(farewell[0], msgspec.json.encode(farewell[1]), qos=1, retain=True)
            if not sent.rc:
                sent.wait_for_publish(1)
        self._client.disconnect()
        if self.connected:  # else its thread may be stuck in a connection attempt
            self._client.loop_stop()

    @property
    def backlog(self) -> int:
        return self._sent - self._acknowledged

    def publish(self, topic: str, payload: object, *, retain: bool = False) -> None:
        """None clears a retained topic. With no connection nothing is kept: the disk has it all."""
        if self.connected and self.backlog < 30 * MAX_BACKLOG:
            self._sent += 1
            data = b"" if payload is None else msgspec.json.encode(payload)
            self._client.publish(topic, data, qos=1, retain=retain)

    def subscribe(self, topic_filter: str) -> int | None:
        """Subscribing again makes the broker send what it retains there. Returns the ticket of its `Subscribed`."""
        return self._client.subscribe(topic_filter, qos=1)[1]

    def unsubscribe(self, topic_filter: str) -> None:
        self._client.unsubscribe(topic_filter)

    def _on_socket_open(self, _client: Client, _data: Any, opened: Any) -> None:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._refused(troubles.BROKER_REFUSES, str(reason))
            return
        self.connected, self.problem = True, ""
        if self._filters:
            client.subscribe([(each, 1) for each in self._filters])
        self.deliver(Connected())

    def _on_connect_fail(self, *_: Any) -> None:
        error = sys.exception()
        if isinstance(error, ssl.SSLCertVerificationError):
            self._refused(troubles.BROKER_UNTRUSTED, error.verify_message)
        else:
            self._refused(troubles.BROKER_UNREACHABLE, cause_of(error) if isinstance(error, OSError) else str(error))

    def _on_disconnect(self, *_: Any) -> None:
        if not self.connected and not self.problem:
            self._refused(troubles.BROKER_HANGS_UP)
        self.connected = False

    def _refused(self, sentence: Message, cause: Text = "") -> None:
        problem = sentence(address=self._address, cause=cause)
        if problem != self.problem:
            self.problem = problem
            self.deliver(Refused(problem))

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self.deliver(Received(message.topic, bytes(message.payload), bool(message.retain)))

    def _on_publish(self, *_: Any) -> None:
        self._acknowledged += 1


class Mirror:
    """Keeps a family of retained topics equal to what the disk says, at a pace that the client can queue."""

    def __init__(self, bus: Bus, payload: Callable[[str], object]) -> None:
        self.bus, self.payload = bus, payload
        self._stale: dict[str, None] = {}
        self._kept: set[str] = set()

    def touch(self, topics: Iterable[str]) -> None:
        if self.bus.connected:
            self._stale.update(dict.fromkeys(topics))

    def audit(self, messages: Iterable[Received]) -> None:
        """Note what the broker kept from before. The next flush clears what is no longer true."""
        self._kept.update(each.topic for each in messages if each.retained)

    def flush(self) -> bool:
        """Returns whether some are still to be sent."""
        self.touch([topic for topic in self._kept if self.payload(topic) is None])
        self._kept.clear()
        for topic in list(islice(self._stale, max(0, MAX_BACKLOG - self.bus.backlog))):
            del self._stale[topic]
            self.bus.publish(topic, self.payload(topic), retain=True)
        return bool(self._stale) and self.bus.connected


@contextmanager
def listening(address: Address, filters: Iterable[str] = ()) -> Iterator[SimpleQueue[Arrival]]:
    """A connection for a command, which would rather fail than keep trying."""
    arrivals: SimpleQueue[Arrival] = SimpleQueue()
    bus = Bus("command", arrivals.put)
    bus.start(address, filters)
    try:
        try:
            first = arrivals.get(timeout=8)
        except Empty:
            raise SerenoError(f"The broker at {address} does not answer.") from None
        if isinstance(first, Refused):
            raise SerenoError(first.cause)
        yield arrivals
    finally:
        bus.close()
