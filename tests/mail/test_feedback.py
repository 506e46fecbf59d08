"""Every row of the feedback table."""

import pytest

COFFEE, SPACE, REJECTED = "filterd/coffee", "filterd/space", "filterd/Not interested"
THREE_SHAPES = pytest.mark.parametrize("shape", ["full", "outlook", "no-move"])


@pytest.fixture
def picked(mailbox, app, news):
    """Starts a mailbox in which one coffee story has been picked."""

    def start(mode, **options):
        account = mailbox(mode, **options)
        account.receive(story := news.about("coffee"))
        app.cycle()
        return account, story

    return start


def judged(app):
    app.cycle()
    return {(interest, relevant) for _, interest, relevant in app.verdicts()}


@pytest.mark.parametrize(
    ("mode", "folder"), [(None, "INBOX"), ("copy", "INBOX"), ("copy", COFFEE), ("move", COFFEE)]
)
def test_a_star_on_a_pick_is_relevant(picked, app, mode, folder):
    account, story = picked(mode)
    account.flag(story, folder=folder)
    assert judged(app) == {("coffee", True)}


@THREE_SHAPES
def test_a_star_counts_in_whichever_folder_and_a_lingering_one_does_not_defeat_undo(picked, app):
    account, story = picked("move")
    account.move(story, COFFEE, "Archive")
    assert judged(app) == set()
    account.flag(story, folder="Archive")
    assert judged(app) == {("coffee", True)}
    assert "by star" in app("undo").out
    account.move(story, "Archive", "Trash")
    assert judged(app) == set()


@pytest.mark.parametrize(("minutes", "left"), [(50, set()), (70, {("coffee", True)})])
def test_removing_a_star_takes_it_back_only_within_an_hour(picked, app, minutes, left):
    account, story = picked("copy")
    account.flag(story)
    app.cycle()
    app.skew = 60 * minutes
    account.unflag(story)
    assert judged(app) == left


def test_what_says_nothing(picked, app, news):
    account, story = picked("copy")
    account.receive(dull := news.about("rail"))
    account.receive(already_starred := news.about("coffee"), flags=["\\Flagged"])
    app.cycle()
    account.flag(dull)
    account.flag(story, "\\Seen")
    account.move(story, "INBOX", "Archive")
    account.move(story, COFFEE, "Trash")
    account.move(dull, "INBOX", "Junk")
    assert account.flags(already_starred, COFFEE) == ["\\Flagged"]
    assert judged(app) == set()


@THREE_SHAPES
def test_moving_any_message_into_a_folder_teaches_a_miss(mailbox, app, news):
    account = mailbox("copy")
    missed, never_read = news.about("garden"), news.about("garden")
    account.receive(missed)
    account.receive(never_read, folder="Archive")
    app.cycle()
    account.copy(missed, "INBOX", COFFEE)
    account.move(never_read, "Archive", COFFEE)
    app.cycle()
    assert app.verdicts() == {(missed.title, "coffee", True), (never_read.title, "coffee", True)}
    assert account.subjects(COFFEE) == [missed.title, never_read.title]


@THREE_SHAPES
def test_every_correction_of_one_message_counts(picked, app):
    account, story = picked("move")
    account.move(story, COFFEE, SPACE)
    assert judged(app) == {("coffee", False), ("space", True)}
    account.move(story, SPACE, COFFEE)
    assert judged(app) == {("coffee", True), ("space", False)}
    account.move(story, COFFEE, REJECTED)
    assert judged(app) == {("coffee", False), ("space", False)}
    account.move(story, REJECTED, COFFEE)
    assert judged(app) == {("coffee", True), ("space", False)}


def test_a_move_seen_in_two_halves_is_one_move(picked, app):
    account, story = picked("move")
    account.copy(story, COFFEE, SPACE)
    assert judged(app) == {("space", True)}
    account.flag(story, "\\Deleted", COFFEE)
    assert judged(app) == {("coffee", False), ("space", True)}


