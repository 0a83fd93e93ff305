"""A model's HTTP endpoint on loopback: the one thing that tests stand in for.

    with Endpoint(lambda prompt: 9 if "refund" in prompt else 2) as endpoint:
        ...  # a policy with base_url=endpoint.url
        assert "refund" in endpoint.prompts[0]

The function returns a score, a dict (sent as JSON), the reply's text, or a `Reply`. The endpoint
speaks OpenAI's protocol, and those of Azure, Anthropic, Gemini and Ollama on their own paths.
`vet` sees each request's whole body first, and may return a `Reply` that turns it down.
"""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    finish_reason: str = "stop"
    logprobs: list | None = None
    body: str | None = None  # sent as it is, in place of the provider's envelope
    hang_up: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def prompt(self):
        if "contents" in self.body:
            return self.body["contents"][0]["parts"][0]["text"]
        content = self.body["messages"][0]["content"]
        return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def scored(score, reason="Because.", **how):
    return Reply(json.dumps({"reason": reason, "score": score}), **how)


class Endpoint:
    def __init__(self, answer=lambda prompt: 8, record=True, vet=lambda body: None):
        self.answer, self.record, self.vet = answer, record, vet
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/v1"

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, request):
        with self._lock:
            if self.record:
                self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.vet(request.body) or _as_reply(self.answer(request.prompt))
            self._closing.wait(reply.delay)
            return reply
        finally:
            with self._lock:
                self.in_flight -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # A client that timed out or was killed is part of several tests.
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body, time.monotonic())
        reply = self.server.endpoint.reply_to(request)
        if reply.hang_up:
            self.close_connection = True
            return
        data = (
            json.dumps(_envelope(request, reply)) if reply.body is None else reply.body
        ).encode()
        self.send_response(reply.status)
        sent = {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


def _as_reply(answer):
    if isinstance(answer, Reply):
        return answer
    if isinstance(answer, dict):
        return Reply(json.dumps(answer))
    return Reply(answer) if isinstance(answer, str) else scored(answer)


def _envelope(request, reply):
    if reply.status != 200:
        return {"error": {"message": reply.text, "code": reply.status}}
    model = f"{request.body.get('model', 'gemini')}-0001"
    read, written = len(request.prompt) // 4, len(reply.text) // 4
    message = {"role": "assistant", "content": reply.text}
    if request.path.endswith("/messages"):
        return {
            "model": model,
            "content": [{"type": "text", "text": reply.text}],
            "stop_reason": reply.finish_reason,
            "usage": {"input_tokens": read, "output_tokens": written},
        }
    if request.path.endswith(":generateContent"):
        return {
            "modelVersion": model,
            "candidates": [{"content": {"parts": [{"text": reply.text}]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written},
        }
    if request.path.endswith("/api/chat"):
        return {
            "model": model,
            "message": message,
            "prompt_eval_count": read,
            "eval_count": written,
        }
    logprobs = reply.logprobs and {"content": reply.logprobs}
    choice = {"message": message, "finish_reason": reply.finish_reason, "logprobs": logprobs}
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, **choice}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }
