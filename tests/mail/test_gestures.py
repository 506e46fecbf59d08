"""What is read or put away in a mail app leaves filterd's inbox."""

import pytest

from support.mail import story

COFFEE, SEEN = "filterd/coffee", "\\Seen"


def opened(app):
    with app.library() as filterd:
        titles = {item["id"]: item["title"] for item in app.items()}
        return {titles[number] for number, state in filterd.store.states.of(titles).items() if state.opened}


@pytest.mark.parametrize(
    ("shape", "mode", "folder"),
    [
        ("full", None, "INBOX"),
        ("outlook", "copy", "INBOX"),
        ("full", "copy", COFFEE),
        ("no-move", "move", COFFEE),
    ],
)
def test_reading_archiving_and_deleting_clear_a_pick(start, app, mode, folder):
    account = start(mode)
    read, archived, deleted, left = (
        story(f"coffee {word}") for word in ("read", "archived", "deleted", "left")
    )
    account.receive(read, archived, deleted, left)
    app.cycle()
    app.cycle()
    assert len(app.picks()) == 4
    account.flag(read, SEEN, folder)
    account.move(archived, folder, "Archive")
    account.delete(deleted, folder)
    app.cycle()
    assert (app.picks(), opened(app), app.verdicts()) == ([left.title], {read.title}, set())
    account.unflag(read, SEEN, folder)
    app.cycle()
    assert set(app.picks()) == {left.title, read.title}


def test_feed_items_other_mail_and_mail_read_before_the_poll_count_as_opened(start, app, news):
    account = start("copy")
    app("feed", "add", app.publish(stories := news.dull(1)))
    app.publish([*stories, article := story("coffee article")])
    account.receive(early := story("coffee early"), flags=[SEEN])
    account.receive(unpicked := story("weather"), story("sport"))
    app.cycle()
    account.flag(article, SEEN, COFFEE)
    account.flag(unpicked, SEEN)
    app.cycle()
    assert (app.picks(), opened(app)) == ([], {article.title, early.title, unpicked.title})


def test_marking_all_as_read_opens_nothing(start, app):
    account = start("move")
    account.receive(*(story(f"coffee {number}") for number in range(15)))
    app.cycle()
    assert len(app.picks()) == 15
    account.client.add_flags([uid for uid, *_ in account.contents(COFFEE)], [SEEN])
    app.cycle()
    assert (app.picks(), opened(app)) == ([], set())


def test_a_first_pick_from_old_mail_is_cleared_as_any_other(account, start, app):
    account.client.create_folder("Done")
    deleted, put_away, left = (story(f"coffee {word}") for word in ("deleted", "put away", "left"))
    account.receive(deleted, *(story(f"weather {number}") for number in range(210)), put_away, left)
    start("copy")
    assert len(app.picks()) == 3
    account.delete(deleted, "INBOX")
    account.move(put_away, "INBOX", "Done")
    app.cycle()
    assert (app.picks(), app.verdicts()) == ([left.title], set())


def test_not_interested_is_for_the_folders_interest_alone(start, app):
    account = start("copy")
    app("interest", "add", "tea", "--always", "phrase:tea")
    account.receive(both := story("coffee and tea"))
    app.cycle()
    account.move(both, COFFEE, "filterd/Not interested")
    app.cycle()
    assert app.verdicts() == {(both.title, "coffee", False)}
    assert [entry["interest"] for entry in app.json("inbox")] == ["tea"]


@pytest.mark.parametrize("mode", ["copy", "move", "feed"])
def test_a_pick_that_one_interest_loses_is_filed_for_the_other(start, app, mode):
    account, both = start("copy" if mode == "feed" else mode), story("coffee and tea")
    app("interest", "add", "tea", "--always", "phrase:tea")
    if mode == "feed":
        app("feed", "add", app.publish([first := story("weather")]))
        app.publish([first, both])
    else:
        account.receive(both)
    app.cycle()
    assert account.subjects(COFFEE) == [both.title]
    app("mark", "irrelevant", app.id_of(both), "--interest", "coffee")
    app.cycle()
    app.cycle()
    assert (account.subjects(COFFEE), account.subjects("filterd/tea")) == ([], [both.title])
    assert (both.title in account.subjects()) == (mode == "copy")
    assert app.verdicts() == {(both.title, "coffee", False)}
    assert [entry["interest"] for entry in app.json("inbox")] == ["tea"]
