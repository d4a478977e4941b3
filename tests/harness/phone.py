"""An HTTP sink on loopback, which apprise and the outside ping really reach."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from harness.world import until


class Phone(ThreadingHTTPServer):
    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.address = f"{host}:{self.server_port}"
        self.url = f"json://{self.address}/Secret0Token0123456"
        self.status, self.pushes, self.refused, self.pings = 200, [], 0, []
        self.drops_listeners = False
        self.refuses = None  # a word that makes it answer 400
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def about(self, text):
        return [push for push in self.pushes if text in f"{push.get('title')}\n{push.get('message')}"]

    def hears(self, text, seconds=30):
        return until(lambda: self.about(text), seconds, lambda: f"{text!r} is not in {self.pushes}")[-1]

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text, status = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(), self.server.status
        push = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
        status = 400 if self.server.refuses and self.server.refuses in text else status
        if status == 200:
            self.server.pushes.append(push | {"headers": dict(self.headers), "at": time.monotonic()})
        else:
            self.server.refused += 1
        self.send_response(status)
        self.end_headers()

    do_DELETE = do_POST

    def do_GET(self):
        if self.server.drops_listeners:
            return
        self.server.pings.append(time.monotonic())
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass
