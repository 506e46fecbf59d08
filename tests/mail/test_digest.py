"""The digest goes out when it is due, and is enough to act on."""

import re
from dataclasses import replace
from datetime import datetime

import pytest

from filterd.model import Decision
from filterd.web.app import create_app
from support.mail import letter, story
from support.news import HOSTILE

DAY = 86400


@pytest.fixture
def digests(start, app, smtp):
    """Gives the texts of the issues so far, after so many days."""
    account = start("move", rest="Later")
    sinks = {
        "folders": {"type": "imap", "account": "mail", "mail": "move", "rest": "Later"},
        "digest": {"type": "digest", **smtp.options},
    }
    app.configure(sources={"mail": account.source()}, sinks=sinks, web={"public_url": "https://me.example"})

    def after(days):
        app.skew = days * DAY
        app.cycle()
        return [each.get_body(["plain"]).get_content() for each in smtp.messages]

    return after


def set_clock(app, days, hour):
    now = datetime.now().astimezone()
    app.skew = 86400 * days + (now.replace(hour=hour, minute=30) - now).total_seconds()


def test_a_digest_goes_once_a_day_with_the_best_near_misses_and_broken_sources(feed, app, news, smtp, web):
    app.configure(sinks={"digest": {"type": "digest", "per_interest": 2, **smtp.options}})
    app("feed", "add", "--no-check", web.url("/dead"))
    set_clock(app, 1, 9)
    doubtful = [news.blend("coffee", "garden", share) for share in [*range(1, 7)] * 4]
    feed(*(news.about("coffee") for _ in range(3)), replace(news.about("space"), title=HOSTILE), *doubtful)
    assert smtp.messages == []
    set_clock(app, 2, 7)
    smtp.refusing = True
    app.cycle()
    assert "Try later" in app.errors()["digest"]
    smtp.refusing = False
    app.cycle()
    feed(news.about("coffee"))
    (message,) = smtp.messages
    page = message.get_body(("html",)).get_content()
    for part in ("more: filterd inbox coffee", "Coffee &lt;T&gt;", "Near misses", "Broken sources", "404"):
        assert part in page
    assert message["bcc"] is None


def test_a_weekly_digest_waits_for_its_day(feed, app, news, smtp):
    app.configure(sinks={"digest": {"type": "digest", "every": "week", "on": "friday", **smtp.options}})
    to_saturday = (4 - datetime.now().astimezone().weekday()) % 7 + 1
    set_clock(app, to_saturday, 9)
    feed(news.about("coffee"))
    for days, sent in ((5, 0), (6, 1)):
        set_clock(app, to_saturday + days, 9)
        app.cycle()
        assert len(smtp.messages) == sent


def test_a_wrong_smtp_password_is_explained(app, smtp):
    app.configure(sinks={"digest": {"type": "digest", **smtp.options, "password_command": "echo wrong"}})
    assert "Check the password" in app("doctor", status=1).out


def test_an_entry_says_where_it_lies_in_prose_and_at_todays_odds(digests, account, app):
    text = "https://track.example/c?u=1\r\nAnn wrote:\r\n> Which coffee?\r\n\r\nA coffee burr <https://t.example/x> is best."
    account.receive(letter("Mills", text))
    digests(0)
    with app.library() as filterd:
        filterd.store.run("UPDATE deliveries SET probability = 0.61")
    (issue,) = digests(1)
    assert "news.example.org · in filterd/coffee · 100% coffee" in issue
    assert "\nA coffee burr is best." in issue.replace("\r", "")
    assert not re.search("track|Which|wrote", issue)


def test_it_never_asks_about_a_thread_that_it_lists(digests, account, app):
    account.receive(letter("coffee"), letter("Re: coffee", In_Reply_To="<coffee@example.org>"), letter("tea"))
    digests(0)
    reply, other = app.id_of(story("Re: coffee")), app.id_of(story("tea"))
    with app.library() as filterd:
        store = filterd.store
        store.run("UPDATE decisions SET picked = 0, current = 0.3 WHERE item = ?", [reply])
        store.run("DELETE FROM deliveries WHERE item = ?", [reply])
        store.decisions.add(
            [Decision(item=other, interest=1, probability=0.2, picked=False)], filterd.clock()
        )
        store.run("UPDATE decisions SET at = at + 3600 WHERE NOT picked")
        store.run("INSERT INTO questions VALUES (?, 1, 0.5, NULL, ?, 1)", [reply, filterd.clock() + 3600])
    (issue,) = digests(1)
    assert f"item {other}" in issue and f"item {reply}" not in issue


def test_a_report_whose_login_is_refused_is_tried_hourly(digests, account, app, smtp):
    account.receive(letter("one"))
    digests(0)
    config = app.home / "config.toml"
    config.write_text((right := config.read_text()).replace("echo ", "echo wrong"))
    digests(1)
    logins = smtp.logins
    assert (digests(1.02), smtp.logins, list(app.errors())) == ([], logins, ["digest"])
    config.write_text(right)
    assert "1 from desk@" in digests(1.1)[-1]


def test_later_is_reported_once_with_no_picks_and_a_link_keeps_the_sender(digests, account, app):
    account.receive(letter("one"), letter("two"))
    assert digests(0) == []
    (issue,) = digests(1)
    assert "2 from desk@news.example.org" in issue
    assert digests(2) == [issue]
    link = re.search(r"Keep in the inbox: https://me.example(\S+)", issue)[1]
    with app.library() as filterd:
        client = create_app(filterd).test_client()
        assert "desk" not in link + client.get(link).text
        assert client.post(link.replace("/keep/", "/keep/1")).status_code == 403
        assert not app.json("senders")[0]["kept"]
        assert client.post(link).status_code == 200
    account.receive(letter("three"))
    digests(2)
    assert account.subjects() == ["three"]
