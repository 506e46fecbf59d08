"""Mail that format 1 stored, without its thread or its audience."""

import json
import shutil
import time

import pytest

from filterd.model import FOLLOWING
from support.app import ROOT
from support.mail import letter

FOLDER = ROOT / "tests/fixtures/format-1"
RECORD = json.loads((FOLDER / "record.json").read_text())


@pytest.fixture
def old(app):
    shutil.copy(FOLDER / "filterd.db", app.home)
    for name, text in RECORD["mail"].items():
        (app.home / name).mkdir(parents=True) if text is None else (app.home / name).write_text(text)
    app.skew = RECORD["made"] + 60 - time.time()
    sink = {"type": "maildir", "account": "local", "rest": "Later"}
    app.configure(sources={"local": {"type": "maildir", "path": "mail"}}, sinks={"folders": sink})
    app("feed", "remove", "Example News")
    return app


def test_a_reply_follows_a_message_that_was_starred_before(old):
    (old.home / "mail/new/story-28").unlink()
    old.cycle()
    starred = "<844a15793f494c55a0e8735636abde27@example.org>"
    title = "Re: Coffee roasters plantation 28"
    (old.home / "mail/new/reply").write_bytes(letter(title, "Thanks.", In_Reply_To=starred))
    old.cycle()
    assert [each["rule"] for each in old.json("inbox") if each["title"] == title] == [FOLLOWING]


def test_file_says_how_to_have_it_read_again(old):
    result = old("file", "--since", "100y", "--json")
    assert json.loads(result.out) == []
    assert "filterd source reset local" in result.err
    (old.home / "mail/new/story-3").unlink()
    old("source", "reset", "local")
    old.cycle()
    result = old("file", "--since", "100y", "--json")
    assert [step["action"] for step in json.loads(result.out)] == ["move to Later"] * 2
    assert "source reset" not in result.err
