"""A file that is given to the wrong command, an example that is done with, and an export from a later filterd."""

import json

import pytest

from support.news import rss

ARTICLE = {"title": "Peat", "canonical": [{"href": "https://moor.example/1"}], "summary": {"content": "Wet."}}
FILES = {
    "google": (json.dumps({"id": "user/1/state/com.google/starred", "items": [ARTICLE]}), "saved import"),
    "bare": (json.dumps({"items": [ARTICLE]}, indent=1), "saved import"),
    "feedbin": (json.dumps([{"id": 1, "title": "Peat", "url": "https://moor.example/1"}]), "saved import"),
    "bookmarks": (
        '<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DT><A HREF="https://moor.example/">Peat</A>',
        "saved import",
    ),
    "bibtex": ("% Mine\n@article{a,\n title = {Peat}}\n@Book{b, title = {Bogs}}\n", "saved import"),
    "ris": ("TY  - JOUR\r\nTI  - Peat\r\nER  - \r\n" * 2, "saved import"),
    "nbib": ("PMID- 1\nTI  - Peat\n\n" * 2, "saved import"),
    "csv": ("title,url,time_added\nPeat,https://moor.example/,1728561600\n", "saved import"),
    "opml": (
        '<?xml version="1.0"?>\n<opml><body><outline xmlUrl="https://moor.example/"/></body></opml>',
        "feed import",
    ),
    "export": (
        '{"type":"filterd","version":1}\n{"type":"interest","name":"a","description":"peat"}\n',
        "import",
    ),
    "feed": (rss([]).decode(), "feed add"),
}
COMMANDS = {"feed add": 1, "feed import": 2, "import": 2, "interest add moor --like": 2}


@pytest.mark.parametrize("name", FILES)
def test_the_wrong_command_names_the_right_one(app, name):
    text, right = FILES[name]
    (path := app.home / "file").write_text(text)
    for command in COMMANDS.keys() - {right}:
        result = app(*command.split(), path, status=COMMANDS[command])
        assert f"`filterd {right} FILE`" in result.out + result.err, command
    assert (app.items(), app.json("feed", "list")) == ([], [])


def test_a_file_that_only_resembles_another_kind_is_taken(app):
    (letter := app.home / "saved.eml").write_text(
        "From ann Mon Jan  5 09:00:00 2026\nSubject: Peat\n\nWet bogs.\n"
    )
    app("interest", "add", "moor", "--like", letter)
    (paper := app.home / "Fens.ris").write_text("TY  - JOUR\nAB  - Fens are wet too.\nER  - \n")
    app("interest", "edit", "moor", "--like", paper)
    entry = {"id": 1, "title": "Bogs", "content_text": "Wet.", "_reader": {"starred": True}}
    (feed := app.home / "feed.json").write_text(json.dumps({"items": [entry]}))
    app("feed", "add", feed)
    assert [item["title"] for item in app.items()] == ["Bogs", "Fens", "Peat"]


def test_an_example_file_is_never_picked_and_goes_with_its_interest(app, news):
    app("feed", "add", app.publish(news.backlog()))
    (path := app.home / "sample.txt").write_text(news.about("coffee").text)
    for name in ("first", "second"):
        app("interest", "add", name, "--like", path)
    app("interest", "add", "coffee", "coffee arabica beans")
    assert app.picks() and "sample" not in app.picks()
    for name, remains in (("first", True), ("second", False)):
        app("interest", "remove", name, "--yes")
        assert ("sample" in [item["title"] for item in app.items()]) == remains
    app.assert_sound()
    app("interest", "add", "again", "--like", path)
    assert app.verdicts() == {("sample", "again", True)}


def test_import_leaves_out_keys_that_it_does_not_know(app):
    later = {"mood": "calm"}
    judgment = {"interest": "moor", "relevant": True, "at": "2025-01-01T00:00:00Z"} | later
    rule = {"verdict": "always", "field": "tag", "value": "peat"} | later
    enclosure = {"url": "https://moor.example/1.mp3"} | later
    records = [
        {"type": "filterd", "version": 1},
        {"type": "feed", "url": "https://moor.example/feed", "options": {"interval": "2h", "shade": 1}},
        {"type": "interest", "name": "moor", "options": {"eagerness": 3, "rules": [rule]} | later},
        {
            "type": "item",
            "source": "s",
            "id": "1",
            "title": "Peat",
            "judgments": [judgment],
            "enclosures": [enclosure],
        },
    ]
    (path := app.home / "export.jsonl").write_text(
        "".join(f"{json.dumps(each | later)}\n" for each in records)
    )
    assert "left them out: mood, shade." in app("import", path).err
    assert app.verdicts() == {("Peat", "moor", True)}
    assert len(app.json("feed", "list")) == 1
