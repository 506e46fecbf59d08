"""Whatever is changed on the page can be taken back, and no change loses another."""

import html
import json
import re

import pytest

from support.page import field, text_of


def test_undoing_an_answer_brings_the_question_back(visitor, app, feed, news):
    feed(*(news.blend("coffee", "rail", 2 + number) for number in range(16)))
    client = visitor()
    client.send("/items/1", verdict="save")
    for answer in ("no", "skip"):
        asked = field(client.get("/interests/1/questions"), "item")
        after = client.send("/interests/1/questions", item=asked, answer=answer).location
        assert field(client.get(after), "item") != asked
        again = client.get(client.send("/undo").location)
        assert field(again, "item") == asked and "Question 1 of" in again.text
    assert app.verdicts() == set() and len(app.json("saved")) == 1


@pytest.mark.parametrize(
    "choice", [{"merge": "yes", "into": "coffee"}, {"name": "new", "description": "tulips"}]
)
def test_a_suggestion_is_taken_back(visitor, app, feed, news, choice):
    saved = feed(*(news.about(topic) for topic in ("garden", "music") * 15))
    with app.library() as filterd:
        filterd.judging.save([each.id for each in filterd.reading.items(limit=len(saved))])
    client, before = visitor(), (app.json("interest", "list"), app.json("saved"))
    page = client.get(client.send("/interests/suggestions").location)
    client.send("/interests/suggestions/0", suggested=field(page, "suggested"), **choice)
    assert len(app.verdicts()) > 9
    assert "Now in" not in client.get(client.send("/undo").location).text
    assert (app.json("interest", "list"), app.json("saved")) == before and not app.verdicts()
    client.send("/redo")
    assert len(app.verdicts()) > 9


@pytest.mark.parametrize(
    ("first", "second"),
    [("save", {"take_back": "save"}), ("relevant", {"take_back": "save"}), ("done", {"take_back": "done"}),
     ("relevant", {"take_back": "relevant"}), ("relevant", {"verdict": "irrelevant"}), ("done", {"verdict": "done"})],
)  # fmt: skip
def test_undo_gives_back_the_old_dates(visitor, app, feed, first, second):
    client = visitor()

    def flags():
        with app.library() as filterd:
            return filterd.judging.flags([1, 2])

    untouched = flags()
    for number in (1, 2):
        client.send(f"/items/{number}", verdict=first, interest="coffee")
    before, app.skew = flags(), 600
    client.send("/items/1", interest="coffee", **second)
    client.send("/undo")
    assert flags() == before != untouched
    client.send("/undo")
    client.send("/undo")
    assert flags() == untouched


def test_a_form_keeps_what_was_changed_while_it_was_open(visitor, app, feed):
    app("interest", "edit", "coffee", "--never", "phrase:old", "--never", "phrase:older")
    client = visitor()
    shown = field(client.get("/interests/1/edit"), "shown")
    typed = json.loads(shown) | {"description": "espresso", "never": "phrase:older\r\nphrase:mine"}
    app(
        "interest",
        "edit",
        "coffee",
        "--never",
        "phrase:theirs",
        "--drop-rule",
        "phrase:older",
        "--per-day",
        "3",
    )
    theirs = app.json("interest", "show", "coffee")
    assert client.send("/interests/1/edit", **typed, shown=shown).status_code == 303
    saved = json.loads(field(client.get("/interests/1/edit"), "shown"))
    assert (saved["description"], saved["per_day"]) == ("espresso", "3")
    assert saved["never"] == ["phrase:mine", "phrase:theirs"]
    client.send("/undo")
    undone = app.json("interest", "show", "coffee")
    assert undone["description"] == theirs["description"]
    assert sorted(map(str, undone["rules"])) == sorted(map(str, theirs["rules"]))


def edit_coffee(client, **changes):
    shown = field(client.get("/interests/1/edit"), "shown")
    assert client.send("/interests/1/edit", **json.loads(shown) | changes, shown=shown).status_code == 303


@pytest.fixture
def many_picks(app, news):
    """The backlog has more matches than the first picks take, and more picks have arrived since."""
    stories = [*news.backlog(), *(news.about("coffee") for _ in range(25)), *news.dull(100)]
    app("feed", "add", app.publish(stories))
    app("interest", "add", "coffee", "coffee arabica beans")
    app("done", *(each["id"] for each in app.json("inbox")[:4]))
    app.publish([*stories, *(news.blend("coffee", "rail", 1 + each) for each in range(24)), *news.dull(50)])
    app.cycle()


@pytest.mark.parametrize(
    "changes",
    [{"description": "rocket orbit"}, {"eagerness": "eager"}, {"never": "phrase:arabica"}, {"must": "beans"}],
    ids=lambda changes: next(iter(changes)),
)
def test_undoing_an_edit_brings_the_same_picks_back(visitor, app, many_picks, changes):
    def lists():
        return [sorted(each["id"] for each in app.json("inbox", *flag)) for flag in ([], ["--near-misses"])]

    client, before = visitor(), lists()
    edit_coffee(client, **changes)
    client.send("/undo")
    assert lists() == before
    client.send("/redo")
    client.send("/undo")
    assert lists() == before
    app.assert_sound()


