"""Finding plugins, trying them, and surviving bad ones."""

import sys
import threading

import pytest

from filterd.engine.ingest import polling
from filterd.engine.scoring import guarded
from filterd.system import plugin_loader
from support.app import eventually

SOURCE = """
import os, time
from filterd.api import *

class Options(Config):
    word: str = "one"

class Counting(Source[Options]):
    def fetch(self, cursor):
        if "at" not in cursor:
            yield Item(id="1", title=self.config.word)
            cursor["at"] = 1
        elif os.path.exists(__file__ + ".broken"):
            {fault}
        elif cursor["at"] == 1:
            yield Item(id="2", title="two")
            cursor["at"] = 2
"""


def own_source(app, fault="pass"):
    app.configure(sources={"mine": {"type": "counting", "timeout": "2s"}})
    return app.add_plugin("counting", SOURCE.format(fault=fault))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cursor['at'] = 9; raise KeyError('page')", "KeyError: 'page'"),
        ("raise SystemExit(3)", "SystemExit"),
        ("cursor['at'] = 9; time.sleep(3600)", "no answer for 2 seconds"),
        ("while True: pass", "no answer for 2 seconds"),
        ("cursor['at'] = 9; yield {'id': 2}", "not an Item"),
        ("cursor['at'] = 9; yield Item(id=2)", "id is a int"),
        ("cursor['at'] = {9}", "cursor is not JSON"),
        ("while True: yield Item(id='1')", "cut off"),
    ],
)
def test_a_bad_source_is_named_stops_nothing_and_keeps_its_cursor(feed, app, news, monkeypatch, fault, cause):
    monkeypatch.setattr(polling, "MOST_ITEMS", 1000)
    broken = own_source(app, fault).with_suffix(".py.broken")
    app.cycle()
    broken.touch()
    threads = threading.active_count()
    story = feed(news.about("coffee"))
    assert cause in app.errors()["mine"]
    assert app.picks() == [story.title]
    eventually(lambda: threading.active_count() <= threads + ("sleep" in fault))
    broken.unlink()
    app.cycle()
    assert (app.items()[0]["title"], app.errors()) == ("two", {})


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import nothing_like_it", "nothing_like_it"),
        ("def f(:", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("while True: pass", "no answer"),
        ("x = 1", "defines no subclass"),
        ("from filterd.api import Source\nclass S(Source): pass", "lacks the method fetch"),
    ],
)
def test_a_plugin_that_does_not_load_is_named(feed, app, news, monkeypatch, code, cause):
    monkeypatch.setattr(plugin_loader, "_IMPORT_SECONDS", 1.5 if "while" in code else 60)
    app.add_plugin("counting", code)
    assert cause in app("status").out
    app.configure(sources={"mine": {"type": "counting"}})
    story = feed(news.about("coffee"))
    assert app.picks() == [story.title]
    assert cause in app.errors()["mine"]


@pytest.mark.parametrize(
    ("fit", "score"),
    [
        ("1 / 0", "0"),
        ("time.sleep(3600)", "0"),
        ("{'x': object()}", "np.zeros(rows)"),
        ("{}", "np.full(rows, np.nan)"),
        ("fresh.append(1) or {}", "np.zeros(rows * fresh.pop())"),
    ],
)
def test_a_bad_learner_is_named_and_the_default_steps_in(feed, app, news, monkeypatch, fit, score):
    monkeypatch.setattr(guarded, "TIMEOUT", 0.3 if "sleep" in fit else 60)
    code = f"""
        import time, numpy as np
        from filterd.api import Learner
        fresh = []
        class Bad(Learner):
            def fit(self, evidence): return {fit}
            def score(self, model, vectors): rows = vectors.shape[0]; return {score}
        """
    app.add_plugin("bad", code)
    app("interest", "edit", "coffee", "--learner", "bad")
    story, _, _ = feed(news.about("coffee"), *news.dull(2))
    assert app.picks() == [story.title]
    assert "The learner bad failed" in app("status").out


def test_the_list_gives_origins_options_and_errors(app):
    path = own_source(app)
    app.add_plugin("broken", "1 / 0")
    listed = {(each["kind"], each["name"]): each for each in app.json("plugin", "list")}
    assert [name for (_, name), each in listed.items() if each["error"]] == ["broken"]
    assert listed["source", "counting"]["origin"] == str(path)
    assert listed["source", "counting"]["options"][0]["name"] == "word"
    assert listed["sink", "atom"]["origin"].startswith("filterd 0.")
    assert "ZeroDivisionError" in app("plugin", "list").out


def test_trying_a_source_stores_nothing(app, feed, tmp_path):
    path = own_source(app)
    for target in ("mine", "counting", path):
        assert [each["title"] for each in app.json("plugin", "try", target, "-o", "word=uno")] == ["uno"]
    assert len(app.json("plugin", "try", "Example News", "--limit", 3)) == 3
    assert "Did you mean word?" in app("plugin", "try", path, "-o", "wrod=1", status=2).err
    assert len(app.items()) == 30
    (wrong := tmp_path / "wrong.py").write_text(
        SOURCE.format(fault="pass").replace("config.word", "config.nope")
    )
    assert "wrong.py, line 11: AttributeError" in app("plugin", "try", wrong, status=1).err


def test_a_reset_source_is_read_again_as_backlog(app):
    own_source(app)
    app("interest", "add", "all", "--always", "phrase:two")
    app.cycle()
    app.add_plugin(
        "counting",
        SOURCE.format(fault="pass").replace('id="1", title=self.config.word', 'id="3", title="two"'),
    )
    app("source", "reset", "mine")
    app.cycle()
    assert [(item["title"], item["backlog"]) for item in app.items()] == [("two", True), ("one", True)]


def test_a_missing_extra_says_how_to_install_it(app, monkeypatch):
    monkeypatch.setattr("filterd.kit.extras.find_spec", lambda name: None)
    monkeypatch.delitem(sys.modules, "filterd_plugins.classic.svm", raising=False)
    said = app("interest", "add", "coffee", "coffee", "--learner", "svm", status=1).err
    assert 'pip install ".[classic]"' in said
