"""What must never be missed stays in the inbox: for Later, for `mail = "move"` and for `file` alike."""

import mailbox as stdlib
import time
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage

import pytest

from filterd.kit import envelopes, mail
from filterd.text.transactional import sign_of
from support.mail import letter, story

ME = "me@home.example"
SHOP = {"From": "hello@shop.example", "To": ME, "List_Unsubscribe": "<https://shop.example/stop>"}


def written(title, **headers):
    fields = {
        "From": ME,
        "To": "dev@lists.example",
        "Subject": title,
        "Message-ID": f"<{title}@home.example>",
    }
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in (fields | headers).items()]
    return "".join([*lines, "\r\nHello.\r\n"]).encode()


def offer(thing):
    return letter(f"Offer: {thing}", f"All {thing} are cheaper this week.", **SHOP)


@pytest.fixture
def sorting(account, app):
    """Mail on coffee goes to its folder, and the rest to Later."""

    def start():
        account.configure("move", {"addresses": [ME]}, rest="Later")
        app("interest", "add", "coffee", "coffee", "--learner", "keyword")
        app.cycle()
        return account

    return start


def left(account):
    return sorted([*account.subjects("Later"), *account.subjects("filterd/coffee")])


def test_replies_to_the_user_and_mail_that_names_them_stay(sorting, app):
    account = sorting()
    account.receive(written("mine"), folder="Sent")
    for title in ("mine [SOLVED]", "Coffee bug (was: mine)", "#External: Re: mine"):
        account.receive(letter(title, In_Reply_To="<mine@home.example>"))
    account.receive(
        letter("Re: mine [SOLVED]", In_Reply_To="<mine.[SOLVED]@example.org>"),
        letter("Review", To="dev@lists.example", Cc="Me <ME+dev@home.example>"),
        letter("Coffee review", To=f"{ME}, dev@lists.example"),
        letter("Alias", To="dev@lists.example", Cc="alias@home.example", Delivered_To="alias@home.example"),
        letter("Re: other", In_Reply_To="<other@example.org>"),
        letter("Coffee news", Cc="some@home.example"),
    )
    app.cycle()
    assert left(account) == ["Coffee news", "Re: other"]


def test_codes_receipts_and_invitations_stay_among_offers_and_on_lists(sorting, app):
    account = sorting()
    invitation = EmailMessage()
    invitation.set_content("See you there. " * 2000)
    invitation.add_attachment("BEGIN:VCALENDAR", subtype="calendar")
    invitation["Subject"], invitation["List-Id"] = "Coffee with the team", "<team.example.org>"
    account.receive(*map(offer, ["boots", "coats", "hats", "socks"]))
    account.receive(
        letter("Offer: caps", "All caps are cheaper this week.", **SHOP, Auto_Submitted="auto-generated"),
        letter(
            "Offer: ties", "All ties are cheaper this week.", **SHOP, **{"List-Id": "<system.shop.example>"}
        ),
        letter("Uusi laite", "Joku avasi tilisi tuntemattomalla laitteella.", **SHOP),
        letter("Karibu", "Tumia 482 913 ndani ya dakika kumi.", To="team@home.example"),
        letter("Hola", "Benvingut.", From="hola@service.example", To=ME),
        invitation.as_bytes(),
        offer("scarves"),
    )
    app.cycle()
    assert left(account) == ["Offer: scarves", "Offer: socks"]
    assert "unlike its sender's usual" in app("why", app.id_of(story("Uusi laite"))).out


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("Ihr Einmalcode", "Bitte geben Sie ein:\n\n   7 3 9 1 0 4\n"),
        ("欢迎", "请在十分钟内输入：８８２３０１。"),
        ("Slack", "Enter this in your browser:\n\nX7K-9QP\n"),
        ("Tilaus 88123", "Yhteensä 59,00 €"),
        ("Dzień dobry", "Kliknij: https://sklep.example/konto/password/reset?t=abc"),
        ("Réinitialisez votre mot de passe", "Bonjour."),
        ("パスワードの再設定", "こんにちは"),
    ],
)
def test_signs_hold_in_any_language_and_on_a_list(subject, text):
    assert sign_of(subject, text, "hello@shop.example", post=True)


def test_a_long_receipt_is_known_by_its_number_and_price():
    assert sign_of("Rendelés #88123", "Összesen: 59 EUR. " + "Feltételek. " * 300, "a@b.example", post=False)


def test_ordinary_mail_shows_no_sign():
    assert not sign_of(
        "Sale 2026: 20% off", "Boots from €59.00 at https://shop.example/boots", "a@b.example", post=False
    )
    assert not sign_of("Root password", "How is it stored? " * 100, "security@b.example", post=True)
    assert not sign_of("Release 6.12.1", "It is out.\n-- \nAnn, 10115 Berlin", "ann@b.example", post=True)


def test_a_star_of_any_age_holds_its_thread_wherever_it_lies(account, sorting, app, monkeypatch):
    monkeypatch.setattr("filterd_plugins.mail.scanning._MOST_STARS", 1)
    starred = {"flags": ["\\Flagged"], "at": datetime.now(UTC) - timedelta(days=1)}
    account.receive(letter("budget"), **starred)
    account.receive(letter("Re: budget", In_Reply_To="<budget@example.org>"), letter("old"), at=starred["at"])
    account.receive(letter("venue"), letter("menu"), letter("band"), folder="Archive", **starred)
    sorting()
    app("file", "--yes")
    account.unflag(story("menu"), folder="Archive")
    account.receive(letter("Coffee at the venue", References="<venue@example.org>"))
    account.receive(
        *(letter(f"Re: {title}", In_Reply_To=f"<{title}@example.org>") for title in ("menu", "band"))
    )
    app.cycle()
    assert left(account) == ["Re: menu", "old"]


