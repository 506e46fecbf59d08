"""A source for a message board whose JSON API gives posts a page at a time."""

import json
from collections.abc import Iterator
from datetime import datetime

from filterd.api import Config, ConfigPath, Cursor, Item, Source


class BoardConfig(Config):
    url: str
    """Where the API lives, such as https://board.example.org/api."""
    token_file: ConfigPath


class BoardSource(Source[BoardConfig]):
    def fetch(self, cursor: Cursor) -> Iterator[Item]:
        headers = {"authorization": f"Bearer {self.context.secret('token')}"}
        while True:
            url = f"{self.config.url}/posts?after={cursor.get('after', 0)}"
            page = json.loads(self.context.http.request("GET", url, headers=headers).body)
            for post in page["posts"]:
                yield Item(
                    id=str(post["id"]),
                    title=post["subject"],
                    html=post["body"],
                    published=datetime.fromisoformat(post["created"]),
                )
                cursor["after"] = post["id"]
            if not page["more"]:
                return
