"""Moving mail to Later, or back, decides for its sender's next ones."""

import random
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from filterd.engine.delivery.sorting import LINES
from support.app import ROOT, App
from support.dragging import ImapBox, MaildirBox, invented, live
from support.mail import letter, story

ME = "me@home.example"
SHOP = {"From": "hello@shop.example", "To": ME}


def plain(title, body=None, **headers):
    """With no list headers."""
    text = body or f"This week at the shop: {title}, cheaper than ever. Come and see them."
    return letter(title, text, **SHOP | headers).replace(b"List-Id: <news.example.org>\r\n", b"")


def shipped(title):
    return plain(title, f"Pakettisi {title} lähti tänään varastolta ja on perillä huomenna aamulla.")


@pytest.fixture
def box(start):
    return start("leave", rest="Later", source={"addresses": [ME]})


def drag(account, title):
    account.move(story(title), "INBOX", "Later")


def sender(app, name="hello@shop.example"):
    return next(each for each in app.json("senders") if each["sender"] == name)


@pytest.mark.parametrize("polled", [True, False])
def test_a_drag_sends_the_next_ones_and_moving_one_back_ends_it(box, app, polled):
    box.receive(plain("boots"))
    if polled:
        app.cycle()
    drag(box, "boots")
    box.receive(plain("coats"), plain("coffee cups"), plain("hats", From="other@shop.example"))
    app.cycle()
    assert (box.subjects(), app.picks(), app.verdicts()) == (["hats"], ["coffee cups"], set())
    assert app.json("why", app.id_of(story("coats")))["line"] == 3
    listing = app("senders").out
    assert time.strftime("%Y-%m-%d") in listing and "filterd senders --keep hello@shop.example" in listing
    box.move(story("boots" if polled else "coats"), "Later", "INBOX")
    box.receive(*map(plain, ["caps", "ties", "belts"]))
    app.cycle()
    assert (len(box.subjects("Later")), sender(app)["goes_to"]) == (2, "inbox")
    drag(box, "caps")
    box.receive(plain("socks"))
    app.cycle()
    assert "socks" in box.subjects("Later")


def test_the_guards_hold_for_a_sender_who_was_dragged(box, app):
    box.receive(*map(plain, ["boots", "coats"]), shipped("yksi"))
    app.cycle()
    drag(box, "boots")
    box.receive(
        plain("Karibu", "This week at the shop, cheaper than ever. Come and see them: 482913"),
        plain("gloves", In_Reply_To="<mine@home.example>"),
        plain("bags", Cc="bo@home.example"),
        plain("caps", Auto_Submitted="auto-generated"),
        *map(shipped, ["kaksi", "kolme", "viisi"]),
        plain("hats"),
    )
    app.cycle()
    assert box.subjects("Later") == ["boots", "hats"]
    assert "another kind" in app("why", app.id_of(story("viisi"))).out


def test_moving_one_kind_back_leaves_the_other_going(box, app):
    box.receive(*map(plain, ["boots", "coats"]), *map(shipped, ["yksi", "kaksi"]))
    app.cycle()
    drag(box, "boots")
    drag(box, "yksi")
    app.cycle()
    box.move(story("yksi"), "Later", "INBOX")
    box.receive(plain("hats"), shipped("kolme"))
    app.cycle()
    assert box.subjects("Later") == ["boots", "hats"]
    assert [each["place"] for each in sender(app)["choices"]] == ["later", "inbox"]


def test_a_sender_is_known_though_each_issue_has_its_own_address(box, app):
    def issue(title, number, name="Daily Strip"):
        return plain(title, From=f"{name} <2.{number}.44-t9bsgc0tywdu.1@mail.example>")

    box.receive(issue("boots", 20290))
    drag(box, "boots")
    box.receive(issue("coats", 20367), issue("hats", 20445, "Support"))
    app.cycle()
    assert box.subjects() == ["hats"]


def test_a_list_is_dragged_as_a_whole(box, app):
    def post(title):
        return letter(title, From=f"{title.split()[-1]}@people.example")

    box.receive(post("coffee ann"), post("coffee bo"))
    app.cycle()
    drag(box, "coffee ann")
    box.receive(post("coffee cy"))
    app.cycle()
    assert box.subjects() == ["coffee bo"]
    box.move(story("coffee cy"), "Later", "INBOX")
    box.receive(post("weather di"))
    app.cycle()
    assert box.subjects("Later") == ["coffee ann"]


