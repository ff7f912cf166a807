"""A hub on loopback, which redirects as the real one does: large files go to another server."""

import hashlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote


@dataclass
class Seen:
    method: str
    path: str
    token: str | None
    range: str | None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        seen = Seen(self.command, self.path, self.headers["Authorization"], self.headers["Range"])
        self.server.requests.append(seen)
        status, headers, body = self.server.answer(seen)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`answer` gives a request's status, headers and body. Tests wrap it."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """A client may hang up."""


def ranged(data, seen, headers):
    if not seen.range:
        return 200, headers, data
    start = int(seen.range.removeprefix("bytes=").removesuffix("-"))
    span = f"bytes {start}-{len(data) - 1}/{len(data)}"
    return 206, headers | {"Content-Range": span}, data[start:]


class Hub:
    """It holds the one repository owner/model."""

    def __init__(self, files):
        self.files = files
        self.commit = "a" * 40
        self.revisions = {"main"}
        self.front = Server(self.resolve)
        self.store = Server(lambda seen: ranged(self.files[unquote(seen.path[1:])], seen, {}))

    def close(self):
        for server in self.front, self.store:
            server.shutdown()
            server.server_close()

    def resolve(self, seen):
        is_redirected = seen.path.startswith("/cache/")
        owner, name, _, revision, file = seen.path.removeprefix("/cache")[1:].split("/", 4)
        revision, file = unquote(revision), unquote(file)
        if (owner, name) != ("owner", "model"):
            return 401, {}, b""
        if revision not in self.revisions | {self.commit}:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        headers = {"X-Repo-Commit": self.commit}
        if file not in self.files:
            return 404, headers | {"X-Error-Code": "EntryNotFound"}, b""
        data = self.files[file]
        if file.endswith((".safetensors", ".gguf")):
            headers["X-Linked-Etag"] = f'"{hashlib.sha256(data).hexdigest()}"'
            headers["X-Linked-Size"] = len(data)
            # Another port, and another name for the host.
            store = self.store.url.replace("127.0.0.1", "localhost")
            return 302, headers | {"Location": f"{store}/{quote(file)}"}, b""
        etag = '"' + hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest() + '"'
        if is_redirected:
            return ranged(data, seen, headers | {"ETag": etag})
        return 307, headers | {"X-Linked-Etag": etag, "Location": "/cache" + seen.path}, b"Moved"
