"""Mutes, `--must` and `--everything`."""

from dataclasses import replace

import pytest

from filterd.model import DAY
from support.app import App


def named(story, word):
    return replace(story, title=f"{story.title} {word}")


def titles(*stories):
    return sorted(each.title for each in stories)


@pytest.mark.parametrize("ending", ["by ID", "by query", "in time"])
def test_a_mute_hides_from_every_interest_until_it_ends(feed, app, news, ending):
    app("interest", "edit", "space", "--always", "query:brazil rocket")
    waiting, other = feed(named(news.about("coffee"), "Brazil"), news.about("coffee"))
    assert app.json("mute", "add", "brazil", "-wheat", "--for", "3d")["hidden"] == 1
    late, ruled, _ = feed(*(named(news.about(topic), "Brazil") for topic in ("coffee", "space", "rail")))
    assert app.picks() == [other.title]
    [mute] = app.json("mute", "list")
    assert (mute["query"], mute["hidden"]) == ("brazil -wheat", 4)
    why = app.json("why", app.id_of(ruled))
    assert (why["mutes"], why["interests"][0]["rule"]) == (["brazil -wheat"], "mute brazil -wheat")
    assert "muted" in app("why", app.id_of(waiting), "-i", "coffee").out
    if ending == "in time":
        app.skew = 3 * DAY + 60
    else:
        app("mute", "remove", mute["id"] if ending == "by ID" else "Brazil  -wheat")
    new = feed(named(news.about("coffee"), "Brazil"))
    assert sorted(app.picks()) == titles(waiting, other, late, ruled, new)
    assert app.json("mute", "list") == []
    with app.library() as filterd:
        assert filterd.store.mutes.all() == []


def test_what_two_mutes_hid_comes_back_with_the_second_and_goes_to_no_sink(feed, app, news, tmp_path):
    app.configure(sinks={"out": {"type": "atom", "path": str(tmp_path / "out.xml")}})
    for query in "brazil", "peru", "PERU":
        app("mute", "add", query)
    hidden = feed(named(news.about("coffee"), "Brazil Peru"))
    app("mute", "remove", "peru")
    assert app.picks() == []
    app("mute", "remove", "brazil")
    new = feed(news.about("coffee"))
    assert sorted(app.picks()) == titles(hidden, new)
    with app.library() as filterd:
        assert [bool(filterd.store.deliveries.of_item(app.id_of(each))) for each in (hidden, new)] == [
            False,
            True,
        ]
    assert "no mute" in app("mute", "remove", "peru", status=2).err


def test_an_ending_that_was_cut_short_is_finished(feed, app, news):
    number = app.json("mute", "add", "coffee")["id"]
    hidden = feed(news.about("coffee"))
    with app.library() as filterd:
        filterd.store.mutes.end(number)
    assert app.picks() == [hidden.title]


def test_a_wrong_mute_is_refused(app):
    assert app("mute", "add", "(tea", status=2).err.endswith("  (tea\n  ^\n")
    assert "--for" in app("mute", "add", "tea", "--for", "14", status=2).err
    assert "no word" in app("mute", "add", " ", status=2).err
    assert app.json("mute", "list") == []


def test_nothing_outside_must_is_picked(feed, app, news):
    old = feed(named(news.about("garden"), "Kew old"))
    # These outnumber the shortlist of the backlog, score as well, and are newer.
    feed(*(news.about("garden") for _ in range(110)))
    app("interest", "add", "kew", "compost seedlings", "--must", "title:kew", "--learner", "keyword")
    assert app.picks("kew") == [old.title]
    new, outside = feed(named(news.about("garden"), "Kew"), news.about("garden"))
    assert sorted(app.picks("kew")) == titles(old, new)
    assert "as it must" in app("why", app.id_of(outside), "-i", "kew").out
    app("interest", "edit", "kew", "--must", "title:(kew -old)")
    assert app.picks("kew") == [new.title]
    app("interest", "edit", "kew", "--must", "")
    assert app.json("interest", "show", "kew")["must"] is None


def test_nothing_outside_must_is_asked_about_or_a_near_miss(feed, mixtures, app, news):
    def blends():
        return [news.blend("coffee", "garden", share) for share in range(2, 26)]

    mixtures(blends)
    assert app.picks("coffee", "--near-misses")
    assert app.json("teach", "coffee", "--limit", 1)
    app("interest", "edit", "coffee", "--must", "title:kew")
    inside, *_ = feed(named(news.blend("coffee", "rail", 14), "Kew"), *blends())
    assert {*app.picks("coffee"), *app.picks("coffee", "--near-misses")} <= {inside.title}
    assert {each["title"] for each in app.json("teach", "coffee")} <= {inside.title}


def test_the_commands_agree_on_what_a_query_matches(feed, app, news):
    query = "“Cafés” OR c++ OR 咖啡 -tea"
    app("interest", "add", "ruled", "--always", f"query:{query}")
    app("interest", "add", "rest", "--always", "source:feeds", "--never", f"query:{query}")
    app("done", "--all")
    words = "CAFE", "C++20", "我喝咖啡了", "café teas", "c", "cafeteria"
    stories = feed(*(named(news.about("rail"), word) for word in words))
    app("save", *map(app.id_of, stories))
    for command in "items", "saved":
        assert sorted(each["title"] for each in app.json(command, *query.split())) == titles(*stories[:3])
    assert (sorted(app.picks("ruled")), sorted(app.picks("rest"))) == (
        titles(*stories[:3]),
        titles(*stories[3:]),
    )
    assert app.json("mute", "add", query)["hidden"] == 3


def test_queries_go_through_an_export_and_a_broken_one_is_refused(app, tmp_path, capsys):
    app("mute", "add", "tea OR milk", "--for", "14d")
    app("interest", "add", "all", "--everything", "--must", "rust OR go", "--never", "query:a OR b")
    app("export", path := tmp_path / "export.jsonl")
    other, text = App(tmp_path / "other", capsys), path.read_text()
    for query in "tea OR milk", "rust OR go", "a OR b":
        path.write_text(text.replace(query, f"({query}"))
        assert "never closed" in other("import", path, status=2).err
    path.write_text(text)
    other("import", path)
    assert other.json("interest", "list") == app.json("interest", "list")
    [mute] = other.json("mute", "list")
    assert (mute["query"], mute["added"]) == ("tea OR milk", app.json("mute", "list")[0]["added"])
    assert mute["until"]
