"""An agent that speaks the Agent Client Protocol. Its argument is the Python that it runs when it is prompted."""

import json
import os
import sys
import time


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "one", "update": {"sessionUpdate": kind, **fields}})


def say(text, kind="agent_message_chunk"):
    update(kind, content={"type": "text", "text": text})


def may(kind, **given):
    options = [{"optionId": each, "name": each, "kind": each} for each in ("allow_always", "allow_once", "reject_once")]
    call = {"toolCallId": os.urandom(4).hex(), "kind": kind, "title": kind, "rawInput": given}
    send(
        id="ask", method="session/request_permission", params={"sessionId": "one", "toolCall": call, "options": options}
    )
    return json.loads(input())["result"]["outcome"]["optionId"]


def finish():
    os.system("echo work > Out.md; sereno done Out.md >&2")


def costs(dollars):
    update("usage_update", used=1, size=9, cost={"amount": dollars, "currency": "USD"})


def refuse(code, text):
    send(id=request["id"], error={"code": code, "message": text})
    sys.exit()


def wait():
    """Alive, and getting nowhere."""
    for line in sys.stdin:
        send(id=json.loads(line)["id"], error={"code": -32601, "message": "Method not found"})


def freeze():
    time.sleep(600)


if __name__ == "__main__":
    results = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "one"}}
    for request in map(json.loads, sys.stdin):
        reason = "end_turn"
        if request["method"] == "session/prompt":
            exec(sys.argv[1])
        send(id=request["id"], result=results.get(request["method"], {"stopReason": reason}))