def test_what_filterd_moved_or_the_user_only_put_off_teaches_nothing(box, app):
    box.receive(letter("news"), plain("Re: dinner", In_Reply_To="<mine@home.example>"))
    box.receive(plain("filed"), folder="Archive")
    app.cycle()
    drag(box, "Re: dinner")
    box.move(story("filed"), "Archive", "Later")
    app.cycle()
    app("moves", "undo", "--yes")
    app.cycle()
    assert [each["choices"] for each in app.json("senders")] == [[]]


def test_alerts_do_not_become_usual_by_coming_often(box, app):
    bulk = {"List_Unsubscribe": "<https://shop.example/stop>"}
    box.receive(*(plain(title, **bulk) for title in ("boots", "coats", "hats")))
    for name in "abcdefghijkl":
        box.receive(plain(f"Uusi laite {name}", "Joku avasi tilisi tuntemattomalla laitteella.", **bulk))
        alone = plain(
            "Levy täynnä", f"Palvelimen {name} levy on melkein täynnä.", From="a@host.example", **bulk
        )
        box.receive(alone.replace("ä".encode(), b"a"))
    box.receive(plain("socks", **bulk))
    app.cycle()
    assert box.subjects("Later") == ["socks"]


def test_suggestions_move_nothing_until_they_are_accepted(account, start, app):
    old = {"at": datetime.now(UTC) - timedelta(days=1)}
    for name in ("hello", "gym", "read", "friend"):
        for thing in ("boots", "coats", "hats", "caps", "ties"):
            flags = ["\\Seen"] * ((name, thing) == ("read", "hats"))
            account.receive(plain(f"{thing} {name}", From=f"{name}@shop.example"), flags=flags, **old)
    account.receive(plain("Hi", From=account.user, To="friend@shop.example"), folder="Sent")
    start("leave", rest="Later")
    assert {each["sender"] for each in app.json("senders") if each["suggested"]} == {
        "hello@shop.example",
        "gym@shop.example",
    }
    assert "hello@shop.example: 5 messages, none opened" in app("senders").out
    account.receive(plain("socks"))
    app.cycle()
    assert "not suggested" in app("senders", "--accept", "gym@shop.example", "--accept", "x@y", status=2).err
    app("senders", "--accept", "Shop <Hello@shop.example>")
    account.receive(plain("belts"), plain("mats", From="gym@shop.example"))
    app.cycle()
    assert account.subjects("Later") == ["belts"]
    assert "gym@shop.example" in app("senders", "--accept", "all").out
    assert "No stored mail" in app("senders", "--later", "nobody@example.org", status=2).err


def test_choices_are_exported_and_forgotten(box, app, tmp_path, capsys):
    box.receive(plain("boots"), letter("news"))
    app.cycle()
    drag(box, "boots")
    box.move(story("news"), "Later", "INBOX")
    app.cycle()
    app("export", file := tmp_path / "all.jsonl")
    other = App(tmp_path / "other", capsys)
    for _ in range(2):
        other("import", file)
    with app.library() as here, other.library() as there:
        ours, theirs = (
            [(c.sender, c.place, c.example) for c in each.store.choices.all()] for each in (here, there)
        )
    assert len(ours) == 2 and theirs == ours
    app("forget", "mail", "--yes")
    assert b"shop.example" not in (app.home / "filterd.db").read_bytes()
    assert app.json("senders") == []


def test_a_sender_that_was_kept_before_the_upgrade_is_still_kept(app):
    shutil.copy(ROOT / "tests/fixtures/format-2/filterd.db", app.home)
    with closing(sqlite3.connect(app.home / "filterd.db")) as db, db:
        db.execute(
            "INSERT INTO correspondents SELECT 'hello@shop.example', 'kept', min(id) FROM endpoints WHERE kind = 'source'"
        )
    assert sender(app)["choices"] == [{"place": "inbox", "by": "move", "at": None}]


def test_why_gives_the_line_that_the_docs_state(mailbox, app, news):
    account = mailbox("move", rest="Later")
    account.receive(letter("coffee", news.about("coffee").text), letter("news"), plain("hello"))
    app.cycle()
    account.configure("move", rest="Later", move_above=1)
    account.receive(letter("space", news.about("space").text))
    app.cycle()
    lines = {
        title: app.json("why", app.id_of(story(title)))["line"]
        for title in ("hello", "coffee", "space", "news")
    }
    assert lines == {"hello": 1, "coffee": 2, "space": 4, "news": 5}
    assert "under move_above (100%)" in app("why", app.id_of(story("space"))).out
    docs = (ROOT / "docs/later.md").read_text().replace("`", "")
    assert all(f"{number}. {line}" in docs for number, line in LINES.items())


