"""The Google Reader API, request by request."""

import json
import re
import threading
import time
from dataclasses import replace
from html import unescape
from types import SimpleNamespace

import feedparser
import pytest

from filterd.web.reader_api import logins, subscriptions
from support.news import rss

STATE = "user/-/state/com.google/"
LONG = "tag:google.com,2005:reader/item/"


@pytest.fixture
def picks(app, feed, news):
    """The IDs of three new picks on coffee and one on space."""
    return list(map(app.id_of, feed(*map(news.about, ["coffee", "coffee", "coffee", "space"]))))


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(logins, "time", SimpleNamespace(sleep=waited.append, monotonic=time.monotonic))
    return waited


def inbox(app):
    return {each["id"] for each in app.json("inbox")}


def opened(app):
    return {each["id"] for each in app.json("items", "--state", "opened")}


def judged(app):
    return {(each["item"], each["interest"], each["relevant"]) for each in app.json("judgments")}


def test_netnewswire_syncs(app, picks, connect):
    phone = connect()
    assert list(phone.session) == ["SID", "LSID", "Auth"]
    token = phone.get("token")
    assert [tag for tag in phone.get("tag/list", output="json")["tags"] if "/label/" in tag["id"]] == []
    feeds = phone.get("subscription/list", output="json")["subscriptions"]
    assert [(each["title"], each["categories"]) for each in feeds] == [("coffee", []), ("space", [])]
    recent = phone.ids(n=1000, output="json", ot=int(time.time()) - 90 * 86400)
    assert (phone.unread(), phone.starred()) == (set(picks), set())
    answer = phone.post(
        "stream/items/contents", T=token, output="json", i=[f"{LONG}{each:x}" for each in recent]
    )
    assert type(answer["updated"]) is int and answer["id"]
    assert [item["id"] for item in answer["items"]] == [f"{LONG}{each:016x}" for each in recent]
    item = answer["items"][0]
    assert item["origin"]["streamId"] == feeds[1]["id"]
    assert item["crawlTimeMsec"].isdecimal() and item["timestampUsec"].isdecimal()
    assert item["alternate"][0]["href"].startswith("https://news.example.org/")
    assert item["categories"] == [f"{STATE}reading-list"]
    assert re.search(
        r"rocket.*Picked for space, \d+% likely.*Irrelevant</a></p>$", item["summary"]["content"], re.S
    )
    assert phone.ids(ot=int(time.time()) + 5) == []
    assert phone.post("edit-tag", T=token, i=[item["id"]], a=f"{STATE}read") == "OK"
    assert inbox(app) == phone.unread() == set(picks[:3])


def test_capy_syncs_under_the_path_of_freshrss(picks, connect):
    phone = connect()

    def ask(path, **form):
        method = "POST" if form else "GET"
        url = f"/api/greader.php/reader/api/0/{path}"
        return phone.client.open(url, method=method, data=form, headers=phone.headers).json

    for each in ask("subscription/list?output=json")["subscriptions"]:
        assert {"id", "title", "categories", "htmlUrl", "url", "iconUrl"} <= each.keys()
    refs = ask(f"stream/items/ids?s={STATE}reading-list&xt={STATE}read&n=10000&output=json")
    assert "continuation" not in refs
    items = ask("stream/items/contents", i=[f"{int(each['id']):016x}" for each in refs["itemRefs"]])["items"]
    assert len(items) == 4
    for item in items:
        assert type(item["published"]) is int and item["title"] and item["summary"]["content"]
        assert item["canonical"][0]["href"] and all(map(item["origin"].get, ["streamId", "htmlUrl", "title"]))


