"""Kill filterd at a step of a delivery, resume, and compare with a run that was never broken."""

import imaplib
import shutil
from contextlib import closing
from datetime import timedelta
from functools import partial

import pytest

from filterd.store.deliveries import Deliveries
from filterd_plugins.mail.trail import Trail
from support.app import App
from support.crashes import count_steps, killed_at, sample
from support.mail import Account, letter
from support.news import News

_WRITING = {"APPEND", "COPY", "MOVE", "STORE", "EXPUNGE"}
# Each command that changes the mailbox, and each note that filterd keeps of it.
STEPS = [
    (imaplib.IMAP4, "_simple_command", lambda client, *words: any(word in _WRITING for word in words[:2])),
    (Deliveries, "add", None),
    (Deliveries, "set_journal", None),
    (Deliveries, "set_state", None),
    (Trail, "save", None),
]


@pytest.mark.parametrize(
    ("shape", "mode"),
    [("full", "copy"), ("outlook", "move"), ("no-move", "move"), ("full", "tag"), ("full", "append")],
)
def test_a_kill_at_any_step_changes_nothing_in_the_end(dovecot, tmp_path, capsys, shape, mode):
    news = News()
    backlog, story, doomed = news.backlog(), news.about("coffee"), news.about("rail")
    prepared = App(tmp_path / "prepared", capsys)
    prepared("feed", "add", feed := prepared.publish(backlog))
    prepared.add_interests()
    prepared("feed", "remove", feed)

    def outcome(name, run):
        app = App(tmp_path / name, capsys)
        shutil.copy(prepared.home / "filterd.db", app.home)
        with closing(Account(dovecot(shape), app)) as account:
            account.configure("copy" if mode == "append" else mode)
            app("feed", "add", app.publish(backlog[:1]))
            app.cycle()
            account.receive(doomed, flags=["\\Deleted"])
            if mode == "append":
                app.publish([*backlog[:1], story])
            else:
                account.receive(story, flags=["\\Answered"])
            ending = run(app.cycle, STEPS)
            app.cycle()
            app.cycle()
            assert app.errors() == {}
            assert not any(command.startswith(("EXPUNGE", "CLOSE")) for command in account.proxy.commands)
            return ending, account.everything(), app.verdicts(), app.picks()

    steps, unbroken, verdicts, picks = outcome("unbroken", count_steps)
    assert (verdicts, picks) == (set(), [story.title])
    assert (doomed.title, ["\\Deleted"]) in unbroken["INBOX"]
    filed = [] if mode == "tag" else [(story.title, [] if mode == "append" else ["\\Answered"])]
    assert unbroken["filterd/coffee"] == filed
    assert steps >= 10
    for step in sample(range(steps), 6, f"{shape} {mode}"):
        killed, *result = outcome(str(step), partial(killed_at, step))
        assert (killed, result) == (True, [unbroken, verdicts, picks]), step


def _undo(app, account):
    with app.library() as filterd:
        filterd.filing.request_undo(filterd.filing.undoable(timedelta(days=1), ()))


def _reject(app, account):
    app("mark", "irrelevant", next(item["id"] for item in app.items() if item["title"] == "coffee"))


def _list_mail(app, account):
    account.receive(letter("sport"))


def _reply(app, account):
    account.receive(letter("Re: weather", "coffee", In_Reply_To="<weather@example.org>"))


@pytest.mark.parametrize(
    ("shape", "mode", "cause", "expected"),
    [
        ("full", "copy", _undo, {"INBOX": ["coffee", "weather"]}),
        ("no-move", "move", _undo, {"INBOX": ["coffee", "weather"]}),
        ("full", "move", _reject, {"Later": ["coffee", "weather"]}),
        ("no-move", "leave", _list_mail, {"INBOX": ["coffee"], "Later": ["sport", "weather"]}),
        ("full", "move", _reply, {"filterd/coffee": ["Re: weather", "coffee", "weather"]}),
        ("full", "leave", _reply, {"INBOX": ["Re: weather", "coffee", "weather"]}),
    ],
)
def test_a_kill_while_mail_goes_back_or_to_later_changes_nothing(
    server, tmp_path, capsys, mode, cause, expected
):
    def check(name, run):
        app = App(tmp_path / name, capsys)
        with closing(Account(server, app)) as account:
            account.configure(mode, rest="Later")
            app("interest", "add", "coffee", "coffee", "--learner", "keyword")
            app.cycle()
            account.receive(letter("coffee"), letter("weather"))
            app.cycle()
            cause(app, account)
            ending = run(app.cycle, STEPS[:1])
            app.cycle()
            app.cycle()
            found = {folder: messages for folder, messages in account.everything().items() if messages}
            assert found == {
                folder: [(title, []) for title in titles] for folder, titles in expected.items()
            }, name
            origins = [each["origin"] for each in app.json("judgments")]
            assert (app.errors(), origins) == ({}, ["command"] * (cause is _reject)), name
        return ending

    steps = check("unbroken", count_steps)
    assert steps >= 2
    for step in sample(range(steps), 3, f"{mode} {cause.__name__}"):
        assert check(str(step), partial(killed_at, step))


@pytest.mark.parametrize(("shape", "mode"), [("full", "copy"), ("no-move", "move")])
def test_an_undo_that_is_killed_is_finished_in_a_renumbered_folder(server, tmp_path, capsys, mode):
    def check(name, run):
        app = App(tmp_path / name, capsys)
        with closing(Account(server, app)) as account:
            account.configure(mode)
            app("interest", "add", "coffee", "coffee", "--learner", "keyword")
            app.cycle()
            account.receive(letter("coffee"))
            app.cycle()
            _undo(app, account)
            ending = run(app.cycle, STEPS[:1])
            account.renumber("filterd/coffee")
            app.cycle()
            app.cycle()
            # A message that is marked as deleted stays so: the new UID proves nothing about who marked it.
            visible = [
                folder
                for folder, messages in account.everything().items()
                for _, flags in messages
                if "\\Deleted" not in flags
            ]
            assert (visible, app.verdicts()) == (["INBOX"], set()), name
            assert [move["undone"] for move in app.json("moves")] == [True], name
        return ending

    for step in range(check("unbroken", count_steps)):
        assert check(str(step), partial(killed_at, step))
