"""What an earlier release stored does not come again, however it is read now."""

import gzip
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from filterd.api import Item
from filterd_plugins.feed import source
from filterd_plugins.feed.identity import Identifier, Upgrade
from support import misread
from support.app import ROOT

START = datetime(2025, 1, 1, tzinfo=UTC)
REREADINGS = {
    "title": lambda entry: entry.title and entry.title[::-1],
    "text": lambda entry: entry.text and entry.text[::-1],
    "url": lambda entry: entry.url and f"https://linked.example/{entry.url[::-1]}",
    "published": lambda entry: (entry.published or START) - timedelta(hours=9),
}


def reread(entry, fields):
    return replace(entry, **{field: REREADINGS[field](entry) for field in fields})


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize("at_once", [True, False], ids=["changed", "unchanged at the upgrade"])
def test_only_new_entries_are_new_and_stored_items_stay_as_they_are(app, monkeypatch, format, at_once):
    database = app.home / "filterd.db"
    saved = ROOT / f"tests/fixtures/misread/format-{format}.db.gz"
    database.write_bytes(gzip.decompress(saved.read_bytes()))
    with closing(sqlite3.connect(database)) as db, db:
        (first,) = db.execute("SELECT name FROM endpoints WHERE type = 'feed'").fetchone()
        moved = {"old": str(Path(first).parent), "new": str(app.home)}
        db.execute(
            "UPDATE endpoints SET name = replace(name, :old, :new), options = replace(options, :old, :new)",
            moved,
        )
        db.execute("UPDATE endpoints SET cursor = replace(cursor, :old, :new)", moved)
    app.configure(sources={"mail": {"type": "mbox", "path": "mail.mbox"}})
    messages = reversed(misread.MESSAGES.values())
    (app.home / "mail.mbox").write_bytes(b"".join(b"From y\n%s\n" % raw for raw in messages))
    stored, later = app.items(), []
    assert ("Field Officer" in [item["title"] for item in stored]) == (format == 1)
    real = source.read

    def read(*arguments):
        """As a still later release might."""
        document = real(*arguments[:-1], ())
        *added, first = document.entries
        fields = ["text", "published"] if at_once else REREADINGS
        return replace(document, entries=[*added, reread(first, fields)], traits=(), digests=())

    monkeypatch.setattr(source, "read", read)
    if not at_once:
        for name, body in misread.feeds().items():
            (app.home / name).write_bytes(body)
        app.cycle()
        assert app.items() == stored
    for title in ("Heather burning banned", "A new boardwalk"):
        later.insert(0, f"<title>{title}</title>")
        for name, body in (feeds := misread.feeds(*later)).items():
            (app.home / name).write_bytes(body)
        before = len(app.items())
        app.cycle()
        assert app.errors() == {}
        assert [item["title"] for item in app.items()[:-before]] == [title] * len(feeds)
    assert app.items()[-len(stored) :] == stored


class Memory(dict):
    set = dict.__setitem__


@pytest.mark.parametrize("seed", range(60))
def test_a_moving_window_gives_just_its_new_entries_whatever_is_read_differently(seed):
    dice = random.Random(seed)
    has_guid, has_link, has_date, is_pruned = (dice.random() < 0.5 for _ in range(4))
    # Without a GUID, a new link must be outweighed.
    fields = dice.sample(sorted(REREADINGS), dice.randint(1, 4) if has_guid else 1)

    def entry(number):
        return Item(
            id=f"guid-{number}" if has_guid else "",
            url=f"https://moor.example/{number}" if has_link else None,
            published=START + timedelta(days=number) if has_date else None,
            title=f"Title {dice.random()}",
            text=f"Text {dice.random()}",
        )

    entries, state = [entry(number) for number in range(20)], Memory()
    earlier = Identifier(state, {}.get, [])
    first = earlier.sort(entries[9::-1])
    stored = {item.id: Item(id=item.id) if is_pruned else item for item in first.new}
    list(map(earlier.remember, first.new))
    now = [reread(each, fields) for each in entries]
    at, listed, end = (START + timedelta(days=9.5)).timestamp(), first.listed, 10
    for is_first in (True, False):
        start, end = end, end + dice.randint(0, 5)
        identifier = Identifier(state, stored.get, listed, Upgrade(at, is_first))
        result = identifier.sort(now[end - 10 : end][::-1])
        assert [item.title for item in result.new] == [each.title for each in now[start:end][::-1]]
        list(map(identifier.remember, result.new))
        stored |= {item.id: item for item in result.new}
        listed = result.listed


def test_a_page_that_is_rewritten_after_the_upgrade_is_news():
    monday = Item(id="today", url="https://moor.example/", title="Weather", text="Rain.", published=START)
    earlier = Identifier(state := Memory(), {}.get, [])
    (stored,) = earlier.sort([monday]).new
    earlier.remember(stored)
    identifier = Identifier(state, {stored.id: stored}.get, [stored.id], Upgrade(START.timestamp(), True))
    assert identifier.sort([replace(monday, text="Snow.", published=START + timedelta(days=1))]).new
