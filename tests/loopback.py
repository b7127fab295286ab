"""A web server on this machine, which can stand in for the hub and fail on request."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" * 6 + "0123"
NO_ENTRY = {"X-Error-Code": "EntryNotFound"}


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests, self.targets = {}, [], [], []
        self.gated, self.ranges, self.closing = False, True, Event()

    def fail(self, fault, headers=None, at="", times=1000):
        """`fault` is a status, "cut" or "stall". It meets the requests whose line holds `at`."""
        self.faults += [(at, fault, headers or {})] * times

    def downloaded(self):
        lines = (line for line, _ in self.requests if re.match("GET .*/resolve/", line))
        return sorted(line.rpartition("/")[2] for line in lines)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        line = f"{self.command} {path}"
        server.requests.append((line, self.headers))
        server.targets.append(self.path)
        due = next((each for each in server.faults if re.search(each[0], line)), None)
        if due:
            server.faults.remove(due)
        _, fault, headers = due or (None, None, {})
        if fault == "stall":
            server.closing.wait()
        elif isinstance(fault, int):
            self.answer(fault, b"", headers)
        elif path.startswith("/api/"):
            self.describe(path)
        else:
            self.send_file(re.sub(r"^(.*/resolve/\w+)?/", "", path), cut=fault == "cut")

    def do_HEAD(self):
        self.do_GET()

    def describe(self, path):
        files = self.server.files
        if "/tree/" in path:
            if path.partition(COMMIT)[2]:
                return self.answer(404, b"", NO_ENTRY)
            listing = [
                {"type": "file", "path": name, "size": len(body), "oid": COMMIT}
                for name, body in files.items()
            ]
            return self.answer(200, json.dumps(listing).encode())
        siblings = [{"rfilename": name} for name in files]
        info = {"id": "made/up", "sha": COMMIT, "siblings": siblings, "gated": self.server.gated}
        return self.answer(200, json.dumps(info).encode())

    def send_file(self, name, cut):
        if (body := self.server.files.get(name)) is None:
            return self.answer(404, b"", NO_ENTRY)
        headers = {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": COMMIT}
        if self.server.ranges and (asked := self.headers["Range"]):
            start = int(re.search(r"\d+", asked)[0])
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            return self.answer(206 if start < len(body) else 416, body[start:], headers, cut)
        return self.answer(200, body, headers, cut)

    def answer(self, status, body, headers=None, cut=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 3] if cut else body)

    def log_message(self, *_):
        pass
