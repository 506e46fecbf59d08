"""Clippings as the user meets them."""

import json
from dataclasses import replace

import pytest

from filterd.engine.ingest.ingest import Ingest
from filterd.engine.ingest.writing import Writer
from filterd.text.passages import passage
from support import roundups as written
from support.app import App
from support.roundups import NEWS, Story


def retold(story):
    return Story(story.title, story.text, story.link)


def issue(story, others=NEWS[:5], layout=written.cards):
    return layout([*others[:2], retold(story), *others[2:]])


@pytest.fixture
def letters(app, feed):
    """A source that knows nothing of roundups, whose backlog has been read. Call it to send an issue and poll."""
    path = app.home / "letters.jsonl"
    path.touch()
    source = {"type": "command", "command": ["cat", str(path)]}

    def send(title, body, *, poll=True):
        line = {"id": title, "title": title, "private": True, "author": "The Editor"}
        with path.open("a") as file:
            print(json.dumps(line | body), file=file)
        if poll:
            app("run", "--once")

    def configure(sinks=None, **options):
        app.configure(sources={"letters": source | options}, sinks=sinks or {})

    send.configure = configure
    configure()
    send("Old issue", written.headings(NEWS[10:]))
    return send


def titled(app, title):
    return next(item for item in app.items() if item["title"] == title)


def test_a_story_is_scored_explained_and_judged_alone_and_its_roundup_is_not_counted(app, letters, news):
    before, story = len(app.items()), news.about("coffee")
    with app.library() as filterd:
        counted = filterd.store.meta("count")
    letters("Issue 1", issue(story))
    assert len(app.items()) == before + 7
    assert app.picks() == [story.title]
    roundup, clipping = titled(app, "Issue 1"), titled(app, story.title)
    origin = {"id": roundup["id"], "title": "Issue 1"}
    assert (clipping["url"], clipping["text"], clipping["roundup"]) == (story.link, story.text, origin)
    assert app.json("why", clipping["id"])["roundup"] == origin
    assert f"From “Issue 1”, item {roundup['id']}" in app("why", clipping["id"]).out
    assert f"Clipping {clipping['id']}: {story.title}" in app("show", roundup["id"]).out
    assert len(app.json("show", roundup["id"])["clippings"]) == 6
    assert "it is a roundup" in app("why", roundup["id"]).out
    app("mark", "relevant", clipping["id"])
    assert app.verdicts() == {(story.title, "coffee", True)}
    with app.library() as filterd:
        assert filterd.store.meta("count") == counted + 6
    app("interest", "add", "rivers", "beavers lodges river valley")
    assert app.picks("rivers") == [NEWS[2].title]
    app.assert_sound()


def test_what_no_story_holds_is_scored_as_the_roundup_itself(app, letters, news):
    story, aside = news.about("coffee"), news.about("coffee")
    letters(f"Coffee: {story.title}", issue(story, layout=written.headings_under_labels))
    assert app.picks() == [story.title]
    for number, (opening, others) in enumerate([(aside.text, NEWS[:8]), (NEWS[15].text, NEWS[4:12])], 2):
        letters(f"Issue {number}", {"html": written.cards(others)["html"].replace(written.GREETING, opening)})
    assert sorted(app.picks()) == sorted([story.title, "Issue 2"])
    app("interest", "add", "phones", "handsets", "--learner", "keyword")
    assert {"Issue 2", "Issue 3"} & set(app.picks("phones")) == {"Issue 3"}
    app.assert_sound()


def test_the_backlog_and_a_source_with_splitting_off_stay_whole(app, letters, news):
    letters.configure(split_roundups=False)
    letters("Issue 1", issue(news.about("coffee")))
    assert [item["title"] for item in app.items() if item["source"] == "letters"] == ["Issue 1", "Old issue"]


def test_a_feed_has_an_option_to_keep_its_roundups_whole(app, feed, news):
    entries = [
        replace(news.about("coffee"), text=written.headings(part)["html"]) for part in (NEWS[:4], NEWS[4:8])
    ]
    feed(entries[0])
    app("feed", "edit", app.home / "feed.xml", "--no-split-roundups")
    feed(entries[1])
    assert [item["title"] for item in reversed(app.items()) if item["roundup"]] == [
        each.title for each in NEWS[:4]
    ]


@pytest.mark.parametrize("feed_first", [True, False])
@pytest.mark.parametrize("shared", ["link", "title"])
def test_a_story_told_in_other_words_folds_with_the_feeds(app, letters, feed, news, feed_first, shared):
    story = replace(news.about("coffee"), title="Arabica beans cost more after the frost")
    other = news.about("coffee")
    retelling = {
        "link": replace(other, link=f"{story.link}?utm_source=letter"),
        "title": replace(other, title=f"{story.title} (3 minute read)", link="https://click.example/a81f"),
    }[shared]
    steps = [lambda: feed(story), lambda: letters("Issue 1", issue(retelling))]
    for step in steps if feed_first else reversed(steps):
        step()
    assert app.picks() == [story.title if feed_first else retelling.title]
    assert titled(app, story.title)["story"] == titled(app, retelling.title)["story"]


