"""What filterd 0.1 misread and stored does not come again now that it is read right."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

from support import misread
from support.app import ROOT


def test_only_new_entries_are_new_and_stored_items_stay_as_they_are(app):
    database = app.home / "filterd.db"
    database.write_bytes(gzip.decompress((ROOT / "tests/fixtures/misread/filterd.db.gz").read_bytes()))
    with closing(sqlite3.connect(database)) as db, db:
        (first,) = db.execute("SELECT name FROM endpoints WHERE type = 'feed'").fetchone()
        moved = {"old": str(Path(first).parent), "new": str(app.home)}
        db.execute(
            "UPDATE endpoints SET name = replace(name, :old, :new), options = replace(options, :old, :new)",
            moved,
        )
    app.configure(sources={"mail": {"type": "mbox", "path": "mail.mbox"}})
    messages = reversed(misread.MESSAGES.values())
    (app.home / "mail.mbox").write_bytes(b"".join(b"From y\n%s\n" % raw for raw in messages))
    stored, later = app.items(), []
    assert "Field Officer" in [item["title"] for item in stored]
    for title in ("Heather burning banned", "A new boardwalk"):
        later.append(f"<title>{title}</title>")
        for name, body in (feeds := misread.feeds(*later)).items():
            (app.home / name).write_bytes(body)
        before = len(app.items())
        app.cycle()
        assert app.errors() == {}
        assert [item["title"] for item in app.items()[:-before]] == [title] * len(feeds)
    assert app.items()[-len(stored) :] == stored
