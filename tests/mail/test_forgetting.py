"""`forget` takes an account's text for good, and leaves the way back."""

import pytest

from support.mail import letter, story


def stored_bytes(app):
    return b"".join(file.read_bytes() for file in app.home.rglob("*") if file.is_file()).lower()


@pytest.mark.parametrize(("mail", "meanwhile"), [("move", "renumbered"), ("copy", "restored"), ("tag", None)])
def test_moves_can_be_undone_after_forget(start, app, tmp_path, mail, meanwhile):
    account = start(mail, rest="Later")
    account.receive(letter("zqnews", From="zqdesk@example.org"), letter("zqthread", "Hello."))
    app.cycle()
    account.receive(
        letter("Re: zqthread", "coffee", In_Reply_To="<zqthread@example.org>"), letter("zq coffee")
    )
    app.cycle()
    assert "zqnews" in account.subjects("Later")
    app("backup", backup := tmp_path / "backup.db")
    app("forget", "mail", "--yes")
    if meanwhile == "renumbered":
        account.renumber("Later")
    if meanwhile == "restored":
        app("restore", backup, "--yes")
    assert b"zqnews" not in (left := stored_bytes(app))
    assert not any(marker in left for marker in (b"zqthread", b"zqdesk", b"zq coffee", b"zq.coffee"))
    app("moves", "undo", "--yes")
    app.cycle()
    titles = ["Re: zqthread", "zq coffee", "zqnews", "zqthread"]
    assert {folder: held for folder, held in account.everything().items() if held} == {
        "INBOX": [(title, []) for title in titles]
    }
    assert app.items() == []
    app.assert_sound()


@pytest.mark.parametrize("backed_up", ["before it came", "before the star"])
def test_what_was_done_in_the_mailbox_brings_no_forgotten_mail_back(start, app, tmp_path, backed_up):
    account, backup = start("move", rest="Later"), tmp_path / "backup.db"

    def step(name):
        app.cycle()
        if name == backed_up:
            app("backup", backup)

    step("before it came")
    account.receive(letter("coffee zqstarred"), letter("zqfiled"), letter("zqdragged", Importance="high"))
    step("before the star")
    account.flag(story("coffee zqstarred"), folder="filterd/coffee")
    account.move(story("zqfiled"), "Later", "filterd/space")
    account.move(story("zqdragged"), "INBOX", "Later")
    app.cycle()
    app("forget", "mail", "--yes")
    app("restore", backup, "--yes")
    app.cycle()
    account.move(story("zqfiled"), "filterd/space", "filterd/coffee")
    app.cycle()
    assert (app.items(), app.json("judgments")) == ([], [])
    assert not any(marker in stored_bytes(app) for marker in (b"zqstarred", b"zqfiled", b"zqdragged"))


def test_a_star_in_later_leaves_the_message_there_and_keeps_its_replies_in_the_inbox(start, app):
    account = start("move", rest="Later")
    account.receive(letter("venue"), letter("menu"))
    app.cycle()
    account.flag(story("venue"), folder="Later")
    account.receive(
        *(letter(f"Re: {each}", In_Reply_To=f"<{each}@example.org>") for each in ("venue", "menu"))
    )
    app.cycle()
    assert account.subjects() == ["Re: venue"]
    assert sorted(account.subjects("Later")) == ["Re: menu", "menu", "venue"]
