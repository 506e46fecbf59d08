"""A thread is followed, muted, shown and moved as one."""

import random
from dataclasses import replace
from email.utils import make_msgid

import pytest

from filterd.store.store import Store
from filterd.text.subjects import base_subject
from support.mail import message


class Thread:
    def __init__(self, account, news, subject):
        self._account, self._news, self._subject, self._ids = account, news, subject, []

    def post(self, topic, folder="INBOX", subject=None, **headers):
        """Replies differ in their prefixes, so that a test can tell them apart."""
        story = replace(self._news.about(topic), title=subject or "Re: " * len(self._ids) + self._subject)
        headers |= {"References": " ".join(self._ids) or None, "Message_ID": (own := make_msgid())}
        self._account.receive(message(story, **headers).as_bytes(), folder=folder)
        self._ids.append(own)
        return story


@pytest.fixture
def thread(account, news):
    return lambda subject="A question": Thread(account, news, subject)


def test_a_star_follows_and_a_rejection_mutes(mailbox, app, thread):
    account, liked, disliked = mailbox("move"), thread("Liked"), thread("Disliked")
    question, other = liked.post("coffee"), disliked.post("space")
    app.cycle()
    account.flag(question, folder="filterd/coffee")
    app("mark", "irrelevant", app.id_of(other))
    answer, reply, fresh = (
        liked.post("rail"),
        disliked.post("space"),
        liked.post("rail", subject="Trams (was: Liked)"),
    )
    app.cycle()
    assert account.subjects("filterd/coffee") == [question.title]
    assert set(account.subjects()[30:]) == {answer.title, other.title, reply.title, fresh.title}
    assert app.picks() == [answer.title]
    assert "follow its thread, starred it" in app("why", app.id_of(answer)).out
    assert "rejected its thread" in app("why", app.id_of(reply), "--interest", "space").out


def test_posting_follows_and_keeps_the_replies_in_the_inbox(mailbox, app, thread):
    account, talk = mailbox("leave", rest="Later"), thread()
    talk.post("coffee")
    app.cycle()
    app("done", "--all")
    talk.post("garden", folder="Sent", From=account.user)
    answer = talk.post("rail")
    app.cycle()
    assert ([each["interest"] for each in app.json("inbox")], account.subjects("Later")) == (["coffee"], [])
    assert app.picks() == [answer.title]


def test_a_pick_brings_its_thread_out_of_later_and_undo_returns_it_all(mailbox, app, thread):
    account, talk = mailbox("move", rest="Later"), thread()
    stories = [talk.post("rail")]
    app.cycle()
    stories += [talk.post("garden"), talk.post("coffee"), talk.post("music")]
    app.cycle()
    stories.append(talk.post("health"))
    app.cycle()
    assert sorted(account.subjects("filterd/coffee")) == sorted(story.title for story in stories)
    assert (account.subjects("Later"), app.verdicts(), app.errors()) == ([], set(), {})
    app("moves", "undo", "--yes")
    stories.append(talk.post("rail"))
    app.cycle()
    assert (sorted(account.subjects()[30:]), app.verdicts()) == (
        sorted(story.title for story in stories),
        set(),
    )


def test_a_pick_that_stays_has_its_thread_with_it(mailbox, app, thread):
    account, talk = mailbox("leave", rest="Later"), thread()
    talk.post("rail")
    app.cycle()
    assert len(account.subjects("Later")) == 1
    talk.post("coffee")
    talk.post("music")
    app.cycle()
    app.cycle()
    assert (len(account.subjects()), account.subjects("Later")) == (33, [])
    assert [each["kept"] for each in app.json("senders")] == [False]


def test_a_thread_that_began_in_old_mail_stays_with_it(account, mailbox, app, thread):
    talk = thread()
    talk.post("rail")
    mailbox("move", rest="Later")
    reply = talk.post("garden")
    app.cycle()
    assert account.subjects("Later") == []
    assert "before filterd" in app("why", app.id_of(reply)).out


@pytest.mark.parametrize(("topic", "folder"), [("rail", "Later"), ("coffee", "filterd/coffee")])
def test_file_takes_along_the_replies_that_stayed_with_old_mail(account, mailbox, app, thread, topic, folder):
    talk = thread()
    stories = [talk.post(topic), talk.post("music")]
    mailbox("move", rest="Later")
    stories.append(talk.post("garden"))
    app.cycle()
    titles = {story.title for story in stories}
    assert titles <= {step["title"] for step in app.json("file") if step["action"] == f"move to {folder}"}
    app("file", "--yes")
    assert titles <= set(account.subjects(folder))


