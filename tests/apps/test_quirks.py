"""What single apps do. Each test follows that app's source; none of them runs the app."""

import json
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import quote

import pytest

from filterd.formats.opml import read_opml
from support.news import rss

STATE = "user/-/state/com.google/"


def number(item):
    return int(item["id"][-16:], 16)


def test_newsflash_finds_one_body_and_the_address_of_an_enclosure(app, connect):
    audio = {"url": "https://pod.example/1.mp3", "mime_type": "audio/mpeg"}
    episode = {"title": "One", "url": "https://pod.example/1", "starred": True, "enclosures": [audio, 3]}
    (file := app.home / "entries.json").write_text(json.dumps({"entries": [episode]}))
    app("saved", "import", file)
    phone = connect()
    [item] = phone.contents(*phone.starred())
    assert item.keys() & {"summary", "content"} == {"summary"}
    assert {"origin", "id", "categories", "alternate", "timestampUsec", "crawlTimeMsec"} <= item.keys()
    assert item["enclosure"] == [{"href": audio["url"], "url": audio["url"], "type": "audio/mpeg"}]
    assert f'href="{audio["url"]}"' in item["summary"]["content"]


def test_fluent_reader_stops_at_its_newest_item_and_misses_no_late_pick(app, feed, news, connect):
    feed(news.about("coffee"))
    phone, have, since, newest = connect(), set(), 0, None

    def sync():
        nonlocal since, newest
        items = phone.get("stream/contents", n=1000, ot=since)["items"]
        ids = [item["id"] for item in items]
        have.update(map(number, items[: ids.index(newest)] if newest in ids else items))
        since, newest = int(items[0]["crawlTimeMsec"]) // 1000, ids[0]

    sync()
    before = len(have)
    app("interest", "add", "trains", "locomotive timetable")
    sync()
    assert have == set(phone.ids()) and len(have) > before


def test_a_star_that_read_you_repeats_does_not_beat_a_rejection(app, feed, news, connect):
    app("interest", "edit", "space", "--must", "rocket")
    starred, rejected = feed(news.about("coffee"), news.about("coffee"))
    phone, both = connect(), [app.id_of(starred), app.id_of(rejected)]
    phone.tag(both[:1], a="starred")
    app("mark", "irrelevant", *both)
    phone.tag(both, a="starred")
    assert app.verdicts() == {(starred.title, "coffee", False), (rejected.title, "coffee", True)}
    assert phone.starred() == {both[1]}


def test_an_item_stays_under_the_interest_that_it_came_with(app, feed, news, connect):
    story = feed(news.about("coffee"))
    phone, item = connect(), app.id_of(story)
    [before] = phone.contents(item)
    app("interest", "add", "brew", "espresso", "--always", f"phrase:{story.title}")
    assert story.title in app.picks("brew")
    [after] = phone.contents(item)
    assert (after["origin"], after["crawlTimeMsec"]) == (before["origin"], before["crawlTimeMsec"])
    phone.tag([item], a="starred")
    assert app.verdicts() == {(story.title, "coffee", True)}


def test_a_withdrawn_pick_is_listed_as_read_if_it_was_shown(app, feed, news, connect):
    fetched, unseen = map(app.id_of, feed(news.about("coffee"), news.about("coffee")))
    phone = connect()
    phone.contents(fetched)
    app("mute", "add", "arabica")
    assert phone.unread() == set() and unseen not in phone.ids()
    assert fetched in phone.ids(f"{STATE}read", ot=1000) and fetched in phone.ids(it=f"{STATE}read")
    app("mute", "remove", "arabica")
    assert phone.unread() == {fetched, unseen}


@pytest.mark.parametrize(
    ("title", "sent"),
    [("Coffee Vec<T> &copy", "Coffee Vec＜T＞ ＆copy"), ("Coffee R&D: 1 < 2 > 0", "Coffee R&D: 1 < 2 > 0")],
)
def test_a_title_is_whole_whether_it_is_read_as_html_or_as_text(app, news, connect, title, sent):
    story = replace(news.about("coffee"), title=title)
    (app.home / "feed.json").write_text(
        json.dumps(
            {
                "version": "https://jsonfeed.org/version/1.1",
                "items": [{"id": "1", "title": title, "content_text": story.text}],
            }
        )
    )
    app("feed", "add", app.home / "feed.json")
    app("save", app.id_of(story))
    [item] = connect().contents(app.id_of(story))
    parser, as_html = HTMLParser(), []
    parser.handle_data = as_html.append
    parser.feed(item["title"])
    parser.close()
    assert item["title"] == "".join(as_html) == sent


def test_netnewswire_and_rss_guard_import_and_export_opml(app, web, connect):
    app("feed", "add", app.publish([]))
    phone, public, private = connect(), web.serve("/a", rss([])), web.serve("/b?token=hunter2", rss([]))
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in (public, private, app.home / "other.xml"))
    opml = f'<opml><body><outline text="News">{outlines}</outline></body></opml>'

    def send(body, kind):
        path = "/reader/api/0/subscription/import"
        return phone.client.post(path, data=body, content_type=kind, headers=phone.headers).status_code

    assert [send(opml, "text/xml"), send(opml, "application/x-www-form-urlencoded")] == [200, 200]
    assert send("nonsense", "text/xml") == 400 and len(app.json("feed", "list")) == 3
    exported = read_opml(phone.get("subscription/export").encode())
    assert [(each.url, each.folder) for each in exported] == [(public, "News")]


def test_the_short_names_that_freshrss_takes(app, feed, news, connect):
    item, phone = app.id_of(feed(news.about("coffee"))), connect()
    assert list(map(number, phone.get("stream/contents/reading-list")["items"])) == phone.ids()
    coffee = phone.get("subscription/list")["subscriptions"][0]
    by_address = phone.get(f"stream/contents/feed/{coffee['url']}")["items"]
    # Vienna escapes the address, and FeedReader puts its prefix before the long form of an ID.
    assert phone.get(f"stream/contents/feed/{quote(coffee['url'], safe='')}")["items"] == by_address
    phone.tag([f"-/{by_address[0]['id']}"], a="read")
    assert app.picks() == []
    assert list(map(number, by_address)) == phone.ids(f"feed/{coffee['url']}") == phone.ids(coffee["id"])
    phone.tag([f"-/{item}"], a="starred")
    assert phone.starred() == {item}
