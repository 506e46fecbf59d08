"""Routing, and what is particular to each sink. The digest and the mail sinks are in tests/mail."""

import json
import stat
from dataclasses import replace
from xml.etree import ElementTree

import feedparser
import pytest

from support.app import eventually
from support.news import HOSTILE, Story


def posted(web, path):
    return [json.loads(request.body) for request in web.requests if request.path == path]


def hook(web, path, **options):
    return {"type": "webhook", "url": web.serve(path, b"ok"), **options}


def test_sinks_take_only_their_interests_and_sources_and_no_old_picks(feed, app, news, web):
    feed(news.about("coffee"))
    app("feed", "add", app.publish(others := news.dull(2), "other.xml"), "--folder", "Work")
    scopes = {"all": {}, "space": {"interests": ["space"]}, "work": {"sources": ["Work"]}}
    app.configure(sinks={name: hook(web, f"/{name}", **scope) for name, scope in scopes.items()})
    app.publish([*others, work := news.about("coffee")], "other.xml")
    space = feed(news.about("space"))
    titles = {name: sorted(each["title"] for each in posted(web, f"/{name}")) for name in scopes}
    assert titles == {"all": [work.title, space.title], "space": [space.title], "work": [work.title]}


def test_a_sink_that_is_down_gets_its_picks_later_and_holds_up_no_other(feed, app, news, web):
    app.configure(sinks={"down": hook(web, "/down", token_command="echo hunter2"), "up": hook(web, "/up")})
    web.serve("/down", (503, {}, b""))
    feed(news.about("coffee"), news.about("space"))
    assert "[2 waiting]" in app("status").out
    web.serve("/down", b"ok")
    app.cycle()
    first, again, _ = (request for request in web.requests if request.path == "/down")
    assert (first.body, first.headers["idempotency-key"]) == (again.body, again.headers["idempotency-key"])
    assert first.headers["authorization"] == "Bearer hunter2"
    assert (len(posted(web, "/up")), app.errors()) == (2, {})


def test_a_pick_that_a_sink_refuses_is_parked_and_blocks_no_other(feed, app, news, web):
    app.configure(sinks={"hook": hook(web, "/hook")})
    refused, _ = stories = news.about("coffee"), news.about("space")
    web.serve(
        "/hook", lambda request, handler: (400 if refused.title.encode() in request.body else 200, {}, b"")
    )
    feed(*stories)
    assert app.json("status")["sinks"][0].items() >= {"pending": 0, "parked": 1}.items()
    assert len(web.requests) == 2


def test_a_sink_that_hangs_stops_nothing(feed, app, news, web):
    code = "import time\nfrom filterd.api import *\nclass S(Sink[Config]):\n def deliver(self, picks): time.sleep(3600)"
    app.add_plugin("stuck", code)
    app.configure(sinks={"stuck": {"type": "stuck", "timeout": "1s"}, "up": hook(web, "/up")})
    feed(news.about("coffee"))
    assert "no answer" in app.errors()["stuck"]
    assert (len(web.requests), app.json("status")["sinks"][0]["pending"]) == (1, 1)


@pytest.mark.parametrize("mail", [False, True])
def test_mail_leaves_the_mailbox_only_when_asked(account, mailbox, app, news, web, mail):
    mailbox()
    notify = {"type": "notify", "url": web.serve("/push", b"ok").replace("http:", "json:"), "above": 0}
    sinks = {"hook": hook(web, "/hook"), "atom": {"type": "atom", "path": "feeds"}, "push": notify}
    app.configure(
        sources={"mail": account.source()},
        sinks={name: each | {"mail": mail} for name, each in sinks.items()},
    )
    account.receive(story := news.about("coffee"))
    app.cycle()
    app.skew = 700
    app.cycle()
    file = app.home / "feeds/coffee.atom"
    assert (len(web.requests), story.title in file.read_text(), app.errors()) == (2 * mail, mail, {})
    assert stat.S_IMODE(file.stat().st_mode) == (0o600 if mail else 0o644)


def test_an_atom_feed_is_valid_bounded_and_follows_a_rename(feed, app, news):
    app.configure(sinks={"atom": {"type": "atom", "path": "feeds", "entries": 2}})
    _, second, _ = feed(
        news.about("coffee"), news.about("coffee"), replace(news.about("coffee"), title=HOSTILE)
    )
    app("interest", "rename", "coffee", "öl")
    app.cycle()
    assert sorted(path.name for path in (app.home / "feeds").iterdir()) == ["space.atom", "öl.atom"]
    parsed = feedparser.parse(app.home / "feeds/öl.atom")
    assert (parsed.version, parsed.bozo) == ("atom10", False)
    assert [each.title for each in parsed.entries] == [" ".join(HOSTILE.split()), second.title]
    root = ElementTree.parse(app.home / "feeds/öl.atom").getroot()
    for element in (root, *root.findall("{*}entry")):
        assert [len(element.findall(f"{{*}}{tag}")) for tag in ("id", "title", "updated", "author")] == [
            1
        ] * 4


def test_notifications_come_in_batches_above_a_probability(feed, app, news, web):
    url = web.serve("/push", b"ok").replace("http:", "json:")
    app.configure(sinks={"push": {"type": "notify", "url_command": f"echo {url}", "above": 0.99999}})
    app("interest", "edit", "coffee", "--always", "phrase:everyone")
    feed(Story(HOSTILE, "one", "a", None), news.about("space"))
    feed(Story("For everyone", "two", "b", None))
    assert web.requests == []
    app.skew = 700
    app.cycle()
    (sent,) = posted(web, "/push")
    assert sent["title"] == "2 new for coffee"
    assert "@everyone" not in sent["message"]


