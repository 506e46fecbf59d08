"""A later poll reads only the entries that are new or changed."""

import json
from dataclasses import replace

import pytest

from filterd_plugins.feed import source
from filterd_plugins.feed.parser import parse
from support.news import rss


def as_json(stories):
    items = [{"id": each.guid, "title": each.title, "content_html": each.text} for each in stories]
    return json.dumps({"items": items}).encode()


@pytest.mark.parametrize("write", [rss, as_json])
def test_only_what_is_new_or_changed_is_read(app, news, monkeypatch, write):
    stories = [news.about("rail") for _ in range(5)]
    (path := app.home / "feed").write_bytes(write(stories[:3]))
    app("feed", "add", path)
    real, titles = source.read, []

    def read(*arguments):
        document = real(*arguments)
        titles[:] = [each.title for each in document.entries if each.text]
        return document

    monkeypatch.setattr(source, "read", read)
    stories[1] = replace(stories[1], text=f"{stories[1].text} Updated.")
    for count, expected in ((4, [1, 3]), (5, [4])):
        path.write_bytes(write(stories[:count]))
        app.cycle()
        assert sorted(titles) == sorted(stories[at].title for at in expected)
        assert len(app.items()) == count


def test_a_second_copy_of_an_unchanged_entry_is_not_new(app, news):
    story = news.about("rail")
    app("feed", "add", app.publish([story]))
    app.publish([replace(story, guid="another"), story])
    app.cycle()
    assert len(app.items()) == 1


def test_an_item_of_another_namespace_puts_no_entry_in_anothers_place():
    def feed(*entries):
        return f"<rss version='2.0' xmlns:x='urn:x'><channel>{''.join(entries)}</channel></rss>".encode()

    old, new = "<item><title>Old</title></item>", "<item><title>New</title></item>"
    known = parse(feed(old), None).digests
    assert [each.title for each in parse(feed(new, old), None, known=known).entries] == ["New", ""]
    document = parse(feed("<x:item>3</x:item>", new, old), None, known=known)
    assert [each.title for each in document.entries] == ["New", "Old"]
