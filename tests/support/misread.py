"""Feeds that filterd 0.1 misread, each with what its first entry should be.

tests/fixtures/misread holds a home of each release in which it stored them, so none may change.
"""

from datetime import UTC, datetime
from xml.sax.saxutils import escape

NAMESPACES = (
    'xmlns:m="http://search.yahoo.com/mrss/" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:atom="http://www.w3.org/2005/Atom"'
)
LABELS = "<guid>https://moor.example/1</guid><link>https://moor.example/1</link>"


def channel(*entries, head="<link>https://moor.example/notes/</link>", declaration=""):
    items = "".join(f"<item>{entry}</item>" for entry in entries)
    return f'{declaration}<rss version="2.0" {NAMESPACES}><channel><title>Moor</title>{head}{items}</channel></rss>'


def described(text):
    return f"<description>{escape(text)}</description>"


ENTRIES = {
    "less-than": (
        "<title>Bounds</title>" + described("For p<q we bound the walk. A Vec<T> holds it when q>2."),
        {"text": "For p<q we bound the walk. A Vec<T> holds it when q>2."},
    ),
    "caption": (
        described("<p>Curlews are back.</p>")
        + '<m:content url="https://moor.example/c.jpg" medium="image"><m:description>A brown bird with a long '
        "curved bill stands in wet grass.</m:description></m:content>",
        {"text": "Curlews are back.", "image": "https://moor.example/c.jpg", "enclosures": ()},
    ),
    "picture": (
        "<title>Strip</title>" + described('<img src="https://moor.example/s.png" title="Sheep know best.">'),
        {"text": "Sheep know best."},
    ),
    "job-title": (
        "<title>Peat cores</title><image>https://moor.example/p.png</image>"
        "<author><name>Ida Moss</name><title>Field Officer</title></author>",
        {"title": "Peat cores", "author": "Ida Moss"},
    ),
    "zone": (
        "<title>Dawn count</title><pubDate>Wed, 15 Jan 2025 06:00:00 AEDT</pubDate>",
        {"published": datetime(2025, 1, 14, 19, tzinfo=UTC)},
    ),
    "relative": ("<title>Bog oak</title><link>oak</link>", {"url": "https://moor.example/notes/oak"}),
    "bad-byte": (
        "<title>Βροχή στο βουνό</title>" + described("Το ποτάμι ανέβηκε BAD"),
        {"title": "Βροχή στο βουνό", "text": "Το ποτάμι ανέβηκε \ufffd"},
    ),
}


def feeds(*later):
    """By file name: each entry with a GUID and a link, and again with neither. `later` entries come first."""
    return {
        f"{name}{suffix}.xml": channel(*later, labels + entry).encode().replace(b"BAD", b"\xce")
        for name, (entry, _) in ENTRIES.items()
        for suffix, labels in (("", "" if "<link>" in entry else LABELS), ("-bare", ""))
    }


MESSAGES = {
    "latin": b"From: Ren\xe9e <r@moor.example>\nSubject: Caf\xe9 \xe0 midi\n\nOn d\xe9jeune \xe0 midi.\n",
    "thai": b"Subject: Thai\nContent-Type: text/plain; charset=windows-874\n\n" + "ฝนตกหนัก\n".encode("cp874"),
    "list": b'From: "Ida via Moor" <all@moor.example>\nReply-To: Ida <ida@peat.example>\nList-Id: <moor.example>\n'
    b"Date: Wed, 15 Jan 2025 06:00:00 CET\nSubject: =?iso-8859-1?q?It=92s_wet?=\n\nBring boots.\n",
}
