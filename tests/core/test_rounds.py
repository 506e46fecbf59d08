"""A round of polls: its items go in together, and the profiles take them up once."""

import random
from dataclasses import replace

from filterd.engine.ingest.arrivals import prepare
from filterd.engine.ingest.writing import Writer
from filterd.engine.plugins.position import Position
from filterd.engine.scoring.profiles import Profiles
from filterd.system.workers import Workers
from learning.topics import made_up_stream
from support.app import App
from support.news import rss


def test_the_order_of_fetching_changes_no_pick(tmp_path, capsys):
    items = [
        replace(item, url=f"https://example.org/{item.id}", backlog=True)
        for item in made_up_stream(size=1300).items
    ]
    feeds = {f"feed{number}": items[number::10] for number in range(10)}
    feeds["copies"] = [
        replace(item, id=f"copy {item.id}", url=f"{item.url}/copy", text=f"{item.text} (Agency)")
        for item in items[::4]
    ]

    def picks(name, order):
        app = App(tmp_path / name, capsys)
        app("interest", "add", "coffee", "coffee beans")
        with app.library() as filterd:
            for feed in order:
                source = filterd.store.endpoints.ensure("source", feed, "feed")
                filterd.ingest.admit(source, [prepare(item, filterd.clock()) for item in feeds[feed]])
        app.cycle()
        app.assert_sound()
        return [
            (each["url"], each["duplicates"], round(each["probability"], 6)) for each in app.json("inbox")
        ]

    order = random.Random(0).sample(sorted(feeds), len(feeds))
    first = picks("one", order)
    assert first == picks("other", order[::-1])
    assert len(first) == 10 and any(duplicates for _, duplicates, _ in first)


def test_a_round_refits_each_profile_once(app, feed, news, monkeypatch):
    feed(*news.dull(100))
    fitted, fit = [], Profiles._fit
    monkeypatch.setattr(Profiles, "_fit", lambda *given: fitted.append(given[1].name) or fit(*given))
    stories = feed(*news.dull(600), news.about("coffee"))
    assert (sorted(fitted), app.picks()) == (["coffee", "space"], [stories[-1].title])


def test_a_feed_that_fails_to_be_stored_holds_up_none_that_went_in_with_it(app, news, tmp_path, monkeypatch):
    with app.library() as filterd:
        adopt = filterd.feeds.adopter()
        for name in "abc":
            (tmp_path / name).write_bytes(rss(news.dull(5), title=name))
            adopt(str(tmp_path / name), {}, None, None)
    groups, write, save = [], Writer.write, Position.save

    def failing(position, endpoints):
        if position.endpoint.name.endswith("b"):
            raise OSError("no room for b")
        save(position, endpoints)

    with monkeypatch.context() as patch:
        patch.setattr("filterd.engine.ingest.writing._ENOUGH_ITEMS", 15)
        patch.setattr("filterd.engine.ingest.writing._LONGEST_GATHERING", 60)
        patch.setattr(Workers, "is_busy", True)
        patch.setattr(Writer, "write", lambda *given: groups.append(len(given[1])) or write(*given))
        patch.setattr(Position, "save", failing)
        app("run", "--once")
    assert (groups, {each["source"][-1] for each in app.items()}) == ([3, 1, 1, 1], {"a", "c"})
    app("run", "--once")
    assert len(app.items()) == 15
    app.assert_sound()