def test_streams_page_filter_and_count(picks, connect):
    phone = connect()
    coffee, everything = phone.feeds()["coffee"], phone.ids()
    for order in ({}, {"r": "o"}):
        paged, page = [], {"continuation": ""}
        while "continuation" in page:
            page = phone.get("stream/items/ids", n=3, c=page["continuation"], **order)
            paged += [int(each["id"]) for each in page["itemRefs"]]
        assert paged == (everything[::-1] if order else everything)
    assert set(phone.ids(coffee, xt="user/1/state/com.google/read")) == set(picks[:3])
    assert set(phone.ids(f"{STATE}read")) == set(phone.ids(it=f"{STATE}read")) == set(everything) - set(picks)
    assert (
        phone.ids("user/-/label/x")
        == phone.ids(f"{STATE}read", xt=f"{STATE}read")
        == phone.ids(nt=1000)
        == []
    )
    page = phone.get(f"stream/contents/{coffee.replace('/', '%2F')}", n=2)
    first = [int(item["id"][-16:], 16) for item in page["items"]]
    assert len(first) == 2 and first + phone.ids(coffee, c=page["continuation"]) == phone.ids(coffee)
    counts = {each["id"]: each["count"] for each in phone.get("unread-count")["unreadcounts"]}
    assert counts == {coffee: 3, phone.feeds()["space"]: 1, f"{STATE}reading-list": 4}


