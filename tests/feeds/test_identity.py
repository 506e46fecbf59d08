"""Every entry once, and none missed."""

import json
import random
from dataclasses import replace
from email.utils import formatdate

import pytest

from filterd.api import Item
from filterd_plugins.feed.identity import Identifier
from filterd_plugins.feed.source import parse
from support.news import News, Story, rss


class Memory(dict):
    set = dict.__setitem__


class Follower:
    """The identity rules alone, with their state in memory."""

    def __init__(self):
        self.state, self.items, self.listed = Memory(), {}, []

    def read(self, stories, url="https://news.example.org/feed"):
        identifier = Identifier(self.state, self.items.get, self.listed)
        entries = identifier.sort(parse(rss(stories), url).entries)
        for item in entries.new:
            identifier.remember(item)
            self.items[item.id] = item
        self.listed = entries.listed or self.listed
        return sorted(item.text for item in entries.new)

    def prune(self):
        self.items = {key: Item(id=key) for key in self.items}


def typo(text, dice):
    words = text.split()
    place = dice.choice([index for index, word in enumerate(words) if len(word) > 4 and word.isalpha()])
    return " ".join([*words[:place], words[place] + words[place][-1], *words[place + 1 :]])


RELABELLINGS = {
    "guid": lambda story, dice: replace(story, guid=story.guid and f"new-{dice.random()}"),
    "link": lambda story, dice: replace(
        story, link=story.link and f"https://news.example.org/p/{dice.random()}"
    ),
    "host": lambda story, dice: replace(story, link=story.link and story.link.replace("//", "//cdn.")),
    "tracking": lambda story, dice: replace(
        story, link=story.link and f"{story.link.partition('?')[0]}?utm_source={dice.random()}&fbclid=1"
    ),
    "date": lambda story, dice: replace(story, date=formatdate(dice.uniform(1e9, 3e9))),
}
EDITS = {
    "title": lambda story, dice: replace(story, title=typo(story.title, dice)),
    "text": lambda story, dice: replace(story, text=typo(story.text, dice)),
}
HABITS = {
    "plain": {},
    "one guid": {"guid": "placeholder"},
    "one link": {"link": "https://news.example.org/"},
    "one of both": {"guid": "placeholder", "link": "https://news.example.org/"},
    "one title": {"title": "Daily update"},
    "no guid": {"guid": None},
    "no guid, one link and date": {
        "guid": None,
        "link": "https://news.example.org/",
        "date": formatdate(1.7e9),
    },
    "neither": {"guid": "", "link": ""},
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("seed", range(4))
def test_whatever_a_feed_does_to_its_entries_each_comes_exactly_once(habit, seed):
    dice, news, follower, window = random.Random(seed), News(seed), Follower(), []
    for poll in range(15):
        changes = [*RELABELLINGS.values(), *EDITS.values()]
        if habit not in ("plain", "one title", "no guid"):
            # With no label to go by, an entry is known by its text and date.
            changes = [RELABELLINGS["host"], RELABELLINGS["tracking"], *EDITS.values()]
        change = dice.choice(changes)
        window = [change(story, dice) if dice.random() < 0.5 else story for story in window]
        fresh = [
            replace(news.about("rail"), **{"date": formatdate(dice.uniform(1e9, 3e9))} | HABITS[habit])
            for _ in range(dice.randint(0 if poll else 2, 3))
        ]
        window = [*window, *fresh][-8:]
        if dice.random() < 0.2:
            assert follower.read([]) == []
        assert follower.read(dice.sample(window, len(window))) == sorted(story.text for story in fresh), poll


@pytest.mark.parametrize("change", RELABELLINGS)
def test_a_pruned_entry_never_returns(change):
    stories, follower, dice = News().dull(5), Follower(), random.Random(0)
    follower.read(stories)
    follower.prune()
    assert follower.read([RELABELLINGS[change](story, dice) for story in stories]) == []


def test_a_feed_that_moves_house_brings_nothing_back():
    stories = [
        replace(story, date=formatdate(1.7e9 + day * 86400)) for day, story in enumerate(News().dull(5))
    ]
    follower = Follower()
    follower.read(stories)
    moved = [
        replace(story, guid=f"wp-{n}", link=f"https://new.example/?p={n}") for n, story in enumerate(stories)
    ]
    assert follower.read(moved, "https://new.example/rss") == []


def test_a_rewritten_article_under_an_old_guid_is_new(news):
    follower, old = Follower(), replace(news.about("rail"), date=formatdate(1.6e9))
    follower.read([old])
    new = replace(news.about("music"), guid=old.guid, link=old.link, date=formatdate(1.7e9))
    assert follower.read([new]) == [new.text]


def test_a_revision_is_not_a_new_paper_but_the_next_number_is(news):
    def paper(number):
        return replace(
            news.about("space"), guid=f"oai:arXiv.org:{number}", link=f"https://arxiv.example/abs/{number}"
        )

    follower = Follower()
    follower.read([paper("2401.01234v1")])
    assert follower.read([paper("2401.01234v2"), other := paper("2401.01235v1")]) == [other.text]


def test_bare_titles_are_told_apart_by_their_figures():
    follower = Follower()
    first, second = (Story(title, title, "", "") for title in ("Episode 11 is out", "Episode 12 is out"))
    assert follower.read([first, first]) == [first.text]
    assert follower.read([first, second]) == [second.text]


def test_a_body_that_repeats_the_title_is_counted_once(app):
    app("feed", "add", app.publish([Story("Harbour bridge opens", "Harbour bridge opens", "", "")]))
    with app.library() as filterd:
        assert filterd.store.counts.of([1])[1].body.sum() == 0


@pytest.mark.parametrize(
    "date", ["Mon, 01 Jan 1990 00:00:00 GMT", "Fri, 31 Dec 9999 00:00:00 GMT", "soon", None]
)
def test_newness_never_rests_on_a_date(feed, app, news, date):
    story = feed(replace(news.about("coffee"), date=date))
    (entry,) = app.json("inbox")
    assert entry["title"] == story.title
    assert "1990" <= entry["published"] <= entry["picked"]


def test_json_feed_coerces_odd_fields(app):
    items = [
        {"id": 1, "title": "One", "content_html": "<p>First</p>", "authors": {"name": "Ann"}, "tags": "solo"},
        {"id": 2, "title": None, "content_text": "Second", "date_published": 5, "url": ["x"]},
        "junk",
    ]
    (path := app.home / "feed.json").write_text(json.dumps({"title": 7, "items": items}))
    app("feed", "add", path)
    assert [(item["text"], item["author"]) for item in app.items()] == [("First", "Ann"), ("Second", None)]
