"""An input that passes the workers' cap costs one item its text, and nothing else."""

import json
import subprocess
import sys

import pytest

from filterd.system import workers
from filterd_plugins.feed import parser
from support.app import eventually

COSTLY = "<p>costly</p>" * 15_000
RSS = '<rss version="2.0"><channel><title>W</title>{}</channel></rss>'
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom"><title>W</title>{}</feed>'
FORMATS = {
    "rss": (RSS, "<item><guid>{0}</guid><title>{0}</title><description><![CDATA[{1}]]></description></item>"),
    "atom": (
        ATOM,
        '<entry><id>{0}</id><link href="http://a.test/{0}"/><title>{0}</title>'
        '<content type="html"><![CDATA[{1}]]></content></entry>',
    ),
}
ENTRIES = {"One": "<p>first</p>", "Two": COSTLY, "Three": "<p>an <!-- <item> --> tag</p>"}


@pytest.fixture(autouse=True)
def _no_time_for_costly(monkeypatch):
    """No input is known that passes the real cap, and this takes less long."""
    real = workers._task

    def task(function, inputs):
        tight = [
            each._replace(cpu_seconds=0.001) if COSTLY.encode() in each.pickled else each for each in inputs
        ]
        reads_no_text = function is parser._cut or "labels_only" in getattr(function, "keywords", ())
        return real(function, inputs if reads_no_text else tight)

    monkeypatch.setattr(workers, "_task", task)


def document(kind, entries):
    if kind == "json":
        items = [{"id": title, "title": title, "content_html": html} for title, html in entries.items()]
        return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items, "title": "W"})
    return FORMATS[kind][0].format("".join(FORMATS[kind][1].format(*each) for each in entries.items()))


def texts(app):
    return {item["title"]: item["text"] for item in app.items()}


@pytest.mark.parametrize("kind", ["rss", "atom", "json"])
def test_an_entry_of_a_feed(app, kind):
    (path := app.home / "feed").write_text(document(kind, ENTRIES))
    app("feed", "add", path)
    assert texts(app) == {"One": "first", "Two": "", "Three": "an tag"}
    assert "“Two” is kept without its text" in app("status").out
    path.write_text(document(kind, {"One": ENTRIES["One"], "Three": ENTRIES["Three"]}))
    app.cycle()
    assert (len(app.items()), app.errors()) == (3, {})


def test_a_message(app):
    letters = (
        f"From x\nFrom: a@example.org\nSubject: {title}\nContent-Type: text/html\n\n{html}\n\n"
        for title, html in ENTRIES.items()
    )
    (app.home / "box").write_text("".join(letters))
    app.configure(sources={"box": {"type": "mbox", "path": "box"}})
    app.cycle()
    assert texts(app) == {"One": "first", "Two": "", "Three": "an tag"}
    assert {item["author"] for item in app.items()} == {"a@example.org"}
    assert "Only the header of “Two”" in app("status").out


def test_the_html_that_any_source_yields(app):
    lines = (json.dumps({"id": title, "title": title, "html": html}) for title, html in ENTRIES.items())
    (app.home / "lines").write_text("\n".join(lines))
    app.configure(sources={"mine": {"type": "command", "command": "cat lines"}})
    app.cycle()
    assert (texts(app), app.errors()) == ({"One": "first", "Two": "", "Three": "an tag"}, {})


def test_a_long_feed_is_added_in_slices(app, monkeypatch):
    monkeypatch.setattr("filterd_plugins.feed.source._MOST_AT_ONCE", 20)
    monkeypatch.setattr("filterd.engine.ingest.polling.MOST_NEW_ITEMS", 25)
    monkeypatch.setattr("filterd.engine.ingest.polling._BATCH", 5)
    (path := app.home / "feed").write_text(document("rss", {f"Entry {at}": "" for at in range(50)}))
    app("feed", "add", path)
    assert list(texts(app)) == [f"Entry {at}" for at in range(50)]
    assert len(app.json("feed", "list")) == 1


def test_a_stop_does_not_wait_for_a_worker_and_is_no_failure(app):
    code = """
        import re
        from filterd.api import *
        def spin(path):
            path.write_text(str(__import__("os").getpid()))
            re.match("(a+)+$", "a" * 99 + "b")
        class S(Source[Config]):
            def fetch(self, cursor):
                list(self.context.parse(spin, [self.context.folder.parents[1] / "busy"] * 99))
                yield Item(id="1")
    """
    app.add_plugin("slow", code)
    app.configure(sources={"slow": {"type": "slow"}})
    with app.daemon() as process:
        worker = eventually(lambda: (app.home / "busy").exists() and (app.home / "busy").read_text())
        process.terminate()
        assert process.wait(30) == 0
    assert (app.errors(), (app.home / f"/proc/{worker}").exists()) == ({}, False)


def test_a_poll_that_finds_nothing_starts_no_worker_and_imports_no_numpy(feed, app):
    app.configure(sources={"mine": {"type": "command", "command": ["echo", '{"id": 1}']}})
    app.cycle()
    code = """
import sys
from filterd.cli.app import run
from filterd.system.workers import POOL
POOL._run = lambda *task: print("a worker")
run(sys.argv[1:])
print("numpy" in sys.modules)
"""
    said = subprocess.check_output(
        [sys.executable, "-c", code, "--home", app.home, "run", "--once"], text=True
    )
    assert said.split("\n")[-2:] == ["False", ""]
    assert "a worker" not in said
