"""Who gets in, and what the signed addresses allow."""

import html
import re
import signal
import subprocess
from dataclasses import replace

import feedparser
import pytest
import urllib3

from filterd.model import DAY
from support.app import COMMAND, eventually
from support.news import rss

PUBLIC = "https://filter.example.org"


def test_every_route_answers_401_without_the_token(visitor, feed):
    client = visitor(logged_in=False)
    routes = [
        rule
        for rule in client.application.url_map.iter_rules()
        if not rule.endpoint.startswith(("static", "assets", "signed.link", "signed.keep"))
    ]
    assert len(routes) > 15
    for rule in routes:
        for method in rule.methods - {"OPTIONS"}:
            answer = client.open(re.sub("<.*?>", "1", rule.rule), method=method)
            assert (answer.status_code, "coffee" in answer.text) == (401, False), rule
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    assert client.get("/?token=wrøng").status_code == 401


def test_the_cookie_is_guarded_and_deleting_the_token_revokes_it(visitor, app):
    app.configure(web={"public_url": PUBLIC})
    client = visitor(logged_in=False)
    behind_proxy = {"Host": "filter.example.org"}
    cookie = client.get(f"/?token={client.token}", headers=behind_proxy).headers["Set-Cookie"]
    assert (
        all(part in cookie for part in ("HttpOnly", "SameSite=Lax", "Secure")) and client.token not in cookie
    )
    assert (app.home / "web-token").stat().st_mode & 0o077 == 0

    def status():
        fresh = visitor(logged_in=False).application.test_client(use_cookies=False)
        return fresh.get("/", headers=behind_proxy | {"Cookie": cookie.partition(";")[0]}).status_code

    assert status() == 200
    (app.home / "web-token").unlink()
    assert status() == 401


@pytest.mark.parametrize(
    "host", ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", "192.0.2.1"]
)
def test_a_foreign_host_name_is_refused_even_with_the_token(visitor, host):
    client = visitor()
    assert client.get(f"/?token={client.token}", headers={"Host": host}).status_code == 403


def test_a_forged_form_changes_nothing(visitor, app, feed):
    client, form = visitor(), {"verdict": "relevant", "interest": "coffee"}
    assert client.post("/items/1", data=form).status_code == 403
    assert client.post("/items/1", data=form | {"csrf": visitor().csrf}).status_code == 403
    form["csrf"] = client.csrf
    for origin in ("https://evil.example", "null", "http://localhost:81"):
        assert client.post("/items/1", data=form, headers={"Origin": origin}).status_code == 403
    assert client.get("/items/1", query_string=form).status_code == 200
    assert app.verdicts() == set()
    for back in ("//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"):
        assert (
            client.post(
                "/items/1", data=form | {"back": back}, headers={"Origin": "http://localhost"}
            ).location
            == "/"
        )
    assert len(app.verdicts()) == 1


def test_a_local_file_cannot_be_added_as_a_feed(visitor, app, news):
    path, client = app.publish(news.dull(2)), visitor()
    for address in (str(path), path.as_uri(), f"feed:{path.as_uri()}", "~nobody-at-all/feed.xml"):
        answer = client.send("/sources", url=address)
        assert (answer.status_code, "not an http or https address" in answer.text) == (400, True)
    assert app.json("feed", "list") == []


def test_a_feed_address_is_shown_without_its_secret(visitor, app, news, web):
    app("feed", "add", web.serve("/feed", rss(news.backlog(), title=None)) + "?token=hunter2")
    app("interest", "add", "coffee", "coffee beans")
    client = visitor()
    for path in ("/", "/search", "/items/1", "/sources"):
        assert "token=***" in (page := client.get(path).text) and "hunter2" not in page


@pytest.mark.parametrize(
    ("path", "status"),
    [("/items/999", 404), (f"/items/{10**30}", 404), (f"/interests/{10**30}", 404), ("/?interest=nope", 400),
     (f"/?start={10**30}", 200), ("/search?q=a%00b&before=x", 200), ("/search?q=%22%00(*", 400),
         (f"/search?q={'a' * 1001}", 400)],
)  # fmt: skip
def test_odd_addresses_get_a_plain_answer(visitor, feed, path, status):
    assert visitor().get(path).status_code == status


