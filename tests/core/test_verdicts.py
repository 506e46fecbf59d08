"""An irrelevant judgment is for one interest, on every surface."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from core.test_outright import arrive, mail
from filterd.store.streams import Streams
from support.app import ROOT


@pytest.fixture
def both(app, news, feed, tmp_path):
    """An item that tea and cocoa have picked, and that a sink has put in the Atom file of each."""
    app.configure(sinks={"out": {"type": "atom", "path": str(tmp_path)}})
    for name in ("tea", "cocoa"):
        app("interest", "add", name, "--always", f"phrase:{name}")
    return feed(replace(news.about("rail"), title="Tea and cocoa"))


def showing(app, folder):
    """The interests that show the item, on which all surfaces must agree."""
    app.cycle()
    names = {entry["interest"] for entry in app.json("inbox")}
    assert names == {each.stem for each in folder.glob("*.atom") if "Tea and cocoa" in each.read_text()}
    assert names == {each["name"] for each in app.json("interest", "list") if each["inbox"]}
    for name in ("tea", "cocoa"):
        assert bool(app.json("items", "--state", "unread", "--interest", name)) == (name in names)
    with app.library() as filterd:
        interests = filterd.store.interests.all()
        served = [
            each
            for each in interests
            if each.name in ("tea", "cocoa") and filterd.reading.public_picks(each, 9)
        ]
        assert names == {each.name for each in served}
        unread = Streams(filterd.store, mail=False).unread()
        assert {each.name for each in interests if each.id in unread} <= names and bool(unread) == bool(names)
    return names


@pytest.mark.parametrize(("first", "second"), [("tea", "cocoa"), ("cocoa", "tea")])
def test_a_rejection_leaves_the_other_pick_and_can_be_undone(app, both, tmp_path, first, second):
    app("mark", "irrelevant", both.link, "--interest", first)
    assert showing(app, tmp_path) == {second}
    app("mark", "irrelevant", both.link)
    assert showing(app, tmp_path) == set()
    assert app.json("items", "--state", "cleared")[0]["title"] == both.title
    app("undo")
    assert showing(app, tmp_path) == {second}
    app("undo")
    assert showing(app, tmp_path) == {first, second}


def test_rejecting_a_copy_of_the_story_is_the_same(app, both, tmp_path):
    app("feed", "add", app.publish([both], "other.xml"))
    copy = app.items()[0]
    assert copy["story"] != copy["id"]
    app("mark", "irrelevant", copy["id"], "--interest", "tea")
    assert showing(app, tmp_path) == {"cocoa"}


def test_a_thread_that_is_rejected_for_one_interest_goes_on_for_another(app, news, feed):
    def post(key):
        return mail(key, "Re: Beans", f"{news.about('coffee').text} {news.about('space').text}", thread="t")

    arrive(app, post("1"), post("2"))
    assert {entry["interest"] for entry in app.json("inbox")} == {"coffee", "space"}
    app("mark", "irrelevant", app.items()[1]["id"], "--interest", "space")
    app("inbox")
    arrive(app, replace(post("3"), text=news.about("coffee").text))
    assert [(entry["interest"], entry["messages"]) for entry in app.json("inbox")] == [("coffee", 3)]


def test_an_old_home_gets_back_the_pick_that_a_rejection_cleared(app):
    shutil.copy(ROOT / "tests/fixtures/format-2/filterd.db", app.home)
    with closing(sqlite3.connect(app.home / "filterd.db")) as db, db:
        item, interest, at = db.execute(
            "SELECT item, interest, at FROM verdicts WHERE NOT relevant"
        ).fetchone()
        other, name = db.execute("SELECT id, name FROM interests WHERE id != ?", [interest]).fetchone()
        assert db.execute("SELECT cleared_by_judgment FROM states WHERE item = ?", [item]).fetchone() == (1,)
        db.execute(
            "REPLACE INTO decisions (item, interest, probability, current, picked, from_backlog, at) "
            "VALUES (?, ?, 0.9, 0.9, 1, 1, ?)",
            [item, other, at],
        )
    with app.library() as filterd:
        entries = filterd.store.decisions.entries(since=0)
    assert [each.interest for each in entries if each.id == item] == [name]
