"""The rest goes to Later, and what must never be missed stays."""

import time
from email.utils import formatdate, make_msgid

import pytest

from support.mail import message, story

SHOP = {
    "bulk": False,
    "From": "Shop <offers@shop.example>",
    "List_Unsubscribe": "<https://shop.example/stop>",
}


def titles(*stories):
    return [each.title for each in stories]


def arrived(account):
    """What the inbox holds beyond the backlog."""
    return account.subjects()[30:]


@pytest.mark.parametrize("shape", ["full", "no-move"])
def test_the_inbox_keeps_people_and_picks_and_undo_brings_the_rest_back(mailbox, app, news):
    account = mailbox("leave", rest="Later")
    pick, rest, personal, starred = news.about("coffee"), *news.dull(3)
    account.receive(pick, rest)
    account.receive(personal, bulk=False)
    account.receive(starred, flags=["\\Flagged"])
    before = account.everything()
    assert (
        f"would move to {account.name('Later')}: {rest.title} (not picked)"
        in app("run", "--once", "--dry-run").out
    )
    assert account.everything() == before
    app.cycle()
    assert (arrived(account), account.subjects("Later")) == (titles(pick, personal, starred), titles(rest))
    assert (app.picks(), app.verdicts(), app.errors()) == (titles(pick), set(), {})
    assert app.json("why", app.id_of(rest))["moved_to"] == account.name("Later")
    app("moves", "undo", "--yes")
    app.cycle()
    assert (account.everything(), app.verdicts()) == (before, set())
    account.receive(another := news.about("rail"))
    app.cycle()
    assert account.subjects("Later") == titles(another)


def test_taking_mail_out_of_later(mailbox, app, news):
    account = mailbox("move", rest="Later")
    kept, taught, read = news.dull(3)
    account.receive(kept, From="ann@example.org")
    account.receive(taught, read)
    app.cycle()
    account.move(kept, "Later", "INBOX")
    account.move(taught, "Later", "filterd/space")
    account.flag(read, "\\Seen", "Later")
    account.receive(next_one := news.about("rail"), From="ann@example.org")
    app.cycle()
    assert (arrived(account), app.verdicts()) == (titles(kept, next_one), {(taught.title, "space", True)})
    assert "back to the inbox" in app("why", app.id_of(next_one)).out
    assert [each["title"] for each in app.json("items", "--state", "opened")] == titles(read)
    app("senders", "--unkeep", "Ann@example.org")
    account.receive(last := news.about("rail"), From="ann@example.org")
    app.cycle()
    assert account.subjects("Later") == titles(read, last)


def test_each_guard_holds_picks_and_the_rest_and_says_so(mailbox, app, news):
    account = mailbox("move", rest="Later", keep_in_inbox=["sender:bank.example"])
    account.client.create_folder("Sent") if not account.client.folder_exists("Sent") else None
    asked, own_id = news.about("garden"), make_msgid()
    sent = message(asked, bulk=False, From=account.user, To="Bo <bo@example.org>", Message_ID=own_id)
    account.receive(sent.as_bytes(), folder="Sent")
    cases = {
        "keep_in_inbox": {"From": "alerts@mail.bank.example"},
        "written to its sender": {"From": "BO@example.org"},
        "names you": {"To": "list@example.org", "Cc": account.user},
        "took part": {"In_Reply_To": own_id, "Subject": f"Re: [list] {asked.title}"},
        "first 3 messages": SHOP,
    }
    for headers in cases.values():
        account.receive(news.about("coffee"), news.about("rail"), **headers)
    account.receive(alone := news.about("rail"), To=account.user)
    app.cycle()
    assert (len(arrived(account)), account.subjects("Later")) == (10, titles(alone))
    numbers = sorted(each["id"] for each in app.items())[30:40]
    for number, guard in zip(numbers, [name for name in cases for _ in "12"], strict=True):
        assert guard in app.json("why", number)["guard"]
    assert set(numbers[::2]) <= {each["id"] for each in app.json("inbox", "--all")}


def test_a_sender_that_keeps_writing_goes_to_later_and_is_listed(mailbox, app, news, smtp):
    account = mailbox("leave", rest="Later")
    digest = {"type": "digest", **smtp.options}
    sinks = {
        "folders": {"type": "imap", "account": "mail", "mail": "leave", "rest": "Later"},
        "digest": digest,
    }
    app.configure(sources={"mail": account.source()}, sinks=sinks)
    offers = [*news.dull(5), news.about("coffee")]
    account.receive(*offers, **SHOP)
    app.cycle()
    assert account.subjects("Later") == titles(*offers[3:5])
    (shop,) = [each for each in app.json("senders") if each["sender"] == "offers@shop.example"]
    assert (shop["messages"], shop["picks"], shop["later"]) == (6, 1, 2)
    assert shop["unsubscribe"] == "https://shop.example/stop"
    assert "offers@shop.example" in app("senders").out
    app.skew = 86000
    app.cycle()
    assert "2 from offers@shop.example" in smtp.messages[0].get_body(["plain"]).get_content()


def test_file_takes_old_mail_to_later(mailbox, app):
    account = mailbox("move", rest="Later")
    plan = app.json("file")
    assert (len(account.subjects()), len(plan)) == (30, 30)
    assert [step["action"] for step in plan if step["interest"] is None] == ["move to Later"] * 26
    app("file", "--yes")
    assert (account.subjects(), len(account.subjects("Later"))) == ([], 26)


@pytest.mark.parametrize("folder", ["INBOX", "Trash", "junk", "filterd"])
def test_a_folder_with_another_purpose_is_refused(account, app, folder):
    account.configure("leave", rest=folder)
    app.cycle()
    account.receive(stays := story("Stays"))
    app.cycle()
    assert account.subjects() == titles(stays)
    assert "another purpose" in app("doctor", status=1).out


def test_a_wrong_rule_is_named(account, app):
    account.configure("leave", keep_in_inbox=["bank.example"])
    assert "sinks.folders.keep_in_inbox: Write the rule as FIELD:VALUE" in app("status", status=2).err


def test_a_monthly_biller_never_goes_to_later(start, app):
    account = start("leave", rest="Later")
    for title, days in [
        *((f"Bill {n}", 30.5 * n + 25) for n in range(6, -1, -1)),
        ("Reminder", 10),
        ("Final notice", 0),
    ]:
        account.receive(story(title), Date=formatdate(time.time() - days * 86400), **SHOP)
    app.cycle()
    assert account.subjects("Later") == []
    assert "in 30 days" in app("why", app.id_of(story("Final notice"))).out


def test_why_says_that_mail_stayed_for_not_being_bulk(start, app):
    account = start("leave", rest="Later")
    account.receive(*(notes := [story(f"Note {number}") for number in range(4)]), bulk=False)
    app.cycle()
    assert len(account.subjects()) == 4
    assert "not marked as list or bulk mail" in app("why", app.id_of(notes[3])).out
    account.configure("copy")
    assert app.json("why", app.id_of(notes[3]))["guard"] is None
