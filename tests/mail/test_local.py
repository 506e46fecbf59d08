"""Maildir and mbox."""

import mailbox as stdlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.dovecot import PASSWORD
from support.mail import letter, message

MBSYNC = """
IMAPAccount server
Host localhost
Port {port}
User {user}
Pass {password}
SSLType IMAPS
CertificateFile {ca_file}
AuthMechs LOGIN

IMAPStore far
Account server

MaildirStore near
Path {root}/
Inbox {root}/INBOX
SubFolders Verbatim

Channel all
Far :far:
Near :near:
Patterns *
Create Both
Expunge Both
SyncState *
"""


def configure(app, root, mail):
    sink = {"type": "maildir", "account": "local", "mail": mail}
    app.configure(sources={"local": {"type": "maildir", "path": str(root)}}, sinks={"folders": sink})
    app.cycle()
    app.add_interests()
    app.cycle()


def files(folder):
    return sorted([*folder.glob("new/*"), *folder.glob("cur/*")])


@pytest.mark.parametrize("mode", ["copy", "move"])
def test_a_maildir_is_filed_with_its_flags_and_gives_feedback(app, news, tmp_path, mode):
    box = stdlib.Maildir(root := tmp_path / "Mail")
    for story in news.backlog():
        box.add(message(story))
    configure(app, root, mode)
    liked, disliked = news.about("coffee"), news.about("space")
    (root / "cur/1.host,U=7:2,RS").write_bytes(raw := message(liked).as_bytes())
    box.add(message(disliked))
    app.cycle()
    (filed,) = files(root / ".filterd.coffee")
    assert (filed.read_bytes(), filed.parent.name, filed.name[-5:]) == (raw, "cur", ":2,RS")
    assert "U=7" not in filed.name
    assert len(files(root)) == (32 if mode == "copy" else 30)
    filed.rename(filed.with_name(filed.name.replace(":2,", ":2,F")))
    (unread,) = files(root / ".filterd.space")
    assert unread.parent.name == "new"
    unread.rename(root / ".filterd.Not interested/cur/another-name:2,S")
    app.cycle()
    assert app.verdicts() == {(liked.title, "coffee", True), (disliked.title, "space", False)}
    for number, path in enumerate(files(root)):
        path.rename(root / "cur" / f"renamed{number}:2,S")
    app.cycle()
    assert (len(app.items()), len(files(root / ".filterd.coffee")), app.errors()) == (32, 1, {})


def test_only_the_workers_hold_the_html_parsers(app, tmp_path):
    inbox = stdlib.Maildir(root := tmp_path / "Mail")
    configure(app, root, "copy")
    inbox.add(b"Subject: Harvest\nContent-Type: text/html\n\n<p>The <b>coffee</b> harvest is in.</p>")
    program = "import sys; from filterd.cli.app import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", program, "--home", app.home, "run", "--once"]
    loaded = subprocess.check_output(command, text=True)
    assert loaded.startswith("1 new item")
    assert not {"nh3", "selectolax", "w3lib"} & set(loaded.split())


def test_a_round_trip_through_mbsync(account, app, news, tmp_path):
    (root := tmp_path / "Mail").mkdir()
    facts = {"port": account.server.tls_port, "user": account.user, "ca_file": account.ca_file}
    (config := tmp_path / "mbsyncrc").write_text(MBSYNC.format(**facts, password=PASSWORD, root=root))

    def synchronise():
        for _ in range(2):
            subprocess.run(["mbsync", "-c", config, "-a"], check=True, capture_output=True)
            app.cycle()

    account.receive(*news.backlog())
    synchronise()
    configure(app, root, "move")
    app("feed", "add", app.publish(stories := news.dull(2)))
    letter, wrong, article = (news.about("coffee") for _ in range(3))
    account.receive(letter, flags=["\\Answered"])
    account.receive(wrong)
    app.publish([*stories, article])
    synchronise()
    expected = [(letter.title, ["\\Answered"]), (wrong.title, []), (article.title, [])]
    assert account.everything()["filterd/coffee"] == sorted(expected)
    assert (len(account.subjects()), app.verdicts()) == (30, set())
    account.flag(article, folder="filterd/coffee")
    account.move(wrong, "filterd/coffee", "INBOX")
    synchronise()
    assert app.verdicts() == {(article.title, "coffee", True), (wrong.title, "coffee", False)}
    assert wrong.title in account.subjects()
    assert (len(app.items()), app.errors()) == (35, {})
    app("interest", "rename", "coffee", "beans")
    account.receive(renamed := news.about("coffee"))
    account.receive(old := news.about("coffee"), Date="Mon, 07 Jan 2019 09:00:00 +0000")
    synchronise()
    assert renamed.title in account.subjects("filterd/coffee")
    assert old.title in account.subjects()


def test_an_mbox_is_only_read_and_survives_compaction(app, news):
    box = stdlib.mbox(path := app.home / "inbox")
    for story in news.backlog():
        box.add(message(story))
    box.flush()
    app.configure(sources={"box": {"type": "mbox", "path": "inbox"}})
    app.cycle()
    app.add_interests()
    for key in box.keys()[:5]:
        box.remove(key)
    box.add(message(story := news.about("coffee")))
    box.close()
    before = path.read_bytes()
    app.cycle()
    assert (app.picks(), len(app.items()), path.read_bytes()) == ([story.title], 31, before)


@pytest.mark.parametrize("kind", ["maildir", "mbox"])
@pytest.mark.parametrize("parameters", ["name*=a; name*0=b", "charset*=a\0b''c"])
def test_parameters_that_python_cannot_read_hold_up_no_other_mail(app, kind, parameters):
    box = (stdlib.Maildir if kind == "maildir" else stdlib.mbox)(app.home / "box")
    odd = letter("Odd", Content_Type=f"text/plain; {parameters}", List_Unsubscribe="<https://example.org/é>")
    for raw in (letter("Before"), odd, letter("After")):
        box.add(raw)
    box.close()
    app.configure(sources={"box": {"type": kind, "path": "box"}})
    app.cycle()
    assert (app.errors(), {item["title"] for item in app.items()}) == ({}, {"Before", "Odd", "After"})


@pytest.mark.parametrize(("kind", "cause"), [("maildir", "not a Maildir"), ("mbox", "not an mbox")])
def test_a_wrong_path_is_explained(app, kind, cause):
    app.configure(sources={"box": {"type": kind, "path": "config.toml"}})
    app.cycle()
    assert cause in app.errors()["box"]


def test_moves_and_their_undo_neither_list_nor_read_a_folder_again_and_again(app, tmp_path, monkeypatch):
    box = stdlib.Maildir(root := tmp_path / "Mail")
    for number in range(150):
        box.add(letter(f"Old {number}"))
    sink = {"type": "maildir", "account": "local", "rest": "Later"}
    app.configure(sources={"local": {"type": "maildir", "path": str(root)}}, sinks={"folders": sink})
    app.cycle()
    listed, opened = [], []
    listdir, open_file = os.listdir, Path.open
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(Path(path)) or listdir(path))
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.append(path) or open_file(path, *a, **k))
    old = set(files(root))
    for number in range(30):
        box.add(letter(f"New {number}"))
    app.cycle()
    assert len(files(root / ".Later")) == 30
    app("moves", "undo", "--yes")
    assert (len(files(root)), files(root / ".Later")) == (180, [])
    assert max(listed.count(root / "new"), listed.count(root / ".Later/new")) < 30
    assert not old.intersection(opened)
