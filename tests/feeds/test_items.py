"""What an entry has reaches every place where it is shown."""

import json
import sys

import feedparser
import pytest

from support.app import App
from support.misread import channel, described

EPISODE = (
    "<title>Episode 9</title><category>Peat Bogs</category><itunes:image href='https://moor.example/9.png'/>"
    "<link>https://go.example/?url=https%3A%2F%2Fmoor.example%2F9</link>"
    "<enclosure url='https://moor.example/9.mp3' type='audio/mpeg' length='31000000'/>"
    "<enclosure url='javascript:alert(1)'/><comments>https://forum.example/9</comments>"
)
AUDIO = {"url": "https://moor.example/9.mp3", "type": "audio/mpeg", "size": 31_000_000}


@pytest.fixture
def publish(app):
    """Publishes one entry, which the rule picks."""

    def publish(entry, rule):
        (path := app.home / "feed.xml").write_text(channel("<title>Old</title>"))
        app("feed", "add", path)
        app("interest", "add", "moor", "--always", rule)
        path.write_text(channel(entry, "<title>Old</title>"))
        app("run", "--once")
        return app.items()[0]

    return publish


def test_enclosures_image_and_discussion_reach_json_atom_mail_a_command_and_an_export(
    app, account, publish, capsys
):
    keep = [sys.executable, "-c", "import sys; open('pick.json', 'w').write(sys.stdin.read())"]
    sinks = {
        "folders": {"type": "imap", "account": "mail", "images": True},
        "atom": {"type": "atom", "path": "atom"},
        "keep": {"type": "command", "command": keep},
    }
    app.configure(sources={"mail": account.source()}, sinks=sinks)
    item = publish(EPISODE, "tag:peat bogs")
    app("mark", "relevant", item["id"])
    app("export", app.home / "export.jsonl")
    (other := App(app.home / "other", capsys))("import", app.home / "export.jsonl")
    imported = next(each for each in other.items() if each["title"] == "Episode 9")
    for shown in (item, imported, json.loads((app.home / "pick.json").read_text())):
        assert (shown["enclosures"], shown["image"]) == ([AUDIO], "https://moor.example/9.png")
        assert shown["discussion"] == "https://forum.example/9"
    (entry,) = feedparser.parse((app.home / "atom/moor.atom").read_text()).entries
    assert entry.enclosures == [{"href": AUDIO["url"], "type": "audio/mpeg", "length": "31000000"}]
    assert entry.media_thumbnail == [{"url": item["image"]}]
    ((_, _, _, message),) = account.contents("filterd/moor")
    assert f"Audio, 31 MB: {AUDIO['url']}" in message.get_body("plain").get_content()
    assert all(url in message.get_body("html").get_content() for url in (AUDIO["url"], item["image"]))
    assert AUDIO["url"] in app("show", item["id"]).out
    assert [each.href for each in entry.links if each.rel == "replies"] == [item["discussion"]]
    parts = [message.get_body(kind).get_content() for kind in ("plain", "html")]
    for written in (*parts, entry.content[0].value, app("show", item["id"]).out):
        assert "Discussion at forum.example" in written and item["discussion"] in written


def test_a_site_rule_sees_through_a_redirector(app, publish):
    assert publish(EPISODE, "site:moor.example")["url"] == "https://moor.example/9"
    assert app.picks() == ["Episode 9"]


def test_an_untitled_post_goes_by_its_first_words(app, publish):
    item = publish(described("Curlews are back. " + "They nest in the wet grass. " * 9), "phrase:curlews")
    assert (item["title"], len(item["headline"]) <= 80) == ("", True)
    for command in (
        ["items"],
        ["inbox"],
        ["why", item["id"]],
        ["mark", "relevant", item["id"]],
        ["judgments"],
    ):
        assert "Curlews are back" in app(*command).out, command


def test_short_answers_to_one_question_are_stories_of_their_own(app):
    question = (
        "Which boots keep dry on a wet moor all day, for someone who walks twenty miles and has wide feet?"
    )
    subject = "Boots for long wet days on the high moor, for wide feet and little money"
    posts = [
        ("ann", "", question),
        ("bo", "Re: ", f"Leather.\n\n> {question}"),
        ("cy", "Re: ", f"> {question}\n\nLeather."),
    ]
    (app.home / "m.mbox").write_text(
        "".join(
            f"From x\nFrom: {who}@x.example\nList-Id: <l.example>\nSubject: {prefix}{subject}\n\n{body}\n\n"
            for who, prefix, body in [*posts, ("di", "Fwd: ", question)]
        )
    )
    app.configure(sources={"m": {"type": "mbox", "path": "m.mbox"}})
    app.cycle()
    story = {item["author"][:2]: item["story"] for item in app.items()}
    assert len({story["an"], story["bo"], story["cy"]}) == 3
    assert story["di"] == story["an"]
