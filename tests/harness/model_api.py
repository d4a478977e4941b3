"""A stand-in for the Anthropic, OpenAI and Gemini APIs. It answers each turn with the next scripted tool call."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ModelApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.calls, self.requests = 200, [], []
        self.refusal, self.retry_after = "refused by the mock", 0.1
        self.logins = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


def _messages(number, call):
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [],
    }
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": 1000, "output_tokens": 1}}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 100}}
    yield {"type": "message_stop"}


def _responses(number, call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
    if call:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": call[0], "arguments": json.dumps(call[1])}
        if call[0].startswith("mcp__"):
            item["namespace"], _, item["name"] = call[0].rpartition("__")
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item | {"id": f"item_{number}"}}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


def _chat(number, call):
    delta = {"role": "assistant", "content": "Finished."}
    if call:
        function = {"name": call[0].replace("mcp__sereno__", "sereno_"), "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    yield {"id": f"chat_{number}", "choices": [{"index": 0, "delta": delta}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}], "usage": usage}


def _gemini(_number, call):
    part = {"text": "Finished."}
    if call:
        part = {"functionCall": {"name": call[0].replace("mcp__sereno__", "mcp_sereno_"), "args": call[1]}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_DIALECTS = {"/responses": _responses, "/chat/": _chat, "/v1beta/": _gemini, "/": _messages}


def _line(event):
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api.requests.append(request)
        api.logins.add(self.headers.get("x-api-key") or self.headers.get("Authorization"))
        is_stream = api.status == 200 and ":generateContent" not in self.path
        if api.status == 200:
            while api.calls and callable(api.calls[0]):  # what happens between two calls
                api.calls.pop(0)()
            call = api.calls.pop(0) if api.calls and request.get("tools") else None
            dialect = next(each for mark, each in _DIALECTS.items() if mark in self.path)
            events = list(dialect(len(api.requests), call))
            text = "".join(map(_line, events)) if is_stream else json.dumps(events[0])
        else:
            kind = "authentication_error" if api.status == 401 else "rate_limit_error"
            error = {"type": kind, "code": api.status, "message": api.refusal}
            text = json.dumps({"type": "error", "error": error})
        self.send_response(api.status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("retry-after-ms", str(api.retry_after * 1000))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
