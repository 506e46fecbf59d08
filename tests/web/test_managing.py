"""Managing interests and feeds on the page."""

import base64
import io
import re
import time

import pytest
from playwright.sync_api import expect

from support.news import rss
from support.page import text_of
from support.reader import PHONE


def test_an_interest_is_removed_after_saying_what_is_lost(browse, app, feed, news, tmp_path):
    app.configure(sinks={"out": {"type": "atom", "path": str(tmp_path), "interests": ["coffee"]}})
    liked, _ = feed(news.about("coffee"), news.about("coffee"))
    app("mark", "relevant", app.id_of(liked))
    page = browse("/interests/1")
    page.get_by_role("link", name="Remove this interest").click()
    for loss in ("1 judgment", "1 waiting pick", "The sink out"):
        expect(page.get_by_role("main")).to_contain_text(loss)
    assert len(app.json("interest", "list")) == 2
    page.get_by_role("button", name="Remove it").dblclick()
    expect(page.get_by_role("alert")).to_contain_text("sinks.out.interests")
    assert [each["name"] for each in app.json("interest", "list")] == ["space"]
    assert [each["title"] for each in app.json("saved")] == [liked.title]


def test_a_failing_feed_is_retried_and_mended(browse, app, news, web):
    login = "Basic " + base64.b64encode(b"me:s3cret").decode()
    body = rss(news.dull(3))
    web.serve(
        "/new", lambda request, _: body if request.headers.get("authorization") == login else (401, {}, b"")
    )
    app("feed", "add", web.url("/old"), "--no-check", "--folder", "News/Local", "--header", "X-Key: hunter2")
    page = browse("/sources", fetching=True)
    expect(page.get_by_role("table")).to_contain_text(re.compile(f"{web.url('/old')}.*404", re.DOTALL))
    web.serve("/old", (500, {}, b""))
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("status")).to_contain_text("again")
    expect(page.get_by_role("table")).to_contain_text("answered 500")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label(re.compile("^Address")).fill(web.url("/new"))
    page.get_by_label("Title").fill("Mine")
    page.get_by_label(re.compile("^Fetch every")).fill("often")
    page.get_by_label("User").fill("me")
    page.get_by_label(re.compile("^Password")).fill("s3cret")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Fetch every")
    page.get_by_label(re.compile("^Fetch every")).fill("6h")
    page.get_by_label(re.compile("^Password")).fill("s3cret")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#health")).to_contain_text("fetched just now")
    assert "hunter2" not in page.content() and "s3cret" not in page.content()
    assert web.requests[-1].headers["x-key"] == "hunter2"
    (mended,) = app.json("feed", "list")
    assert (mended["url"], mended["title"], mended["folder"], mended["items"]) == (
        web.url("/new"),
        "Mine",
        "News/Local",
        3,
    )
    page.get_by_role("button", name="Remove this feed").click()
    expect(page.get_by_text("No sources yet")).to_be_visible()


def test_the_page_sends_no_secret_elsewhere_and_names_no_file(visitor, app, web):
    app("feed", "add", web.url("/feed"), "--no-check", "--header", "X-Key: hunter2")
    client, before = visitor(), app.json("feed", "list")
    for url, words in (
        (web.url("/feed").replace("127.0.0.1", "localhost"), "another site"),
        ("/etc/passwd", "not an http"),
    ):
        assert words in text_of(client.send("/sources/1", url=url, headers="X-Key: ***"))
    assert app.json("feed", "list") == before


def test_marking_all_as_done_leaves_what_came_after_the_list(visitor, app, feed, news):
    for name, word in (("coffee", "coffee"), ("space", "rocket")):
        app("interest", "edit", name, "--always", f"phrase:{word}")
    app("done", "--all")
    feed(*(news.about("coffee") for _ in range(35)), space := news.about("space"))
    client = visitor()
    since = re.search('name="since" value="([^"]+)', client.get("/?interest=coffee").text)[1]
    late = feed(news.about("coffee"))
    assert len(app.picks()) == 37
    client.send("/done", interest="coffee", since=since)
    assert set(app.picks()) == {space.title, late.title}


