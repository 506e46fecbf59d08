"""A link post is about its article, and its discussion is one click away."""

import html
import json
from datetime import UTC, datetime

import pytest

from filterd.api import Pick
from filterd_plugins.digest.layout import Section, as_html, as_text
from filterd_plugins.feed.parser import parse

ARTICLE, TALK = "https://gazette.example/otters?id=1&p=2", "https://forum.example/post/7"
A, T = f'<a href="{html.escape(ARTICLE)}">', f'<a href="{TALK}">'
BY = 'submitted by <a href="https://forum.example/u/ida"> /u/ida </a>'
COMMENTS = f"<comments>{TALK}</comments>"


def post(link, description, more="", title="Otters are back"):
    return (
        f"<item><title>{title}</title><link>{html.escape(link)}</link>"
        f"<description>{html.escape(description)}</description>{more}</item>"
    )


def feed(*posts):
    return f'<rss version="2.0"><channel>{"".join(posts)}</channel></rss>'.encode()


def read(*arguments):
    return parse(feed(post(*arguments)), None).entries[0]


FORMS = {
    "reddit": (TALK, f"&#32; {BY} <br/> <span>{A}[link]</a></span> &#32; <span>{T}[comments]</a></span>"),
    "old reddit": (TALK, f'{BY} to <a href="/r/otters">otters</a> <br/> {A}[link]</a> {T}[12 comments]</a>'),
    "hacker news": (ARTICLE, f"{T}Comments</a>", COMMENTS),
    "lobsters": (ARTICLE, f"<p>{T}Comments</a></p>", f"<guid>https://forum.example/s/7</guid>{COMMENTS}"),
    "no element": (ARTICLE, f"{T}3 comments</a>"),
    "no text": (ARTICLE, "", COMMENTS),
    "hnrss": (
        TALK,
        f"<p>Article URL: {A}{ARTICLE}</a></p>\n<p>Comments URL: {T}{TALK}</a></p><p>Points: 4</p><p># Comments: 1</p>",
    ),
    "tildes": (
        TALK,
        f"<p>Link URL: {A}{ARTICLE}</a></p><p>Comments URL: {T}{TALK}</a></p><p>Votes: 4</p>",
        COMMENTS,
    ),
    "plain text": (TALK, f"Link: {ARTICLE}\nComments: {TALK}"),
    "lemmy": (
        TALK,
        f'{BY} to <a href="/c/otters">otters</a><br>4 points | {T}1 comments</a><br>{A}{ARTICLE}</a>',
        f'{COMMENTS}<enclosure url="{html.escape(ARTICLE)}" type="text/html; charset=utf-8" length="0"/>',
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_article_and_the_discussion_are_told_apart(form):
    item = read(*FORMS[form])
    assert (item.url, item.discussion, item.text, item.enclosures) == (ARTICLE, TALK, "", ())


def test_in_atom_and_json_feed():
    links = f'<link href="{html.escape(ARTICLE)}"/><link rel="replies" type="text/html" href="{TALK}"/>'
    bodies = [
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>T</title>{links}</entry></feed>',
        json.dumps({"items": [{"url": TALK, "external_url": ARTICLE, "content_text": "Good news."}]}),
        json.dumps({"items": [{"url": ARTICLE, "external_url": TALK, "content_html": f"{T}Comments</a>"}]}),
    ]
    for body in bodies:
        (item,) = parse(body.encode(), None).entries
        assert (item.url, item.discussion) == (ARTICLE, TALK)


def test_an_essay_about_another_page_keeps_its_link():
    essay = {"url": TALK, "external_url": ARTICLE, "content_text": "Otters matter. " * 200}
    assert parse(json.dumps({"items": [essay]}).encode(), None).entries[0].url == TALK


def test_the_posters_own_words_stay():
    item = read(TALK, f'<p>Seen twice. <a href="https://other.example/">[link]</a></p>{FORMS["reddit"][1]}')
    assert (item.url, item.text) == (ARTICLE, "Seen twice. [link]")


@pytest.mark.parametrize(
    "arguments",
    [
        (TALK, f"<p>Is this true? {A}[link]</a></p>{BY}<br/>{T}[link]</a> {T}[comments]</a>"),
        (TALK, f"{BY}<br>4 points | {T}1 comments</a><p>{A}{ARTICLE}</a></p><p>Is this true?</p>", COMMENTS),
        (TALK, f"{T}Comments</a>", COMMENTS),
        (TALK, f"<p>Otters are back, says this {A}article</a>.</p>", COMMENTS),
        (TALK, f"<p>Otters are back.</p><p>{A}Source</a></p>", f"<comments>{TALK}#respond</comments>"),
        (TALK, f'{BY}<br/><a href="https://i.pictures.example/1.jpg">[link]</a> {T}[comments]</a>'),
        (TALK, f'{BY}<br/><a href="/gallery/1">[link]</a> {T}[comments]</a>'),
        (
            TALK,
            "".join(f'<p>{A}Story</a> <a href="https://b.example/{at}">comments</a></p>' for at in range(3)),
        ),
    ],
    ids=["self", "address in the text", "question", "prose", "blog", "picture", "gallery", "roundup"],
)
def test_other_posts_keep_their_link(arguments):
    item = read(*arguments)
    assert (item.url, item.discussion) == (TALK, None)


def add(app, name, *posts):
    (path := app.home / name).write_bytes(feed(*posts))
    app("feed", "add", path)
    return path


DATE = "<pubDate>Tue, 20 Oct 2026 08:12:00 +0000</pubDate>"


@pytest.mark.parametrize("more", [COMMENTS, f"<guid>7</guid>{DATE}", f"<guid>7</guid>{COMMENTS}"])
def test_a_moderated_post_is_one_post(app, more):
    path = add(app, "a", post("https://buzz.example/wow", "", more, "You will not believe this"))
    other = post("https://third.example/", "", f"<comments>{TALK}1</comments>{DATE}", "Beavers too")
    path.write_bytes(feed(other, post(ARTICLE, "", more)))
    app.cycle()
    assert [each["title"] for each in app.items()] == ["Beavers too", "You will not believe this"]


def test_posts_of_one_article_are_one_story_whatever_their_titles(app):
    add(app, "a", post(ARTICLE, "The canal has otters again.", title="Otters return"))
    elsewhere = "<comments>https://b.example/1</comments>"
    add(
        app, "b", post(*FORMS["reddit"], title="Look!"), post(f"{ARTICLE}&utm_source=b", "", elsewhere, "Wow")
    )
    add(app, "c", post("https://gazette.example/beavers", "", COMMENTS, "Otters return"))
    stories = [each["story"] for each in app.items()]
    assert stories[0] != stories[1] == stories[2] == stories[3]
    assert {each["facets"]["site"][0] for each in app.items()} == {"gazette.example"}


def test_full_text_is_the_articles(app, web):
    pytest.importorskip("trafilatura")
    prose = " ".join(f"On day {day} the otters were seen by the lock gates again." for day in range(20))
    article = web.serve("/otters", f"<html><body><article><p>{prose}</p></article></body></html>".encode())
    app("feed", "add", "--full-text", web.serve("/feed", feed()))
    web.serve("/feed", feed(post(TALK, f'<a href="{article}">[link]</a> {T}[comments]</a>')))
    app.cycle()
    assert [(each["text"], each["discussion"]) for each in app.items()] == [(prose, TALK)]


def test_the_discussion_is_in_saved_lists_and_digests(app):
    add(app, "a", post(*FORMS["reddit"]))
    app("save", app.items()[0]["id"])
    assert f"[discussion]({TALK})" in app("saved", "--format", "markdown").out
    assert app("saved", "--format", "csv").out.strip().endswith(TALK)
    labels = dict.fromkeys(["key", "ref", "source", "source_title", "why"], "a")
    item, now = read(*FORMS["reddit"]), datetime.now(UTC)
    pick = Pick(item=item, number=1, interests=["a"], probability=1, picked=now, journal={}, **labels)
    sections = [Section("Otters", [pick])]
    assert f"Discussion at forum.example: {TALK}" in as_text(sections, lambda pick: {})
    assert f"{T}Discussion at forum.example</a>" in as_html("Digest", sections, lambda pick: {})