def test_undoing_an_edit_keeps_what_was_done_meanwhile(visitor, app, many_picks):
    client, (done, *others) = visitor(), [each["id"] for each in app.json("inbox")]
    edit_coffee(client, description="rocket orbit")
    app("done", done)
    app("mute", "add", "arabica")
    client.send("/undo")
    muted = {each["id"] for each in app.json("items", "arabica", "--limit", 500)}
    assert {each["id"] for each in app.json("inbox")} == set(others) - muted != set(others)


def test_a_field_that_both_changed_is_asked_about(visitor, app, feed):
    client = visitor()
    shown = field(client.get("/interests/1/edit"), "shown")
    app("interest", "edit", "coffee", "robusta")
    typed = json.loads(shown) | {"description": "espresso"}
    asked = client.send("/interests/1/edit", **typed, shown=shown)
    assert asked.status_code == 400 and "changed elsewhere to “robusta”" in text_of(asked)
    assert app.json("interest", "show", "coffee")["description"] == "robusta"
    client.send("/interests/1/edit", **typed, shown=field(asked, "shown"))
    assert app.json("interest", "show", "coffee")["description"] == "espresso"


def test_managing_is_taken_back_step_by_step(visitor, app, feed, news):
    feed(news.about("coffee"), news.about("space"))
    app("mute", "add", "tulips")
    client = visitor()

    def state():
        feeds = [(each["url"], each["title"], each["folder"]) for each in app.json("feed", "list")]
        mutes = [(each["query"], each["until"] is None) for each in app.json("mute", "list")]
        return app.json("interest", "list"), feeds, sorted(mutes), sorted(app.picks())

    earlier = []
    for path, form in (
        ("/mutes", {"query": "rocket", "span": "for two weeks"}),
        ("/mutes", {"query": "Tulips", "span": "for a day"}),
        ("/mutes/end", {"query": "tulips"}),
        ("/interests/1/pause", {"paused": "yes"}),
        ("/interests/new", {"name": "trams", "description": "locomotive"}),
        (
            "/sources/1",
            json.loads(field(client.get("/sources/1"), "shown")) | {"title": "Mine", "folder": "A"},
        ),
        ("/sources/remove", {"feed": 1}),
    ):
        earlier.append(state())
        assert client.send(path, **form).status_code == 303 and state() != earlier[-1], path
    while earlier:
        assert client.send("/undo").status_code == 303
        assert state() == earlier.pop()


def test_an_interest_that_was_taught_elsewhere_outlasts_an_undo(visitor, app, feed):
    client = visitor()
    client.send("/interests/new", name="trams", description="locomotive")
    app("mark", "relevant", 1, "--interest", "trams")
    assert "has been taught since" in text_of(client.send("/undo")) and len(app.verdicts()) == 1


def test_a_step_that_is_sent_twice_takes_one_undo(visitor, app, feed, news):
    story, client = feed(news.about("coffee")), visitor()
    never = remedies(client.get(f"/items/{app.id_of(story)}?interest=coffee"))["Never this site"]
    for _ in range(2):
        client.send("/remedy", **never)
    assert story.title not in app.picks()
    client.send("/undo")
    assert story.title in app.picks()


def remedies(page):
    """By label: the form that its button sends."""
    found = {}
    for form in re.findall(
        r'<form class="step" method="post" action="/remedy">(.*?)</form>', page.text, re.DOTALL
    ):
        subject = html.unescape(re.search(r'(?:name="subject"|<option) value="([^"]*)"', form)[1])
        for remedy, label in re.findall(r'name="remedy" value="(\w+)"[^>]*>([^<]+)', form):
            found.setdefault(label, {"remedy": remedy, "subject": subject, "interest": "coffee", "back": "/"})
    return found


def test_each_reason_has_a_remedy_that_works_and_is_taken_back(visitor, app, feed, news):
    liked = feed(news.about("coffee"))
    app("mark", "relevant", app.id_of(liked))
    story, dull = news.about("coffee"), news.about("garden")
    path = app.publish([], "other.xml")
    app("feed", "add", path)
    byline = b'<author>ann@example.org (Ann "OR" Lee*)</author></item>'
    path.write_bytes(app.publish([story, dull], "other.xml").read_bytes().replace(b"</item>", byline))
    app.cycle()
    client, number = visitor(), app.id_of(story)
    address = f"/items/{number}?interest=coffee"
    page = client.get(address)
    reasons = app.json("why", number, "--interest", "coffee")["interests"][0]["reasons"]
    assert all(each in text_of(page) for each in reasons)
    said = app("why", number).out
    for words in (
        "It matches “coffee arabica beans”",
        "What spoke most",
        f"like “{liked.title}”, which you judged",
    ):
        assert words in text_of(page) and words in said
    offered = remedies(page)
    for label, mend in (("Not this word", "Drop this rule"), ("Never this site", "Drop this rule"),
                        ("Mute for two weeks", "End the mute")):  # fmt: skip
        client.send("/remedy", **offered[label])
        assert story.title not in app.picks(), label
        ruled = client.get(address)
        assert not re.search('query:|“"|“mute ', text_of(ruled)), label
        client.send("/remedy", **remedies(ruled)[mend])
        assert story.title in app.picks(), label
        client.send("/undo")
        assert story.title not in app.picks(), label
        client.send("/undo")
        assert story.title in app.picks(), label
    client.send("/remedy", **offered["Always this author"])
    assert dull.title in app.picks()
    client.send("/remedy", **offered["Take that back"])
    assert not app.verdicts()
