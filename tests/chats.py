"""Stand-ins for chat models: a script, and an OpenAI-compatible server on the loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import torch

from layerwise.settings.decoders import LocalDecoder

CPU = torch.device("cpu")
KEY = "made-up-key-1234"


def local(folder):
    return LocalDecoder(weights=folder, chat_template=None, precision="float32")


class Scripted:
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    def reply(self, conversations, max_tokens, temperature=0):
        self.asked += [list(each) for each in conversations]
        return [self.answer(each) for each in conversations]

    def verdicts(self, questions, form):
        return list(map(form.verdict, self.reply(questions, form.tokens)))


def answer(text, ending="stop"):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": ending}]}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        status, content, headers = server.first.pop(0) if server.first else server.then(body)
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Gives each of `first` in turn, and `then(request)` after: a status, a body and headers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.first, server.then = [], [], lambda _: answer("Yes.")
        server.settings = {
            "use": "endpoint",
            "url": f"http://127.0.0.1:{server.server_port}/v1",
            "model": "m",
            "key_variable": "TEST_KEY",
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
