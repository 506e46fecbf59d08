"""What the reader did is kept once, whichever surface tells of it."""

import json
import random
from dataclasses import replace

import pytest

from filterd.engine.feedback.recorder import MOST_READ_AT_ONCE, Report

PLUGIN = """
    import json, pathlib
    from filterd.api import Config, Feedback, Gesture, Item, Source

    class AppConfig(Config):
        folder: str

    class Reader(Source[AppConfig]):
        def _take(self, name):
            path = pathlib.Path(self.config.folder, name)
            values = json.loads(path.read_text()) if path.exists() else []
            path.unlink(missing_ok=True)
            return values

        def fetch(self, cursor):
            return [Item(**each) for each in self._take("items.json")]

        def feedback(self):
            return [(Gesture if "kind" in each else Feedback)(**each) for each in self._take("feedback.json")]
"""


class Reader:
    """A source plugin whose items and feedback the test dictates."""

    def __init__(self, app):
        self._app = app
        app.add_plugin("reader", PLUGIN)
        app.configure(sources={"reader": {"type": "reader", "folder": str(app.home)}})

    def publish(self, *stories, backlog=False):
        self._send(
            "items",
            [
                {"id": s.guid, "title": s.title, "text": s.text, "url": s.link, "backlog": backlog}
                for s in stories
            ],
        )
        return stories

    def star(self, story, *verdicts, **more):
        self.report(*({"item": story.guid, "relevant": each, "origin": "star", **more} for each in verdicts))

    def report(self, *values):
        self._send("feedback", values)

    def _send(self, name, values):
        (self._app.home / f"{name}.json").write_text(json.dumps(values))
        self._app.cycle()


@pytest.fixture
def reader(app, news):
    reader = Reader(app)
    reader.publish(*news.backlog(), backlog=True)
    app.add_interests()
    return reader


def titles(app, *arguments):
    return [each["title"] for each in app.json(*arguments)]


def in_state(app, state):
    return set(titles(app, "items", "--state", state))


def test_the_gestures(app, news, reader):
    opened, read, cleared, saved = stories = reader.publish(*(news.about("coffee") for _ in range(4)))
    kinds = "open", "read", "clear", "save"
    reader.report(*({"item": story.guid, "kind": kind} for story, kind in zip(stories, kinds, strict=True)))
    assert set(app.picks()) == {opened.title, saved.title}
    assert in_state(app, "opened") == {opened.title, read.title}
    assert (titles(app, "saved"), app.verdicts()) == ([saved.title], set())
    reader.report({"item": cleared.guid, "kind": "unread"}, {"item": saved.guid, "kind": "unsave"})
    assert (cleared.title in app.picks(), titles(app, "saved")) == (True, [])


def test_many_reads_at_once_are_not_opens_nor_when_they_are_repeated(app, news, reader):
    stories = reader.publish(*(news.about("coffee") for _ in range(MOST_READ_AT_ONCE + 1)))
    reader.report(*({"item": story.guid, "kind": "read"} for story in stories))
    reader.report({"item": stories[0].guid, "kind": "read"})
    assert (app.picks(), in_state(app, "opened")) == ([], set())


def test_an_unknown_gesture_is_the_plugins_error(app, reader):
    reader.report({"item": "story-1", "kind": "like"})
    assert "Gesture" in app.errors()["reader"]


def test_commands_note_what_they_show_to_a_person(app, news, reader):
    (story,) = reader.publish(news.about("coffee"))
    app.json("inbox")
    app.json("show", story.link)
    assert story.title not in in_state(app, "shown") | in_state(app, "opened")
    app("inbox")
    app("show", story.link)
    assert in_state(app, "shown") == in_state(app, "opened") == set(app.picks()) == {story.title}


def test_a_relevant_judgment_saves_for_as_long_as_it_stands(app, news, reader):
    story, kept = reader.publish(news.about("coffee"), news.about("space"))
    app("save", kept.link)
    app("mark", "relevant", story.link, kept.link)
    (newest, _) = app.json("saved")
    assert newest.keys() == app.items()[0].keys() | {"saved_at", "interests"}
    assert (newest["title"], newest["interests"], app.picks()) == (story.title, ["coffee"], [])
    assert {each["url"] for each in app.json("judgments")} == {story.link, kept.link}
    app("mark", "irrelevant", story.link)
    assert titles(app, "saved") == [kept.title]
    app("undo")
    assert len(titles(app, "saved")) == 2
    app("undo")
    assert (titles(app, "saved"), len(app.picks())) == ([kept.title], 2)


@pytest.mark.parametrize("command", ["reset", "remove"])
def test_stars_stay_saved_when_their_interest_goes(app, news, reader, command):
    (story,) = reader.publish(news.about("coffee"))
    app("mark", "relevant", story.link)
    app("interest", command, "coffee")
    assert titles(app, "saved") == [story.title]


def test_unsaving_leaves_the_judgment(app, news, reader):
    (story,) = reader.publish(news.about("coffee"))
    app("mark", "relevant", story.link)
    app("unsave", story.link)
    assert (titles(app, "saved"), len(app.verdicts())) == ([], 1)


