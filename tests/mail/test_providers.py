"""Servers with ways of their own, imitated by a proxy in front of Dovecot."""

import re
import subprocess
from contextlib import closing

import pytest

from support.mail import story


@pytest.mark.parametrize(
    ("mode", "folder"), [("copy", "Labels/filterd-coffee"), ("move", "Folders/filterd/coffee")]
)
def test_on_proton_copies_are_labels_and_moves_go_to_folders(account, start, app, mode, folder):
    account.proxy.imitate_proton()
    start(mode)
    account.receive(story("coffee list"))
    account.receive(story("coffee personal"), bulk=False)
    app.cycle()
    assert "coffee list" in account.subjects(folder)
    assert account.subjects() == ["coffee list", "coffee personal"][mode == "move" :]
    assert (app.errors(), app.verdicts()) == ({}, set())


def test_doctor_knows_proton_before_anything_is_written(account, app):
    account.proxy.imitate_proton()
    account.configure("copy", folder="Folders/filterd")
    assert "would take it out of the inbox" in app("doctor", status=1).out
    assert account.proxy.writes() == []


def test_any_server_whose_copy_moves_is_found_out_without_the_users_mail(account, start, app):
    account.proxy.imitate_proton(recognisable=False)
    start("copy")
    account.receive(personal := story("coffee"), bulk=False)
    before, uid = account.everything(), account.uid(personal, "INBOX")
    app.cycle()
    assert (account.everything(), account.uid(personal, "INBOX")) == (before, uid)
    assert "would take it out of the inbox" in app.errors()["folders"]


def test_a_limit_on_the_messages_of_one_command_is_kept_and_told(account, start, app):
    account.proxy.rewrite_response = lambda data: data.replace(
        b"CAPABILITY IMAP4rev1", b"CAPABILITY IMAP4rev1 MESSAGELIMIT=2"
    )
    start("copy")
    account.receive(*(story(f"coffee {number}") for number in range(5)))
    app.cycle()
    assert len(account.subjects("filterd/coffee")) == 5
    windows = {
        found[1]
        for command in account.proxy.commands
        if (found := re.match(r"UID SEARCH (\d+:\d+)", command))
    }
    assert {"1:2", "3:4", "5:5"} <= windows
    assert "only the newest part of a large folder" in app("doctor").out


def test_an_announcement_that_comes_with_the_go_ahead_ends_the_wait(account, app):
    account.configure()
    account.proxy.rewrite_response = lambda data: (
        data + b"* 1 EXISTS\r\n" if data.startswith(b"+ idling") else data
    )
    with app.library() as filterd:
        runner = filterd.runner()
        with closing(runner.work.instances) as instances:
            source = instances.get(filterd.store.endpoints.named("source", "mail")).plugin
            assert [source.wait(), source.wait()] == [True, True]
    assert account.proxy.commands.count("IDLE") == 1


def test_a_ca_file_that_does_not_fit_is_not_asked_for_again(account, app):
    request = "openssl req -x509 -nodes -newkey ed25519 -subj /CN=other -keyout other.key -out other.pem"
    subprocess.run(request.split(), cwd=app.home, check=True, capture_output=True)
    account.configure(source={"ca_file": "other.pem"})
    assert "other.pem holds its CA" in app("doctor", status=1).out


def test_starred_mail_of_all_folders_serves_as_examples(account, app, news):
    account.configure()
    account.receive(*news.dull(3))
    for folder in ("INBOX", "Archive", "Trash"):
        account.receive(story(f"garden in {folder}"), folder=folder, flags=["\\Flagged"])
    app("interest", "add", "plants", "--from-folder", "mail:flagged")
    assert {title for title, *_ in app.verdicts()} == {"garden in INBOX", "garden in Archive"}
