"""A fake of Telegram's Bot API, written from its documentation. It is a proxy on loopback that answers by itself."""

import html
import json
import re
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.world import until

BOT, OWNER = 123456789, 5550001
TOKEN = f"{BOT}:abcdefg_hijklmnop"


class Telegram(ThreadingHTTPServer):
    url = f"tgram://{TOKEN}/{OWNER}"

    def __init__(self, world):
        super().__init__(("127.0.0.1", 0), _Handler)
        key, certificate = world.root / "bot.key", world.root / "bot.pem"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=fake"
        names = ["-addext", "subjectAltName=DNS:api.telegram.org", "-keyout", key, "-out", certificate]
        subprocess.run([*command.split(), *names], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        world.env |= {"https_proxy": f"http://127.0.0.1:{self.server_port}", "REQUESTS_CA_BUNDLE": str(certificate)}
        self.sent, self.updates, self.webhook, self.forgets_nothing = [], [], "", False
        self.changed, self.count, self.poll = threading.Condition(), 100, 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def about(self, text):
        return [message for message in self.sent if text in message["text"].replace("\xa0", " ")]

    def hears(self, text, count=1):
        return until(lambda: self.about(text)[count - 1 :], explain=lambda: f"{text!r} is not in {self.sent}")[0]

    def types(self, text, reply_to=None, user=OWNER, chat=None):
        with self.changed:
            message = self._message(text, {"id": user, "is_bot": False}, chat or user)
            self.updates.append({"update_id": self.count, "message": message | {"reply_to_message": reply_to}})
            if reply_to is None:
                del self.updates[-1]["message"]["reply_to_message"]
            self.changed.notify_all()

    def _message(self, text, sender, chat):
        self.count += 1
        where = {"id": chat, "type": "private" if chat > 0 else "group"}
        return {"message_id": self.count, "from": sender, "chat": where, "date": 1, "text": text}

    def sendMessage(self, chat_id, text, disable_notification=False, **_):
        plain = html.unescape(re.sub("<[^>]*>", "", text)).replace("\r", "").strip()
        self.sent.append(self._message(plain, {"id": BOT, "is_bot": True}, chat_id) | {"silent": disable_notification})
        return 200, self.sent[-1]

    def getUpdates(self, offset=0, timeout=0, **_):
        if self.webhook:
            return 409, "Conflict: can't use getUpdates method while webhook is active"
        self.poll = own = self.poll + 1
        self.changed.notify_all()

        def unconfirmed():
            return [update for update in self.updates if update["update_id"] >= offset]

        self.updates = self.updates if self.forgets_nothing else unconfirmed()
        self.changed.wait_for(lambda: unconfirmed() or self.poll != own, timeout)
        return (200, unconfirmed()[:100]) if self.poll == own else (409, "Conflict: terminated by other getUpdates")

    def getWebhookInfo(self):
        return 200, {"url": self.webhook, "pending_update_count": len(self.updates)}

    def getChat(self, chat_id):
        return (200, {"id": OWNER, "type": "private"}) if chat_id == OWNER else (400, "Bad Request: chat not found")

    def close(self):
        with self.changed:
            self.poll += 1
            self.changed.notify_all()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), self.server.tls.wrap_socket(self.connection.dup(), server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def do_POST(self):
        _, token, method = self.path.split("/")
        parameters = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        with self.server.changed:
            is_known = token == f"bot{TOKEN}"
            status, result = getattr(self.server, method)(**parameters) if is_known else (401, "Unauthorized")
        answer = {"ok": True, "result": result} if status == 200 else {"ok": False, "description": result}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
