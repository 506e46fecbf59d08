"""The digest is enough to act on."""

import re

import pytest

from filterd.model import Decision
from filterd.web.app import create_app
from support.mail import letter, story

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
