"""Entries are read as their writers meant them."""

import html
import json
import re
import time
import xml.etree.ElementTree as ElementTree
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from filterd.api import Enclosure
from filterd.kit.html import sanitise
from filterd.kit.urls import unwrapped
from filterd_plugins.feed.source import parse
from support import misread
from support.app import shared
from support.misread import channel, described

ATOM = '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>'


def entry(xml, **options):
    return parse(channel(xml, **options).encode(), None).entries[0]


@pytest.mark.parametrize("damage", [b"", b"<title>R & D</title>"], ids=["well formed", "ill formed"])
@pytest.mark.parametrize("name", misread.ENTRIES)
def test_what_was_misread(name, damage):
    body = misread.feeds()[f"{name}.xml"].replace(b"</channel>", damage + b"</channel>")
    (item,) = parse(body, None).entries
    expected = misread.ENTRIES[name][1]
    assert {field: getattr(item, field) for field in expected} == expected


@pytest.mark.parametrize(
    ("description", "text"),
    [
        ("If a<b and c>d, then x<-1 &amp; y<3.", "If a<b and c>d, then x<-1 & y<3."),
        (
            "Write to <ida@moor.example> about the <div> tag",
            "Write to <ida@moor.example> about the <div> tag",
        ),
        ("With $0<p<1$ and k<n where m=3 or n>4", "With $0<p<1$ and k<n where m=3 or n>4"),
        ("<p>For <b>all</b> a<b and c>d, $k<n$ holds.</p>", "For all a<b and c>d, $k<n$ holds."),
        ("One<br>two<P ALIGN=center>three", "One\ntwo\n\nthree"),
        ('<p><strong>An excerpt <a href="https://moor.example/cut', "An excerpt"),
        ('<img src="a.png" alt="Sunset">', "Sunset"),
        ("<table><tr><td>1<td>2</table>", "1 2"),
        ("See /?a=1&copy=2\nand more", "See /?a=1&copy=2\nand more"),
    ],
)
def test_a_less_than_sign_is_text_unless_it_opens_a_tag(description, text):
    assert entry(described(description)).text == text


def test_a_bare_less_than_sign_in_the_xml_loses_nothing():
    assert entry("<description>for k<n, and <![CDATA[n<m]]> too</description>").text == "for k<n, and n<m too"


@pytest.mark.parametrize(
    "odd",
    [
        "<authors>all</authors>",
        '<links a="b"/>',
        "<image><link>a</link></image>",
        "<title_detail>a</title_detail>",
    ],
)
def test_an_element_out_of_place_costs_nothing_else(odd):
    item = entry(f"<title>Peat</title>{odd}<link>https://moor.example/1</link><author>Ida</author>")
    assert (item.title, item.url, item.author) == ("Peat", "https://moor.example/1", "Ida")


def test_what_stands_within_an_unknown_element_counts_only_where_the_entry_has_none():
    item = entry(
        "<title>Peat</title><related><title>Coal</title><description>Dug.</description></related>"
        "<category>fuel</category><categories><category>R & D</category></categories><br>"
    )
    assert (item.title, item.text, item.facets["tag"]) == ("Peat", "Dug.", ["fuel", "R & D"])


def test_markup_that_is_neither_escaped_nor_closed_stays_within_its_entry():
    body = channel("<description><p>One<br>two</description>", "<title>Open", "<title>Next</title>")
    read = [(each.title, each.text) for each in parse(body.encode(), None).entries]
    assert read == [("", "One\ntwo"), ("Open", ""), ("Next", "")]


def test_a_video_with_no_other_text_has_its_description():
    item = entry(
        "<m:group><m:title>Dry walls</m:title><m:description>How to lay stone.</m:description></m:group>"
    )
    assert (item.title, item.text) == ("Dry walls", "How to lay stone.")


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("It’s a café", "cp1252", "ISO-8859-1"),
        ("Un été très chaud à Paris", "cp1252", "UTF-8"),
        ("Сильный дождь идёт всю неделю", "cp1251", None),
        ("Сильный дождь идёт всю неделю", "utf-8", "ISO-8859-1"),
        ("Сильный дождь идёт всю неделю", "utf-8-sig", "windows-1251"),
        ("ฝนตกหนัก", "cp874", "windows-874"),
        ("朱镕基", "gbk", "gb2312"),
        ("Plain", "utf-8", "UTF-16"),
    ],
)
def test_encodings_as_feeds_declare_them(text, codec, label):
    declaration = f'<?xml version="1.0" encoding="{label}"?>' if label else ""
    body = channel(f"<title>{text}</title>", declaration=declaration).encode(codec)
    assert parse(body, None).entries[0].title == text


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0" encoding="UTF-8"?>'])
def test_a_bad_byte_costs_one_character(declaration):
    body = channel("<title>Grüße aus K@ln</title>", declaration=declaration).encode().replace(b"@", b"\xc3")
    assert parse(body, None).entries[0].title == "Grüße aus K\ufffdln"