def test_a_star_judges_only_the_interest_whose_folder_it_is_in(picked, app):
    account, story = picked("move")
    account.move(story, COFFEE, SPACE)
    app.cycle()
    account.flag(story, folder=SPACE)
    assert judged(app) == {("coffee", False), ("space", True)}
    account.unflag(story, folder=SPACE)
    assert judged(app) == {("coffee", False), ("space", True)}


@THREE_SHAPES
@pytest.mark.parametrize("target", [REJECTED, "Junk", "INBOX"])
def test_a_rejected_pick_stays_where_the_user_put_it(picked, app, target):
    account, story = picked("move")
    account.move(story, COFFEE, target)
    assert judged(app) == {("coffee", False)}
    app.cycle()
    assert story.title in account.subjects(target)
    assert account.subjects(COFFEE) == []


@pytest.mark.parametrize(
    ("mark", "target", "expected"),
    [
        ("\\Flagged", REJECTED, {("coffee", False)}),
        ("\\Flagged", "Junk", {("coffee", False)}),
        ("\\Flagged", "INBOX", {("coffee", False)}),
        ("filterd-yes", REJECTED, {("coffee", False)}),
        ("filterd-no", SPACE, {("coffee", False), ("space", True)}),
    ],
)
def test_a_move_beats_a_mark_from_the_same_poll(picked, app, mark, target, expected):
    account, story = picked("move")
    account.flag(story, mark, COFFEE)
    account.move(story, COFFEE, target)
    assert judged(app) == expected
    assert judged(app) == expected


def test_junking_a_pick_counts_without_a_sink(picked, app):
    account, story = picked(None)
    account.move(story, "INBOX", "Junk")
    assert judged(app) == {("coffee", False)}


def test_keywords(picked, app, news):
    account, story = picked(None, source={"relevant_keywords": ["filterd-yes", "$label1"]})
    account.flag(story, "Filterd-No")
    assert judged(app) == {("coffee", False)}
    account.flag(story, "$label1")
    account.flag(story, "filterd-no-space")
    assert judged(app) == {("coffee", True), ("space", False)}
    account.receive(unread := news.about("garden"), folder="Archive", flags=["filterd-yes-space"])
    account.receive(unfitting := news.about("rail"), flags=["filterd-yes"])
    app.cycle()
    assert (unread.title, "space", True) in app.verdicts()
    assert len(app.verdicts()) == 3
    assert unfitting.title in [each["title"] for each in app.json("saved")]


def test_a_feed_item_is_judged_in_the_mail_app(mailbox, app, news):
    account = mailbox("copy")
    app("feed", "add", app.publish(stories := news.dull(3)))
    liked, disliked = news.about("coffee"), news.about("coffee")
    app.publish([*stories, liked, disliked])
    app.cycle()
    account.flag(liked, folder=COFFEE)
    account.move(disliked, COFFEE, REJECTED)
    app.cycle()
    assert app.verdicts() == {(liked.title, "coffee", True), (disliked.title, "coffee", False)}


def test_gmail_labels_threads_and_snoozes(account, mailbox, app, news):
    account.proxy.imitate_gmail_threads()
    account.client.create_folder("[Gmail]/All Mail")
    mailbox("move", source={"folders": ["INBOX", "[Gmail]/All Mail"]})
    snoozed, thread = news.about("coffee"), [news.about("garden") for _ in range(3)]
    account.receive(snoozed)
    account.receive(*thread, X_Thread="77")
    for story in (snoozed, *thread):
        account.copy(story, "INBOX", "[Gmail]/All Mail")
    app.cycle()
    assert len(app.items()) == 34
    assert account.subjects(COFFEE) == [snoozed.title]
    account.copy(snoozed, COFFEE, "INBOX")
    for story in thread:
        account.copy(story, "INBOX", SPACE)
    app.cycle()
    assert app.verdicts() == {(thread[0].title, "space", True)}
    assert snoozed.title in account.subjects()
