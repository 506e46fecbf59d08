"""The imap source."""

import tarfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from filterd.engine.ingest import ingest
from support.app import shared
from support.dovecot import PASSWORD
from support.mail import message


def test_without_a_sink_mail_is_picked_and_nothing_is_written(mailbox, app, news):
    account = mailbox()
    story = news.about("coffee")
    account.receive(story, *news.dull(3))
    before = account.everything()
    app("run", "--once")
    assert app.picks() == [story.title]
    assert account.everything() == before
    assert account.proxy.writes() == []
    assert not any(command.startswith("SELECT") for command in account.proxy.commands)


def test_an_idle_poll_fetches_nothing(mailbox, app):
    account = mailbox("copy")
    account.proxy.commands.clear()
    app("run", "--once")
    assert [command for command in account.proxy.commands if "FETCH" in command] == []


def test_a_new_message_is_downloaded_once(mailbox, app, news):
    account = mailbox()
    account.receive(story := news.about("coffee"))
    account.proxy.commands.clear()
    app("run", "--once")
    assert app.picks() == [story.title]
    assert len([command for command in account.proxy.commands if "BODY.PEEK[" in command]) == 1


def test_starttls(account, app, news):
    account.receive(*news.dull(2))
    account.configure(source={"port": account.server.port, "security": "starttls"})
    app("run", "--once")
    assert len(app.items()) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ca_file": None}, "is not trusted"),
        ({"password_file": None, "password_command": "echo wrong-hunter2"}, "Check the password"),
        ({"password_file": None, "password_command": "echo hunter2; exit 3"}, "failed with status 3"),
        ({"password_file": "nowhere"}, "No such file"),
        ({"password_file": None, "password_credential": "mail"}, "only inside the systemd service"),
        ({"folders": ["Nowhere"]}, "Cannot open the folder Nowhere"),
    ],
)
def test_a_broken_account_is_explained_while_feeds_go_on(account, app, news, options, cause):
    account.configure(source=options)
    app("feed", "add", "--no-check", app.publish(news.dull(2)))
    result = app("run", "--once")
    assert cause in app.errors()["mail"]
    assert "hunter2" not in result.err + app("status").out
    assert len(app.items()) == 2


def test_a_systemd_credential_serves_as_the_password(account, app, news, monkeypatch, tmp_path):
    (tmp_path / "mail").write_bytes(b"\xef\xbb\xbf" + PASSWORD.encode() + b"\r\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    account.receive(*news.dull(1))
    account.configure(source={"password_file": None, "password_credential": "mail"})
    app("run", "--once")
    assert len(app.items()) == 1


def test_missing_and_reused_message_ids_lose_nothing(mailbox, app, news):
    account = mailbox("copy")
    first = news.about("coffee")
    for message_id in (None, "<same@example.org>"):
        for _ in range(2):
            twin = replace(news.about("coffee"), title=first.title)
            account.receive(twin, Date="Mon, 05 Jan 2026 09:00:00 +0000", Message_ID=message_id)
    app("run", "--once")
    assert account.subjects("filterd/coffee") == [first.title] * 4


def test_attachments_are_not_downloaded_and_long_text_is_read_in_part(mailbox, app, news):
    account = mailbox()
    with_file, long = news.about("coffee"), news.about("space")
    built = message(with_file)
    built.add_attachment(b"\xff" * 3_000_000, maintype="application", subtype="pdf", filename="big.pdf")
    account.receive(built.as_bytes(), replace(long, text=f"{long.text}\n" * 10_000))
    account.proxy.bytes_down = 0
    app("run", "--once")
    assert set(app.picks()) == {with_file.title, long.title}
    assert app.json("show", app.id_of(with_file))["text"] == with_file.text
    assert account.proxy.bytes_down < 500_000


def test_a_message_the_server_will_not_serve_blocks_nothing_and_comes_later(mailbox, app, news):
    account = mailbox()
    stuck, after = news.about("coffee"), news.about("coffee")
    account.receive(stuck, after)
    uid = str(account.uid(stuck, "INBOX"))
    account.proxy.refuse = lambda command: (
        "NO [UNAVAILABLE] Try later" if "FETCH" in command and uid in command.split()[2].split(",") else None
    )
    app("run", "--once")
    assert app.picks() == [after.title]
    assert "would not hand over 1" in app("status").out
    account.proxy.refuse = lambda command: None
    app("run", "--once")
    assert set(app.picks()) == {stuck.title, after.title}
    assert app.json("status")["warnings"] == []


def test_backlog_goes_newest_first_within_its_budget_and_never_holds_up_new_mail(account, app, news):
    old = news.backlog(60)
    account.receive(*old)
    account.configure("copy", source={"backlog_megabytes_per_day": 0.01})
    app("interest", "add", "coffee", "coffee arabica beans")
    app.cycle()
    read = {item["title"] for item in app.items()}
    assert 0 < len(read) < 30
    assert read == {story.title for story in old[-len(read) :]}
    assert f"backlog {len(read)} of 60 read" in app("status").out
    fresh = news.about("coffee")
    account.receive(fresh)
    app.cycle()
    assert len(app.items()) == len(read) + 1
    for _ in range(5):
        app.skew += 86400
        app.cycle()
    assert len(app.items()) == 61
    assert account.subjects("filterd/coffee") == [fresh.title]


def test_old_mail_enters_the_statistics_only_up_to_a_limit(account, app, news, monkeypatch):
    monkeypatch.setattr(ingest, "COUNTED_OLD_MAIL", 10)
    account.receive(*news.dull(25))
    account.configure()
    app.cycle()
    with app.library() as filterd:
        assert (filterd.store.meta("count"), filterd.status().items) == (10, 25)


def test_old_mail_moved_to_the_inbox_stays_backlog(mailbox, app, news):
    account = mailbox("copy")
    old = news.about("coffee")
    account.receive(old, folder="Archive", at=datetime.now(UTC) - timedelta(days=400))
    account.move(old, "Archive", "INBOX")
    app("run", "--once")
    assert app.json("show", app.id_of(old))["backlog"]
    assert account.subjects("filterd/coffee") == []


def test_an_interest_learns_from_a_folder_the_user_keeps(mailbox, app, news):
    account = mailbox()
    account.client.create_folder("Gärten & mehr")
    account.receive(*(news.about("garden") for _ in range(5)), folder="Gärten & mehr")
    assert "The folders are" in app("interest", "add", "plants", "--from-folder", "mail:Nope", status=2).err
    app("interest", "add", "plants", "--from-folder", "mail:Gärten & mehr")
    assert [each["origin"] for each in app.json("judgments")] == ["example"] * 5
    app("done", "--all")
    garden = news.about("garden")
    account.receive(garden, news.about("music"))
    app("run", "--once")
    assert app.picks("plants") == [garden.title]
    assert account.proxy.writes() == []


def test_real_mail_goes_in_readable(account, app):
    messages = [path.read_bytes() for path in sorted(shared("samples/mail").iterdir())]
    with tarfile.open(shared("samples/list-mail.tar.xz")) as archive:
        messages += [archive.extractfile(member).read() for member in archive if member.isfile()]
    account.client.multiappend("INBOX", messages)
    account.configure()
    app("run", "--once")
    items = app.items()
    assert app.errors() == {}
    assert app.json("status")["warnings"] == []
    assert len(items) == len(set(messages))
    assert [item["title"] for item in items if "=?" in item["title"]] == []
    assert [item["title"] for item in items if item["text"].lstrip().lower().startswith("<html")] == []
    assert sum(not item["text"] for item in items) <= 3
