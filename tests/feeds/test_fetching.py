"""Politeness, persistence and limits, against a loopback server."""

import gzip
import socket
import threading
import time
from contextlib import closing
from dataclasses import replace
from email.utils import formatdate

import pytest

from filterd.api import FilterdError
from filterd.system.config import Fetch
from filterd.system.http import HttpClient
from filterd.system.pacing import Pacer
from support.news import rss
from support.web import WebServer

DAY = 86400


@pytest.fixture
def client_with(app):
    with app.library() as filterd:
        yield lambda **options: HttpClient(
            Fetch(), Pacer(filterd.store, options.get("clock", time.time)), **options
        )


def source(app):
    with app.library() as filterd:
        return filterd.store.endpoints.feeds()[0]


def wait_of(app):
    return source(app).due - source(app).tried


def test_each_validator_is_sent_back_exactly(app, news, web):
    stories, modified = news.dull(2), "Tue, 01 Jan 2041 00:00:00 GMT"
    app("feed", "add", web.serve("/feed", (200, {"ETag": 'W/"a"', "Last-Modified": modified}, rss(stories))))
    web.serve("/feed", (200, {"ETag": '"b"', "Last-Modified": modified}, rss([*stories, *news.dull(1)])))
    app.cycle()
    app.cycle()
    sent = [
        (each.headers.get("if-none-match"), each.headers.get("if-modified-since")) for each in web.requests
    ]
    assert sent == [(None, None), ('W/"a"', modified), ('"b"', modified)]
    assert len(app.items()) == 3


def test_a_server_that_always_says_unchanged_is_found_out(app, news, web):
    stories = news.dull(2)

    def frozen(request, handler):
        return (304, {}, b"") if "if-none-match" in request.headers else (200, {"ETag": '"x"'}, rss(stories))

    app("feed", "add", web.serve("/feed", frozen))
    for days, stored in ((0, 2), (4, 4), (4, 5)):
        stories += news.dull(1)
        app.skew = days * DAY
        app.cycle()
        assert len(app.items()) == stored
    assert "unchanged when it is not" in app("status").out