def test_stars_and_reading_go_both_ways(app, picks, connect):
    phone, (first, second, third, other) = connect(), picks
    for _ in range(2):
        phone.tag([first], a="starred")
    assert judged(app) == {(first, "coffee", True)}
    assert [each["id"] for each in app.json("saved")] == [first]
    phone.tag([first], r="starred")
    assert (judged(app), app.json("saved"), phone.unread()) == (set(), [], set(picks))
    phone.tag([second], a="read")
    assert opened(app) == {second} and second not in inbox(app)
    phone.post(
        "edit-tag", i=[second], a=[f"{STATE}kept-unread", f"{STATE}tracking-kept-unread", "user/-/label/x"]
    )
    assert inbox(app) == set(picks)
    app("mark", "relevant", first)
    app("mark", "irrelevant", second)
    app("done", third)
    app("save", other)
    assert (phone.unread(), phone.starred()) == ({other}, {first, other})
    phone.tag([first, other], r="starred")
    assert phone.starred() == set() and (first, "coffee", True) in judged(app)
    phone.tag([third], a="starred")
    app("unsave", third)
    phone.tag([third], a="starred")
    assert phone.starred() == {third}


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6])
def test_mark_all_as_read_spares_later_picks_and_opens_nothing(app, picks, feed, news, connect, per_second):
    phone = connect()
    latest = max(int(item["timestampUsec"]) for item in phone.contents(*picks))
    app.skew += 60
    later = app.id_of(feed(news.about("coffee")))
    phone.post("mark-all-as-read", s=phone.feeds()["coffee"], ts=latest * per_second // 10**6)
    assert inbox(app) == phone.unread() == {picks[3], later}
    phone.post("mark-all-as-read", s=f"{STATE}reading-list")
    assert inbox(app) == opened(app) == judged(app) == set()


def test_an_item_comes_once_and_only_within_the_daily_limit(app, feed, news, connect):
    app("interest", "add", "brew", "espresso", "--always", "phrase:arabica")
    app("interest", "edit", "space", "--per-day", "1")
    app.configure(attention={"confident": 0.01})
    app("done", "--all")
    twice, *limited = map(app.id_of, feed(*map(news.about, ["coffee", "space", "space", "space"])))
    phone = connect()
    listed = [number for stream in phone.feeds().values() for number in phone.ids(stream, xt=f"{STATE}read")]
    assert listed.count(twice) == 1 and len(set(listed) & set(limited)) == 1
    with app.library() as filterd:
        pickers = filterd.judging.pickers(filterd.reading.item(twice))
    assert len(pickers) == 2 and phone.contents(twice)[0]["origin"]["title"] == pickers[0].name
    since = int(time.time()) + 3600
    app.skew += 86400
    app.cycle()
    assert len(phone.ids(ot=since)) == 1


def test_an_entry_keeps_its_text_and_its_links_judge(app, feed, news, connect):
    story = replace(news.about("coffee"), title='Coffee <b> & "beans" ]]>')
    number, phone = app.id_of(feed(story)), connect()
    atom = feedparser.parse(phone.client.get("/reader/atom/feed%2F1?n=1", headers=phone.headers).data)
    assert (atom.bozo, atom.entries[0].id) == (False, f"{LONG}{number:016x}")
    [item] = phone.contents(number)
    assert app.items()[0]["title"] == atom.entries[0].title
    assert item["title"] == 'Coffee ＜b＞ & "beans" ]]>'
    link = unescape(re.search(r'href="([^"]+)">Irrelevant', item["summary"]["content"])[1])
    assert phone.client.post(link).status_code == 200
    assert judged(app) == {(number, "coffee", False)} and not phone.unread()


def test_a_story_from_two_feeds_comes_once_and_names_the_other(app, feed, news, connect):
    (other := app.home / "other.xml").write_bytes(rss([], "Other News"))
    app("feed", "add", other)
    story = feed(news.about("coffee"))
    other.write_bytes(rss([story], "Other News"))
    app.cycle()
    phone = connect()
    [item] = phone.contents(*phone.unread())
    assert item["author"] == "Example News" and "Also in Other News." in item["summary"]["content"]


def test_mail_is_only_for_a_login_that_was_made_for_it(app, feed, news, connect):
    story = news.about("coffee")
    (app.home / "mbox").write_text("")
    app.configure(sources={"mail": {"type": "mbox", "path": "mbox"}})
    app.cycle()
    (app.home / "mbox").write_text(
        f"From a@example.org Mon Jan  1 00:00:00 2024\nFrom: a@example.org\nSubject: {story.title}\n"
        f'Content-Type: text/html\n\n<p>{story.text}</p><img src="https://pixel.example/1.png">\n'
    )
    app.cycle()
    number, phone, laptop = app.id_of(story), connect(), connect("laptop", "--mail")
    assert (phone.unread(), laptop.unread(), phone.contents(number)) == (set(), {number}, [])
    assert "pixel.example" not in json.dumps(laptop.contents(number))
    phone.tag([number], a="starred")
    phone.post("mark-all-as-read", s=f"{STATE}reading-list")
    assert (inbox(app), judged(app), phone.get("unread-count")["max"]) == ({number}, set(), 0)
    laptop.tag([number], a="starred")
    assert (phone.starred(), laptop.starred()) == (set(), {number})


def test_saved_items_that_are_no_picks_are_starred_but_no_news(app, picks, news, connect):
    phone, dull = connect(), app.items()[-1]["id"]
    app("save", dull)
    assert phone.starred() == {dull} and dull not in phone.ids()
    [item] = phone.contents(dull)
    assert item["origin"]["streamId"] == phone.feeds()["(saved)"]
    assert "Picked for" not in item["summary"]["content"]


def test_subscribing_adds_a_feed_and_no_app_can_harm_an_interest(app, picks, news, web, connect, monkeypatch):
    phone = connect()
    feeds, first, second = phone.feeds(), *(web.serve(path, rss(news.dull(2))) for path in ("/a", "/b"))
    added = phone.post("subscription/quickadd", quickadd=first)
    assert added["numResults"] == 1 and added["streamId"] not in feeds.values()
    assert added["streamId"] in phone.feeds().values() and phone.ids(added["streamId"]) == []
    phone.post("subscription/edit", ac="edit", s=added["streamId"], t="Renamed", a="user/-/label/x")
    phone.post("subscription/edit", ac="subscribe", s=f"feed/{second}")
    for address in (web.url("/missing"), str(app.publish([], "local.xml")), ""):
        assert phone.post("subscription/quickadd", quickadd=address)["numResults"] == 0
        phone.post("subscription/edit", 400, ac="subscribe", s=f"feed/{address}")
    assert "interest" in phone.post("subscription/edit", 400, ac="unsubscribe", s=feeds["coffee"])
    assert {each["url"] for each in app.json("feed", "list")} == {first, second, str(app.home / "feed.xml")}
    monkeypatch.setattr(subscriptions, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 3600))
    assert phone.feeds() == feeds


