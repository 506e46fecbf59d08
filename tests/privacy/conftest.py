import uuid

import pytest

from support import roundups
from support.mail import letter


class Maildir:
    def __init__(self, path, address):
        self.path = path
        self.source = {"type": "maildir", "path": str(path), "addresses": [address]}
        for part in ("cur", "new", "tmp"):
            (path / "INBOX" / part).mkdir(parents=True)

    def receive(self, *arguments, **headers):
        (self.path / "INBOX/new" / uuid.uuid4().hex).write_bytes(letter(*arguments, **headers))

    def receive_roundup(self, title, story):
        """A newsletter that tells the story in its own words, among others."""
        told = roundups.Story(story.title, f"A zqprivate summary. {story.text}", story.link)
        self.receive(
            title, roundups.cards([told, *roundups.NEWS[:4]])["html"], Content_Type="text/html; charset=utf-8"
        )

    def text(self):
        return "".join(file.read_text() for file in self.path.rglob("*") if file.is_file())


@pytest.fixture
def home(tmp_path):
    return Maildir(tmp_path / "Home mail", "me@home.example")


@pytest.fixture
def work(tmp_path):
    return Maildir(tmp_path / "Work mail", "me@work.example")
