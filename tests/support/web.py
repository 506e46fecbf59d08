"""A loopback HTTP server."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


class WebServer:
    """`routes` maps a path to bytes (served with an ETag), to (status, headers, body), or to a function."""

    def __init__(self):
        self.routes = {}
        self.requests = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    outer._answer(self)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Server(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def serve(self, path, answer):
        self.routes[path] = answer
        return self.url(path)

    def url(self, path):
        return f"http://127.0.0.1:{self.port}{path}"

    def paths(self):
        return [request.path for request in self.requests]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, handler):
        headers = {name.lower(): value for name, value in handler.headers.items()}
        body = handler.rfile.read(int(headers.get("content-length", 0)))
        request = Request(handler.command, handler.path, headers, body)
        self.requests.append(request)
        answer = self.routes.get(handler.path) or self.routes.get(
            handler.path.partition("?")[0], (404, {}, b"")
        )
        if callable(answer):
            answer = answer(request, handler)
        if answer is None:
            return
        if isinstance(answer, bytes):
            tag = f'"{hashlib.sha256(answer).hexdigest()[:12]}"'
            answer = (304, {}, b"") if headers.get("if-none-match") == tag else (200, {"ETag": tag}, answer)
        status, sent, content = answer
        handler.send_response(status)
        for name, value in ({"Content-Length": str(len(content))} | sent).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(content)
