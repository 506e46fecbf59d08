import re

import pytest

from filterd.api import FilterdError
from filterd_plugins.feed.source import parse
from support.app import shared
from support.news import Story, rss

URL = "https://example.org/blog/feed.xml"


@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [
        ("", "", "https://example.org/blog/post"),
        ("", 'xml:base="2024/"', "https://example.org/blog/2024/post"),
        ('xml:base="https://other.example/a/"', 'xml:base="b/"', "https://other.example/a/b/post"),
    ],
)
def test_links_resolve_through_nested_bases(outer, inner, expected):
    atom = (
        f'<feed xmlns="http://www.w3.org/2005/Atom" {outer}><entry {inner}><link href="post"/></entry></feed>'
    )
    assert parse(atom.encode(), URL).entries[0].url == expected


@pytest.mark.parametrize(
    ("encoding", "declared", "header"),
    [("utf-8", True, "text/xml"), ("utf-8", True, "text/xml; charset=gbk"), ("gbk", True, "")]
    + [("gbk", False, "text/xml; charset=gbk"), ("utf-16", True, ""), ("utf-8-sig", False, "text/html")],
)
def test_text_is_not_garbled(encoding, declared, header):
    head = f'<?xml version="1.0" encoding="{encoding}"?>' if declared else ""
    body = f'{head}<rss version="2.0"><channel><item><title>咖啡</title></item></channel></rss>'
    assert parse(body.encode(encoding), URL, header).entries[0].title == "咖啡"


@pytest.mark.parametrize("separator", ["", "\n"])
def test_entities_cannot_blow_a_feed_up(separator):
    nested = [f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)]
    for entities, title in (
        (['<!ENTITY e0 "ha">', *nested], "&e9;"),
        ([f'<!ENTITY e "{"x" * 4000}">'], "&e;" * 900),
    ):
        doctype = separator.join(["<!DOCTYPE rss [", *entities, "]>"])
        with pytest.raises(FilterdError, match="entities"):
            parse(
                f'{doctype}<rss version="2.0"><channel><title>{title}</title></channel></rss>'.encode(), URL
            )


def test_impossible_character_references_lose_nothing_else():
    body = rss([Story("A X B", "text", "1", None)]).replace(b"X", b"&#xD800;&#99999999999;&#0;")
    assert parse(body, URL).entries[0].title == "A \ufffd\ufffd\ufffd B"


def test_a_body_that_names_a_file_is_not_read(tmp_path):
    (path := tmp_path / "private.xml").write_bytes(rss([]))
    with pytest.raises(FilterdError, match="not an RSS"):
        parse(bytes(path), URL)


def test_a_cut_off_feed_gives_its_whole_entries_and_says_so(app, news):
    (path := app.home / "feed.xml").write_bytes(rss(news.dull(3))[:-100])
    app("feed", "add", path)
    assert len(app.items()) == 2
    assert "breaks off" in app("status").out


def test_every_sample_feed_gives_all_its_items_with_clean_text(app):
    paths = sorted(shared("samples/feeds").iterdir())
    app("feed", "add", "--no-check", *paths)
    app("run", "--once")
    assert app.errors() == {}
    items = app.items()
    for path in paths:
        entries = parse(path.read_bytes(), None).entries
        distinct = {(each.id, each.url, each.title, each.text) for each in entries}
        assert len([item for item in items if item["source"] == str(path)]) == len(distinct), path.name
        if not path.read_bytes().lstrip().startswith(b"{"):
            assert len(entries) == len(re.findall(rb"</(?:\w+:)?(?:item|entry)>", path.read_bytes())), (
                path.name
            )
    leftovers = re.compile(r"</(p|a|div)>|&(amp|nbsp|#\d+);|Ã©|â€™")
    assert [item["title"] for item in items if leftovers.search(item["title"])] == []
    # A few articles are about HTML.
    assert sum(bool(leftovers.search(item["text"])) for item in items) < len(items) / 100
