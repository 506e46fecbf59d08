"""Adding, importing and exporting feeds."""

import re

import pytest

from support.app import App, shared
from support.news import rss

OPML = """<?xml version="1.0" encoding="{}"?><opml version="2.0"><body>
<outline text="Trade"><outline text="Cafés">
  <outline text="One" xmlUrl="https://one.example/feed?a=1&amp;b=2"/></outline></outline>
<outline text="Two" xmlUrl="feed://two.example/rss"/>
<outline text="Two again" xmlUrl="https://www.two.example/rss/"/>
<outline text="Local" xmlUrl="file:///nonexistent/feed.xml"/>
</body></opml>"""


@pytest.mark.parametrize(
    "page",
    [
        '<link rel="alternate" type="application/rss+xml" title="Comments" href="/c">'
        '<link rel="alternate" type="application/rss+xml" href="rss.xml">',
        '<a href="/blog/rss.xml">Subscribe</a>',
        "No hint at all",
    ],
)
def test_a_site_leads_to_its_feed(app, news, web, page):
    web.serve("/c", rss(news.dull(1)))
    feed = web.serve("/blog/rss.xml", rss(news.dull(2)))
    site = web.serve("/blog/", f"<html>{page}</html>".encode())
    app("feed", "add", site)
    assert "already there" in app("feed", "add", site).out
    assert [each["url"] for each in app.json("feed", "list")] == [feed]


def test_a_page_with_no_feed_is_not_added(app, web):
    page = b'<html><link rel="alternate" type="application/rss+xml" href="%s"></html>' % bytes(
        app.publish([])
    )
    assert "web page" in app("feed", "add", web.serve("/", page), status=1).err
    assert app.json("feed", "list") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_import_accounts_for_every_entry_and_export_keeps_the_folders(app, tmp_path, capsys, encoding):
    (path := tmp_path / "feeds.opml").write_text(OPML.format(encoding), encoding)
    outcomes = [each["outcome"] for each in app.json("feed", "import", path)]
    assert outcomes == ["added", "added", "already there", "failed"]
    app("feed", "export", path)
    (other := App(tmp_path / "other", capsys))("feed", "import", path)
    assert [(each["url"], each["title"], each["folder"]) for each in other.json("feed", "list")] == [
        ("https://one.example/feed?a=1&b=2", "One", "Trade/Cafés"),
        ("http://two.example/rss", "Two", None),
    ]


def test_entries_without_a_feed_are_counted_with_a_reason(app, tmp_path):
    (path := tmp_path / "feeds.opml").write_text(
        '<opml><body><outline text="Folder"><outline text="Site" htmlUrl="https://site.example/"></outline>'
        '<outline text="The "best" one" description="<br/>" xmlUrl="https://one.example/?a&copy=1"/>'
        '<outline text="Blank" xmlUrl=""/></outline><outline type="rss"/></body></opml>'
    )
    *left_out, tally = app("feed", "import", path).out.splitlines()
    assert tally == "1 added, 0 already there, 3 failed."
    for name, line in zip(["Site", "Blank", "Entry 4"], left_out, strict=True):
        assert line.startswith(f"Failed: {name}. It has no feed address")
    assert [(each["url"], each["folder"]) for each in app.json("feed", "list")] == [
        ("https://one.example/?a&copy=1", "Folder")
    ]


def test_every_sample_list_imports(app):
    for path in sorted(shared("samples/opml").iterdir()):
        outcomes = app.json("feed", "import", path)
        assert len(outcomes) == len(re.findall(rb"(?i)\bxmlUrl\s*=", path.read_bytes())), path.name
        assert [each for each in outcomes if each["outcome"] == "failed"] == [], path.name


def test_a_feed_removed_and_added_again_brings_no_flood(feed, app, news):
    story = feed(news.about("coffee"))
    assert app.json("feed", "list")[0].items() >= {"items": 31, "picks": 5}.items()
    app("feed", "remove", "Example News")
    app("feed", "add", app.home / "feed.xml")
    assert (len(app.items()), app.picks()) == (31, [story.title])
