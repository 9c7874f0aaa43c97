"""A fake chat completions server on loopback, with scripted responses."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class HttpResponse(NamedTuple):
    """A scripted HTTP response."""

    status: int
    body: object = b""
    """JSON, bytes, or an iterator of bytes."""
    headers: tuple = ()
    reason: str | None = None


def make_completion(text, finish_reason="stop"):
    """Return a successful response whose message is `text`."""
    return HttpResponse(
        200, {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}
    )


def make_error(status, message="no", **headers):
    """Return an error response. Underscores in header names become hyphens."""
    header_pairs = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return HttpResponse(status, {"error": {"message": message}}, header_pairs)


def simulate_vllm(output, context_length=32_768, prompt_tokens=80):
    """Return a handler that generates `output`, one token for each word, with vLLM's limits."""

    def handle_request(request):
        available = context_length - prompt_tokens
        limit = request.get("max_completion_tokens") or request.get("max_tokens") or available
        if limit > available:
            return make_error(
                400,
                f"This model's maximum context length is {context_length} tokens. "
                f"However, you requested {prompt_tokens + limit} tokens.",
            )
        tokens = output.split(" ")
        return make_completion(
            " ".join(tokens[:limit]), "length" if len(tokens) > limit else "stop"
        )

    return handle_request


class ChatServer(ThreadingHTTPServer):
    """Serves `responses` in order, repeating the last, and records the requests.

    Each is an `HttpResponse`, or a function from the request's JSON to one.
    """

    request_queue_size = 64

    def __init__(self, *responses):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.responses, self.requests, self.keys, self.paths = list(responses), [], [], []
        self.azure_keys = []
        self.lock, self.stopped = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, length = self.server, int(self.headers["Content-Length"])
        request = json.loads(self.rfile.read(length))
        with server.lock:
            response = server.responses[min(len(server.requests), len(server.responses) - 1)]
            server.requests.append(request)
            server.keys.append(self.headers["Authorization"])
            server.azure_keys.append(self.headers["api-key"])
            server.paths.append(self.path)
        status, body, headers, reason = response(request) if callable(response) else response
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status, reason)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass
