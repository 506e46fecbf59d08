"""A refusal is not an answer, and stops nothing but what was refused."""

import itertools
import re
from datetime import UTC, datetime, timedelta

import pytest

from filterd.api import Unavailable
from filterd_plugins.imap.refusals import refusal
from support.app import eventually
from support.mail import letter, story

COFFEE, SPACE, REJECTED = "filterd/coffee", "filterd/space", "filterd/Not interested"
LATER = "NO [UNAVAILABLE] Try later"


def refuse(account, pattern=None, answer=LATER, folder=None):
    """Refuse the commands that match, in one open folder or in any."""

    def rule(command):
        opened = (each for each in reversed(account.proxy.commands) if each.startswith(("EXAMINE", "SELECT")))
        here = folder is None or f'"{folder}"' in next(opened, "")
        return answer if pattern and here and re.match(f"(UID )?({pattern})", command) else None

    account.proxy.refuse = rule


def warnings(app):
    return " ".join(app.json("status")["warnings"])


@pytest.mark.parametrize(
    ("answer", "meaning"),
    [
        (
            "UID command error: BAD [b'Request is throttled. Suggested Backoff Time: 299961 milliseconds']",
            299.961,
        ),
        ("fetch failed: [LIMIT] UID FETCH Rate limit hit.", None),
        ("append failed: [OVERQUOTA] Account exceeded command or bandwidth limits.", None),
        ("fetch failed: [UNAVAILABLE] Server error", "later"),
        ("select failed: [INUSE] Mailbox in use", "later"),
        ("select failed: Mailbox doesn't exist: throttling", "gone"),
        ("copy failed: [OVERQUOTA] Quota exceeded", "never"),
        ("create failed: Invalid mailbox name", "never"),
    ],
)
def test_answers_are_told_apart(answer, meaning):
    error = refusal("Cannot", Exception(answer), ["throttling"])
    if isinstance(error, Unavailable):
        assert (error.retry_after and error.retry_after.total_seconds()) == meaning
    else:
        assert error.kind == meaning


def test_the_pause_that_a_server_asks_for_is_kept_by_source_and_sink(start, app):
    account = start("copy")
    account.receive(story("coffee"))
    refuse(account, "FETCH", "BAD Request is throttled. Suggested Backoff Time: 299961 milliseconds")
    app.cycle()
    assert "throttled" in app.errors()["mail"]
    assert "FETCH" in [command for command in account.proxy.commands if command != "LOGOUT"][-1]
    refuse(account)
    account.proxy.commands.clear()
    app.cycle()
    assert account.proxy.commands == []
    app.skew = 301
    app.cycle()
    assert (account.subjects(COFFEE), app.errors()) == (["coffee"], {})


def test_a_backlog_that_is_refused_is_read_later(account, app, news):
    account.receive(*news.dull(40))
    account.configure()
    refuse(account, "FETCH")
    app.cycle()
    assert "would not hand over 40" in warnings(app)
    assert sum("FETCH" in command for command in account.proxy.commands) < 25
    refuse(account)
    app.cycle()
    assert (len(app.items()), warnings(app)) == (40, "")


def test_a_server_that_starts_refusing_half_way_is_not_pestered(account, app, news):
    account.configure()
    app.cycle()
    account.receive(*news.dull(200))
    served = itertools.count()
    account.proxy.refuse = lambda command: LATER if "FETCH" in command and next(served) else None
    app.cycle()
    assert sum("FETCH" in command for command in account.proxy.commands) < 50
    refuse(account)
    app.cycle()
    assert (len(app.items()), warnings(app)) == (200, "")


def test_many_damaged_messages_do_not_hide_the_sound_ones_between_them(account, app, news):
    account.configure()
    app.cycle()
    account.receive(*news.dull(100))
    damaged = re.compile(r"UID FETCH [\d,]*5\b")
    account.proxy.refuse = lambda command: "NO [SERVERBUG] Oops" if damaged.match(command) else None
    eventually(lambda: app.cycle() and len(app.items()) == 90)
    assert "would not hand over 10 " in warnings(app)


def test_a_move_counts_however_long_one_of_its_ends_is_refused(start, app):
    account = start("move")
    account.receive(moved := story("coffee moved"), rejected := story("coffee rejected"))
    app.cycle()
    app.cycle()
    account.move(moved, COFFEE, SPACE)
    account.move(rejected, COFFEE, REJECTED)
    refuse(account, "FETCH")
    for _ in range(2):
        app.cycle()
        app.skew += 3600
    assert (app.verdicts(), SPACE in warnings(app)) == (set(), True)
    refuse(account)
    app.cycle()
    expected = {
        (moved.title, "coffee", False),
        (moved.title, "space", True),
        (rejected.title, "coffee", False),
    }
    assert (app.verdicts(), warnings(app)) == (expected, "")


def test_a_folder_that_cannot_be_searched_is_named_and_the_rest_goes_on(start, app):
    account = start("copy")
    account.receive(story("weather"), folder="Archive")
    account.receive(
        letter("spam", Content_Type="text/plain; name*=utf-8''a.txt; name*0=a.txt"), folder="Junk"
    )
    account.receive(story("coffee"))
    refuse(account, "SEARCH", "NO [SERVERBUG] Oops", folder="Archive")
    app.cycle()
    assert (account.subjects(COFFEE), app.errors()) == (["coffee"], {})
    assert "Cannot search the folder Archive" in app("doctor").out


def test_a_server_that_will_not_search_headers_still_files_guards_and_undoes(start, app):
    account = start("move")
    refuse(account, "SEARCH HEADER", "NO [SERVERBUG] Oops")
    account.receive(story("mine"), folder="Sent", From="me@example.org", Message_ID="<mine@example.org>")
    account.receive(story("coffee reply"), References="<mine@example.org>")
    account.receive(story("coffee news"), References="<theirs@example.org>")
    app.cycle()
    assert account.subjects(COFFEE) == ["coffee news"]
    app("moves", "undo", "--yes")
    assert account.subjects() == ["coffee reply", "coffee news"]


@pytest.mark.parametrize("hangs_up", [False, True])
def test_one_message_that_the_server_cannot_handle_holds_up_no_other(start, app, hangs_up):
    account = start("move")
    account.receive(stuck := story("coffee stuck"), story("coffee after"))
    uid = account.uid(stuck, "INBOX")
    if hangs_up:
        account.proxy.hang_up_after = lambda command: (
            re.match(rf"UID FETCH {uid}\b", command)
            and "INBOX"
            in next(
                each for each in reversed(account.proxy.commands) if each.startswith(("EXAMINE", "SELECT"))
            )
        )
    else:
        refuse(account, f"MOVE {uid} ")
    app.cycle()
    assert account.subjects(COFFEE) == ["coffee after"]
    assert ("would not hand over 1" if hangs_up else "coffee stuck") in app("status").out
    account.proxy.hang_up_after = account.proxy.refuse = lambda command: None
    app.cycle()
    assert (account.subjects(COFFEE), app.errors()) == (["coffee after", "coffee stuck"], {})


@pytest.mark.parametrize("shape", ["quota"])
def test_a_pick_that_is_too_big_for_the_quota_is_parked_and_named(start, app):
    account = start("copy")
    account.receive(letter("coffee big", "0123456789 abcdefgh\r\n" * 10_000), story("coffee small"))
    app.cycle()
    assert account.subjects(COFFEE) == ["coffee small"]
    assert "coffee big" in app.errors()["folders"]
    assert "coffee big" in app("doctor", status=1).out


@pytest.mark.parametrize("shape", ["cyrus"])
def test_an_interests_name_becomes_one_that_the_server_takes(start, app):
    account = start("copy")
    app("interest", "add", "tea; milk", "tea", "--learner", "keyword")
    account.receive(story("tea"))
    app.cycle()
    assert (account.subjects("filterd/tea_ milk"), app.errors(), warnings(app)) == (["tea"], {}, "")


def test_a_folder_that_cannot_be_made_stops_no_other_interest(account, start, app):
    refuse(account, "CREATE.*coffee", "NO [CANNOT] No")
    start("copy")
    account.receive(story("coffee"), story("space"))
    app.cycle()
    assert account.subjects(SPACE) == ["space"]
    assert "Cannot create the folder filterd/coffee" in warnings(app)


@pytest.mark.parametrize("shape", ["outlook"])
def test_quiet_folders_are_rarely_asked_about_but_a_star_there_is_seen(start, app):
    account = start("copy")
    account.receive(picked := story("coffee"))
    for number in range(20):
        account.client.create_folder(f"Project {number}")
    app.cycle()
    account.move(picked, "INBOX", "Project 7")
    with app.library() as filterd:
        runner = filterd.runner()
        for _ in range(16):
            runner.run_once()
        account.flag(picked, folder="Project 7")
        account.proxy.commands.clear()
        for _ in range(16):
            runner.run_once()
        runner.stop()
    assert sum("Project 3" in command for command in account.proxy.commands) == 1
    assert app.verdicts() == {(picked.title, "coffee", True)}


@pytest.mark.parametrize(("at_first", "later"), [(365, 365), (365, 0), (-365, 0), (0, -365)])
def test_new_mail_is_told_from_old_whatever_the_clock_says(account, start, app, at_first, later):
    account.receive(story("weather"))
    app.skew = at_first * 86400
    start("copy")
    app.skew = later * 86400
    account.receive(story("coffee new"))
    account.receive(story("coffee old"), at=datetime.now(UTC) - timedelta(days=100))
    app.cycle()
    assert account.subjects(COFFEE) == ["coffee new"]


def test_doctor_names_a_pick_that_the_server_puts_off(start, app):
    account = start("move")
    account.proxy.refuse = lambda command: "NO [UNAVAILABLE] Busy" if "MOVE" in command else None
    account.receive(story("coffee"))
    app.cycle()
    assert "“coffee”, has to wait" in app("doctor").out


@pytest.mark.parametrize("shape", ["no-move"])
def test_a_half_removed_message_that_is_withheld_is_not_taken_for_gone(start, app):
    account = start("move")
    account.receive(story("weather"), story("coffee"))
    account.proxy.refuse = lambda command: "NO [UNAVAILABLE] Busy" if "EXPUNGE" in command else None
    app.cycle()
    account.proxy.refuse = lambda command: "NO Oops" if command.startswith("UID FETCH 2 ") else None
    app.cycle()
    account.proxy.refuse = lambda command: None
    app.cycle()
    assert (account.subjects(), account.subjects("filterd/coffee")) == (["weather"], ["coffee"])
