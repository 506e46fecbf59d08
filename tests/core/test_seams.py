"""Where the parts of the engine meet."""

import ast
import threading
import time
from datetime import timedelta

import pytest

from filterd.api import FilterdError
from filterd.daemon import service
from filterd.engine.scoring.profiles import Profiles
from support.app import ROOT, eventually
from support.news import Story

LOGGING_SINK = """
    import pathlib
    from filterd.api import Config, Sink

    class Log(Sink[Config]):
        def _write(self, line):
            with pathlib.Path(__file__).with_name("log").open("a") as file:
                print(line, file=file)

        def deliver(self, picks):
            self._write(f"deliver {' '.join(picks[0].interests)}")

        def retract(self, pick):
            self._write(f"retract {pick.interest}")
"""


@pytest.fixture
def sinks(app):
    """An Atom sink and one that delivers an item once. Gives the interests' files with a title, and the log."""
    log = app.add_plugin("log", LOGGING_SINK).with_name("log")
    log.touch()

    def configure(**attention):
        tables = {"atom": {"type": "atom", "path": "out"}, "log": {"type": "log"}}
        app.configure(attention=attention, sinks=tables)

    def received(story):
        files = {path.stem for path in (app.home / "out").iterdir() if story.title in path.read_text()}
        return files, log.read_text().splitlines()

    configure(release_at="23:59:59.999", confident=1)
    received.configure = configure
    return received


def both(number):
    return Story(f"Blend {number}", f"brazil peru {number}", f"both-{number}", None)


def test_a_limit_on_one_interest_costs_neither_its_delivery(app, sinks, feed):
    app("interest", "add", "brazil", "--always", "phrase:brazil", "--per-day", 1)
    app("interest", "add", "peru", "--always", "phrase:peru")
    assert sinks(feed(both(1))) == ({"brazil", "peru"}, ["deliver brazil peru"])
    assert sinks(feed(both(2)))[0] == {"peru"}
    app("interest", "edit", "brazil", "--per-day", 2)
    app.cycle()
    assert sinks(both(2)) == ({"brazil", "peru"}, ["deliver brazil peru", "deliver peru"])


def test_a_rejection_is_retracted_once_unless_it_was_undone(app, news, sinks, feed):
    story = feed(news.about("coffee"))
    app("mark", "irrelevant", story.link)
    app("undo")
    app.cycle()
    assert sinks(story)[1] == ["deliver coffee"]
    app("mark", "irrelevant", story.link)
    app.cycle()
    app.cycle()
    assert sinks(story)[1] == ["deliver coffee", "retract coffee"]


def test_delivering_fits_nothing(app, news, feed, monkeypatch):
    story = feed(news.about("coffee"))
    app("mark", "relevant", app.id_of(feed(news.about("coffee"))))
    app.cycle()
    monkeypatch.setattr(Profiles, "current", None)
    with app.library() as filterd:
        picks = filterd.reading.public_picks(filterd.interests.get("coffee"), 10)
    assert "arabica" in next(pick.why for pick in picks if pick.item.title == story.title)


def test_a_slow_fit_holds_up_no_other_source(app, news, feed, monkeypatch):
    fitting, go_on, fit = threading.Event(), threading.Event(), Profiles._fit
    app("mark", "relevant", app.id_of(feed(news.about("coffee"))))
    monkeypatch.setattr(Profiles, "_fit", lambda *given: (fitting.set(), go_on.wait(60), fit(*given))[-1])
    with app.library() as filterd:
        reading = threading.Thread(target=filterd.reading.inbox)
        reading.start()
        assert fitting.wait(60)
        feeds = filterd.feeds
        monkeypatch.setattr(feeds._housekeeping, "run", lambda **options: None)
        assert feeds.add(str(app.publish(news.dull(3), "other.xml"))).items == 3
        assert reading.is_alive()
        go_on.set()
        reading.join()


def test_a_feed_in_the_config_is_a_feed_everywhere(app, news):
    path = app.publish(news.dull(3))
    app.configure(sources={"daily": {"type": "feed", "url": str(path)}})
    app.cycle()
    assert [(each["url"], each["items"]) for each in app.json("feed", "list")] == [(str(path), 3)]
    assert str(path) in app("feed", "export").out
    app("feed", "add", path)
    assert (len(app.json("status")["sources"]), len(app.items())) == (1, 3)
    assert "[sources.daily]" in app("feed", "remove", path, status=2).err


def test_a_profile_that_cannot_be_fitted_is_named_and_stops_nothing(app, news, feed, monkeypatch):
    app("mark", "relevant", app.id_of(feed(news.about("coffee"))))
    stories = news.about("coffee"), news.about("space")
    with monkeypatch.context() as patch:
        patch.setattr(Profiles, "_fit", lambda *given: 1 / 0)
        with pytest.raises(FilterdError, match="coffee could not be fitted"):
            feed(*stories)
        assert set(app.picks()) == {story.title for story in stories}
        assert "ZeroDivisionError" in app("status").out
        app("doctor", status=1)
    app.cycle()
    assert app.json("status")["warnings"] == []


def test_the_watchdog_is_not_fed_while_pruning_fails(app, feed, monkeypatch):
    pings = []
    monkeypatch.setattr(service, "notify", pings.append)
    monkeypatch.setattr("filterd.daemon.ticks._TICK", timedelta(seconds=0.02))
    monkeypatch.setattr("filterd.engine.runner.schedule.HOUSEKEEPING_EVERY", 0.05)
    with app.library() as filterd:
        with monkeypatch.context() as patch:
            patch.setattr(filterd.pruner, "prune_daily", lambda should_stop: 1 / 0)
            daemon = service.Daemon(filterd)
            eventually(lambda: "Pruning fails" in str(filterd.status().warnings) and daemon._runner.fault)
            time.sleep(0.1)
            pings.clear()
            time.sleep(0.2)
            assert pings == []
        eventually(lambda: "WATCHDOG=1" in pings)
        assert filterd.status().warnings == []
        daemon.stop()


def test_only_the_facade_reaches_the_core():
    shells = [
        path
        for name in ("cli", "daemon", "evaluate", "web")
        for path in (ROOT / "filterd" / name).rglob("*.py")
    ]
    assert len(shells) > 30
    for path in shells:
        assert "core" not in {
            getattr(node, "attr", None) for node in ast.walk(ast.parse(path.read_text()))
        }, path