@pytest.mark.parametrize("kind", ["imap", "maildir"])
def test_two_weeks_of_dragging_leave_an_inbox_of_wanted_mail(account, app, tmp_path, kind):
    box, dice = ImapBox(account) if kind == "imap" else MaildirBox(tmp_path / "Mail"), random.Random(0)
    sink = {"type": kind, "account": "mail", "mail": "leave", "rest": "Later"}
    app.configure(sources={"mail": box.source | {"addresses": [ME]}}, sinks={"folders": sink})
    days = [invented(datetime(2026, 3, day, tzinfo=UTC), ME, dice) for day in range(1, 15)]
    with app.library() as filterd:
        outcome = live(filterd, box, days)
    assert (outcome.personal_gone, outcome.drags, outcome.week(slice(-7, None))["unwanted"]) == (0, 4, 0)


@pytest.mark.parametrize("made_up", ["n{}3baaad651", "news-2041{}", "reply+88{}07"])
def test_a_short_address_may_be_made_up_too(box, app, made_up):
    def issue(title, number):
        return plain(title, From=f"Deal Drop <{made_up.format(number)}@mail.example>")

    box.receive(issue("boots", 1), plain("caps", From="Jo Lee <jo.lee1985@mail.example>"))
    drag(box, "boots")
    drag(box, "caps")
    box.receive(issue("coats", 2), plain("hats", From="Jo Lee <jo.lee2001@mail.example>"))
    app.cycle()
    assert box.subjects() == ["hats"]


def test_the_next_of_a_numbered_series_goes_however_it_is_worded(box, app):
    footer = (
        "You get this because you signed up at our site some time ago. To read it online, to tell a friend "
        "or to change how often we write to you, see the settings of your account."
    )

    def issue(title, text):
        return plain(title, f"{text}\r\n\r\n{footer}")

    box.receive(
        issue("Headlines 7", "Otters return upriver after decades away."),
        issue("Headlines 8", "Council debates tram fares until midnight."),
    )
    drag(box, "Headlines 7")
    drag(box, "Headlines 8")
    box.receive(
        issue("Headlines 9", "Bakers strike over flour shortage downtown."),
        issue("Headlines 10", "Tumia 482913 ndani ya dakika kumi."),
        issue("Uusi laite", "Joku avasi tilisi tuntemattomalla laitteella eilen."),
    )
    app.cycle()
    assert box.subjects() == ["Headlines 10", "Uusi laite"]


def test_a_list_that_mostly_goes_to_later_already_is_not_suggested(box, app):
    box.receive(*(letter(f"news {name}") for name in "abcdefghijklmnop"))
    box.receive(*(letter(f"urgent {name}", Importance="high") for name in "abc"))
    app.cycle()
    assert [(each["later"], each["suggested"]) for each in app.json("senders")] == [(16, False)]


@pytest.mark.parametrize(
    ("kind", "footer"),
    [
        ("plain", "Our site: https://shop.example/\r\nTo unsubscribe, visit\r\nhttps://shop.example/u?a=1&b=2."),
        ("html", '<a href="https://shop.example/u?a=1&amp;b=2"><b>Unsubscribe</b></a> <a href="https://x.example">Help</a>'),
        ("html", '<a href="https://x.example">Help</a> To opt out, <a href="https://shop.example/u?a=1&amp;b=2">click</a>'),
    ],
)  # fmt: skip
def test_with_no_list_headers_the_address_to_unsubscribe_is_the_footers(box, app, kind, footer):
    raw = f"From: hello@shop.example\r\nSubject: {story('boots')}\r\nContent-Type: text/{kind}\r\n\r\nBoots! {footer}"
    box.receive(raw.encode())
    app.cycle()
    app("senders", "--later", "hello@shop.example")
    assert sender(app)["unsubscribe"] == "https://shop.example/u?a=1&b=2"


def test_undoing_a_rejection_files_the_thread_again(mailbox, app, news):
    account = mailbox("move", rest="Later")
    account.receive(letter("coffee", news.about("coffee").text))
    app.cycle()
    app("mark", "irrelevant", app.id_of(story("coffee")))
    account.receive(letter("Re: coffee", "Quite so.", In_Reply_To="<coffee@example.org>"))
    app.cycle()
    assert len(account.subjects("Later")) == 2
    app("undo")
    app.cycle()
    assert {"Re: coffee", "coffee"} <= set(account.subjects("filterd/coffee"))