@pytest.mark.parametrize(
    ("xml", "author"),
    [
        ("<author>ida@peat.museum (Ida Moss)</author>", "Ida Moss"),
        ("<author>Ida Moss &lt;ida@peat.photography&gt;</author>", "Ida Moss"),
        ("<author>ida@peat.museum</author>", "ida@peat.museum"),
        ("<dc:creator>Ida Moss (guest)</dc:creator>", "Ida Moss (guest)"),
        ("<author>i@peat.example (Ida Moss)</author><itunes:author>IDA MOSS</itunes:author>", "Ida Moss"),
        ("<dc:creator>Ida</dc:creator><dc:creator>Jon</dc:creator><dc:creator>Ida</dc:creator>", "Ida, Jon"),
        ("<dc:creator>Ida and Jon</dc:creator><author>Ida</author>", "Ida and Jon"),
        ("<title>None named</title>", "Moor Radio"),
    ],
)
def test_authors(xml, author):
    head = "<managingEditor>e@moor.example (Ed)</managingEditor><itunes:author>Moor Radio</itunes:author>"
    assert entry(xml, head=head).author == author


def test_an_atom_entry_has_its_sources_author_or_else_the_feeds():
    entries = "<entry><source><author><name>Jon</name></author></source></entry><entry><id>2</id></entry>"
    document = parse(ATOM.format(f"{entries}<author><name>Ida</name></author>").encode(), None)
    assert [each.author for each in document.entries] == ["Jon", "Ida"]


@pytest.mark.parametrize(
    ("zone", "hour", "minute"),
    [
        ("CET", 11, 0),
        ("Asia/Tokyo", 3, 0),
        ("AM EST", 5, 0),
        ("IST", 6, 30),
        ("GMT+3", 9, 0),
        ("EST", 17, 0),
        ("+0100 (BST)", 11, 0),
        ("XYZ", 12, 0),
    ],
)
def test_zone_names(zone, hour, minute):
    item = entry(f"<pubDate>Wed, 15 Jan 2025 12:00:00 {zone}</pubDate>")
    assert item.published == datetime(2025, 1, 15, hour, minute, tzinfo=UTC)