def test_bad_requests_are_refused_and_change_nothing(app, picks, connect):
    phone = connect()
    for bad in ("x", "-1", "0", "", "٣", "9" * 19, "9" * 30, f"{LONG}{'f' * 16}", LONG, 10**6):
        assert re.search("not an item's ID|never been", phone.tag([picks[0], bad], 400, a="starred"))
        phone.post("stream/items/contents", 400, i=[bad])
    assert "at most" in phone.tag(picks * 2501, 413, a="read")
    phone.post("edit-tag", 413, i=picks, a=f"{STATE}read", padding="x" * 10**6)
    phone.tag(picks, 400, a="read", r="read")
    phone.tag([], 400, a="read")
    phone.get("edit-tag", 405, i=picks, a=f"{STATE}read")
    for form in ({}, {"s": "nonsense"}, {"s": f"{STATE}reading-list", "ts": "soon"}):
        phone.post("mark-all-as-read", 400, **form)
    phone.post("mark-all-as-read", s="user/-/label/x", ts=int(time.time()) + 9)
    phone.get("stream/items/ids", 400, n=-1)
    phone.get("stream/items/ids", 400, c="nan_1")
    assert (inbox(app), judged(app)) == (set(picks), set())


def test_without_a_login_everything_answers_401(app, picks, connect, waits):
    phone = connect()
    with app.library() as filterd:
        page_token = filterd.access.token
    phone.client.get(f"/?token={page_token}")
    paths = ["api/0/token", "api/0/edit-tag", "api/0/stream/items/ids", "api/0/unknown", "atom/feed/1"]

    def statuses(token):
        headers = {"Authorization": f"GoogleLogin auth={token}"} if token is not None else {}
        return {
            phone.client.open(f"/reader/{path}", method=method, headers=headers).status_code
            for path in paths
            for method in ("GET", "POST")
        }

    assert statuses(None) == statuses("") == statuses("é") == statuses(page_token) == {401}
    assert phone.client.application.test_client().get("/", headers=phone.headers).status_code == 401
    alone = {"T": phone.get("token"), "i": picks[0], "a": f"{STATE}read"}
    assert phone.client.post("/reader/api/0/edit-tag", data=alone).text == "OK"
    app("app", "remove", "Phone")
    app("app", "add", "phone")
    assert statuses(phone.session["Auth"]) == {401}


def test_logins_are_hashed_listed_and_slowed(app, connect, waits, monkeypatch):
    phone = connect()
    password = phone.login["password"]

    def log_in(user, typed):
        return phone.client.post("/accounts/ClientLogin", data={"Email": user, "Passwd": typed}).status_code

    assert phone.login == {"url": "http://127.0.0.1:8765", "user": "phone", "password": password}
    assert not [file for file in app.home.glob("filterd.db*") if password.encode() in file.read_bytes()]
    assert "already a login" in app("app", "add", "PHONE", status=2).err
    assert "no login called" in app("app", "remove", "tablet", status=2).err
    phone.get("user-info")
    assert [(each["name"], each["mail"], bool(each["used_at"])) for each in app.json("app", "list")] == [
        ("phone", False, True)
    ]
    assert [log_in("phone", ""), log_in("other", password), log_in("Phone", f"{password.capitalize()} ")] == [
        401,
        401,
        200,
    ]
    assert 0 < waits[0] < waits[1] and len(waits) == 2

    asleep, wake = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(logins.time, "sleep", lambda seconds: (asleep.release(), wake.wait(60)))
    guessers = [threading.Thread(target=log_in, args=("phone", "guess")) for _ in range(2)]
    for each in guessers:
        each.start()
        assert asleep.acquire(timeout=60)
    refused, served = log_in("phone", "guess"), phone.get("user-info")["userName"]
    wake.set()
    for each in guessers:
        each.join()
    assert (refused, served) == (429, "phone")
