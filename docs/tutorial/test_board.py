import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filterd_board import BoardSource

from filterd.testing import SourceContract


@pytest.fixture
def board():
    """A stand-in for the real board, with two posts to a page."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            later = server.posts[int(self.path.rpartition("=")[2]) :]
            self.send_response(200 if self.headers["authorization"] == "Bearer secret" else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"posts": later[:2], "more": len(later) > 2}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


class TestBoard(SourceContract):
    plugin = BoardSource

    @pytest.fixture
    def options(self, board, tmp_path):
        (tmp_path / "token").write_text("secret")
        return {"url": f"http://127.0.0.1:{board.server_port}", "token_file": str(tmp_path / "token")}

    @pytest.fixture
    def publish(self, board):
        post = {"body": "<p>Hello</p>", "created": "2026-01-05T09:00:00Z"}
        return lambda title: board.posts.append(post | {"id": len(board.posts) + 1, "subject": title})
