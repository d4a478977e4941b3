"""Somebody else's MQTT client."""

import json
import socket
import time
from urllib.parse import urlsplit

from paho.mqtt.client import CallbackAPIVersion, Client

from harness.world import until


class Subscriber:
    def __init__(self, url, topic="#", root="sereno/test/", ca_file=None):
        parts, self.root = urlsplit(url.strip()), root
        self.messages, self.state, self.answer, self.subscribed = [], {}, None, False
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        if ca_file:
            client.tls_set(ca_file)
        if parts.username:
            client.username_pw_set(parts.username, parts.password)
        client.on_socket_open = lambda _c, _d, opened: opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.on_connect = lambda _c, _d, _f, reason, _p: self._connected(reason, topic)
        client.on_subscribe = lambda *_: setattr(self, "subscribed", True)
        client.on_message = self._heard
        client.reconnect_delay_set(0.1, 0.5)
        client.connect_async(parts.hostname, parts.port)
        client.loop_start()

    def _connected(self, reason, topic):
        self.answer = reason
        self.client.subscribe(self.root + topic, 1)

    def _heard(self, _client, _data, message):
        topic = message.topic.removeprefix(self.root)
        payload = json.loads(message.payload) if message.payload and not topic.startswith("request/") else None
        self.messages.append((topic, payload, time.monotonic()))
        if payload is None:
            self.state.pop(topic, None)
        else:
            self.state[topic] = payload

    def ready(self):
        until(lambda: self.subscribed)
        return self

    def under(self, prefix):
        return {topic: payload for topic, payload in self.state.copy().items() if topic.startswith(prefix)}

    def payloads(self, prefix):
        return [payload for topic, payload, _ in self.messages[:] if topic.startswith(prefix) and payload]

    def events(self, title):
        return [event["type"] for event in self.payloads("events/") if event["data"]["title"] == title]

    def publish(self, topic, payload, retain=False):
        data = payload if isinstance(payload, bytes) else json.dumps(payload)
        self.client.publish(self.root + topic, data, 1, retain).wait_for_publish(10)

    def ask(self, verb, payload, retain=False):
        before = len(self.payloads(f"response/{verb}"))
        self.publish(f"request/{verb}", payload, retain)
        return until(lambda: self.payloads(f"response/{verb}")[before:])[0]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
        self.client._reset_sockets()  # paho leaves this to the garbage collector, which warns