def test_a_story_that_the_next_issue_repeats_is_picked_once_but_a_standing_heading_is_no_repeat(
    app, letters, news
):
    story = replace(news.about("coffee"), title="This week at the roastery")
    letters("Issue 1", issue(story))
    letters("Issue 2", issue(story, NEWS[5:10]))
    assert len(app.picks()) == 1
    letters("Issue 3", issue(replace(story, text=news.about("coffee").text)))
    assert len(app.picks()) == 2


def test_a_rule_on_the_author_takes_the_roundup_whole_and_one_on_a_phrase_takes_the_story(app, letters, news):
    app("interest", "add", "letter", "--always", "author:editor")
    app("interest", "add", "beavers", "--always", "phrase:beavers")
    app("interest", "edit", "coffee", "--never", "author:editor")
    app("done", "--all")
    letters("Issue 1", issue(news.about("coffee")))
    assert {(each["interest"], each["title"]) for each in app.json("inbox")} == {
        ("letter", "Issue 1"),
        ("beavers", NEWS[2].title),
    }
    app("interest", "edit", "letter", "--always", "phrase:glaciers")
    assert set(app.picks("letter")).isdisjoint(story.title for story in NEWS[:5])


def test_a_failure_before_the_roundup_is_stored_loses_and_doubles_no_story(app, letters, news, monkeypatch):
    story, save = news.about("coffee"), Writer._save

    def save_only_clippings(self, batches):
        if batches[0].arrivals[0].clippings:
            raise OSError("the power went")
        save(self, batches)

    with monkeypatch.context() as patch:
        patch.setattr(Ingest, "_next_step", lambda self, arrivals: arrivals[:1])
        patch.setattr(Writer, "_save", save_only_clippings)
        letters("Issue 1", issue(story), poll=False)
        assert "the power went" in app("run", "--once").err
    assert titled(app, story.title)["roundup"] == {"id": None, "title": "Issue 1"}
    app("run", "--once")
    assert len(app.json("show", titled(app, "Issue 1")["id"])["clippings"]) == 6
    assert app.picks() == [story.title]
    app.assert_sound()


def test_a_saved_clipping_outlives_its_roundup_moves_house_and_is_forgotten_with_its_source(
    app, letters, news, tmp_path, capsys
):
    story = news.about("coffee")
    letters("Issue 1", issue(story))
    app("mark", "relevant", app.id_of(story))
    with app.library() as filterd:
        assert filterd.store.pruning.delete([titled(app, "Issue 1")["id"]]) == 1
    assert titled(app, story.title)["roundup"] == {"id": None, "title": "Issue 1"}
    app.assert_sound()
    exported = app("export").out
    assert NEWS[0].title not in exported
    (tmp_path / "export.jsonl").write_text(exported)
    other = App(tmp_path / "other", capsys)
    other("import", tmp_path / "export.jsonl")
    assert titled(other, story.title)["roundup"] == {"id": None, "title": "Issue 1"}
    app("forget", "letters", "--yes")
    assert not [item for item in app.items() if item["source"] == "letters"]
    assert b"Issue 1" not in b"".join(path.read_bytes() for path in app.home.rglob("*.db*"))
    app.assert_sound()


def test_a_story_from_mail_is_not_published(app, letters, feed, news):
    letters.configure(sinks={"atom": {"type": "atom", "path": "out"}})
    private, public = news.about("coffee"), news.about("coffee")
    letters("Issue 1", issue(private))
    feed(public)
    published = (app.home / "out" / "coffee.atom").read_text()
    assert len(app.picks()) == 2
    assert public.title in published and private.title not in published


def test_a_mail_sink_writes_a_message_for_the_story_and_leaves_the_original(app, mailbox, news):
    account, story = mailbox("move"), news.about("coffee")
    account.receive(written.message("Issue 1", **issue(story)).as_bytes())
    app("run", "--once")
    app("file", "--since", "5y", "--yes")
    assert "Issue 1" in account.subjects()
    [copy] = [each for _, subject, _, each in account.contents("filterd/coffee") if subject == story.title]
    assert copy["from"].startswith("The Weekly Letter")
    assert story.link in copy.get_body("plain").get_content()
    assert "From “Issue 1”" in copy.get_body("plain").get_content()
    account.flag(story, folder="filterd/coffee")
    app("run", "--once")
    assert app.verdicts() == {(story.title, "coffee", True)}


def test_previews_of_a_long_item_show_the_passage_that_matched(app, feed, news):
    story = news.about("coffee")
    feed(replace(story, title="Notes", text=f"{NEWS[0].text} {NEWS[1].text} {NEWS[2].text} {story.text}"))
    [pick] = app.json("inbox")
    with app.library() as filterd:
        shown = filterd.reading.openings([pick["id"]])[pick["id"]]
        [delivered] = [
            each
            for each in filterd.reading.public_picks(filterd.interests.get("coffee"), 50)
            if each.number == pick["id"]
        ]
    assert shown.startswith("… ") and "coffee" in shown and "estuary" not in shown
    assert delivered.passage == shown


def test_a_passage_starts_with_its_sentence_and_the_opening_stays_unless_it_is_beaten():
    text = " ".join(story.text for story in NEWS)
    assert passage(text, "yeast, loaf").startswith(f"… {NEWS[5].text}")
    assert passage(text, "toll, yeast") == passage(text, "") == passage(text, "(its meaning)")
    assert passage("many words " * 40, "") == "many words " * 26 + "many words…"
    assert passage("あ" * 500 + "。桜が咲いた。", "桜") == "… 桜が咲いた。"