def test_saved_items_outlive_pruning_and_travel_in_an_export(app, news, reader, tmp_path):
    kept, _ = reader.publish(*news.dull(2))
    app("save", kept.link)
    with app.library() as filterd:
        assert filterd.pruner.delete([each["id"] for each in app.items()]) == 31
    (before,) = app.json("saved")
    app("export", tmp_path / "export")
    app.home = tmp_path / "other"
    app("import", tmp_path / "export")
    (after,) = app.json("saved")
    assert (after["title"], after["saved_at"]) == (kept.title, before["saved_at"])


def test_an_address_serves_as_people_paste_it(app, news, reader):
    story, longer = news.dull(2)
    reader.publish(story, replace(longer, link=f"{story.link}0"))
    for pasted in (
        f"{story.link}/?utm_source=x",
        f" <{story.link}>",
        story.link.replace("https://", "http://www."),
    ):
        assert app.json("why", pasted)["title"] == story.title
    assert "There is no item" in app("show", f"{story.link}1", status=2).err
    assert "neither an item's ID nor its URL" in app("done", "twelve", status=2).err


def test_the_filters(app, news, reader):
    coffee, space = reader.publish(news.about("coffee"), news.about("space"))
    (old,) = [replace(news.about("rail"), date="Mon, 02 Mar 2020 12:00:00 GMT")]
    app("feed", "add", app.publish([old]), "--folder", "Trains")
    app("mark", "irrelevant", space.link)
    assert titles(app, "items", "--interest", "coffee", "--state", "unread") == [coffee.title]
    assert titles(app, "items", "rocket", "--state", "irrelevant") == [space.title]
    assert titles(app, "items", "--interest", "coffee", "--state", "irrelevant") == []
    assert titles(app, "items", "--source", "trains") == [old.title]
    assert titles(app, "items", "--since", "2020-03-01", "--until", "2020-03-03") == [old.title]
    assert titles(app, "items", "--source", "feeds", "--since", "7d") == []
    assert "2026-03-01" in app("items", "--since", "March", status=2).err
    assert "no source or feed folder" in app("saved", "--source", "trams", status=2).err


@pytest.mark.parametrize(
    ("batch", "left"), [((True, None), set()), ((None, True), {True}), ((True, False, True), {True})]
)
@pytest.mark.parametrize("starred", [False, True])
def test_one_batch_counts_in_its_order(app, news, reader, starred, batch, left):
    (story,) = reader.publish(news.about("coffee"))
    reader.star(story, *[True] * starred)
    reader.star(story, *batch)
    assert {relevant for _, _, relevant in app.verdicts()} == left


def test_withdrawing_for_one_interest_leaves_the_others(app, news, reader):
    (story,) = reader.publish(news.about("coffee"))
    star = {"item": story.guid, "relevant": True, "origin": "star"}
    reader.report(star | {"interest": "coffee"}, star | {"interest": "space"})
    reader.star(story, None, interest="space")
    assert app.verdicts() == {(story.title, "coffee", True)}


def test_a_star_on_a_miss_goes_to_the_likeliest_interest_or_only_saves(app, news, reader):
    missed, unfitting, ignored = reader.publish(*map(news.about, ("space", "rail", "coffee")), backlog=True)
    app("interest", "pause", "coffee")
    (faint,) = reader.publish(replace(dull := news.about("music"), text=f"{dull.text} rocket orbit"))
    with app.library() as filterd:
        filterd.store.run("DELETE FROM decisions")
    for story in (missed, unfitting, faint):
        reader.star(story, True)
    reader.star(ignored, True, picks_only=True)
    assert app.verdicts() == {(missed.title, "space", True), (faint.title, "space", True)}
    assert set(titles(app, "saved")) == {missed.title, unfitting.title, faint.title}
    assert app.json("status")["warnings"] == []
    reader.star(unfitting, None)
    assert unfitting.title not in titles(app, "saved")


def test_a_batch_ends_as_its_reports_would_one_by_one(app, news, reader):
    kinds = "relevant", "irrelevant", "withdraw", "save", "unsave", "clear", "unread", "open"
    twins = [app.id_of(story) for story in reader.publish(news.about("coffee"), news.about("coffee"))]
    dice = random.Random(0)
    with app.library() as filterd:
        record, interests = filterd._recorder, [None, *filterd.store.interests.all()]

        def standing(number):
            state = filterd.reading.states([number])[number]
            return (
                filterd.judging.verdicts(filterd.reading.item(number)),
                bool(state.saved),
                bool(state.cleared),
            )

        for _ in range(60):
            steps = [(dice.choice(kinds), "star", dice.choice(interests)) for _ in range(dice.randint(1, 4))]
            record.report([Report(twins[0], *step) for step in steps])
            for step in steps:
                record.report([Report(twins[1], *step)])
            assert standing(twins[0]) == standing(twins[1]), steps
