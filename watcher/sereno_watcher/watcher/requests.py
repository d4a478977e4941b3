"""Requests over the bus. Each gets an answer, a transaction acts once, and a retained request never acts."""

from collections.abc import Callable
from contextlib import suppress

import msgspec

from sereno.board.card import Card
from sereno.bus.client import Received, Subscribed
from sereno.bus.topics import (
    MAX_REQUEST,
    REQUESTS,
    Add,
    Answer,
    AnyRequest,
    Block,
    Pause,
    Response,
    Resume,
    Retry,
    Summary,
    Transaction,
    Undo,
)
from sereno.errors import HistoryUnavailable, SerenoError, explain
from sereno.home import undo_requests
from sereno.operations import agent, pause, user
from sereno.operations.add import add
from sereno.operations.answer import Given, answer
from sereno.service.loop import ServiceContext, Wakeup
from sereno.text.catalogue import answers, changes, log_lines
from sereno.workspace.find_card import find_card
from sereno.workspace.workspace import Workspace
lazy from sereno.operations import undo

REMEMBERED = 1000


class _Envelope(msgspec.Struct):
    transaction: Transaction = None


class Requests:
    """MQTT 3.1.1 flags a retained request only when it is replayed, never when it first arrives.

    So each batch waits while the broker is asked to replay what it retains, and then asked something
    else: the second answer comes after the replay.
    """

    def __init__(self, context: ServiceContext, workspace: Workspace, summarise: Callable[[Card], Summary]) -> None:
        self.context, self.workspace, self.summarise = context, workspace, summarise
        self._queued: list[Received] = []
        self._checking: list[Received] = []
        self._retained: dict[str, bytes] = {}
        self._ticket: int | None = None

    def step(self, wakeup: Wakeup) -> None:
        topics, bus = self.context.topics, self.context.bus
        for message in wakeup.messages(topics.request("+")):
            if not message.retained:
                self._queued.append(message)
                if not message.payload:  # which is how a retained message is cleared
                    self._retained.pop(message.topic, None)
            elif not self._is_retained(message):
                self._retained[message.topic] = message.payload
                if not any(each.payload == message.payload for each in self._checking + self._queued):
                    self._answer(message, retained=True)
        if wakeup.connected:
            self._queued, self._checking = self._checking + self._queued, []
        elif self._checking and Subscribed(self._ticket or 0) in wakeup.arrivals:
            checked, self._checking = self._checking, []
            # A replay shows only the last of several retained requests, so it casts doubt on those before it.
            last = {each.topic: place for place, each in enumerate(checked) if self._is_retained(each)}
            for place, message in enumerate(checked):
                self._answer(message, retained=place <= last.get(message.topic, -1))
        if self._queued and not self._checking:
            self._checking, self._queued = self._queued, []
            bus.subscribe(topics.request("+"))
            self._ticket = bus.subscribe(topics.request("-"))
            bus.unsubscribe(topics.request("-"))

    def _is_retained(self, message: Received) -> bool:
        return self._retained.get(message.topic) == message.payload

    def _answer(self, message: Received, *, retained: bool) -> None:
        verb, transaction = message.last_level, None
        with suppress(ValueError, RecursionError):
            transaction = msgspec.json.decode(message.payload[: 16 * MAX_REQUEST], type=_Envelope).transaction
        key = f"{verb} {transaction!r}"
        try:
            request = self._read(message, retained)
            response = self._act_once(request, key)
        except (SerenoError, OSError) as error:
            response = Response("error", transaction, error=self.context.redact(str(explain(error))))
        self.context.bus.publish(self.context.topics.response(verb), response)
        self.context.log.info(f"request {verb[:20]}: {response.error or 'ok'}")

    def _act_once(self, request: AnyRequest, key: str) -> Response:
        answered = self.workspace.history.transactions
        if request.transaction is not None and (known := answered.get(key)):
            return msgspec.json.decode(known, type=Response)
        card = self._act(request)
        response = Response("ok", request.transaction, self.summarise(card) if card else None)
        if request.transaction is not None:
            with suppress(HistoryUnavailable):  # an unwritable home has an alert of its own
                answered.put(key, msgspec.json.encode(response).decode())
                answered.keep_latest(REMEMBERED)
        return response

    def _read(self, message: Received, retained: bool) -> AnyRequest:
        if not self.context.config.broker.accept_commands:
            raise SerenoError("Requests are off. Set `accept_commands = true` under [broker] to allow them.")
        if retained:
            raise SerenoError("A retained request never acts. Clear it, and publish without the retain flag.")
        if len(message.payload) > MAX_REQUEST:
            raise SerenoError("The request is larger than 64 KiB. Put the long text in a note and link to it.")
        if message.last_level not in REQUESTS:
            raise SerenoError(f"There is no such request. Use one of: {', '.join(REQUESTS)}.")
        try:
            request: AnyRequest = msgspec.json.decode(message.payload, type=REQUESTS[message.last_level])
        except (ValueError, RecursionError) as error:
            raise SerenoError(f"The request is malformed: {error}") from None
        return request

    def _act(self, request: AnyRequest) -> Card | None:
        self.workspace.profiles.refresh()
        self.workspace.require_current_format()
        match request:
            case Add():
                return add(self.workspace, request.title, request.body or "", request.profile or "")
            case Answer():
                given = Given(str(request.text), answers.BY_BUS, request.question or "")
                return answer(self.workspace, request.card, given).card
            case Retry():
                return user.retry(self.workspace, request.card)
            case Block():
                default = self.workspace.words(log_lines.OVER_THE_BUS)
                return agent.block(self.workspace, request.card, request.reason or default)
            case Undo():
                return self._undo(request)
            case Pause(paused=True):
                pause.pause(self.workspace, request.until or "")
            case Pause() | Resume():
                pause.resume(self.workspace)
        return None

    def _undo(self, asked: Undo) -> Card:
        """What has to wait for a run, or takes long, is left to the dispatcher."""
        workspace, card = self.workspace, find_card(self.workspace, asked.card)
        request = undo.ask(workspace, card, asked.paths, changes.BY_BUS)
        with undo_requests.taken(workspace.home, request) as is_ours:
            if is_ours and not undo.must_wait(workspace, request):
                undo.carry_out(workspace, request, 2.0, 1.0)
        workspace.home.ring("dispatcher")
        return card
