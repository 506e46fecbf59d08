"""Daily limits, rules, teaching and fading."""

import json
import os
import pty
import subprocess
import termios
from dataclasses import replace
from datetime import datetime

import pytest

from filterd.api import Item
from filterd.engine.scoring.rules import first_match, parse_rule
from support.app import COMMAND, eventually

RECORDER = """
import json
from filterd.api import Config, Sink

class Recorder(Sink[Config]):
    def deliver(self, picks):
        with open(__file__ + ".log", "a") as file:
            print(json.dumps(picks[0].item.title), file=file)
"""


@pytest.fixture
def delivered(app):
    """Sets up a sink with these attention settings, at nine in the morning. Gives what it has had."""
    log = app.add_plugin("recorder", RECORDER).with_suffix(".py.log")
    log.touch()
    now = datetime.now().astimezone()
    app.skew = 86400 + (now.replace(hour=9, minute=0) - now).total_seconds()

    def start(**attention):
        app.configure(attention=attention, sinks={"out": {"type": "recorder"}})
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return start


def test_under_a_limit_the_best_go_at_the_set_hour_and_the_rest_wait(feed, app, news, delivered):
    sent = delivered(confident=1.0, release_at="18:00")
    app("interest", "edit", "coffee", "--per-day", 2)
    *_, space = feed(*(news.about("coffee") for _ in range(5)), news.about("space"))
    assert sent() == [space.title]
    best = app.picks("coffee")[:2]
    app.skew += 10 * 3600
    app.cycle()
    feed(news.about("coffee"))
    assert sorted(sent()) == sorted([space.title, *best])
    assert [entry["waiting"] for entry in app.json("inbox", "coffee")].count(True) == 4


def test_confident_picks_go_at_once_within_the_daily_total(feed, app, news, delivered):
    sent = delivered(per_day=3, confident=0.4)
    feed(*(news.about(topic) for topic in ("coffee", "space") * 3))
    assert sorted(sent()) == sorted(app.picks()[:3])


def test_three_weeks_away_end_in_a_capped_catch_up(feed, app, news, delivered):
    sent = delivered(per_day=3, confident=0.4)
    app.skew += 21 * 86400
    feed(*(news.about("coffee") for _ in range(30)), *news.dull(100))
    for _ in range(8):
        app.skew += 86400 / 2
        app.cycle()
    assert 3 <= len(sent()) <= 6
    assert len(app.picks()) > 20


def test_rules_beat_the_model_and_why_names_them(feed, app, news):
    app("interest", "edit", "coffee", "--always", "phrase:Night Train", "--never", "site:spam.example")
    _, unwanted = feed(
        replace(news.about("rail"), title="The night  train"),
        replace(news.about("coffee"), link="https://www.spam.example/1"),
    )
    assert app.picks() == ["The night train"]
    assert "always phrase:Night Train" in app("why", app.json("inbox")[0]["id"]).out
    assert "never site:spam.example" in app("why", app.id_of(unwanted)).out
    app("interest", "edit", "coffee", "--drop-rule", "site:spam.example")
    assert len(app.json("interest", "show", "coffee")["rules"]) == 1


def test_an_interest_of_rules_alone_stays_so_when_judged(feed, app, news):
    app("interest", "add", "club", "--always", "site:club.example")
    first = feed(replace(news.about("rail"), link="https://club.example/1"))
    app("mark", "relevant", app.id_of(first))
    second, _ = feed(replace(news.about("music"), link="https://a.club.example/2"), news.about("rail"))
    assert app.picks("club") == [second.title]


@pytest.mark.parametrize(
    ("rule", "matches"),
    [
        ("sender:Ann@Example.org", True),
        ("sender:example.org", True),
        ("sender:@example.org", True),
        ("sender:nn@example.org", False),
        ("sender:ample.org", False),
        ("list:dev", True),
        ("list:dev@lists.example.org", True),
        ("list:de", False),
        ("author:ann lee", True),
        ("author:an", False),
        ("site:https://www.example.org/page", True),
        ("phrase:c++", True),
        ("phrase:咖啡", True),
        ("phrase:art", False),
        ("phrase:.*", False),
    ],
)
def test_what_a_rule_matches(rule, matches):
    facets = {"sender": ["ann@example.org"], "list": ["dev.lists.example.org"], "site": ["blog.example.org"]}
    item = Item(
        id="", title="Start C++", text="我喝咖啡了", author="Ann Lee <ann@example.org>", facets=facets
    )
    assert bool(first_match([parse_rule("always", rule)], item, set())) == matches


def test_teach_asks_about_the_doubtful(feed, app, news):
    sure, *_ = feed(
        news.about("coffee"), *(news.blend("coffee", "garden", share) for share in range(6, 26, 4))
    )
    asked = app.json("teach", "coffee", "--limit", 4)
    assert len({each["id"] for each in asked}) == 4
    assert sure.title not in [each["title"] for each in asked]
    assert any(each["probability"] < 1 / 3 for each in asked)
    assert min(each["probability"] for each in asked) < 1 / 2 < max(each["probability"] for each in asked)
    assert app.verdicts() == set()


def test_teach_takes_one_key_for_each_answer(feed, app, news):
    feed(*(news.blend("coffee", "garden", share) for share in range(6, 26, 2)))
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        [COMMAND, "--home", app.home, "teach", "coffee"], stdin=terminal, stdout=terminal
    )
    os.close(terminal)
    for key in b"ysnq":
        screen = b""
        while b"[q]uit" not in screen:
            screen += os.read(keyboard, 4096)
        eventually(lambda: not termios.tcgetattr(keyboard)[3] & termios.ICANON)
        os.write(keyboard, bytes([key]))
    assert process.wait(60) == 0
    os.close(keyboard)
    assert [(each["relevant"], each["origin"]) for each in app.json("judgments")] == [
        (True, "teach"),
        (False, "teach"),
    ]


@pytest.mark.parametrize(("half_life", "remembered"), [("never", True), ("10d", False)])
def test_old_judgments_fade(feed, app, news, half_life, remembered):
    app("interest", "edit", "coffee", "--half-life", half_life)
    liked = feed(*(news.about("garden") for _ in range(6)))
    app("mark", "relevant", *map(app.id_of, liked), "--interest", "coffee")
    app.skew = 200 * 86400
    garden = feed(news.about("garden"))
    with app.library() as filterd:
        assert (garden.title in [entry.title for entry in filterd.reading.inbox()]) == remembered


@pytest.mark.parametrize("learner", ["rocchio", "logistic", "keyword"])
def test_an_interest_can_choose_its_learner(feed, app, news, learner):
    app("interest", "edit", "coffee", "coffee arabica", "--learner", learner)
    app("mark", "irrelevant", *range(1, 11), "--interest", "coffee")
    app("done", "--all")
    story, _ = feed(news.about("coffee"), news.about("rail"))
    assert app.picks() == [story.title]
    assert "coffee" in [
        each["word"] for each in app.json("why", app.id_of(story))["interests"][0]["words_for"]
    ]
    assert app.json("status")["warnings"] == []
