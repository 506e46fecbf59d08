"""Each released format's home keeps working. tests/fixtures/make_home.py made them."""

import json
import shutil
import time

import pytest

from filterd_plugins.mail.authorship import SHARED_LEAF
from support.app import ROOT
from support.news import News, Story, rss

pytestmark = pytest.mark.parametrize(
    "folder",
    sorted(ROOT.glob("tests/fixtures/format-*")),
    ids=lambda path: path.name,
)


@pytest.fixture
def record(app, folder):
    """Puts the old home in place, with the clock at its time."""
    record = json.loads((folder / "record.json").read_text())
    for name in ("filterd.db", "config.toml"):
        shutil.copy(folder / name, app.home)
    for name, text in record["mail"].items():
        if text is None:
            (app.home / name).mkdir(parents=True)
        else:
            (app.home / name).write_text(text)
    app.skew = record["made"] + 60 - time.time()
    return record


def assert_holds(shown, recorded):
    """Later versions may add keys."""
    assert [{key: now[key] for key in then} for now, then in zip(shown, recorded, strict=True)] == recorded


def test_it_opens_whole(app, record):
    for command, recorded in record["shown"].items():
        assert_holds(app.json(*command.split()), recorded)
    assert_holds(app.json("interest", "list"), record["interests"])
    with app.library() as filterd:
        assert {entry.id for entry in filterd.reading.inbox()} == set(record["inbox"])


def test_it_goes_on_where_it_stopped(app, record, web):
    fresh = Story("Coffee harvest", News(1).about("coffee").text, "fresh", "https://news.example.org/fresh")
    address = web.serve("/feed", rss([*(Story(**each) for each in record["feed"]), fresh]))
    app("feed", "edit", "Example News", "--url", address)

    def listing():
        """A home that has been copied to another place, as this one has, adds an empty folder to say so."""
        paths = (app.home / "mail").rglob("*")
        return sorted(path for path in paths if path.is_file() or SHARED_LEAF not in str(path))

    verdicts, mail = app.verdicts(), listing()
    with app.library() as filterd:
        assert filterd.run_once().new_items == 1
        assert fresh.title in [entry.title for entry in filterd.reading.inbox()]
    assert (app.verdicts(), listing(), app.errors()) == (verdicts, mail, {})
    app.assert_sound()


def test_its_export_imports(app, folder):
    app("import", folder / "export.jsonl")
    judgments = json.loads((folder / "record.json").read_text())["shown"]["judgments"]
    assert app.verdicts() == {(each["title"], each["interest"], each["relevant"]) for each in judgments}