@pytest.mark.parametrize(
    ("hours_apart", "headers", "extra", "minutes"),
    [(0.1, {}, "", 15), (8, {}, "", 120), (500, {}, "", 360)]
    + [(0.1, {"Cache-Control": "public, max-age=3600"}, "", 60), (0.1, {}, "<ttl>90</ttl>", 90)],
)
def test_the_interval_follows_the_feeds_pace_and_hints(app, news, web, hours_apart, headers, extra, minutes):
    dates = [formatdate(time.time() - 3600 * hours_apart * age) for age in range(1, 6)]
    stories = [replace(news.about("rail"), date=date) for date in dates]
    app("feed", "add", url := web.serve("/feed", (200, headers, rss(stories, extra=extra))))
    assert minutes <= wait_of(app) / 60 <= minutes * 1.11
    app("feed", "edit", url, "--interval", "2m")
    app.cycle()
    assert wait_of(app) == pytest.approx(120)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {}, b""), "404"),
        ((500, {}, b""), "500"),
        (b"<!doctype html><html><body>Parked</body></html>", "web page"),
        ((200, {}, b""), "empty"),
        (b'{"error": 1}', "not a JSON Feed"),
        ((302, {"Location": "/bad"}, b""), "redirects"),
        ((302, {"Location": "file:///nonexistent/feed.xml"}, b""), "not an http"),
        ((200, {"Content-Encoding": "gzip"}, b"not gzip"), "failed"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 20_000_000)), "larger than 1 MB"),
        ((200, {"Content-Length": "99000000"}, b""), "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_feed_is_explained_and_the_others_go_on(app, news, web, answer, cause):
    app.configure(fetch={"max_megabytes": 1})
    app("feed", "add", "--no-check", bad := web.serve("/bad", answer), web.serve("/good", rss(news.dull(2))))
    app("run", "--once")
    assert list(app.errors()) == [bad]
    assert cause in app.json("feed", "list")[0]["error"]
    assert len(app.items()) == 2


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n<rss>"])
def test_a_dripping_server_meets_the_deadline(app, web, start):
    def drip(request, handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"x")
            time.sleep(0.05)

    app.configure(fetch={"deadline": "0.4s"})
    assert "did not finish in 0.4 seconds" in app("feed", "add", web.serve("/feed", drip), status=1).err


def test_a_failing_feed_backs_off_is_never_given_up_and_is_reported_once(mailbox, app, news, web):
    account = mailbox("copy")
    app("feed", "add", "--no-check", web.url("/feed"))
    waits = []
    for _ in range(9):
        app.cycle()
        waits.append(round(wait_of(app) / 60))
    assert waits == [10, 20, 40, 80, 160, 320, 640, 720, 720]
    ((_, subject, _, notice),) = account.contents("filterd")
    assert "trouble" in subject
    assert "404" in notice.get_content()
    web.serve("/feed", rss(news.dull(1)))
    app.cycle()
    assert app.errors() == {}


def test_fetches_that_share_no_entry_are_reported(app, news):
    app("feed", "add", app.publish(news.dull(3)))
    app.publish(news.dull(3))
    app.cycle()
    assert "probably missed" in app("status").out


def test_retry_after_pauses_the_whole_service_for_a_while(app, news, web):
    app.configure(fetch={"per_host": 1})
    web.serve("/b", rss(news.dull(1)))
    app("feed", "add", "--no-check", web.serve("/a", (429, {"Retry-After": "7200"}, b"")), web.url("/b"))
    app.cycle()
    app.cycle()
    assert web.paths() == ["/a"]
    web.serve("/a", rss(news.dull(1)))
    app.skew = 7300
    app.cycle()
    assert (len(app.items()), app.errors()) == (2, {})


def test_hosts_are_fetched_together_but_each_within_its_limit(app, news, web):
    app.configure(fetch={"per_host": 2})
    meeting, lock, load = threading.Barrier(4, timeout=30), threading.Lock(), []

    def held(request, handler):
        with lock:
            load.append(handler.server)
            crowded = load.count(handler.server) > 2
        meeting.wait()
        with lock:
            load.remove(handler.server)
        return (503, {}, b"") if crowded else rss([])

    with closing(WebServer()) as other:
        app(
            "feed",
            "add",
            "--no-check",
            *(each.serve(f"/{n}", held) for each in (web, other) for n in range(6)),
        )
        app.cycle()
    assert app.errors() == {}


def test_a_permanent_redirect_is_adopted_only_when_it_keeps_giving_the_feed(app, news, web):
    feed = rss(news.dull(2))
    app("feed", "add", old := web.serve("/old", feed))
    web.serve("/old", (301, {"Location": web.serve("/portal", b"<html>Log in</html>")}, b""))
    for _ in range(4):
        app.cycle()
    web.serve("/old", (301, {"Location": (new := web.serve("/new", feed))}, b""))
    for expected in (old, old, new):
        app.cycle()
        assert app.json("feed", "list")[0]["url"] == expected
    del web.routes["/new"]
    web.serve("/old", feed)
    app.cycle()
    assert (app.json("feed", "list")[0]["url"], len(app.items()), app.errors()) == (old, 2, {})


def test_gone_pauses_until_there_is_a_new_address(app, news, web):
    stories = news.dull(2)
    app("feed", "add", url := web.serve("/feed", rss(stories)))
    web.serve("/feed", (410, {}, b""))
    app.cycle()
    app.cycle()
    assert (len(web.requests), app.json("feed", "list")[0]["paused"]) == (2, True)
    app("feed", "edit", url, "--url", web.serve("/new", rss([*stories, *news.dull(1)])))
    app.cycle()
    assert (len(app.items()), app.errors()) == (3, {})


def test_credentials_stay_with_their_server_and_out_of_the_output(app, news, web):
    with closing(WebServer()) as other:
        url = web.serve("/feed", (302, {"Location": other.serve("/feed", rss(news.dull(1)))}, b""))
        login = ["--user", "me", "--password-command", "echo hunter2", "--header", "X-Key: hunter2"]
        said = app("feed", "add", f"{url}?token=hunter2", *login).out
    assert (
        web.requests[0].headers.items()
        >= {"authorization": "Basic bWU6aHVudGVyMg==", "x-key": "hunter2"}.items()
    )
    assert not other.requests[0].headers.keys() & {"authorization", "x-key"}
    failed = app("run", "--once", status=1)
    assert "hunter2" not in said + failed.err + app("status").out + app("feed", "list").out + app("items").out


def test_proxy_variables_are_honoured(app, news, web, monkeypatch):
    with closing(WebServer()) as proxy:
        proxy.serve(url := web.serve("/feed", rss(news.dull(1))), rss(news.dull(2)))
        monkeypatch.setenv("http_proxy", proxy.url(""))
        app("feed", "add", url)
        assert (len(app.items()), web.requests) == (2, [])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        app.cycle()
    assert len(web.requests) == 1


class Dialled(Exception):
    pass


@pytest.mark.parametrize(
    ("address", "own_address", "allowed"),
    [
        (each, "93.184.216.34", False)
        for each in ("127.0.0.1", "10.0.0.5", "192.168.1.1", "169.254.1.1", "0.0.0.0")
    ]
    + [
        (each, "93.184.216.34", False)
        for each in ("::1", "fd00::1", "::ffff:10.0.0.5", "64:ff9b::a00:5", "100.64.0.1")
    ]
    + [("10.0.0.6", "10.0.0.5", False), ("10.0.0.5", "10.0.0.5", True), ("93.184.216.35", "10.0.0.5", True)],
)
def test_a_link_from_outside_cannot_reach_a_private_address(
    client_with, monkeypatch, address, own_address, allowed
):
    def dial(target, timeout):
        raise Dialled(target[0])

    monkeypatch.setattr(socket, "create_connection", dial)
    client = client_with(resolver={"link.test": [address], "feed.test": [own_address]}.__getitem__)
    with pytest.raises(Dialled if allowed else FilterdError, match=address if allowed else "private address"):
        client.request("GET", "http://link.test/", found_at="http://feed.test/")


def test_a_redirect_counts_as_a_link_from_outside(client_with, web, monkeypatch):
    real = socket.create_connection

    def only_the_test_server(target, timeout):
        assert target == ("127.0.0.1", web.port)
        return real(target, timeout)

    monkeypatch.setattr(socket, "create_connection", only_the_test_server)
    web.serve("/", (302, {"Location": "http://inner.test/"}, b""))
    client = client_with(resolver={"feed.test": ["127.0.0.1"], "inner.test": ["10.0.0.5"]}.__getitem__)
    with pytest.raises(FilterdError, match="private address"):
        client.request("GET", f"http://feed.test:{web.port}/")


@pytest.mark.parametrize("wanted", [True, False])
def test_full_text_replaces_a_teaser_when_asked(app, news, web, wanted):
    stories, whole = news.dull(1), " ".join(news.about("coffee").text for _ in range(4))
    app("feed", "add", web.serve("/feed", rss(stories)), *["--full-text"] * wanted)
    page = f"<html><body><nav>Home Shop</nav><article><h1>Title</h1><p>{whole}</p></article></body></html>"
    stories += [
        replace(news.about("rail"), text="Teaser", link=link)
        for link in (web.url("/404"), web.serve("/1", page.encode()))
    ]
    web.serve("/feed", rss(stories))
    app.cycle()
    read, lost, _ = (item["text"] for item in app.items())
    assert (whole in read, "Shop" in read, lost, "/1" in web.paths()) == (wanted, False, "Teaser", wanted)


def test_nothing_is_sent_if_urllib3_passes_the_address_check_by(client_with, web, monkeypatch):
    def connect(self):
        self.sock = socket.create_connection(("127.0.0.1", web.port))

    monkeypatch.setattr("urllib3.connection.HTTPConnection.connect", connect)
    with pytest.raises(FilterdError, match="cannot check addresses"):
        client_with().request("GET", web.serve("/", b"ok"))
    assert web.requests == []


@pytest.mark.parametrize(("encoding", "path"), [("utf-8", "/caf%C3%A9"), ("latin-1", "/caf%E9")])
def test_addresses_need_not_be_ascii(client_with, web, encoding, path):
    web.serve("/%C3%B6l", (302, {"Location": "/café".encode(encoding).decode("latin-1")}, b""))
    web.serve(path, b"there")
    client = client_with(resolver={"xn--bcher-kva.test": ["127.0.0.1"]}.__getitem__)
    assert client.request("GET", f"http://Bücher.test:{web.port}/öl").body == b"there"


def test_a_socks_proxy_is_named_and_not_passed_by(client_with, web, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks5h://me:hunter2@127.0.0.1:{web.port}")
    with pytest.raises(FilterdError, match=r"socks5h://\*\*\*@.*only an HTTP proxy"):
        client_with().request("GET", web.serve("/", b"ok"))
    assert web.requests == []


def test_https_to_a_plain_port_is_explained(client_with, web):
    with pytest.raises(FilterdError, match="does not speak https"):
        client_with().request("GET", web.url("/").replace("http:", "https:"))


def test_a_pause_until_a_date_goes_by_the_servers_clock(client_with, web):
    url = web.serve("/", (429, {"Retry-After": formatdate(time.time() + 600)}, b""))
    with pytest.raises(FilterdError) as caught:
        client_with(clock=lambda: time.time() - 365 * DAY).request("GET", url)
    assert caught.value.retry_after.total_seconds() == pytest.approx(600, abs=60)


def test_a_date_that_names_no_zone_is_in_utc(client_with, web):
    url = web.serve("/", (429, {"Retry-After": time.asctime(time.gmtime(time.time() + 600))}, b""))
    try:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(FilterdError) as caught:
            patch.setenv("TZ", "EST5")
            time.tzset()
            client_with().request("GET", url)
    finally:
        time.tzset()
    assert caught.value.retry_after.total_seconds() == pytest.approx(600, abs=60)