def test_a_refused_interest_keeps_what_was_typed_and_an_edit_keeps_what_the_form_lacks(visitor, app, feed):
    app("interest", "edit", "coffee", "--half-life", "30d", "--eagerness", "3")
    client = visitor()
    assert re.search(r'value="3" checked', client.get("/interests/1/edit").text)
    form = {"description": "roasters", "eagerness": "3", "never": "phrase:espresso\r\n"}
    refused = client.send("/interests/1/edit", name="space", **form)
    assert (refused.status_code, "already an interest" in refused.text, "roasters" in refused.text) == (
        400,
        True,
        True,
    )
    assert app.json("interest", "show", "coffee")["description"] == "coffee arabica beans"
    client.send("/interests/1/edit", name="beans", **form)
    saved = app.json("interest", "show", "beans")
    assert (saved["description"], saved["eagerness"], saved["half_life_days"], len(saved["rules"])) == (
        "roasters",
        3,
        30,
        1,
    )


def test_undo_takes_back_only_this_browsers_step(visitor, app, feed):
    client = visitor()
    client.send("/items/1", verdict="relevant", interest="coffee")
    app("mark", "relevant", 2, "--interest", "space")
    client.send("/undo")
    client.send("/undo")
    assert [each["item"] for each in app.json("judgments")] == [2]


def test_duplicates_are_folded_and_every_form_of_a_word_is_marked(visitor, app, feed, news):
    story = news.about("coffee")
    story = feed(replace(story, text=f"{story.text} One bean, Beans, a beanbag."))
    app("feed", "add", app.publish([story], "other.xml"))
    client, number = visitor(), app.json("inbox")[0]["id"]
    assert client.get("/").text.count(story.title) == 1 and "+1 like it" in client.get("/").text
    assert "Also in" in client.get(f"/items/{number}/text").text
    marked = set(re.findall(r'<mark class="for">(\w+)<', page := client.get(f"/items/{number}").text))
    assert {"bean", "Beans"} <= marked and "a beanbag" in page


def test_the_atom_feed_leaves_out_mail_and_its_links_judge_only_when_confirmed(visitor, app, mailbox, news):
    account = mailbox()
    app.configure(sources={"mail": account.source()}, web={"public_url": PUBLIC})
    app("feed", "add", app.publish(old := news.dull(2)))
    account.receive(news.about("coffee"))
    app.publish([*old, story := news.about("coffee")])
    app.cycle()
    address = re.search(f'{PUBLIC}(/atom/[^"]+)', visitor().get("/interests/1").text)[1]
    stranger = visitor(logged_in=False)
    served = stranger.get(address)
    parsed = feedparser.parse(served.data)
    assert (parsed.bozo, [entry.title for entry in parsed.entries]) == (False, [story.title])
    assert stranger.get(address, headers={"If-None-Match": served.headers["ETag"]}).status_code == 304
    assert stranger.get(address.replace("/1/", "/2/")).status_code == 401

    link = html.unescape(
        re.search(f'{PUBLIC}(/link/[^"]+/irrelevant/[^"]+)', parsed.entries[0].content[0].value)[1]
    )
    assert story.title in stranger.get(link).text
    assert stranger.post(link.replace("irrelevant", "relevant")).status_code == 403
    assert app.verdicts() == set()
    for _ in range(2):
        assert stranger.post(link, headers={"Origin": PUBLIC}).status_code == 200
    assert app.verdicts() == {(story.title, "coffee", False)}
    assert stranger.get("/").status_code == 401
    app("undo")
    app.skew = 92 * DAY
    assert stranger.post(link).status_code == 410
    assert app.verdicts() == set()


def test_the_command_prints_a_link_that_logs_in_and_stops_cleanly(app):
    with subprocess.Popen(
        [COMMAND, "--home", app.home, "web", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            assert urllib3.request("GET", link, redirect=False).status == 303
            assert "already in use" in app("web", "--port", urllib3.util.parse_url(link).port, status=1).err
        finally:
            process.terminate()
        assert process.wait(60) == 0


def test_the_daemon_serves_it_across_a_reload_and_logs_no_token(app):
    app.configure(web={"port": 0})
    with app.daemon() as daemon:
        port = urllib3.util.parse_url(link := app("web").out.strip()).port
        assert urllib3.request("GET", link, redirect=False).status == 303
        app.configure(web={"port": port})
        daemon.send_signal(signal.SIGHUP)
        eventually(lambda: "Reloaded" in daemon.log())
        assert urllib3.request("GET", link, redirect=False).status == 303
    assert link.partition("token=")[2] not in daemon.log() and "Traceback" not in daemon.log()