def test_a_feed_that_is_added_again_keeps_its_folder(visitor, app, news, web):
    app("feed", "add", url := web.serve("/feed", rss(news.dull(3))), "--folder", "News")
    app("feed", "remove", url)
    visitor().send("/sources", url=url)
    assert [each["folder"] for each in app.json("feed", "list")] == ["News"]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_double_click_adds_one_feed(browse, app, news, web, scripts):
    body = rss(news.dull(3))
    web.serve("/feed", lambda *_: time.sleep(0.5) or body)
    site = web.serve(
        "/", b'<html><head><link rel="alternate" type="application/rss+xml" href="/feed"></head></html>'
    )
    page = browse("/sources", java_script_enabled=scripts)
    page.get_by_label("Address of a feed or site").fill(site)
    box = page.get_by_role("button", name="Add feed").bounding_box()
    page.mouse.dblclick(box["x"] + 40, box["y"] + 10, delay=60)
    expect(page.get_by_role("status")).to_contain_text("Added Example News with 3 items")
    page.reload()
    assert len(app.json("feed", "list")) == 1 and "already" not in page.content()


def test_a_form_that_is_sent_twice_acts_once(visitor, app, feed):
    client, form = visitor(), {"name": "trains", "description": "locomotive", "once": "a"}
    first, second = client.send("/interests/new", **form), client.send("/interests/new", **form)
    assert (first.status_code, first.location) == (
        second.status_code,
        second.location,
    ) and first.status_code == 303
    assert client.send("/interests/new", **form | {"once": "b"}).status_code == 400


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize(
    ("narrow", "widen"),
    [({"never": "phrase:arabica"}, {}), ({"sources": "Other"}, {}), ({"description": "violin concerto"}, {})],
)
def test_waiting_picks_follow_an_edit(visitor, app, feed, news, paused, narrow, widen):
    app("feed", "add", app.publish(news.dull(1), "other.xml"), "--folder", "Other")
    picks = {each.title for each in feed(news.about("coffee"), news.about("coffee"))}
    if paused:
        app("interest", "pause", "coffee")
    client, form = visitor(), {"name": "coffee", "description": "coffee arabica beans"}
    assert client.send("/interests/1/edit", **form | narrow).status_code == 303
    assert not picks & set(app.picks()) and not any(title in client.get("/").text for title in picks)
    client.send("/interests/1/edit", **form | widen)
    assert picks <= set(app.picks())


def test_adding_a_feed_leaves_the_waiting_picks_of_a_rule(app, feed, news):
    app("interest", "add", "trams", "--always", "phrase:locomotive")
    waiting = app.picks()
    app("feed", "add", app.publish([news.about("garden")], "other.xml"))
    assert app.picks() == waiting != []


def test_items_that_leave_with_their_source_are_given_no_percentage(visitor, app, feed, news):
    app("feed", "add", app.publish(news.dull(1), "other.xml"), "--folder", "Other")
    app("interest", "edit", "coffee", "--always", "phrase:arabica")
    preview = visitor().send("/interests/preview", number=1, description="coffee", sources="Other")
    assert re.search("would leave – Coffee", text_of(preview)) and "0% Coffee" not in text_of(preview)


def test_a_withdrawn_pick_is_not_delivered(app, feed, news, tmp_path):
    app.configure(
        sinks={"out": {"type": "atom", "path": str(tmp_path)}},
        attention={"per_day": 1, "release_at": "00:00", "confident": 0},
    )
    stories = feed(news.about("coffee"), news.about("coffee"))
    app("interest", "edit", "coffee", "--never", "phrase:arabica")
    app.skew = 86400
    app.cycle()
    assert sum(each.title in (tmp_path / "coffee.atom").read_text() for each in stories) == 1


def test_eager_and_strict_are_compared_in_view(browse, app, mixtures, news):
    mixtures(lambda: [news.blend("coffee", "rail", 2 + number) for number in range(36)])
    page = browse("/interests/1/edit", **PHONE)
    expect(page.locator("#pace-eager")).to_contain_text("a week")
    weekly = [
        int(page.locator(f"#pace-{level}").inner_text().split()[0]) for level in ("strict", "normal", "eager")
    ]
    assert weekly[0] < weekly[1] < weekly[2]
    for level, verb in (("Strict", "leave"), ("Eager", "enter")):
        page.get_by_role("radio", name=level).check()
        expect(page.locator("#change h3")).to_contain_text(f"would {verb}")
        expect(page.locator("#change li").first).to_be_in_viewport()