def test_what_the_user_moved_into_the_inbox_stays(account, sorting, app):
    account.client.create_folder("Lists")
    account.receive(letter("before"), folder="Lists")
    sorting()
    account.move(story("before"), "Lists", "INBOX")
    account.receive(letter("coffee club"), folder="Junk")
    app.cycle()
    account.receive(letter("unseen"), folder="Junk")
    account.move(story("unseen"), "Junk", "INBOX")
    app.cycle()
    time.sleep(1)
    account.move(story("coffee club"), "Junk", "INBOX")
    account.receive(letter("delivered"))
    app.cycle()
    app("file", "--yes")
    assert left(account) == ["delivered"]


def test_mail_waits_while_sent_mail_cannot_be_read(sorting, app):
    account = sorting()
    account.receive(written("mine"), folder="Sent")
    account.receive(letter("answer", In_Reply_To="<mine@home.example>"), letter("news"))
    account.proxy.refuse = lambda command: "NO Busy" if "EXAMINE" in command and "Sent" in command else None
    app.cycle()
    assert left(account) == []
    assert "yet to see" in app.json("why", app.id_of(story("news")))["guard"]
    account.proxy.refuse = lambda command: None
    app.cycle()
    assert left(account) == ["news"]


def test_an_address_that_becomes_known_late_still_names_the_user(sorting, app):
    account = sorting()
    account.receive(written("mine", From="me@club.example"), folder="Sent")
    account.receive(letter("named", To="dev@lists.example", Cc="Me <me+dev@club.example>"), letter("news"))
    account.proxy.refuse = lambda command: "NO Busy" if "EXAMINE" in command and "Sent" in command else None
    app.cycle()
    account.proxy.refuse = lambda command: None
    app.cycle()
    assert left(account) == ["news"]


def test_a_move_that_had_to_wait_heeds_a_star_that_came_meanwhile(sorting, app):
    account = sorting()
    account.receive(letter("answer", In_Reply_To="<venue@example.org>"), letter("news"))
    account.proxy.refuse = lambda command: "NO [OVERQUOTA] Full" if "MOVE" in command else None
    app.cycle()
    account.proxy.refuse = lambda command: None
    account.receive(letter("venue"), folder="Archive", flags=["\\Flagged"])
    app.cycle()
    assert left(account) == ["news"]


def test_the_guards_hold_after_forget(sorting, app):
    account = sorting()
    account.receive(written("mine", To="bo@example.org"), folder="Sent")
    account.receive(letter("venue"), folder="Archive", flags=["\\Flagged"])
    account.receive(letter("rescued", From="ann@example.org"))
    app.cycle()
    account.move(story("rescued"), "Later", "INBOX")
    app.cycle()
    app("forget", "mail", "--yes")
    assert b"ann@example.org" not in (app.home / "filterd.db").read_bytes()
    account.receive(
        letter("Bo", From="bo@example.org"), letter("Ann", From="ann@example.org"), letter("news")
    )
    account.receive(
        letter("A", In_Reply_To="<mine@home.example>"), letter("B", In_Reply_To="<venue@example.org>")
    )
    app.cycle()
    assert left(account) == ["news"]
    app("senders", "--unkeep", "ann@example.org")


def test_sent_mail_is_found_by_what_a_folder_holds(app, tmp_path):
    box = stdlib.Maildir(root := tmp_path / "Mail")
    sent, filed = box.add_folder("Elküldött"), box.add_folder("Családi")
    filed.add(written("theirs", From="aunt@example.org", To="cy@example.org", Received="from a by b"))
    sink = {"type": "maildir", "account": "local", "rest": "Later"}
    app.configure(sources={"local": {"type": "maildir", "path": str(root)}}, sinks={"folders": sink})
    app.cycle()
    sent.add(written("mine"))
    sent.add(written("redirected", From="desk@news.example.org", Resent_From=ME, Resent_To="bo@example.org"))
    sent.add(written("vacation", To="shop@example.org", Auto_Submitted="auto-replied"))
    box.add(letter("answer", In_Reply_To="<mine@home.example>"))
    box.add(letter("named", To="dev@lists.example", Cc=ME))
    for name in ("bo", "cy", "shop"):
        box.add(letter(name, From=f"{name}@example.org"))
    box.add(letter("next issue"))
    app.cycle()
    assert sorted(each["subject"] for each in box.get_folder("Later")) == ["cy", "next issue", "shop"]
    key = filed.add(letter("moved unseen"))
    (root / ".Családi/new" / key).rename(root / "new" / key)
    app.cycle()
    assert len(box.get_folder("Later")) == 3


@pytest.mark.parametrize("address", ["m.e+lists@gmail.com", "ME@googlemail.com"])
def test_an_address_is_the_users_however_it_is_spelled(address):
    header = mail.parse_header(letter("Review", To="dev@lists.example", Cc=address))
    assert envelopes.envelope(header, {"me@gmail.com"}).names_user
    assert not envelopes.envelope(header, {"me@home.example"}).names_user
