"""A conversation reads as one, and saying no to it makes the inbox quieter."""

import pytest

from filterd.kit.quoting import folded
from filterd.store.streams import Stream, Streams
from support.app import App
from support.mail import letter, story


def reply(number, body, **headers):
    title = f"{'Re: ' * number}Grinders"
    date = f"{number + 1} Mar 2026 10:00 +0000"
    references = {"References": "<Grinders@example.org>"} if number else {}
    return letter(title, body, From=f"writer{number}@example.org", Date=date, **references | headers)


def number_of(app, number):
    return app.id_of(story(f"{'Re: ' * number}Grinders"))


def test_show_gives_every_message_in_order_with_quotes_folded(start, app):
    account = start("leave")
    account.receive(reply(1, "Ann wrote:\r\n> Which coffee mill?\r\n> Tell me\r\n\r\nA flat coffee burr."))
    account.receive(reply(0, "Which coffee mill?"), flags=["\\Seen"])
    app.cycle()
    shown = app("show", number_of(app, 1)).out.partition("──")[2]
    assert shown.index("writer0") < shown.index("writer1") < shown.index("[3 quoted lines]")
    assert (shown.count("· new"), shown.count("Which coffee mill?"), "2026-03-0" in shown) == (1, 1, True)
    account.receive(reply(2, "Thanks."))
    app.cycle()
    messages = app.json("show", number_of(app, 0))["thread"]["messages"]
    assert [each["new"] for each in messages] == [False, False, True]
    assert "> Tell me" in app("show", number_of(app, 0), "--quotes").out


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("Yes.\n\n-----Original Message-----\nFrom: Ann\n\nWell?", [False, True]),
        ("> One?\n\nYes.\n\n> Two?\n>\n> Three?\nNo.", [True, False, True, False]),
        ("No quotes at all:\nnone.", [False]),
        ("> Only a quote", [False]),
    ],
)
def test_folding_loses_no_word(text, quoted):
    parts = folded(text)
    assert [is_quoted for _, is_quoted in parts] == quoted
    assert " ".join(part for part, _ in parts).split() == text.split()


def test_follow_and_mute_are_visible_reversible_and_teach_nothing(start, app, tmp_path, capsys):
    account = start("leave", rest="Later")
    app("interest", "edit", "coffee", "--always", "phrase:burr")
    account.receive(reply(0, "Which coffee mill?"))
    app.cycle()
    app("thread", "mute", first := number_of(app, 0))
    account.receive(reply(1, "A flat coffee burr."))
    app.cycle()
    assert (app.picks(), account.subjects(), len(account.subjects("Later"))) == ([], [], 2)
    assert "Muted" in app("show", first).out
    app("export", file := tmp_path / "all.jsonl")
    (other := App(tmp_path / "other", capsys))("import", file)
    with other.library() as filterd:
        assert list(filterd.store.threads.wishes().values()) == ["mute"]
    app("thread", "reset", first)
    app.cycle()
    assert (app.picks(), len(account.subjects()), app.json("thread", "list")) == (["Grinders"], 2, [])
    assert "picked for coffee" in app("thread", "follow", first).out
    account.receive(reply(2, "Thanks."))
    app.cycle()
    assert [each["messages"] for each in app.json("inbox")] == [2]
    assert [each["state"] for each in app.json("thread", "list")] == ["follow"]
    assert (app.verdicts(), len(account.subjects())) == (set(), 3)


@pytest.mark.parametrize("mail", ["move", "leave", "copy"])
def test_a_rejected_thread_goes_to_later_and_undo_brings_it_back(start, app, mail):
    account = start(mail, rest="Later")
    account.receive(reply(0, "Which coffee mill?"), reply(1, "A flat burr."))
    app.cycle()
    app("mark", "irrelevant", number_of(app, 0))
    account.receive(reply(2, "More coffee."))
    app.cycle()
    app.cycle()
    assert (account.subjects(), account.subjects("filterd/coffee"), len(account.subjects("Later"))) == (
        [],
        [],
        3,
    )
    assert "rejected or muted its thread" in app("why", number_of(app, 0)).out
    app("undo")
    app.cycle()
    assert (account.subjects("Later"), app.verdicts(), app.errors()) == ([], set(), {})
    assert [each["choices"] for each in app.json("senders")] == [[]]


def test_a_feed_app_has_an_entry_for_each_message(start, app):
    account = start("leave")
    account.receive(reply(0, "Which coffee mill?"), reply(1, "A flat coffee burr."))
    app.cycle()
    with app.library() as filterd:
        assert len(Streams(filterd.store, mail=True).places(Stream())) == 2 * len(app.picks()) == 2
