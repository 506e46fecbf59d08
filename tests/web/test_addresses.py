"""Editing a feed's address goes the same way as adding one."""

import io

import pytest

from support.news import rss
from support.page import field, text_of


@pytest.fixture
def two(app, news, web):
    """The addresses of feeds 1 and 2."""
    for path in ("/A", "/B"):
        web.serve(f"{path}/", body := rss(news.dull(3), path))
        app("feed", "add", web.serve(path, body))
    return web.url("/A"), web.url("/B")


def feeds(app):
    return [(each["url"], each["items"]) for each in app.json("feed", "list")]


def test_another_feeds_address_is_refused_however_it_is_spelled(visitor, app, two):
    assert "another of your feeds" in text_of(visitor().send("/sources/2", url=f"{two[0]}/"))
    app("feed", "edit", two[1], "--url", f"{two[0]}/", status=2)
    assert feeds(app) == [(two[0], 3), (two[1], 3)]


def test_a_page_acts_on_its_own_feed_where_two_have_one_address(visitor, app, two):
    with app.library() as filterd:
        filterd.store.endpoints.update(2, name=f"{two[0]}/", options={"url": f"{two[0]}/"})
    visitor().send("/sources/remove", feed=1)
    assert feeds(app) == [(f"{two[0]}/", 3)]


def test_a_removed_feed_returns_under_another_spelling(visitor, app, two):
    app("feed", "remove", two[0])
    client = visitor()
    assert "with 3 items" in text_of(client.get(client.send("/sources", url=f"{two[0]}/").location))
    assert feeds(app) == [(f"{two[0]}/", 3), (two[1], 3)] and len(app.items()) == 6


def test_a_removed_feeds_address_is_taken_over_with_its_items(visitor, app, two):
    app("feed", "remove", two[0])
    assert visitor().send("/sources/2", url=two[0], title="Mine").status_code == 303
    app.cycle()
    assert feeds(app) == [(two[0], 6)] and len(app.json("items", "source:Mine")) == len(app.items()) == 6
    app.assert_sound()


def test_undo_gives_a_removed_feed_its_items_back(visitor, app, two):
    client = visitor()
    client.send("/sources/remove", feed=1)
    client.send("/sources/2", url=two[0], title="Mine")
    client.send("/undo")
    assert feeds(app) == [(two[1], 3)]
    client.send("/undo")
    app.cycle()
    assert feeds(app) == [(two[0], 3), (two[1], 3)] and len(app.items()) == 6
    app.assert_sound()


def test_a_sites_address_leads_to_its_feed_and_a_dead_one_changes_nothing(visitor, app, two, web, news):
    client, found = visitor(), web.serve("/C", rss(news.dull(1)))
    site = web.serve(
        "/site", b'<html><head><link rel="alternate" type="application/rss+xml" href="/C"></head></html>'
    )
    assert "404" in text_of(client.send("/sources/2", url=web.url("/dead"))) and feeds(app)[1] == (two[1], 3)
    assert (answer := client.send("/sources/2", url=site)).status_code == 303, text_of(answer)
    assert feeds(app)[1] == (found, 4)
    client.send("/undo")
    assert feeds(app)[1] == (two[1], 4)
    app("feed", "edit", two[1], "--url", site)
    app.cycle()
    assert feeds(app)[1] == (found, 4) and app.errors() == {}


def test_stars_keep_their_values_but_not_for_another_site(visitor, app, web, news):
    query = "?author=ann&keywords=a%20b&keywords=c&s3cret&page="
    for path in ("/feed", f"/feed{query}2"):
        web.serve(path, rss(news.dull(1)))
    app("feed", "add", web.url(f"/feed{query}1"), "--no-check")
    client = visitor()
    typed = field(client.get("/sources/1"), "url").replace("page=***", "page=2")
    for wrong, words in (
        (typed.replace("127.0.0.1", "localhost"), "another site"),
        (f"{typed}&new=***", "Type the new"),
    ):
        assert words in text_of(client.send("/sources/1", url=wrong))
    assert web.requests == []
    assert client.send("/sources/1", url=typed).status_code == 303
    assert feeds(app)[0][0] == web.url(f"/feed{query}2")


def test_forms_on_the_page_of_a_failed_import_lead_back_to_sources(visitor, app, two):
    client = visitor()
    failed = client.send("/sources/opml", opml=(io.BytesIO(b"nonsense"), "feeds.opml"))
    assert failed.status_code == 400
    assert client.send("/sources/retry", feed=1, back=field(failed, "back")).location == "/sources"


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [("never", 'phrase:""', "Never pick: The rule"), ("per_day", "1e3", "The daily limit: Give a whole number"),
     ("always", "query:(a", "Always pick: The query is broken"), ("must", "source:none", "Must match: There is no"),
     ("per_day", "0", "The daily limit: Give 1 or more"), ("always", f"tag:{'a' * 2000}", "at most 1000 characters")],
    ids=range(6),
)  # fmt: skip
def test_a_refusal_names_its_field_in_plain_words(visitor, name, value, words):
    refused = visitor().send("/interests/new", name="tea", description="tea", **{name: value})
    assert words in text_of(refused) and f'data-field="{name}"' in refused.text