def test_file_leaves_the_thread_of_a_first_pick_with_it(account, app, thread):
    talk = thread()
    stories = [talk.post("coffee"), talk.post("music")]
    account.configure("leave", rest="Later")
    app("interest", "add", "coffee", "coffee", "--learner", "keyword")
    app.cycle()
    app("interest", "pause", "coffee")
    app("file", "--yes")
    assert account.subjects() == [story.title for story in stories]


def test_a_first_pick_that_lies_in_later_does_not_split_its_thread(start, app, thread):
    account, talk = start("move", rest="Later"), thread()
    stories = [talk.post("rail")]
    app.cycle()
    app("interest", "add", "trains", "locomotive", "--learner", "keyword")
    assert app.picks() == [stories[0].title]
    stories.append(talk.post("music"))
    app.cycle()
    assert account.subjects("Later") == [story.title for story in stories]


@pytest.mark.parametrize("polled", [True, False])
def test_a_star_on_unpicked_mail_keeps_its_replies_in_the_inbox(start, app, thread, polled):
    account, talk = start("move", rest="Later", keep_in_inbox=["sender:ann@example.org"]), thread()
    question = talk.post("rail", From="ann@example.org")
    if polled:
        app.cycle()
    account.flag(question)
    answer = talk.post("garden")
    app.cycle()
    assert (account.subjects(), app.verdicts()) == ([question.title, answer.title], set())
    assert "you starred its thread" in app.json("why", app.id_of(answer))["guard"]


def test_a_star_on_unpicked_mail_follows_its_thread(mailbox, app, thread):
    account, talk = mailbox("leave", rest="Later"), thread()
    app("interest", "pause", "coffee")
    question = talk.post("coffee")
    app.cycle()
    app("interest", "resume", "coffee")
    assert app.picks() == []
    account.flag(question, folder="Later")
    app.cycle()
    answer = talk.post("rail")
    app.cycle()
    assert (app.picks("coffee"), app.verdicts()) == ([answer.title], set())
    assert answer.title in account.subjects()


def test_taking_a_star_back_lets_the_thread_go(start, app, thread):
    account, talk = start("move", rest="Later"), thread()
    question = talk.post("rail")
    for step in (account.flag, account.unflag):
        app.cycle()
        step(question, folder="Later")
    answer = talk.post("garden")
    app.cycle()
    assert account.subjects("Later") == [question.title, answer.title]


def test_one_line_one_place_and_one_vote(mailbox, app, thread):
    account, talk = mailbox("copy"), thread()
    app("interest", "edit", "coffee", "--per-day", 2, "--always", "phrase:arabica")
    stories = [talk.post("coffee") for _ in range(3)]
    thread("Second").post("coffee")
    thread("Third").post("coffee")
    app.cycle()
    assert [(each["title"], each["messages"]) for each in app.json("inbox")][-1] == ("A question", 3)
    assert len({base_subject(subject) for subject in account.subjects("filterd/coffee")}) == 2
    assert app.json("interest", "list")[0]["inbox"] == len(app.picks()) == 3
    app("mark", "relevant", app.id_of(stories[1]))
    assert len(app.picks()) == 2
    app("mark", "relevant", app.id_of(stories[2]))
    with app.library() as filterd:
        assert [each.item for each in filterd.store.judgments.votes(1)] == [app.id_of(stories[2])]


@pytest.mark.parametrize(
    "reply",
    [
        "Re: Tea time",
        "RE: [list] Re[2]: tea  time",
        "AW: Fwd: Tea ti me",
        "[list] 回复：Tea time",
        "Re : Tea time (fwd)",
    ],
)
def test_prefixes_do_not_change_a_subject(reply):
    assert base_subject(reply) == base_subject("[list] Tea time") != base_subject("Cake (was: Tea time)")


def test_the_order_of_reading_does_not_change_the_threads(tmp_path):
    store, dice = Store(tmp_path / "db"), random.Random(0)
    for trial in range(30):
        parents = [dice.choice([None, *range(number)]) for number in range(12)]
        keys = [
            [f"{trial} {each}" for each in (number, parent) if each is not None]
            for number, parent in enumerate(parents)
        ]
        with store.transaction(durable=False):
            for each in dice.sample(keys, len(keys)):
                store.threads.link(each)
            assert len({store.threads.link(each[:1]) for each in keys}) == parents.count(None)
    store.close()