def test_a_command_gets_json_and_no_shell(feed, app, news):
    app.configure(sinks={"pipe": {"type": "command", "command": "tee 'out file' ; $HOME"}})
    feed(replace(news.about("coffee"), title=HOSTILE))
    assert json.loads((app.home / "out file").read_text())["title"] == " ".join(HOSTILE.split())
    assert (app.home / "$HOME").exists()
    assert not (app.home / "pwned").exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo not json", "Line 3 of the output is not an item"),
        ('echo \'{"title": "x"}\'', "has no id"),
        ("echo oh dear >&2; exit 3", "status 3. oh dear"),
        ("sleep 600 & echo $! > child; wait", "stopped after 2 seconds"),
    ],
)
def test_a_command_source_keeps_what_came_before_its_failure(app, script, cause):
    opening = """cat >> cursors; echo '{"id": 7, "title": "Seven", "cursor": {"at": 7}}'; echo; """
    app.configure(
        sources={"mine": {"type": "command", "command": ["sh", "-c", opening + script], "time_limit": "2s"}}
    )
    app.cycle()
    app.cycle()
    assert cause in app.errors()["mine"]
    assert [item["title"] for item in app.items()] == ["Seven"]
    assert (app.home / "cursors").read_text() == '{}\n{"at": 7}\n'
    if "child" in script:
        state = app.home / f"/proc/{(app.home / 'child').read_text().strip()}/cmdline"
        eventually(lambda: not state.exists() or not state.read_bytes())


def test_a_post_that_is_answered_with_see_other_was_taken(feed, app, news, web):
    app.configure(sinks={"hook": hook(web, "/hook")})
    web.serve("/hook", (303, {"Location": "/thanks"}, b""))
    feed(news.about("coffee"))
    app.cycle()
    assert web.paths() == ["/hook"]


@pytest.mark.parametrize("limit", [160, 1024, 2000])
def test_a_push_is_no_longer_than_the_service_takes(feed, app, news, web, monkeypatch, limit):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", limit)
    url = web.serve("/push", b"ok").replace("http:", "json:")
    app.configure(sinks={"push": {"type": "notify", "url": url, "above": 0}})
    app("interest", "edit", "coffee", "--always", "phrase:coffee")
    links = [f"https://example.org/{'x' * length}" for length in (20, 200, 3000) * 4]
    feed(
        *(Story(f"Coffee {at} {'咖啡' * 99}", "", f"g{at}", f"{link}?{at}") for at, link in enumerate(links))
    )
    app.skew = 700
    app.cycle()
    (sent,) = posted(web, "/push")
    assert len(f"{sent['title']}\r\n{sent['message']}".encode()) <= limit
    assert f"And {12 - sent['message'].count('Coffee')} more" in sent["message"]
    assert sent["message"].count("https:") == sent["message"].count("x?")


@pytest.mark.parametrize("kind", ["webhook", "notify"])
@pytest.mark.parametrize("place", [0, 4])
def test_a_pick_that_looks_like_an_outage_is_set_aside_and_tried_again(feed, app, news, web, kind, place):
    stories = [news.about("coffee") for _ in range(5)]
    bad, taken = [stories[place].title.encode()], []

    def answer(request, handler):
        if any(each in request.body for each in bad):
            return 500, {}, b""
        taken.append(request.body.decode())
        return 200, {}, b""

    url = web.serve("/hook", answer)
    push = {"type": "notify", "url": url.replace("http:", "json:"), "above": 0, "gather": "0.001s"}
    app.configure(sinks={"out": push if kind == "notify" else {"type": kind, "url": url}})
    feed(*stories)
    feed(late := news.about("space"))
    app.cycle()
    counts = [sum(each.title in body for body in taken) for each in (*stories, late)]
    assert counts == [at != place for at in range(6)]
    assert f"Item {app.id_of(stories[place])} is parked" in app.errors()["out"]
    bad.clear()
    app.cycle()
    assert (stories[place].title in taken[-1], app.errors()) == (True, {})


def test_a_batch_is_delivered_without_the_pick_that_breaks_its_sink(feed, app, news):
    code = """
        from filterd.api import *
        class S(Sink[Config]):
            batch_size = 100
            def deliver(self, picks):
                titles = [pick.item.title.encode("ascii").decode() for pick in picks]
                self.context.state.set("got", (self.context.state.get("got") or []) + titles)
    """
    app.add_plugin("narrow", code)
    app.configure(sinks={"narrow": {"type": "narrow"}})
    stories = [news.about("coffee") for _ in range(6)]
    feed(*stories[:3], replace(news.about("coffee"), title="Café coffee"), *stories[3:])
    with app.library() as filterd:
        got = filterd.store.value("SELECT value FROM plugin_state WHERE key = 'got'")
    assert sorted(json.loads(got)) == sorted(each.title for each in stories)


def test_a_notice_that_is_refused_holds_up_no_pick(feed, app, news, web):
    url = web.serve("/hook", lambda request, handler: (500 if b'"notice"' in request.body else 200, {}, b""))
    app.configure(sinks={"hook": {"type": "webhook", "url": url, "notices": True}})
    app("feed", "add", "--no-check", gone := web.serve("/gone", (410, {}, b"")))
    app.cycle()
    story = feed(news.about("coffee"))
    app.cycle()
    assert [each["title"] for each in posted(web, "/hook") if each["type"] == "pick"] == [story.title]
    assert list(app.errors()) == [gone]