def test_a_change_that_leaves_an_interest_or_sink_with_nothing_warns_and_saves(
    visitor, app, feed, news, tmp_path
):
    app("feed", "add", app.publish(news.dull(1), "other.xml"), "--folder", "News/Local")
    app.configure(sinks={"out": {"type": "atom", "path": str(tmp_path), "interests": ["coffee"]}})
    client, form = visitor(), {"name": "coffee", "description": "coffee", "sources": "News"}
    assert 'value="News"' in client.get("/interests/1/edit").text
    assert 'role="alert"' not in client.get(client.send("/interests/1/edit", **form).location).text
    with app.library() as filterd:
        number = filterd.feeds.all()[-1].id
    after = client.get(client.send("/sources/remove", feed=number).location)
    assert re.search('role="alert">[^<]*coffee[^<]*News', after.text)
    after = client.get(client.send("/interests/1/edit", **form | {"name": "beans"}).location)
    assert re.search('role="alert">sinks.out.interests', after.text)
    assert app.json("interest", "show", "beans")["sources"] == ["News"]


def test_an_interest_shows_its_limit_scope_rules_and_what_is_held(browse, app, feed, news):
    app.configure(attention={"release_at": "23:59:59", "confident": 0})
    app("interest", "edit", "coffee", "--per-day", "1", "--source", "feeds", "--never", "phrase:advert")
    app("done", "--all")
    feed(*(news.about("coffee") for _ in range(3)))
    page = browse("/interests/1", permissions=["clipboard-read", "clipboard-write"], **PHONE)
    expect(page.locator("main .facts")).to_contain_text(
        re.compile(r"feeds\s+Never\s+phrase:advert\s+Daily limit\s+1")
    )
    expect(page.locator("#held")).to_contain_text(re.compile(r"2 picks held until \w+, \d\d:\d\d"))
    page.get_by_text("The figures").first.tap()
    expect(page.get_by_role("table").first.get_by_role("cell").first).to_have_text(re.compile("[3-9]"))
    page.get_by_role("button", name="Copy").tap()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.get_by_label("Atom address").input_value()


def test_rejected_picks_are_not_earned(app, feed, news):
    wrong, _ = feed(news.about("coffee"), news.about("coffee"))
    before = app.json("feed", "list")[0]["picks"]
    app("mark", "irrelevant", app.id_of(wrong))
    assert app.json("feed", "list")[0]["picks"] == before - 1


def test_messages_name_no_command_flag_or_library(visitor, app, feed, web):
    client = visitor()
    refusals = [
        client.send("/interests/new", name="coffee", description="beans"),
        client.send("/interests/new", name="empty", description=""),
        client.send("/interests/new", name="long", description="word " * 2000),
        client.send("/interests/new", name="none", description="beans", per_day="0"),
        client.send("/items/1", verdict="relevant"),
        client.send("/sources", url=web.url("/").replace("http", "https")),
        client.send("/saved/import", stars=(io.BytesIO(b"<opml><body/></opml>"), "feeds.opml")),
        client.get("/search?since=yesterday"),
    ]
    for answer in refusals:
        assert answer.status_code == 400
        assert not re.search(r"--\w|`|SSL|_\w", re.search('role="alert">([^<]+)', answer.text)[1]), text_of(
            answer
        )


@pytest.mark.parametrize("typo", ['[sinks.out]\ntype = "atmo"', '[sinks.out]\ntype = "atom"\nfoldr = "x"'])
def test_a_typo_in_the_config_leaves_the_sources_page_up(visitor, app, feed, typo):
    started_before = visitor()
    (app.home / "config.toml").write_text(typo)
    page = text_of(visitor().get("/sources"))
    assert "Example News" in page and "sinks.out" in page
    (app.home / "config.toml").write_text(typo + "\n[")
    page = text_of(started_before.get("/sources"))
    assert "Example News" in page and "config file has a fault" in page