@pytest.mark.parametrize(
    "date",
    [
        "Wed, Jan 15 2025 02:30:00 PM",
        "Wednesday, January 15, 2025 14:30",
        "mié, 15 jan 2025 15:30:00 +0100",
        "2025-01-15 15:30:00 +01:00",
        "2025-01-15T15:30:00+01:00",
        "2025/01/15 14:30:00",
        "2025.1.15 15:30:00 +0100",
        "Wednesday, January 15, 2025 - 14:30",
        "January 15, 2025 at 2:30 PM",
    ],
)
def test_dates_as_feeds_write_them(date):
    assert entry(f"<pubDate>{date}</pubDate>").published == datetime(2025, 1, 15, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize("date", ["2025-01-15", "2025/01/15", "2025/1/15", "15 Jan 2025", "January 15, 2025"])
def test_a_day_without_a_time(date):
    assert entry(f"<pubDate>{date}</pubDate>").published == datetime(2025, 1, 15, tzinfo=UTC)


def test_a_file_resolves_links_against_the_feeds_own_address():
    head = '<link>https://moor.example/</link><atom:link rel="self" href="https://moor.example/a/feed"/>'
    assert entry("<link>b</link>", head=head).url == "https://moor.example/a/b"
    feed = {"home_page_url": "https://moor.example/", "items": [{"id": 1, "url": "/b"}]}
    assert parse(json.dumps(feed).encode(), None).entries[0].url == "https://moor.example/b"


@pytest.mark.parametrize(
    "link",
    [
        "https://search.example/url?sa=t&q=https://moor.example/a%3Fb%3D1&usg=x",
        "https://l.social.example/l.php?u=https%3A%2F%2Fmoor.example%2Fa%3Fb%3D1&h=1",
        "https://t.example/L0/https:%2F%2Fmoor.example%2Fa%3Fb=1/1/0100",
        "https://t.example/c/aHR0cHM6Ly9tb29yLmV4YW1wbGUvYT9iPTE",
        "https://guard.example/v3/__https://moor.example/a?b=1__;!!x$",
        "https://safe.example/?url=https%3A%2F%2Fgo.example%2F%3Fto%3Dhttps%253A%252F%252Fmoor.example%252Fa%253Fb%253D1",
    ],
)
def test_a_redirector_gives_way_to_its_target(link):
    assert unwrapped(link) == "https://moor.example/a?b=1"


@pytest.mark.parametrize(
    "link",
    [
        "https://moor.example/a?ref=https://news.example/",
        "https://moor.example/search?q=https://news.example/",
        "https://moor.example/share?url=https://news.example/",
        "https://web.archive.example/web/2020/https://news.example/",
        "https://moor.example/go?url=javascript:alert(1)//http",
    ],
)
def test_a_link_that_only_mentions_an_address_stays(link):
    assert unwrapped(link) == link


def test_enclosures_and_the_lead_image():
    item = entry(
        '<enclosure url="1.mp3" type="audio/mpeg" length="5000000"/><m:content url="1.mp3"/>'
        '<m:content url="https://cdn.example/v" medium="video" fileSize="many"/><itunes:image href="/cover.png"/>'
        + described('<p>Look</p><video src="https://cdn.example/w.mp4"></video>')
    )
    assert item.image == "https://moor.example/cover.png"
    assert item.enclosures == (
        Enclosure(url="https://moor.example/notes/1.mp3", type="audio/mpeg", size=5_000_000),
        Enclosure(url="https://cdn.example/v", type="video/*"),
        Enclosure(url="https://cdn.example/w.mp4", type="video/mp4"),
    )
    attachment = {"url": "https://cdn.example/a", "mime_type": "audio/ogg", "size_in_bytes": 7}
    feed = {"items": [{"id": 1, "image": "https://cdn.example/i", "attachments": [attachment, 3]}]}
    (item,) = parse(json.dumps(feed).encode(), None).entries
    assert item.image == "https://cdn.example/i"
    assert item.enclosures == (Enclosure(url="https://cdn.example/a", type="audio/ogg", size=7),)


def test_sanitising_keeps_the_direction_of_text():
    assert sanitise('<p dir="rtl" onclick="x">שלום</p>') == '<p dir="rtl">שלום</p>'
    assert sanitise('<html dir="rtl"><body><p>שלום</p>') == '<div dir="rtl"><p>שלום</p></div>'


@pytest.mark.parametrize(("minutes", "count"), [(20, 1), (24 * 60, 2)])
def test_an_entry_that_is_rewritten_at_once_comes_once(app, news, minutes, count):
    first = replace(news.about("rail"), title="v3.1", text="Tagged.", date=formatdate(1.7e9))
    app("feed", "add", app.publish([first]))
    app.publish([replace(first, text=news.about("music").text, date=formatdate(1.7e9 + minutes * 60))])
    app.cycle()
    assert len(app.items()) == count


@pytest.mark.parametrize(
    ("hours_ago", "seconds_apart", "alarm"),
    [(999, 0, False), (999, 600, True), (0.2, 300, True), (9, 7200, False)],
)
def test_a_daily_edition_raises_no_alarm(app, news, hours_ago, seconds_apart, alarm):
    start = time.time() - hours_ago * 3600 - 86400

    def edition(day):
        dates = (formatdate(start + day * 86400 + place * seconds_apart) for place in range(3))
        return [replace(news.about("space"), date=date) for date in dates]

    app("feed", "add", app.publish(edition(0)))
    app.publish(edition(1))
    app.cycle()
    assert ("probably missed" in app("status").out) == alarm


def independent_reading(body):
    """Titles, links and authors, from the direct children of each entry."""
    if body.lstrip().startswith(b"{"):
        feed = json.loads(body)
        for each in feed["items"]:
            author = each.get("author") or feed.get("author") or {}
            yield each.get("title", ""), each.get("url"), [author["name"]] if author.get("name") else []
        return
    label = re.search(rb"""encoding=["']([\w-]+)""", body[:100])
    text = body.decode(label[1].decode().replace("gb2312", "gb18030") if label else "utf-8")
    root = ElementTree.fromstring(text.lstrip("\ufeff \r\n"))

    def children(element, *names):
        return [each for each in element if each.tag.rpartition("}")[2] in names and "mrss" not in each.tag]

    for element in root.iter():
        if element.tag.rpartition("}")[2] in ("item", "entry"):
            title = "".join(each.text or "" for each in children(element, "title")[:1])
            links = [
                each.get("href") or each.text
                for each in children(element, "origLink") + children(element, "link")
                if each.get("rel", "alternate") == "alternate"
            ]
            people = [
                (children(each, "name") or [each])[0].text for each in children(element, "author", "creator")
            ]
            yield title, next(filter(None, links), None), list(filter(None, people))


def test_the_samples_agree_with_an_independent_reading():
    def words(text):
        return re.findall(r"\w+", html.unescape(re.sub(r"</?[a-z]+( [^>]*)?>|\S+@\S+", " ", text)))

    for path in sorted(shared("samples/feeds").iterdir()):
        body = path.read_bytes()
        for item, (title, link, people) in zip(
            parse(body, None).entries, independent_reading(body), strict=True
        ):
            assert words(item.title) == words(title), path.name
            assert not link or link.strip() == item.discussion or item.url.endswith(link.strip()), path.name
            named = [word for person in dict.fromkeys(map(tuple, map(words, people))) for word in person]
            assert not people or words(item.author) == named, path.name
