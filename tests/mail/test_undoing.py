"""`moves undo`, and the retraction of picks that were rejected elsewhere."""

import json
import re
from collections import Counter

import pytest

from support.app import ROOT
from support.mail import letter, story

COFFEE, REJECTED = "filterd/coffee", "filterd/Not interested"


def test_one_function_expunges():
    callers = [
        path.name for path in (ROOT / "plugins").rglob("*.py") if re.search(r"\.expunge\(", path.read_text())
    ]
    assert callers == ["removal.py"]


@pytest.mark.parametrize(("shape", "mode"), [("full", "move"), ("no-move", "move"), ("full", "copy")])
def test_twins_all_come_back(start, app, mode):
    account = start(mode)
    for title, routes in {"coffee same": "aa", "coffee other": "ab", "coffee longer": ["a", "long"]}.items():
        account.receive(*(letter(title, Delivered_To=f"{route}@example.org") for route in routes))
    before = account.everything()
    app.cycle()
    assert len(account.subjects(COFFEE)) == 3
    assert "Put back 3" in app("moves", "undo", "--yes").out
    app.cycle()
    assert account.everything() == before
    assert (app.verdicts(), len(app.picks())) == (set(), 3)


def test_undoing_copies_follows_what_the_user_did_and_reports_only_what_it_did(start, app):
    account = start("copy")
    titles = ["archived", "trashed", "expunged", "moved on", "swapped"]
    archived, trashed, expunged, moved_on, swapped = (story(f"coffee {title}") for title in titles)
    account.receive(archived, trashed, expunged, moved_on, swapped)
    app.cycle()
    account.move(archived, "INBOX", "Archive")
    account.move(trashed, "INBOX", "Trash")
    account.delete(expunged, "INBOX")
    account.move(moved_on, COFFEE, "Archive")
    account.delete(swapped, COFFEE)
    account.move(swapped, "INBOX", COFFEE)
    result = app("moves", "undo", "--yes")
    assert "Put back 2" in result.out
    assert "Left 3 messages alone" in result.out
    assert "The original is in Trash" in result.err
    assert {move["title"] for move in app.json("moves") if move["undone"]} == {archived.title, expunged.title}
    assert account.subjects("INBOX") == [moved_on.title, expunged.title]
    assert account.subjects(COFFEE) == [trashed.title, swapped.title]
    assert account.subjects("Archive") == [archived.title, moved_on.title]


def test_a_moved_message_that_the_user_has_copied_back_is_not_doubled(start, app):
    account = start("move")
    account.receive(moved := story("coffee"))
    app.cycle()
    account.copy(moved, COFFEE, "INBOX")
    assert "has this message already" in app("moves", "undo", "--yes").err
    assert (account.subjects(), account.subjects(COFFEE)) == ([moved.title], [moved.title])


def test_undo_fails_only_for_what_the_server_refused(start, app):
    account = start("move")
    account.receive(archived := story("coffee archived"), story("coffee refused"))
    app.cycle()
    account.move(archived, COFFEE, "Archive")
    account.proxy.refuse = lambda command: "NO [OVERQUOTA] Full" if "MOVE" in command else None
    assert "1 could not be put back" in app("moves", "undo", "--yes", status=1).err
    account.proxy.refuse = lambda command: None
    assert "Put back 1 message." in app("moves", "undo", "--yes").out


def test_a_tag_comes_off_in_whichever_folder(start, app):
    account = start("tag")
    account.receive(tagged := story("coffee"))
    app.cycle()
    account.move(tagged, "INBOX", "Archive")
    app("moves", "undo", "--yes")
    assert account.flags(tagged, "Archive") == []


@pytest.mark.parametrize("mode", ["copy", "move"])
def test_what_format_1_filed_still_teaches_and_comes_back(start, app, mode):
    account = start(mode)
    account.receive(starred := story("coffee starred"), undone := story("coffee undone"))
    app.cycle()
    with app.library() as filterd:
        store = filterd.store
        store.run("""UPDATE deliveries SET journal = json_remove(journal, '$.filed', '$."sent from"')""")
        for key, value in store.rows("SELECT key, value FROM plugin_state WHERE key LIKE 'tracked:%'"):
            rows = json.dumps([row[:4] for row in json.loads(value)])
            store.run("UPDATE plugin_state SET value = ? WHERE key = ?", [rows, key])
    account.flag(starred, folder=COFFEE)
    app("moves", "undo", app.id_of(undone))
    app.cycle()
    assert app.verdicts() == {(starred.title, "coffee", True)}
    assert (account.subjects(COFFEE), account.subjects().count(undone.title)) == ([starred.title], 1)


