"""What a description makes of an interest, through the commands."""

from dataclasses import replace

import pytest

from support.news import rss


@pytest.fixture
def stories(app, news):
    stories = [*news.dull(60), *(news.about(topic) for topic in ("coffee", "space") * 4)]
    app("feed", "add", app.publish(stories))
    app.cycle()
    return stories


def picked(app, stories, *fresh):
    """Whether each of some new stories is picked."""
    stories += fresh
    app.publish(stories)
    app.cycle()
    titles = {pick["title"] for pick in app.json("inbox")}
    return [story.title in titles for story in fresh]


def test_each_alternative_is_picked_and_the_filler_is_not(app, news, stories):
    app("interest", "add", "mix", "I am interested in the latest news about coffee, rockets or violins")
    filler = replace(news.about("rail"), title="Latest news: I am interested")
    fresh = news.about("coffee"), news.about("space"), news.about("music"), filler
    assert picked(app, stories, *fresh) == [True, True, True, False]


def test_what_is_excluded_is_not_picked_and_why_says_so(app, news, stories):
    app("interest", "add", "coffee", "coffee, but not decaf")
    plain, other = news.about("coffee"), news.about("coffee")
    decaf = replace(other, text=f"{other.text} Decaf too.")
    assert picked(app, stories, plain, decaf) == [True, False]
    assert "excludes “decaf”" in app("why", app.id_of(decaf)).out


@pytest.mark.parametrize("description", ["papers by Ada Okoye", "Ada Okoye"])
def test_an_authors_items_are_found_whatever_they_are_about(app, news, description):
    def publish(stories, by_her):
        feed = rss(stories).decode()
        for story in stories:
            names = "Bo Chen, Ada Okoye" if story in by_her else "Ada Chen, Bo Okoye"
            feed = feed.replace(f"{story.title}</title>", f"{story.title}</title><author>{names}</author>")
        (app.home / "papers.xml").write_text(feed)

    old, new = news.dull(60), news.dull(10)
    publish(old, old[:3])
    app("feed", "add", app.home / "papers.xml")
    app.cycle()
    app("interest", "add", "ada", description)
    publish(old + new, old[:3] + new[3:5])
    app.cycle()
    assert {pick["title"] for pick in app.json("inbox")} == {each.title for each in old[:3] + new[3:5]}


def test_the_reading_is_shown_with_counts_so_that_a_misspelling_stands_out(app, stories):
    added = app("interest", "add", "mix", "coffee or rokets, but not orbit")
    assert "rokets" in added.err and "but not" in added.out
    reading = app.json("interest", "show", "mix")["reading"]
    assert [(each["kind"], each["text"], each["matches"]) for each in reading] == [
        ("wanted", "coffee", 4),
        ("wanted", "rokets", 0),
        ("excluded", "orbit", 4),
    ]
    assert [each["reading"] for each in app.json("interest", "list")] == [reading]
    assert "rockets  4" in app("interest", "edit", "mix", "rockets").out


def test_ten_noes_do_not_silence_an_interest(app, news, stories):
    near = [news.blend("coffee", "garden", 8) for _ in range(10)]
    app("interest", "add", "coffee", "coffee")
    picked(app, stories, *near)
    app("mark", "irrelevant", *map(app.id_of, near), "--interest", "coffee")
    assert all(picked(app, stories, *(news.about("coffee") for _ in range(5))))


@pytest.mark.parametrize("arguments", [["--everything"], ["anything but rockets"]])
def test_everything_is_picked_until_rejections_show_what_to_leave_out(app, news, stories, arguments):
    app("interest", "add", "all", *arguments)
    football = [news.about("football") for _ in range(5)]
    assert all(picked(app, stories, *football, news.about("rail")))
    assert picked(app, stories, news.about("space")) == [arguments == ["--everything"]]
    app("mark", "irrelevant", *map(app.id_of, football))
    fresh = [news.about(topic) for topic in ("football", "football", "rail", "coffee", "garden")]
    assert picked(app, stories, *fresh) == [False, False, True, True, True]


def test_a_description_that_only_excludes_is_refused_unless_the_rest_is_wanted(app, news, stories):
    assert "only what to leave out" in app("interest", "add", "all", "no rockets", status=2).err
    app("interest", "add", "all", "no rockets", "--everything")
    assert picked(app, stories, news.about("space"), news.about("rail")) == [False, True]
    app("interest", "add", "tools", '"no code" tools')


def test_an_interest_learns_among_what_must_match_unless_that_is_too_little(app, news, stories):
    picked(app, stories, *news.dull(200))
    app("interest", "add", "few", "coffee", "--must", "arabica")
    app("interest", "add", "many", "coffee", "--must", "-violin -vaccine")
    with app.library() as filterd:
        few, many = (
            filterd.scoring.profiles.current(filterd.interests.get(name)) for name in ("few", "many")
        )
    assert len(few.unjudged) == len(stories) and len(many.unjudged) < len(stories) * 2 / 3
    assert len(app.json("inbox", "few")) == 4


@pytest.mark.parametrize(("others", "on_it"), [(0, 10), (0, 150), (40, 45), (40, 100)])
def test_a_subject_that_fills_the_stream_is_still_picked(app, news, others, on_it):
    stories = [*news.dull(others), *(news.about("coffee") for _ in range(on_it))]
    app("feed", "add", app.publish(stories))
    app("interest", "add", "coffee", "coffee")
    fresh = [*(news.about("coffee") for _ in range(5)), *news.dull(5)]
    assert picked(app, stories, *fresh) == [True] * 5 + [False] * 5


def test_excluded_items_show_the_subject_but_their_word_is_no_reason(app, news, stories):
    def about(kind, text):
        return replace(news.about("rail"), title=f"{kind} news", text=f"{text} {kind} port tonnes tender")

    picked(app, stories, *(about("wheat", f"grain exports of lot {number}:") for number in range(8)))
    app("interest", "add", "grain", "grain exports, but not wheat")
    (reasons,) = [line for line in app("interest", "show", "grain").out.splitlines() if "For:" in line]
    assert "tonnes" in reasons and "wheat" not in reasons
    assert picked(app, stories, about("barley", "exports of grain:"), about("wheat", "grain exports:")) == [
        True,
        False,
    ]