@pytest.mark.parametrize(("shape", "mode"), [("full", "copy"), ("no-move", "move"), ("full", "tag")])
def test_a_pick_that_is_rejected_elsewhere_leaves_its_folder(start, app, news, mode):
    account = start(mode)
    app("feed", "add", app.publish(stories := news.dull(1)))
    app.publish([*stories, article := story("coffee article")])
    account.receive(mail := story("coffee mail"), kept := story("coffee kept"), flags=["\\Answered"])
    app.cycle()
    app("mark", "irrelevant", app.id_of(mail), app.id_of(article))
    app.cycle()
    app.cycle()
    assert account.subjects(COFFEE) == ([] if mode == "tag" else [kept.title])
    assert (account.subjects().count(mail.title), account.flags(mail)) == (1, ["\\Answered"])
    assert Counter(each["origin"] for each in app.json("judgments")) == {"command": 2}
    assert app.picks() == [kept.title]


def test_a_rejected_copy_that_is_the_last_one_is_kept(start, app):
    account = start("copy")
    account.receive(mail := story("coffee"))
    app.cycle()
    account.delete(mail, "INBOX")
    app("mark", "irrelevant", app.id_of(mail))
    app.cycle()
    app.cycle()
    assert (account.subjects(), account.subjects(COFFEE), account.subjects(REJECTED)) == (
        [],
        [],
        [mail.title],
    )
    assert [each["origin"] for each in app.json("judgments")] == ["command"]


def test_file_and_undo_report_their_own_work_whatever_other_sinks_do(account, app, web):
    account.receive(story("coffee one"), story("coffee two"))
    account.configure("move")
    app("interest", "add", "coffee", "coffee", "--learner", "keyword")
    down = web.serve("/", (503, {}, b""))
    with (app.home / "config.toml").open("a") as config:
        config.write(f'[sinks.hook]\ntype = "webhook"\nurl = "{down}"\nmail = true\n')
    app.cycle()
    account.receive(story("coffee new"))
    app.cycle()
    assert list(app.errors()) == ["hook"]
    assert "Done." in app("file", "--yes").err
    assert "Put back 3 messages." in app("moves", "undo", "--yes").out


def test_file_and_undo_count_what_a_busy_server_puts_off(account, app):
    account.receive(story("coffee one"), story("coffee two"), story("coffee three"))
    account.configure("move")
    app("interest", "add", "coffee", "coffee", "--learner", "keyword")
    app.cycle()
    account.proxy.refuse = lambda command: "NO [UNAVAILABLE] Busy" if "MOVE 2 " in command else None
    assert "1 of them could not be filed yet" in app("file", "--yes", status=1).err
    result = app("moves", "undo", "--yes", status=1)
    assert ("Put back 1 message." in result.out, "1 could not be put back" in result.err) == (True, True)
    assert "tries again" in result.err


@pytest.mark.parametrize("fate", ["removed", "renamed", "reused"])
def test_undo_reaches_moves_of_any_age_after_pruning_and_without_their_sink(start, app, fate):
    account = start("move", rest="Later")
    account.receive(letter("coffee pick"), letter("pruned"), letter("kept"))
    before = account.everything()
    app.skew = -400 * 86400
    app.cycle()
    app.skew = 0
    with app.library() as filterd:
        assert filterd.pruner.delete([app.id_of(story("pruned"))]) == 1
    sinks = {
        "removed": {},
        "renamed": {"other": {"type": "imap", "account": "mail", "rest": "Later"}},
        "reused": {"folders": {"type": "atom", "path": "picks.xml"}},
    }
    app.configure(sources={"mail": account.source()}, sinks=sinks[fate])
    assert "Put back 3" in app("moves", "undo", "--yes").out
    app.cycle()
    assert (account.everything(), app.verdicts(), app.errors()) == (before, set(), {})
    assert "nothing to put back" in app("moves", "undo", "--yes").err


def test_undo_names_an_account_that_has_left_the_config_and_forget_erases_pruned_moves(start, app):
    account = start("leave", rest="Later")
    account.receive(letter("zebrawood"))
    app.cycle()
    with app.library() as filterd:
        filterd.pruner.delete([app.id_of(story("zebrawood"))])
    app.configure()
    assert "no longer in the config" in app("moves", "undo", "--yes", status=1).err
    app("forget", "mail", "--yes")
    assert b"zebrawood" not in (app.home / "filterd.db").read_bytes()
